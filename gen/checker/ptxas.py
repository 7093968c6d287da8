"""Assembles a module with NVIDIA's ptxas, which has no listing to read back."""

from __future__ import annotations

import re
import sysconfig
from pathlib import Path

from gen.checker import tools
from gen.checker.instruction import Assembly, Origins
from gen.errors import Problem
from gen.listing import Listing

DIAGNOSTIC = re.compile(r"line (\d+); (?:error|fatal|warning)\s*: (.*)")


class MissingPtxas(tools.MissingTool):
    optional = True


def find() -> str:
    from_pypi = sorted(Path(sysconfig.get_path("purelib")).glob("nvidia/*/bin"))
    if found := tools.candidates("ptxas", [*from_pypi, Path("/usr/local/cuda/bin")]):
        return found[0]
    raise MissingPtxas(
        "checking needs NVIDIA's ptxas, and there is none on PATH (pip install "
        f"nvidia-cuda-nvcc-cu12). To name one elsewhere, set {tools.setting_for('ptxas')}"
    )


def assemble(text: str, listing: Listing, origins: Origins) -> Assembly:
    with tools.scratch_folder() as folder:
        (folder / "block.ptx").write_text(text + "\n", encoding="utf-8")
        result = tools.run(
            [find(), f"-arch={listing.target.cpu}", "block.ptx", "-o", "block.cubin"], folder
        )
    found = DIAGNOSTIC.findall(result.stderr)
    problems = [origins(int(line)).problem(f"ptxas: {message}") for line, message in found]
    if result.returncode and not problems:
        problems.append(Problem(f"ptxas failed: {result.stderr.strip()}"))
    return Assembly("ptxas", problems)
