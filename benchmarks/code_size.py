"""Instructions, bytes and llvm-mca cycles of each vector type's plain and best pattern."""

import re
import subprocess
import sys

import gen
from gen.verify.assemblers import tools

# Spec, unroll, plain pattern, and Tensile 4.44's instructions for that tile and register layout.
ROWS = [
    ("i8_hpa", 1, "reference", 96),
    ("i8_hpa", 4, "reference", 384),
    ("i8x4", 1, "widen", 64),
    ("f16", 1, "packed", 32),
    ("f16_hpa", 1, "mix", 64),
    ("f16_dot2", 1, "dot2", 64),
    ("bf16_hpa", 1, "plain", 80),
    ("bf16_dot2", 1, "widen", "none"),
    ("f32", 1, "plain", 64),
    ("f32c", 1, "plain", 256),
    ("f64", 1, "plain", 64),
    ("f64c", 1, "reference", 64),
]


def llvm(name, target, text, *options):
    programs = tools.candidates(name) or sys.exit(f"this needs {name}: install llvm-22")
    command = [
        programs[0],
        "-mtriple=amdgcn" if name == "llvm-mca" else "-triple=amdgcn",
        f"-mcpu={target}",
    ]
    return subprocess.run([*command, *options], input=text, capture_output=True, text=True).stdout


def measure(spec, target, pattern, unroll):
    tile = 4 if spec == "f64c" else 8
    params = {"tile_m": tile, "tile_n": tile, "unroll": unroll, "priority": False}
    text = gen.generate(spec, target=target, pattern=pattern, params=params)
    lines = re.findall(r"(.*); encoding: \[(.*)\]", llvm("llvm-mc", target, text, "-show-encoding"))
    size = sum(encoding.count("0x") for _, encoding in lines)
    model = llvm("llvm-mca", target, "\n".join(line for line, _ in lines), "-iterations=1")
    cycles = re.search(r"Total Cycles: +(\d+)", model)
    name = re.search(r"Pattern: +(\w+)", text)[1]
    return f"`{name}` {len(lines)} / {size} / {cycles[1] if cycles else 'no model'}"


def main():
    targets = sys.argv[1:] or ["gfx90a", "gfx1100"]
    print(f"| Spec | Unroll | Tensile | {' | '.join(f'{t} plain | {t} best' for t in targets)} |")
    print("|---" * (3 + 2 * len(targets)) + "|")
    for spec, unroll, plain, tensile in ROWS:
        cells = [measure(spec, t, pattern, unroll) for t in targets for pattern in (plain, "best")]
        print(f"| `{spec}` | {unroll} | {tensile} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
