"""Checks a whole kernel: its results, its memory and its races. Start at `run`."""

from gen.verify.kernel.launch import Dispatch, find_kernel
from gen.verify.kernel.run import check_kernel
