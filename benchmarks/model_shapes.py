"""Times `ptx_gemm` beside PyTorch on the layers of two models, with no parameter given by hand.

It needs a Hopper GPU. With a file's name, it also draws the first model there, by matplotlib.
"""

import math
import statistics
import sys
from collections.abc import Callable

import torch

import gen

MODELS = {  # N and K
    "Llama 3 8B": [(6144, 4096), (4096, 4096), (28672, 4096), (4096, 14336)],
    "Qwen2.5 7B": [(4608, 3584), (3584, 3584), (37888, 3584), (3584, 18944)],
}
TOKENS = 1, 16, 128, 512, 2048, 8192
LONG_K = (128, 512, 4096), (256, 256, 8192), (128, 128, 16384), (256, 256, 65536)
COLD_BYTES, ROUNDS, ROUND_SECONDS = 200e6, 12, 0.015
Arrays = dict[str, torch.Tensor]


def seconds(graph: torch.cuda.CUDAGraph, replays: int = 1) -> float:
    first, last = torch.cuda.Event(True), torch.cuda.Event(True)
    first.record()
    for _ in range(replays):
        graph.replay()
    last.record()
    last.synchronize()
    return first.elapsed_time(last) / 1000 / replays


def captured(call: Callable[..., object], sets: list[Arrays]) -> torch.cuda.CUDAGraph:
    call(**sets[0])
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        for arrays in sets:
            call(**arrays)
    return graph


def random_arrays(m: int, n: int, k: int, dtype: torch.dtype) -> Arrays:
    a, b, c = (torch.randn(shape, device="cuda") for shape in ((m, k), (n, k), (m, n)))
    arrays = {"A": a.to(dtype), "B": b.to(dtype), "C": c.bfloat16()}
    if dtype.itemsize == 1:
        arrays["ScaleA"], arrays["ScaleB"] = (torch.rand(it).cuda() for it in ((m, 1), (1, n)))
    return arrays


def compare(calls: list, shape: tuple[int, int, int], dtype: torch.dtype) -> list[list[float]]:
    """For each round, the time of each call. They take turns at going first."""
    sets = [random_arrays(*shape, dtype)]
    count = math.ceil(COLD_BYTES / sum(array.nbytes for array in sets[0].values()))
    sets += [random_arrays(*shape, dtype) for _ in range(min(max(count, 4), 64) - 1)]
    first, graphs = sets[0], []
    exact = first["A"].float() @ first["B"].float().T * first.get("ScaleA", 1)
    exact *= first.get("ScaleB", 1)
    for call in calls:
        first["C"].fill_(math.nan)
        graphs.append(captured(call, sets))
        assert (first["C"] - exact).norm() < 4e-3 * exact.norm(), shape
    replays, rounds = math.ceil(ROUND_SECONDS / seconds(graphs[0], 2)), []
    for turn in range(-2, ROUNDS):
        order = [(turn + n) % len(graphs) for n in range(len(graphs))]
        times = {n: seconds(graphs[n], replays) / len(sets) for n in order}
        rounds.append([times[n] for n in range(len(graphs))])
    return rounds[2:]


def ratio(rounds: list[list[float]], theirs: int, ours: int) -> float:
    return statistics.median(times[theirs] / times[ours] for times in rounds)


def bandwidth() -> float:
    """Bytes a second, read and written, of a large negation."""
    source, to = (torch.randn(1 << 28, device="cuda") for _ in range(2))
    graph = captured(lambda: torch.neg(source, out=to), [{}])
    return 2 * source.nbytes / min(seconds(graph, 10) for _ in range(3))


def summary(name: str, ratios: list[float]) -> None:
    mean = statistics.geometric_mean(ratios)
    print(f"{name}: geometric mean {mean:.3f}, worst {min(ratios):.2f}")


def matmul(**arrays: torch.Tensor) -> None:
    torch.matmul(arrays["A"], arrays["B"].T, out=arrays["C"])


