"""Assembles a module with NVIDIA's ptxas, which has no listing to read back."""

import re
import sysconfig
from pathlib import Path

from gen.analysis import Assembly, Origins
from gen.errors import Problem, SpecError
from gen.model import Target
from gen.verify.assemblers import tools

DIAGNOSTIC = re.compile(r"line (\d+); (?:error|fatal|warning)\s*: (.*)")


def find() -> str:
    """The ptxas to use."""
    from_pypi = sorted(Path(sysconfig.get_path("purelib")).glob("nvidia/*/bin"))
    if found := tools.candidates("ptxas", [*from_pypi, Path("/usr/local/cuda/bin")]):
        return tools.working("ptxas", found[0], "--version", "ptx")
    remedy = "pip install nvidia-cuda-nvcc-cu12"
    raise tools.OptionalToolMissing(tools.missing("ptxas", "NVIDIA's ptxas", remedy))


def problems_in(log: str, origins: Origins) -> list[Problem]:
    """The messages of ptxas, or of the driver, each at its line."""
    found = DIAGNOSTIC.findall(log)
    return [origins(int(line)).problem(f"ptxas: {message}") for line, message in found]


def assemble(text: str, target: Target, origins: Origins) -> Assembly:
    """Assemble a module, and keep only the messages."""
    with tools.folder_with("block.ptx", text) as folder:
        result = tools.run(find(), f"-arch={target.cpu}", "block.ptx", folder=folder)
    problems = problems_in(result.stderr, origins)
    if result.returncode and not problems:
        if not (said := (result.stderr + result.stdout).strip()):
            raise SpecError(f"{find()} ends with status {result.returncode}, and gives no reason")
        problems.append(Problem(f"ptxas failed: {said}"))
    return Assembly(f"ptxas -arch={target.cpu}", problems)
