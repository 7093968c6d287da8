"""Checks a whole kernel: its memory, its waves and their races. Start at `run`."""

from gen.verify.kernel.launch import find_kernel
from gen.verify.kernel.run import check_kernel
