"""Assembles a module with NVIDIA's ptxas, which has no listing to read back."""

import re
import sysconfig
from pathlib import Path

from gen.analysis import Assembly, Origins
from gen.errors import Problem, SpecError
from gen.model import Target
from gen.verify.assemblers import tools

DIAGNOSTIC = re.compile(r"line (\d+); (?:error|fatal|warning)\s*: (.*)")


REGISTERS = re.compile(r"(?s)Compiling entry function '([^']+)'.*?Used (\d+) registers")
REMARK = re.compile(r"\(C\d+\) .*|(?<=stack frame, )[1-9]\d* bytes spill stores.*")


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
    """Assemble a module, and keep its messages and each kernel's count of registers."""
    own = re.search(rf"(?m)^\s*\.target\s+({re.escape(target.cpu)}[af])\b", text)
    arch = f"-arch={own[1] if own else target.cpu}"
    with tools.folder_with("block.ptx", text) as folder:
        result = tools.run(find(), arch, "-v", "block.ptx", folder=folder)
    code = Assembly(f"ptxas {arch}", problems_in(log := result.stderr, origins))
    if result.returncode and not code.problems:
        if not (said := (log + result.stdout).strip()):
            raise SpecError(f"{find()} ends with status {result.returncode}, and gives no reason")
        code.problems.append(Problem(f"ptxas failed: {said}"))
    code.kernels = {name: {"registers": int(count)} for name, count in REGISTERS.findall(log)}
    for remark in REMARK.findall(log):
        about = re.search(r"line (\d+)|\b(setmaxnreg|wgmma\.mma_async)", remark)
        line = 1 + text.count("\n", 0, max(0, _first_use(text, about[2] if about else "")))
        problem = origins(int((about and about[1]) or line)).problem(f"ptxas: {remark}")
        (code.problems if "ignored" in remark else code.remarks).append(problem)
    return code


def _first_use(text: str, mnemonic: str | None) -> int:
    found = re.search(rf"(?m)^[^/\n]*{re.escape(mnemonic or '.entry')}", text)
    return found.start() if found else 0
