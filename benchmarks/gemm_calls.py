"""Calls `ptx_gemm` through `gen.kernel` on a Hopper GPU, and holds it to PyTorch.

It tries seeded choices of every option at ragged sizes; and then streams, graphs, other libraries'
arrays, and what a call costs the host. With arguments, it tries only those seeds.
"""

import random
import statistics
import sys
import time

import torch

import gen

DTYPES = {"bf16": torch.bfloat16, "f16": torch.float16, "f32": torch.float32}
DTYPES["fp8"] = torch.float8_e4m3fn
ACTIVATIONS = {"none": torch.clone, "relu": torch.relu}
ACTIVATIONS |= {"silu": torch.nn.functional.silu, "gelu": torch.nn.functional.gelu}
ROUNDING = {"bf16": 2**-8, "f16": 2**-11, "f32": 2**-20}


def padded(shape: list[int], kind: str) -> torch.Tensor:
    whole = torch.randn(*shape[:-1], shape[-1] // 16 * 16 + 16, device="cuda")
    return whole.to(DTYPES[kind])[..., : shape[-1]]


def agrees(seed: int) -> bool:
    pick = random.Random(seed)
    kind = pick.choice(["bf16", "f16", "fp8"])
    params = {"type": kind, "type_c": pick.choice([*ROUNDING]), "batched": pick.random() < 0.3}
    params |= {flag: pick.random() < 0.5 for flag in ("scaled", "bias")}
    params["layout"] = layout = "nt" if kind == "fp8" else pick.choice(["nt", "nn", "tn", "tt"])
    params["activation"] = pick.choice([*ACTIVATIONS])
    params |= {"split_k": pick.choice([2, 3, 8])} if pick.random() < 0.3 else {}
    m, n, k = (pick.randint(1, pick.choice([20, 300, 2500])) for _ in range(3))
    batch, type_c = [3] * params["batched"], params["type_c"]
    a = padded(batch + ([k, m] if layout[0] == "t" else [m, k]), kind)
    b = padded(batch + ([n, k] if layout[1] == "t" else [k, n]), kind)
    b = b[:1].expand_as(b) if batch and seed % 2 else b
    given = {"A": a, "B": b, "C": (c := padded([*batch, m, n], type_c))}
    x = (a.mT if layout[0] == "t" else a).double() @ (b.mT if layout[1] == "t" else b).double()
    if kind == "fp8":
        given["ScaleA"], given["ScaleB"] = (torch.rand(*batch, it, device="cuda") for it in (m, n))
        x *= given["ScaleA"][..., None] * given["ScaleB"][..., None, :]
    if params["scaled"]:
        given |= {"alpha": 0.3, "beta": pick.choice([0, -1.25])}
        x = 0.3 * x + given["beta"] * c.double()
    if params["bias"]:
        given["Bias"] = padded([n], type_c)
        x += given["Bias"].double()
    if not given.get("beta"):
        c.fill_(torch.nan)
    wanted, before = ACTIVATIONS[params["activation"]](x), c.clone()
    gemm = gen.kernel("ptx_gemm", params=params)
    gemm(**given)
    first = c.clone()
    gemm(**given | {"C": c.copy_(before)})
    lost = k**0.5 * (2e-3 if kind == "fp8" else 3e-5)  # by the tensor cores' sums
    is_right = torch.allclose(c.double(), wanted, ROUNDING[type_c], lost) and torch.equal(c, first)
    if not is_right:
        print(f"seed {seed} is wrong by {(c - wanted).abs().max():.3g}: {gemm.params(**given)}")
    return is_right


def host_seconds(call) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(300):
        call()
    return (time.perf_counter() - start) / 300


def in_use() -> None:
    a, b, c = (padded(shape, "f16") for shape in ([33, 512], [256, 512], [33, 256]))
    params, b_t = {"type": "f16"}, b.T
    gemm = gen.kernel("ptx_gemm", params=params)

    def require_product() -> None:
        torch.cuda.synchronize()
        torch.testing.assert_close(c.float(), a.float() @ b_t.float(), rtol=1e-3, atol=1e-3)
        c.zero_()

    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):  # even the first call
        gemm(A=a, B=b, C=c)
    a.normal_()
    graph.replay()
    require_product()
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)
        a.normal_()
        gemm(A=a, B=b, C=c)
    require_product()
    import cupy

    gemm(A=cupy.from_dlpack(a), B=cupy.from_dlpack(b), C=cupy.from_dlpack(c))
    require_product()
    calls = {
        "torch.matmul": lambda: torch.matmul(a, b_t, out=c),
        "a call": lambda: gemm(A=a, B=b, C=c),
        "with gen.kernel too": lambda: gen.kernel("ptx_gemm", params=params)(A=a, B=b, C=c),
    }
    rounds = [[host_seconds(call) for call in calls.values()] for _ in range(9)]
    for n, name in enumerate(calls):
        seconds = statistics.median(times[n] for times in rounds)
        ratio = statistics.median(times[n] / times[0] for times in rounds)
        print(f"{name}: {seconds * 1e6:.1f} µs of the host, {ratio:.2f}×")


def main() -> None:
    seeds = [int(word) for word in sys.argv[1:]] or range(64)
    right = sum(map(agrees, seeds))
    print(f"{right} of {len(seeds)} seeded kernels agree, on {torch.cuda.get_device_name()}")
    if not sys.argv[1:]:
        in_use()
    sys.exit(right < len(seeds))


if __name__ == "__main__":
    main()
