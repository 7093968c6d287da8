"""The PTX blocks on a Hopper GPU: their results, the emulator's rows, and rates beside CUDA C++."""

import contextlib
import itertools
import sys
import tempfile
from pathlib import Path

import gen
from gen.gpu.block import BlockOnGpu
from gen.gpu.driver import Gpu
from gen.render import Renderer

HERE = Path(__file__).parent
SWEEPS = {
    "ptx_i8x4": [(4, 4, 1), (8, 8, 1)],
    "ptx_f64c": [(4, 4, 1), (4, 6, 2)],
    "ptx_mma": [(2, 2, 2), (4, 4, 1)],
}
FAULTS = [
    ("ptx_i8x4", "dp4a.s32.s32", "dp4a.u32.s32"),
    ("ptx_f64c", "neg.f64", "mov.f64"),
    ("ptx_mma", "{%A_0, %A_1, %A_2, %A_3}", "{%A_0, %A_0, %A_2, %A_3}"),
]


def tile(m: int, n: int, unroll: int) -> dict:
    return {"tile_m": m, "tile_n": n, "unroll": unroll}


def agree_with_the_emulator() -> bool:
    """Where both keep one contract on like inputs, the rows give the hardware's bits."""
    signs = [{"conj_a": a, "conj_b": b} for a in (False, True) for b in (False, True)]
    specs = [("ptx_i8x4", {}), ("ptx_mma", {}), *(("ptx_f64c", sign) for sign in signs)]
    shapes = [tile(1, 1, 1), tile(3, 5, 2)]
    runs = [(name, own | shape) for (name, own), shape in itertools.product(specs, shapes)]
    runs += [(path, {}) for path in sorted(HERE.parent.glob("tests/ptx_rows/*.yaml"))]
    verdicts = []
    for spec, params in runs:
        for pattern in gen.load(spec).patterns:
            variant = {"pattern": pattern, "params": params, "strict": True}
            for report in gen.check(spec, **variant), gen.run(spec, rounds=1, **variant):
                verdicts.append(report.ok)
                if not report.ok:
                    print(f"WRONG: {report.title} {params}", *report.problems, sep="\n")
    print(
        f"{len(verdicts) // 2} blocks, on the emulator and the GPU: {verdicts.count(False)} wrong"
    )
    return all(verdicts)


def faults_are_caught(module: Path) -> bool:
    missed = 0
    for name, right, wrong in FAULTS:
        module.write_text(gen.generate(name).replace(right, wrong, 1))
        missed += gen.run(name, asm=module).ok
    print(f"{len(FAULTS)} planted faults: {missed} missed")
    return not missed


def sets_agree_with_python(folder: str) -> bool:
    """The tests' seeded expressions, with their edge values in each lane."""
    sys.path.append(str(HERE.parent / "tests"))
    import random_sets

    gpu, wrong, count = Gpu(), [], 0
    for seed, bits, signed in itertools.product(range(10), (32, 64), (False, True)):
        trial = random_sets.trial(seed, bits, signed, 25, divides_by_registers=True)
        with contextlib.chdir(folder), gpu.freeing():
            listing = random_sets.listing_of(trial, "sm_90")
            block = BlockOnGpu(listing, gpu, Renderer(listing.library)(listing))
            random_sets.fill(listing, block.state, seed)
            wrong += random_sets.mistakes(trial, listing, block.state, block.results())
        count += len(trial.expressions)
    print(f"{count:,} expressions of `set`, against Python: {len(wrong)} wrong", *wrong, sep="\n")
    return not wrong


def compiled(m: int, n: int, unroll: int) -> bytes:
    from cuda.bindings import nvrtc

    def call(function, *arguments):
        status, *results = function(*arguments)
        assert not status, status
        return results[0] if results else None

    source = (HERE / "ptx_tiles.cu").read_bytes()
    program = call(nvrtc.nvrtcCreateProgram, source, b"ptx_tiles.cu", 0, [], [])
    options = f"-arch=compute_90 -DM={m} -DN={n} -DU={unroll}".encode().split()
    call(nvrtc.nvrtcCompileProgram, program, len(options), options)
    ptx = bytearray(call(nvrtc.nvrtcGetPTXSize, program))
    call(nvrtc.nvrtcGetPTX, program, ptx)
    return bytes(ptx).rstrip(b"\0")


def print_rates(module: Path) -> None:
    print("| Spec | Tile | Unroll | Pattern | Top/s | CUDA C++ | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for name, shapes in SWEEPS.items():
        for m, n, unroll in shapes:
            module.write_bytes(compiled(m, n, unroll))
            theirs = gen.run(name, params=tile(m, n, unroll), asm=module)
            assert theirs.ok, theirs.problems[0]
            for pattern in gen.load(name).patterns:
                ours = gen.run(name, pattern=pattern, params=tile(m, n, unroll)).rate
                figures = f"{ours / 1e12:.1f} | {theirs.rate / 1e12:.1f} | {ours / theirs.rate:.3f}"
                print(f"| {name} | {m}×{n} | {unroll} | {pattern} | {figures} |", flush=True)


def main() -> None:
    try:
        print(gen.run("ptx_i8x4", rounds=1).device)
    except gen.SpecError as error:
        sys.exit(str(error))
    with tempfile.TemporaryDirectory() as scratch:
        module = Path(scratch, "module.ptx")
        verdicts = agree_with_the_emulator(), faults_are_caught(module)
        if not all([*verdicts, sets_agree_with_python(scratch)]):
            sys.exit(1)
        print_rates(module)


if __name__ == "__main__":
    main()
