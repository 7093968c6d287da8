"""Kernels from clang, which are right by construction."""

import functools

from support import ROOT, run, tool

KERNELS = ROOT / "tests/kernels"
TARGETS = ["gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1250"]


@functools.cache
def compiled(source, target, level=2, *more):
    target, wave64, _ = target.partition(":wave64")
    options = ["-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", "-w"]
    options += ["-mwavefrontsize64"] * bool(wave64)
    options += [*more, f"-O{level}", f"-I{KERNELS}", "-S", "-x", "cl", "-", "-o", "-"]
    return run(tool("clang"), *options, stdin=source)


def source_of(name):
    return (KERNELS / f"{name}.cl").read_text()
