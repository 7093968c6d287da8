"""Launches ptx_gemm through its host header on a Hopper GPU, and compares the results with numpy's.

It needs gcc, cuda.h and the driver's libcuda: python benchmarks/host_on_gpu.py
"""

import ctypes
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from ml_dtypes import bfloat16

import gen

SHAPES = {"thin": (16, 4096, 4096), "ragged": (1001, 777, 333), "large": (4096, 4096, 4096)}
SAMPLED_ROWS = 256
UNTOUCHED = 0.5  # which no sum of integers is


def include_folder():
    folders = [Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include")]
    folders += Path("/usr/local").glob("cuda-*/include")
    folders += [Path(folder, "nvidia/cuda_runtime/include") for folder in sys.path]
    found = [folder for folder in folders if (folder / "cuda.h").exists()]
    return found[0] if found else sys.exit("there is no cuda.h; set CUDA_HOME")


def build(folder):
    """The driver is loaded first, so that linking needs no libcuda.so, which many machines lack."""
    (folder / "ptx_gemm.h").write_text(gen.generate("ptx_gemm", template="host"))
    options = ["-std=c99", "-O1", "-Wall", "-Wextra", "-shared", "-fPIC", f"-I{folder}"]
    source, built = Path(__file__).with_suffix(".c"), folder / "host.so"
    subprocess.run(["gcc", *options, "-isystem", include_folder(), source, "-o", built], check=True)
    ctypes.CDLL("libcuda.so.1", ctypes.RTLD_GLOBAL)
    library = ctypes.CDLL(str(built))
    library.multiply.argtypes = [ctypes.c_void_p] * 3 + [ctypes.c_uint32] * 6 + [ctypes.c_void_p]
    library.multiply.restype = ctypes.c_char_p
    return library


def multiply(library, a, b, c, n, k):
    """What went wrong, if anything; and the microseconds of one launch."""
    microseconds = ctypes.c_float()
    pointers, pitches = [x.ctypes.data for x in (a, b, c)], [x.shape[1] for x in (a, b, c)]
    fault = library.multiply(*pointers, len(a), n, k, *pitches, ctypes.addressof(microseconds))
    return fault.decode(), microseconds.value


def try_shape(library, name, m, n, k):
    """Small integers sum exactly in f32, so the result has one rounding in any order."""
    chance = np.random.default_rng(0)
    a, b = (chance.integers(-2, 3, (rows, k + -k % 16), np.int8) for rows in (m, n))
    c = np.full((m, n + -n % 16), UNTOUCHED, bfloat16)
    fault, microseconds = multiply(library, a.astype(bfloat16), b.astype(bfloat16), c, n, k)
    rows = np.unique(np.linspace(0, m - 1, SAMPLED_ROWS).astype(int))
    wanted = (a[rows, :k].astype(np.float32) @ b[:, :k].astype(np.float32).T).astype(bfloat16)
    wrong = (c[rows, :n] != wanted).sum() + (c[:, :n] == UNTOUCHED).sum()
    stray = (c[:, n:] != UNTOUCHED).sum()
    verdict = fault or f"{wrong} wrong, {stray} stray, {microseconds:.1f} us a launch"
    print(f"{name} {m} x {n} x {k}: {verdict}", flush=True)
    return not (fault or wrong or stray)


def refuses_an_empty_product(library):
    a, b, c = (np.zeros((16, 16), bfloat16) for _ in range(3))
    fault, _ = multiply(library, a, b, c, 0, 16)
    print(f"N = 0: {fault or 'it was launched'}")
    return bool(fault)


def main():
    with tempfile.TemporaryDirectory() as folder:
        library = build(Path(folder))
        passed = [try_shape(library, name, *shape) for name, shape in SHAPES.items()]
        passed.append(refuses_an_empty_product(library))
    print("ok" if all(passed) else "FAILED")
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())
