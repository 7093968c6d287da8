"""Runs the tests' seeded PTX kernels on a Hopper GPU and on the emulator, and compares the bits.

With a file's name, it also writes the GPU's answers there, as tests/reference/ptx_on_gpu.json has.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import gen
from gen.api import _open
from gen.gpu.driver import Gpu
from gen.gpu.kernel import KernelOnGpu
from gen.passes import expand

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from ptx_programs import programs

# The manual's bounds, as relative and absolute errors. Those of sin and cos hold within ±100π.
ALLOWED = {"sin": (0, 2**-14.7), "cos": (0, 2**-14.7), "lg2": (2**-22, 2**-22), "tanh": (2**-11, 0)}
ALLOWED |= {"f16x2": (2**-9.9, 2**-24), "": (2**-22, 2**-149)}


def on_gpu(
    gpu: Gpu, spec: Path, arrays: dict, like: dict, asm: str | None = None, **choices
) -> dict:
    """A kernel's arrays after one launch. Those that are not given start as zeros."""
    listing = expand(*_open(spec, **choices))
    text = Path(asm).read_text() if asm else gen.generate(spec, **choices)
    with gpu.freeing():
        kernel = KernelOnGpu(listing, gpu, text)
        for name, address in kernel.addresses.items():
            gpu.write(address, np.ascontiguousarray(arrays.get(name, np.zeros_like(like[name]))))
        gpu.seconds(kernel.start)
        return {name: gpu.read(address, like[name]) for name, address in kernel.addresses.items()}


def differences(program, ours: dict, theirs: dict) -> list[str]:
    found = []
    inputs = program.x[15].astype(np.uint32).view(np.float32) if program.is_approximate else 0
    for (name, a), b in zip(
        program.values(ours).items(), program.values(theirs).values(), strict=True
    ):
        is_same = a.view(f"u{a.itemsize}") == b.view(f"u{b.itemsize}")
        if program.is_approximate:
            relative, absolute = next(it for word, it in ALLOWED.items() if word in name)
            is_same |= np.isclose(b, a, relative, absolute)
            is_same |= name[:3] in ("sin", "cos") and abs(inputs) > 100 * np.pi
        if not is_same.all():
            at = int(is_same.argmin())
            found.append(
                f"{name}: {(~is_same).sum()} differ; at {at}, {a.flat[at]} for {b.flat[at]}"
            )
    return found


def main() -> None:
    gpu, answers, compared, wrong = Gpu(), {}, 0, 0
    for program in programs():
        with tempfile.TemporaryDirectory() as folder:
            report = gen.emulate(spec := program.write(folder), arrays=program.arrays())
            if not report.ok:
                sys.exit("\n".join(map(str, [program.name, *report.problems, *report.partial])))
            theirs = on_gpu(gpu, spec, program.arrays(), report.arrays)
        found = differences(program, report.arrays, theirs)
        print(*(f"{program.name}: {line}\n" for line in found), sep="", end="")
        compared, wrong = compared + len(program.values(theirs)), wrong + len(found)
        answers |= {} if program.is_approximate else {program.name: program.digests(theirs)}
    print(f"{len(answers) + 1} kernels with {compared} results, on {gpu.name}: {wrong} differ")
    for path in sys.argv[1:]:
        origin = f"CRC-32 of each result of tests/ptx_programs.py, on an {gpu.name}"
        Path(path).write_text(json.dumps({"origin": origin, "programs": answers}, indent=0) + "\n")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
