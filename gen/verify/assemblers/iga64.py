"""Assembles with Intel's iga64, and reads back its disassembly, which must say the same."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from gen.errors import Problem, SpecError
from gen.model import Target
from gen.sync import Assembly, Instruction, Operand, Origin, Origins
from gen.verify.assemblers import tools

COMMENT = re.compile(r"/\*(?s:.*?)\*/|//.*")
DIAGNOSTIC = re.compile(r"^line (\d+)\.\d+: (error|warning): (.*)", re.MULTILINE)
LINE = re.compile(
    r"(?:\((?P<predicate>[^)]*)\)\s*)?(?P<mnemonic>[\w.]+)\s*"
    r"(?:\(\s*(?P<simd>\d+)\s*(?:\|\s*M(?P<channel>\d+)\s*)?\))?(?P<operands>[^{]*)(?:\{(?P<options>.*)\})?"
)
REGISTER = re.compile(r"(-?)(\(abs\))?([a-z]+?)(\d*)(?:\.(\d+))?(?:<([\d;,]+)>)?(?::(\w+))?")
CONSTANT = re.compile(r"(-?(?:0x[0-9a-fA-F]+|\d+))(\.\d*(?:e[-+]?\d+)?|e[-+]?\d+)?:(\w+)")
SYNONYMS = {"s8": "b", "u8": "ub"}


def find() -> str:
    if found := tools.candidates("iga64"):
        return found[0]
    raise SpecError(tools.missing("iga64", "Intel's iga64", "Debian's libigc-tools"))


@cache
def _knows(program: str, platform: str) -> bool:
    result = tools.run(program, f"-p={platform}", "-a")
    return "invalid platform" not in result.stderr + result.stdout


def assemble(text: str, target: Target, origins: Origins) -> Assembly:
    program = find()
    platform, assembly = target.cpu, Assembly("iga64 -Wall, and its disassembly agrees")
    if not _knows(program, platform):
        platform = target.stand_in
        if not platform or not _knows(program, platform):
            raise SpecError(f"{program} does not know {target.name} (-p={target.cpu})")
        assembly.summary += f", but as {platform}, not as {target.name}"
        assembly.caveats.append(
            f"that it assembles for {target.name}, which this iga64 does not know: the syntax was "
            f"checked as {platform}, and the other steps use {target.name}'s own rules"
        )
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
        instruction = _instruction(echo, origin)
        if _essence(_instruction(line, origin)) != _essence(instruction):
            message = f"iga64 silently made this into `{' '.join(echo.split())}`"
            assembly.problems.append(origin.problem(message))
        assembly.instructions.append(instruction)
    _join_chains(assembly.instructions)


def _essence(instruction: Instruction) -> object:
    """All but what iga64 may fill in or respell: regions, and the form of constants."""
    operands = [(o.file, o.number, o.element, o.negated, o.absolute) for o in instruction.operands]
    modifiers = {k: v for k, v in instruction.modifiers.items() if k != "region"}
    return instruction.mnemonic, modifiers, operands


def _instruction(line: str, origin: Origin) -> Instruction:
    parts = LINE.fullmatch(line)
    if not parts:
        return Instruction(line, [], {}, origin)
    modifiers: dict[str, Any] = {"simd": int(parts["simd"])} if parts["simd"] else {}
    if predicate := (parts["predicate"] or "").replace(" ", "").removeprefix("W").strip("&"):
        modifiers["predicate"] = predicate
    for option in filter(None, re.split(r"[\s,]+", parts["options"] or "")):
        modifiers |= _option(option)
    text = parts["operands"]
    if parts["mnemonic"].startswith("sync.all") and "null" not in text:
        modifiers["listed"], text = _tokens(text), "null"
    if "(sat)" in text:
        modifiers["sat"], text = True, text.replace("(sat)", "")
    operands = [_operand(item, modifiers) for item in text.split()]
    if parts["mnemonic"].startswith("sync"):
        modifiers.pop("simd", None)  # the disassembly leaves it out
    return Instruction(parts["mnemonic"], operands, modifiers, origin)


def _tokens(text: str) -> list[int]:
    """From a list such as ($0,$1), or from a mask."""
    if mask := re.match(r"\s*(0x[0-9a-fA-F]+|[1-9]\d*)", text):
        return [n for n in range(32) if int(mask[1], 0) >> n & 1]
    return sorted(map(int, re.findall(r"\$(\d+)", text)))


def _option(option: str) -> dict[str, Any]:
    if distance := re.fullmatch(r"([A-Z]?)@(\d+)", option):
        return {"on_pipe": distance[1], "distance": int(distance[2])}
    if token := re.fullmatch(r"\$(\d+)(?:\.(dst|src))?", option):
        return {f"wait_{token[2]}" if token[2] else "token": int(token[1])}
    return {} if option == "Compacted" else {option.lower(): True}


def _operand(text: str, modifiers: dict[str, Any]) -> Operand:
    if constant := CONSTANT.fullmatch(text):
        whole, fraction, type_ = constant.groups()
        value = float(whole + fraction) if fraction else int(whole, 16 if "x" in whole else 10)
        return Operand(text, type=type_, constant=value, as_bits="x" in whole)
    if not (register := REGISTER.fullmatch(text)):
        return Operand(text, text)
    minus, absolute, file, number, element, region, type_ = register.groups()
    operand = Operand(text, file, int(number or 0), type=SYNONYMS.get(type_, type_ or ""))
    operand.element = int(element or 0)
    operand.negated, operand.absolute = bool(minus), bool(absolute)
    match [int(n) for n in re.findall(r"\d+", region or "1")]:
        case [stride] | [stride, 0] | [stride, 1, _]:
            operand.stride = stride
        case [vertical, stride] if vertical:
            operand.stride = stride
        case [vertical, width, stride] if vertical == width * stride:
            operand.stride = stride
        case _:
            modifiers["region"] = region  # not one even stride, so no row fits
    return operand


def _join_chains(instructions: list[Instruction]) -> None:
    """An {Atomic} chain completes as one, under the token of its last member."""
    members: list[Instruction] = []
    for instruction in instructions:
        if instruction.modifiers.get("atomic"):
            members.append(instruction)
        elif members:
            for position, member in enumerate([*members, instruction]):
                member.modifiers["chain_position"] = position
                member.modifiers["chain_token"] = instruction.modifiers.get("token", -1)
            members = []
