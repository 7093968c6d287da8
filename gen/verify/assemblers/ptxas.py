"""Assembles a module with NVIDIA's ptxas, which has no listing to read back."""

import re
import sysconfig
from pathlib import Path

from gen.analysis import Assembly, Origins
from gen.errors import Problem
from gen.model import Target
from gen.verify.assemblers import tools

DIAGNOSTIC = re.compile(r"line (\d+); (?:error|fatal|warning)\s*: (.*)")


def find() -> str:
    from_pypi = sorted(Path(sysconfig.get_path("purelib")).glob("nvidia/*/bin"))
    if found := tools.candidates("ptxas", [*from_pypi, Path("/usr/local/cuda/bin")]):
        return found[0]
    remedy = "pip install nvidia-cuda-nvcc-cu12"
    raise tools.OptionalToolMissing(tools.missing("ptxas", "NVIDIA's ptxas", remedy))


def problems_in(log: str, origins: Origins) -> list[Problem]:
    found = DIAGNOSTIC.findall(log)
    return [origins(int(line)).problem(f"ptxas: {message}") for line, message in found]


def assemble(text: str, target: Target, origins: Origins) -> Assembly:
    with tools.folder_with("block.ptx", text) as folder:
        result = tools.run(find(), f"-arch={target.cpu}", "block.ptx", folder=folder)
    problems = problems_in(result.stderr, origins)
    if result.returncode and not problems:
        problems.append(Problem(f"ptxas failed: {result.stderr.strip()}"))
    return Assembly(f"ptxas -arch={target.cpu}", problems)
