"""Assembles with Intel's iga64, and reads back its disassembly, which must say the same."""

import re
from collections.abc import Iterator
from functools import cache, partial

from gen.analysis import Assembly, Instruction, Origin, Origins
from gen.analysis.syntax.xe import COMMENT, join_chains, read_instruction
from gen.errors import Problem, SpecError
from gen.model import Target
from gen.verify.assemblers import tools

DIAGNOSTIC = re.compile(r"^line (\d+)\.\d+: (error|warning): (.*)", re.MULTILINE)


def find() -> str:
    """The iga64 to use."""
    if found := tools.candidates("iga64"):
        return tools.working("iga64", found[0], "--help", "graphics assembler")
    raise SpecError(tools.missing("iga64", "Intel's iga64", "Debian's libigc-tools"))


@cache
def _knows(program: str, platform: str) -> bool:
    result = tools.run(program, f"-p={platform}", "-a")
    return "invalid platform" not in result.stderr + result.stdout


def assemble(text: str, target: Target, origins: Origins) -> Assembly:
    """Assemble some text, and read its disassembly."""
    program = find()
    platform, assembly = target.cpu, Assembly("")
    if not _knows(program, platform):
        platform = target.stand_in
        if not platform or not _knows(program, platform):
            raise SpecError(f"{program} does not know {target.name} (-p={target.cpu})")
        assembly.caveats.append(
            f"that it assembles for {target.name}, which this iga64 does not know: the syntax was "
            f"checked as {platform}, and the other steps use {target.name}'s own rules"
        )
    assembly.summary = f"iga64 -p={platform} -Wall, and its disassembly agrees"
    assembly.summary += f", but as {platform}, not as {target.name}" * (platform != target.cpu)
    text = COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text)
    with tools.folder_with("block.asm", text) as folder:
        iga = partial(tools.run, program, f"-p={platform}", folder=folder)
        result = iga("-a", "-Wall", "block.asm", "-o", "block.bin")
        for line, level, message in DIAGNOSTIC.findall(result.stderr + result.stdout):
            assembly.problems.append(origins(int(line)).problem(f"iga64 {level}: {message}"))
        if not result.returncode and not assembly.problems:
            result = iga("-d", "block.bin")
    written = [(line, origins(n)) for n, line in _statements(text)]
    if result.returncode and written and not assembly.problems:
        assembly.problems.append(_failure(result.stderr, written))
    if not assembly.problems:
        _read_back(written, [line for _, line in _statements(result.stdout)], assembly)
    return assembly


def machine_code(text: str, target: Target) -> tuple[bytes, dict[str, int]]:
    """The bytes of some text that assembles. It has no symbols."""
    if not _knows(program := find(), target.cpu):
        raise SpecError(f"{program} does not know {target.name}, so it cannot make its code")
    with tools.folder_with("block.asm", COMMENT.sub(" ", text)) as folder:
        tools.run(program, f"-p={target.cpu}", "-a", "block.asm", "-o", "block.bin", folder=folder)
        return (folder / "block.bin").read_bytes(), {}


def _failure(stderr: str, written: list[tuple[str, Origin]]) -> Problem:
    offset = re.search(r"byte offset (0x[0-9a-fA-F]+)", stderr)
    origin = written[min(int(offset[1], 16) // 16, len(written) - 1) if offset else 0][1]
    return origin.problem(f"iga64 cannot assemble this and read it back: {stderr.strip()[:300]}")


def _statements(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if (line := re.sub(r"^\s*\w+:(?!\w)", "", line).strip()) and not line.startswith("."):
            yield number, line


def _read_back(written: list[tuple[str, Origin]], printed: list[str], assembly: Assembly) -> None:
    if len(written) != len(printed):
        message = f"iga64 made {len(printed)} instructions of {len(written)} lines"
        assembly.problems.append(Problem(f"{message}; write one a line"))
        return
    assembly.instructions = []
    for (line, origin), echo in zip(written, printed, strict=True):
        instruction = read_instruction(echo, origin)
        if _essence(read_instruction(line, origin)) != _essence(instruction):
            message = f"iga64 silently made this into `{' '.join(echo.split())}`"
            assembly.problems.append(origin.problem(message))
        assembly.instructions.append(instruction)
    join_chains(assembly.instructions)


def _essence(instruction: Instruction) -> object:
    """All but what iga64 may fill in or respell: regions, and the form of constants."""
    operands = [(o.file, o.number, o.element, o.negated, o.absolute) for o in instruction.operands]
    modifiers = {k: v for k, v in instruction.modifiers.items() if k != "region"}
    return instruction.mnemonic, modifiers, operands
