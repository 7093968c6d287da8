"""PTX on an NVIDIA GPU. `run` compares and times a spec, and `caller` makes a function of it."""

from gen.gpu.caller import Kernel
from gen.gpu.driver import Gpu, GpuFault
from gen.gpu.run import Rival, RunReport, run_on
