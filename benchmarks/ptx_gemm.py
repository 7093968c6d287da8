"""`ptx_gemm` beside cuBLAS on a Hopper GPU: in turn, on the same normally distributed arrays."""

import ctypes
import random
import statistics
import sys

import numpy as np

import gen

ROUNDS = 31
BF16, F16, F32_SUMS, TRANSPOSED, PLAIN, DEFAULT = 14, 2, 68, 1, 0, -1  # cuBLAS's constants
SHAPES = [
    {"M": 2048, "N": 2048, "K": 2048},
    {"M": 4096, "N": 4096, "K": 4096},
    {"M": 8192, "N": 8192, "K": 8192},
    {"M": 4096, "N": 4096, "K": 4096, "type": "f16"},
    {"M": 3001, "N": 5000, "K": 2504},
]


class Cublas:
    """A rival for gen.run. It also notes whether its C has the bits of ours."""

    def __init__(self, params: dict) -> None:
        self.params, self.same = params, 0.0

    def __call__(self, addresses: dict[str, int], stream: int):
        from cuda.bindings import driver
        from cuda.pathfinder import load_nvidia_dynamic_lib

        library = ctypes.CDLL(load_nvidia_dynamic_lib("cublas").abs_path)
        handle, one, zero = ctypes.c_void_p(), ctypes.c_float(1), ctypes.c_float(0)
        assert library.cublasCreate_v2(ctypes.byref(handle)) == 0
        assert library.cublasSetStream_v2(handle, ctypes.c_void_p(stream)) == 0
        m, n, k = (self.params[name] for name in "MNK")
        kind = F16 if self.params.get("type") == "f16" else BF16
        a, b, c = (ctypes.c_void_p(addresses[name]) for name in "ABC")
        # It counts in columns, so it makes C's transpose from B and A.
        arguments = [handle, TRANSPOSED, PLAIN, n, m, k, ctypes.byref(one), b, kind, k, a, kind, k]
        arguments += [ctypes.byref(zero), c, kind, n, F32_SUMS, DEFAULT]

        def start() -> None:
            assert library.cublasGemmEx(*arguments) == 0

        def result() -> np.ndarray:
            bits = np.empty(m * n, np.uint16)
            assert not driver.cuMemcpyDtoH(bits.ctypes.data, c.value, bits.nbytes)[0]
            return bits

        ours = result()
        driver.cuMemsetD16(c.value, 0xFFFF, m * n)
        start()
        self.same = float(np.mean(result() == ours))
        return start


def awkward(chance: random.Random) -> dict:
    rows = chance.choice([64, 128, 256])
    columns = chance.choice([n for n in range(64, 257, 32) if rows * n <= 128 * 256])
    down, along = chance.choice([(1, 1), (2, 1), (1, 2), (2, 2), (4, 1), (1, 4), (4, 2)])
    params = {"block_m": rows, "block_n": columns, "cluster_m": down, "cluster_n": along}
    params |= {"type": chance.choice(["f16", "bf16"]), "band": chance.choice([1, 3, 8])}
    params |= {"groups": chance.choice([8, 24, 132])} | chance.choice([{}, {"stages": 2}])
    return params | {name: chance.randint(1, chance.choice([130, 900])) for name in "MNK"}


def row(params: dict, rounds: int = ROUNDS) -> str:
    cublas = Cublas(params)
    report = gen.run("ptx_gemm", params=params, rounds=rounds, beside=cublas)
    if not report.ok:
        sys.exit("\n".join(map(str, report.problems)))
    ratios = [b / a for a, b in zip(report.seconds, report.beside_seconds, strict=True)]
    low, middle, high = statistics.quantiles(ratios)
    theirs = report.operations / statistics.median(report.beside_seconds)
    shape = " × ".join(str(params[name]) for name in "MNK")
    others = ", ".join(f"{name}={value}" for name, value in params.items() if name not in "MNK")
    rates = f"{report.rate / 1e12:.0f} | {theirs / 1e12:.0f} | {middle:.3f} | {low:.3f}-{high:.3f}"
    return f"| {shape} | {others or 'defaults'} | {rates} | {cublas.same:.2%} |"


def main() -> None:
    try:
        print(gen.run("ptx_gemm", params={"M": 1, "N": 1, "K": 1}, rounds=1).device)
    except gen.SpecError as error:
        sys.exit(str(error))
    chance = random.Random(1)
    for params in (awkward(chance) for _ in range(40)):
        if problems := gen.run("ptx_gemm", params=params, rounds=1).problems:
            sys.exit(f"{params}\n{problems[0]}")
    print("40 seeded choices of parameters and sizes are right")
    print("| M × N × K | Parameters | TFLOP/s | cuBLAS | Ratio | Quartiles | Same bits |")
    print("|---|---|---|---|---|---|---|")
    for params in SHAPES:
        print(row(params), flush=True)


if __name__ == "__main__":
    main()
