"""Runs the PTX specs on an NVIDIA Hopper GPU: results against numpy, rates against CUDA C++."""

import itertools
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np

import gen
from gen.expand.listing import Selection
from gen.passes import expand
from gen.source.library import Library
from gen.sync import Flow
from gen.verify.block.contract import BlockContract
from gen.verify.machine import Program
from gen.verify.machine.emulator import random_state
from gen.verify.machine.state import words_per_register

try:
    import cupy

    cupy.cuda.runtime.getDeviceCount()
except (ImportError, RuntimeError) as error:
    print(f"Nothing ran: this needs an NVIDIA GPU and CuPy (pip install '.[gpu]'). {error}")
    sys.exit(0)

WARP, WARPS, REPEATS = 32, 4, 3
ROWS, COLUMNS, DEPTH = ("i", "row"), ("j", "column"), ("k", "byte", "depth")  # of `computes`
# Operations in one instruction's worth of the tile, for a thread; and in one clock, for an SM.
OPERATIONS = {"ptx_i8x4": 8, "ptx_f64c": 8, "ptx_mma": 2 * 16 * 8 * 16 // WARP}
PEAK_A_CLOCK = {"ptx_i8x4": 64 * 8, "ptx_f64c": 64 * 2, "ptx_mma": 4096}
SWEEPS = {
    "ptx_i8x4": ([(4, 4), (8, 8)], [1, 4]),
    "ptx_f64c": ([(2, 2), (2, 4), (2, 8), (4, 4), (4, 6)], [1, 2]),
    "ptx_mma": ([(2, 2), (2, 4), (4, 4)], [1, 2]),
}


def kernel_from(ptx, name):
    with tempfile.NamedTemporaryFile("w", suffix=".ptx") as file:
        file.write(ptx)
        file.flush()
        return cupy.RawModule(path=file.name).get_function(name)


class Problem:
    """Random matrices, laid out in memory as the spec's `computes` says."""

    def __init__(self, name, params, extremes=False):
        self.listing = expand(Library(), gen.load(name), Selection(params=params))
        self.contract = BlockContract(self.listing, self.listing.body.computes)
        self.state = random_state(Program(self.listing, Flow([], {}, 0)), WARP, WARPS)
        random = np.random.default_rng(9)
        for place in self.contract.places.values():
            shape = self.state.read_bits(place).shape
            numbers = random.integers(-128, 128, shape) // (16 if place.format.name == "f16" else 1)
            if extremes:
                numbers = random.choice([-128, 127], shape)
            if len(place.format.parts) == 2:
                numbers = numbers + 1j * random.integers(-128, 128, shape)
            self.state.write(place, numbers)

    def matrix(self, value, rows, columns):
        """One matrix for each lane (or, where lanes cooperate, each warp)."""
        numbers, axes = self.state.read(self.contract.places[value]), list(self.contract.grid.axes)
        down, across = ([axes.index(a) for a in group if a in axes] for group in (rows, columns))
        numbers = np.moveaxis(numbers, down + across, range(-len(down + across), 0))
        height = np.prod(numbers.shape[-len(down + across) : -len(across)])
        return numbers.reshape(-1, height, np.prod(numbers.shape[-len(across) :]))

    def words(self, array):
        scale = words_per_register(array.target, array.file.name)
        words = self.state.words[array.file.name]
        span = words[array.starts[0] * scale : (array.starts[0] + array.span) * scale]
        return span.reshape(array.span, scale, WARP, WARPS).transpose(0, 3, 2, 1)

    def buffers(self, copies=1):
        arrays = [array for array in self.listing.arrays if not array.clobbered]
        return [cupy.asarray(np.tile(self.words(a), (1, copies, 1, 1)).copy()) for a in arrays]

    def is_right(self, kernel):
        a, b = self.matrix("a", ROWS, DEPTH), self.matrix("b", DEPTH, COLUMNS)
        a = a.conj() if self.listing.params.get("conj_a") else a
        b = b.conj() if self.listing.params.get("conj_b") else b
        wanted = self.matrix("c", ROWS, COLUMNS) + REPEATS * (a @ b)
        buffers = self.buffers()
        kernel((2,), (WARP * WARPS // 2,), (*buffers, np.uint32(REPEATS)))
        self.words(self.contract.arrays["c"])[:] = buffers[-1].get()
        return np.array_equal(self.matrix("c", ROWS, COLUMNS), wanted)


def results_are_right():
    shapes = [
        {"tile_m": m, "tile_n": n, "unroll": u} for m, n, u in [(1, 1, 1), (3, 5, 2), (5, 3, 3)]
    ]
    signs = [{"conj_a": a, "conj_b": b} for a in (False, True) for b in (False, True)]
    runs = [("ptx_i8x4", shape, extremes) for shape in shapes for extremes in (False, True)]
    runs += [("ptx_f64c", shape | sign, False) for shape in shapes for sign in signs]
    runs += [("ptx_mma", shape, False) for shape in shapes]
    verdicts = []
    for name, params, extremes in runs:
        for pattern in gen.load(name).patterns:
            kernel = kernel_from(gen.generate(name, pattern=pattern, params=params), name)
            verdicts.append(Problem(name, params, extremes).is_right(kernel))
            if not verdicts[-1]:
                print(f"WRONG: {name} {pattern} {params}")
    print(f"{sum(verdicts)} of {len(verdicts)} kernels equal numpy's product exactly")

    faults = [
        ("ptx_i8x4", "dp4a.s32.s32", "dp4a.u32.s32"),
        ("ptx_f64c", "neg.f64", "mov.f64"),
        ("ptx_mma", "{%A_0, %A_1, %A_2, %A_3}", "{%A_0, %A_2, %A_1, %A_3}"),
    ]
    for name, right, wrong in faults:
        kernel = kernel_from(gen.generate(name).replace(right, wrong, 1), name)
        verdicts.append(not Problem(name, {}).is_right(kernel))
        print(f"planted in {name}, {wrong}: {'caught' if verdicts[-1] else 'MISSED'}")
    return all(verdicts)


def rate(kernel, name, params, device):
    """Tera-operations a second: the median of five launches of about 20 ms."""
    blocks = 24 * device["multiProcessorCount"]
    buffers = Problem(name, params).buffers(copies=blocks)
    once = blocks * WARP * WARPS * OPERATIONS[name] * np.prod(list(params.values()))
    repeats = int(0.02 * peak(name, device) * 1e12 / once)
    seconds = []
    for _ in range(6):
        start, stop = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        kernel((blocks,), (WARP * WARPS,), (*buffers, np.uint32(repeats)))
        stop.record()
        stop.synchronize()
        seconds.append(cupy.cuda.get_elapsed_time(start, stop) / 1e3)
    return once * repeats / statistics.median(seconds[1:]) / 1e12


def peak(name, device):
    hertz = cupy.cuda.Device().attributes["ClockRate"] * 1e3
    return PEAK_A_CLOCK[name] * device["multiProcessorCount"] * hertz / 1e12


def print_rates(device):
    source = Path(__file__).with_name("ptx_tiles.cu").read_text()
    print("| Spec | Tile | Unroll | Pattern | T(FL)OP/s | CUDA C++ | Ratio | Of peak |")
    print("|---|---|---|---|---|---|---|---|")
    for name, (tiles, unrolls) in SWEEPS.items():
        for (m, n), unroll in itertools.product(tiles, unrolls):
            params = {"tile_m": m, "tile_n": n, "unroll": unroll}
            options = (f"-DM={m}", f"-DN={n}", f"-DU={unroll}")
            cpp = cupy.RawModule(code=source, options=options).get_function(name)
            if not Problem(name, params).is_right(cpp):
                sys.exit(f"the C++ tile of {name} is wrong")
            theirs = rate(cpp, name, params, device)
            for pattern in gen.load(name).patterns:
                kernel = kernel_from(gen.generate(name, pattern=pattern, params=params), name)
                ours = rate(kernel, name, params, device)
                figures = (
                    f"{ours:.1f} | {theirs:.1f} | {ours / theirs:.3f} | "
                    f"{ours / peak(name, device):.1%}"
                )
                print(f"| {name} | {m}×{n} | {unroll} | {pattern} | {figures} |", flush=True)


def main():
    device = cupy.cuda.runtime.getDeviceProperties(0)
    peaks = ", ".join(f"{name} {peak(name, device):.1f}" for name in SWEEPS)
    print(f"{device['name'].decode()}, {device['multiProcessorCount']} SMs; peaks: {peaks}")
    if not results_are_right():
        sys.exit(1)
    print_rates(device)


if __name__ == "__main__":
    main()
