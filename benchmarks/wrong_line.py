"""Plants seeded faults of one line in `gemm`, and counts how often `check` names that line.

Run it as `python benchmarks/wrong_line.py [COUNT]`, with -v to see each fault that is missed.
"""

import random
import re
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import gen

SPECS = Path(__file__).parents[1] / "specs"
FILES = ["gemm.yaml", "common/gemm_fetch.yaml", "common/amd_gemm.yaml", "common/gemm_problem.yaml"]
FILES += ["common/amd_gemm_store.yaml"]
CHOICES = {"target": "gfx942", "params": {"block_m": 64, "block_n": 64, "M": 70, "N": 67, "K": 136}}
IN_SPEC = {
    r"(?<![\w.])\d+\b": lambda text: str(2 * int(text) or 1),
    r"(?<![\w.])[1-9]\d*\b": lambda text: str(int(text) - 1),
    r" \+ ": lambda _: " - ",
    r" // ": lambda _: " % ",
    r" % ": lambda _: " // ",
    r" < ": lambda _: " <= ",
    r"\b(side|buffer)\b(?=[],])": lambda _: "0",
}
IN_ASSEMBLY = {
    r"(?<=offset:)\d+": lambda text: str(int(text) + 64),
    r"(?<=, )\d+(?=,|$)": lambda text: str(int(text) + 1),
    r"(?<=, [sv])\d+": lambda text: str(int(text) + 1),
    r"(?<=_)add(?=_u32)": lambda _: "sub",
    r"(?<=_)xor(?=_)": lambda _: "or",
}


class Fault(NamedTuple):
    file: str
    line: int
    text: str


def faults(file: str, text: str, changes: dict, start: str, comment: str) -> Iterator[Fault]:
    """Every change that can be made to a line after the first that begins with `start`."""
    lines = text.split("\n")
    first = next((n for n, line in enumerate(lines) if re.match(start, line)), len(lines))
    for number, line in enumerate(lines[first:], first + 1):
        if line == "cases:":
            return
        for pattern, changed in changes.items():
            for found in re.finditer(pattern, code := line.partition(comment)[0].rstrip()):
                yield Fault(
                    file, number, code[: found.start()] + changed(found[0]) + code[found.end() :]
                )


def lines_named(fault: Fault) -> set[tuple[str, int]] | None:
    """None if the fault is harmless, or is refused before the kernel runs."""
    with tempfile.TemporaryDirectory() as folder:
        for file in gen.load(SPECS / FILES[0]).lineage:
            shutil.copy(file, folder)
        spec, path = Path(folder, FILES[0]), Path(folder, Path(fault.file).name)
        if asm := path if path.suffix == ".s" else None:
            path.write_text(gen.generate(spec, **CHOICES))
        lines = path.read_text().split("\n")
        lines[fault.line - 1] = fault.text
        path.write_text("\n".join(lines))
        try:
            report = gen.check(spec, asm=asm, **CHOICES)
        except gen.SpecError:
            return None
    if not report.problems or "assembled" not in report.checked:
        return None
    text = "\n".join(map(str, report.problems))
    return {(file, int(line)) for file, line in re.findall(r"(\w+\.(?:yaml|s)):(\d+)", text)}


def measure(title: str, candidates: list[Fault], count: int) -> None:
    random.Random(1).shuffle(candidates)
    found: list[tuple[Fault, set[tuple[str, int]]]] = []
    with ProcessPoolExecutor() as pool:
        while candidates and len(found) < count:
            some, candidates = candidates[: count - len(found)], candidates[count - len(found) :]
            found += [it for it in zip(some, pool.map(lines_named, some), strict=True) if it[1]]
    missed = [it for it, named in found if (Path(it.file).name, it.line) not in named]
    named = statistics.median(len(named) for _, named in found)
    share = 1 - len(missed) / len(found)
    print(f"| {title} | {len(found)} | {share:.0%} | {named:.0f} |", flush=True)
    for fault in missed if "-v" in sys.argv else ():
        print(f"{fault.file}:{fault.line}: {fault.text.strip()}")


def main() -> None:
    count = next((int(word) for word in sys.argv[1:] if word.isdigit()), 100)
    print("| Faults in | Caught | Line named | Lines in a report (median) |\n|---|---|---|---|")
    texts = {name: (SPECS / name).read_text() for name in FILES}
    in_spec = [
        faults(name, text, IN_SPEC, "snippets:|patterns:", "#") for name, text in texts.items()
    ]
    measure("The spec", [fault for each in in_spec for fault in each], count)
    code = gen.generate("gemm", **CHOICES).partition(".amdhsa_kernel")[0]
    measure("Its assembly", list(faults("k.s", code, IN_ASSEMBLY, "gemm:", "//")), count)


if __name__ == "__main__":
    main()
