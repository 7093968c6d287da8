"""The instructions of `set` beside clang's at -O2, over a seeded set of address expressions."""

import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import gen
from gen.verify.assemblers import tools

COUNT = 200
SIZES = [2, 3, 4, 4, 5, 6, 7, 8, 8, 12, 16, 16, 24, 32, 32, 48, 64, 64, 96, 128, 256]
PITCHES = [2, 4, 4, 8, 16, 16, 64, 68, 80, 128, 132, 144, 256, 272, 1024, 4096]
# The target, and whether the destination is a vector. T and U vary by lane where it is one.
ROWS = [(chip, True) for chip in ("gfx90a", "gfx942", "gfx1100", "gfx1250", "sm_90")]
ROWS += [(chip, False) for chip in ("gfx942", "gfx1200")]


def index(chance: random.Random) -> str:
    """A part of a thread's number, as a layout takes it."""
    x, a, b = chance.choice("TTTUG"), chance.choice(SIZES), chance.choice(SIZES)
    swizzled = f"({x} % 8 ^ {x} // {a} % 8)"
    parts = [x, f"{x} // {a}", f"{x} % {a}", f"{x} // {a} % {b}", f"{x} % {a * b} // {b}", swizzled]
    return chance.choice([*parts, f"min({x} + {a}, N - 1)", f"({x} + {a * b} * G)"])


def address(chance: random.Random) -> str:
    """An offset of 32 bits; or, for one in four, a pointer."""
    scales = [*map(str, PITCHES), "N", "N", "N", "1", "1"]
    terms = [f"{index(chance)} * {chance.choice(scales)}" for _ in range(chance.randint(1, 3))]
    terms += chance.choice([[], [], [str(16 * chance.randint(1, 500))]])
    return " + ".join(["P"] * (chance.random() < 0.25) + terms)


def ours(text: str, target: str, is_vector: bool, folder: Path) -> int:
    files = ["file: b32", "file: b64"] * 2
    if target != "sm_90":
        own = "v" if is_vector else "s"
        files = [f"file: {own}", f"file: {own}, size: 2", "file: s", "file: s, size: 2"]
    arrays = {"T": 0, "U": 0, "G": 2, "N": 2, "P": 3, "R": int("P" in text)}
    registers = ", ".join(f"{name}: {{{files[n]}}}" for name, n in arrays.items())
    spec = f"version: 2\nkind: block\ntarget: {target}\nregisters: {{{registers}}}\n"
    (folder / "t.yaml").write_text(spec + f"patterns: {{p: {{steps: [set: {{R: '{text}'}}]}}}}")
    return gen.generate(folder / "t.yaml").count("// R = ")


def in_c(number: int, text: str, target: str, is_vector: bool) -> str:
    """Empty asm statements give the values and take the result, in the same register files."""
    kind = "unsigned long" if "P" in text else "unsigned"
    own, shared, wide = ("v" if is_vector else "s"), "s", "s"
    if target == "sm_90":
        own, shared, wide = "r", "r", "l"
    result = wide if target == "sm_90" and "P" in text else own
    given = f'"={own}"(t), "={own}"(u), "={shared}"(g), "={shared}"(n), "={wide}"(P)'
    return f"""void f{number}(void) {{
        unsigned t, u, g, n; unsigned long P;
        __asm__ volatile("// from" : {given});
        {kind} T = t, U = u, G = g, N = n;
        __asm__ volatile("// to" :: "{result}"({text.replace("//", "/")}));
    }}"""


def clangs(texts: list[str], target: str, is_vector: bool) -> list[int]:
    """Its instructions between the two statements, other than waits."""
    source = "#define min(a, b) ((a) < (b) ? (a) : (b))\n"
    source += "\n".join(in_c(n, text, target, is_vector) for n, text in enumerate(texts))
    chip = ["--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib"]
    if target == "sm_90":
        chip = ["--target=nvptx64", "-march=sm_90"]
    clang = tools.candidates("clang") or sys.exit("this needs clang: install clang-22")
    command = [clang[0], *chip, "-O2", "-S", "-xc", "-", "-o", "-"]
    code = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    instruction = re.compile(r"^\t(?!s_nop|s_wait|s_delay)[a-z]", re.MULTILINE)
    bodies = re.findall(r"(?s)[;/] from\n(.*?)[;/] to\n", code)
    return [len(instruction.findall(body)) + body.count(" :: ") for body in bodies]


def main() -> None:
    chance = random.Random(1)
    texts = [address(chance) for _ in range(COUNT)]
    print("| Target | Destination | `set` | clang | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for target, is_vector in ROWS:
            own = [ours(text, target, is_vector, Path(folder)) for text in texts]
            theirs = clangs(texts, target, is_vector)
            assert len(theirs) == COUNT
            kind, ratio = "vector" if is_vector else "scalar", sum(own) / sum(theirs)
            print(f"| {target} | {kind} | {sum(own):,} | {sum(theirs):,} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
