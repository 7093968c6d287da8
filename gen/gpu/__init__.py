"""Runs a PTX spec on an NVIDIA GPU: compares its results, and times it. Start at `run`."""

from gen.gpu.driver import Gpu, GpuFault
from gen.gpu.run import Rival, RunReport, run_on
