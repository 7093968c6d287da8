"""What the main loop of `gemm` is made of, beside the same tile from clang. Both are checked."""

import re
import subprocess
import tempfile
from pathlib import Path

import gen
from gen.verify.report import Report

KINDS = ("matrix", "LDS", "memory", "wait", "barrier", "scalar", "vector", "nop")
SIZES = {"M": 256, "N": 256, "K": 128}
BLOCK = {"type": "bf16", "block_m": 256, "block_n": 256}


def row(name: str, report: Report) -> None:
    assert report.ok, report.problems[0]
    counts = {
        kind: int(n) for n, kind in re.findall(r"(\d+) (\w+)", report.counts[0].split(": ")[1])
    }
    others = sum(counts.values()) / counts["matrix"] - 1
    print(f"| {name} | {' | '.join(str(counts.get(kind, 0)) for kind in KINDS)} | {others:.2f} |")


def main() -> None:
    print(f"| Loop | {' | '.join(KINDS)} | Others for each MFMA |\n{'|---' * 10}|")
    row("`gemm`", gen.check("gemm", target="gfx942", params=BLOCK | SIZES))
    with tempfile.TemporaryDirectory() as scratch:
        options = ["-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-w"]
        source, assembly = Path(__file__).with_name("gemm_tile.cl"), Path(scratch, "gemm.s")
        subprocess.run(["clang-22", *options, "-O3", "-S", source, "-o", assembly], check=True)
        contract = Path(scratch, "tile.yaml")  # the same arguments, without leading dimensions
        tight = "{A: {shape: {k: K, i: M}}, B: {shape: {k: K, j: N}}, C: {shape: {j: N, i: M}}"
        tight += ", lda: null, ldb: null, ldc: null}"
        kernel = f"{{require: [null], lds: null, args: {tight}}}"
        contract.write_text(f"version: 2\nkind: block\nextends: gemm\nkernel: {kernel}")
        row("clang 22", gen.check(contract, target="gfx942", params=BLOCK | SIZES, asm=assembly))


if __name__ == "__main__":
    main()