def bf16(layers: list[tuple[int, int]], most_bytes: float) -> dict[tuple[int, int, int], float]:
    calls = [matmul, gen.kernel("ptx_gemm"), gen.kernel("ptx_gemm", params={"early": False})]
    early, late = {}, {}
    print("| M | N × K | PyTorch, µs | Ratio | Without the early start | Of the bandwidth |")
    for m, n, k in ((m, n, k) for m in TOKENS for n, k in layers):
        rounds = compare(calls, (m, n, k), torch.bfloat16)
        early[m, n, k], late[m, n, k] = ratio(rounds, 0, 1), ratio(rounds, 0, 2)
        theirs, ours, _ = map(statistics.median, zip(*rounds, strict=True))
        share = f"{2 * (m * k + n * k + m * n) / ours / most_bytes:.0%}" * (m <= 128)
        figures = f"{theirs * 1e6:.1f} | {early[m, n, k]:.2f} | {late[m, n, k]:.2f} | {share}"
        print(f"| {m} | {n} × {k} | {figures} |")
    summary("bf16", [*early.values()])
    summary("without the early start", [*late.values()])
    return early


def fp8(layers: list[tuple[int, int]]) -> None:
    def scaled_mm(is_fast: bool) -> Callable[..., object]:
        options = {"out_dtype": torch.bfloat16, "use_fast_accum": is_fast}
        return lambda **x: torch._scaled_mm(
            x["A"], x["B"].T, x["ScaleA"], x["ScaleB"], out=x["C"], **options
        )

    calls = [scaled_mm(False), gen.kernel("ptx_gemm", params={"type": "fp8"})]
    calls += [scaled_mm(True), gen.kernel("ptx_gemm", params={"type": "fp8", "promote": 0})]
    usual, fast = [], []
    print("| M | N × K | PyTorch, µs | Ratio | With fast sums on both sides |")
    for m, n, k in ((m, n, k) for m in TOKENS[3:] for n, k in layers):
        rounds = compare(calls, (m, n, k), torch.float8_e4m3fn)
        usual.append(ratio(rounds, 0, 1))
        fast.append(ratio(rounds, 2, 3))
        theirs = statistics.median(times[0] for times in rounds)
        print(f"| {m} | {n} × {k} | {theirs * 1e6:.1f} | {usual[-1]:.2f} | {fast[-1]:.2f} |")
    summary("fp8", usual)
    summary("with fast sums", fast)


def draw(ratios: dict[tuple[int, int, int], float], title: str, path: str) -> None:
    from matplotlib import pyplot

    pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "", "font.family": "sans-serif"}
    figure, axes = pyplot.subplots(figsize=(8, 2.4), layout="constrained")
    for place, (n, k) in enumerate(dict.fromkeys(shape[1:] for shape in ratios)):
        places = [group + 0.2 * place - 0.3 for group in range(len(TOKENS))]
        gains = [ratios[m, n, k] - 1 for m in TOKENS]
        axes.bar(places, gains, 0.18, bottom=1, label=f"{n} × {k}")
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_xticks(range(len(TOKENS)), [f"M = {m}" for m in TOKENS])
    axes.set(title=title, ylabel="Times torch.matmul", ylim=(0.9, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(title="N × K", ncols=2, frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    card, most_bytes = torch.cuda.get_device_name(), bandwidth()
    print(f"{card}, PyTorch {torch.__version__}; its memory moves {most_bytes / 1e12:.2f} TB/s")
    for number, (name, layers) in enumerate(MODELS.items()):
        print(f"\n{name}")
        ratios = bf16(layers, most_bytes)
        fp8(layers)
        for path in sys.argv[1:] if not number else ():
            draw(ratios, f"The layers of {name} in bf16, on an {card}", path)
    for shape in LONG_K:
        rounds = compare([matmul, gen.kernel("ptx_gemm")], shape, torch.bfloat16)
        print(f"{' × '.join(map(str, shape))}: {ratio(rounds, 0, 1):.2f}")


if __name__ == "__main__":
    main()
