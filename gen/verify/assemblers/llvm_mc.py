"""Assembles with llvm-mc, and reads back what it prints: symbols, macros and aliases resolved."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from gen import limits
from gen.errors import Problem, SpecError
from gen.model import Target
from gen.sync import Assembly, Instruction, Operand, Origin, Origins
from gen.verify.assemblers import tools

TRIPLE = "-triple=amdgcn-amd-amdhsa"
STRING_OR_COMMENT = re.compile(r'("[^"\n]*")|/\*(?s:.*?)\*/|(?://|;|^[ \t]*#).*', re.MULTILINE)
DIAGNOSTIC = re.compile(r"^(\S+?):(\d+):\d+: (error|warning|note): (.*)", re.MULTILINE)
REGISTER = re.compile(r"([a-z]+?)(?:(\d+)|\[(\d+):(\d+)\])(?:\.([lh]))?")
MODIFIER = re.compile(r"(?<!\S)(?!neg\(|lit)(\w+)(?::(\S+)|\((\w+)\))(?: \|)?")
ASSIGNMENT = re.compile(r"^(?:\s*\.set )?([\w.$]+)(?:,| =) (-?\d\w*)$", re.MULTILINE)
# Directives that put nothing among the instructions.
QUIET = re.compile(
    r"\.(set|equ|file|amdgcn_target|amdhsa_code_object_version|no_dead_strip"
    r"|globl|protected|hidden|type|size)\b|\.p2align\s+\d+$"
)


def find(cpu: str) -> str:
    rocm = Path(os.environ.get("ROCM_PATH", "/opt/rocm"))
    found = tools.candidates("llvm-mc", [rocm / "llvm/bin", rocm / "lib/llvm/bin"])
    for program in found:
        if cpu in _known_cpus(program):
            return program
    tried = f"none of these does: {', '.join(found)}" if found else "there is none on PATH"
    remedy = "LLVM 22 knows every shipped AMD target; on Debian: apt-get install llvm-22"
    raise SpecError(tools.missing("llvm-mc", f"an llvm-mc that knows {cpu}, and {tried}", remedy))


@cache
def _known_cpus(program: str) -> set[str]:
    # Given a CPU that it does not know, llvm-mc would go on, and exit with 0.
    result = tools.run(program, TRIPLE, "-mcpu=help")
    return set(re.findall(r"^\s+(\S+)\s+- Select", result.stdout + result.stderr, re.MULTILINE))


def assemble(text: str, target: Target, origins: Origins) -> Assembly:
    program = find(target.cpu)
    text = STRING_OR_COMMENT.sub(lambda m: m[1] or " " + "\n" * m[0].count("\n"), text)
    _refuse_file_access(text, origins)
    with tools.folder_with("block.s", text) as folder:
        options = [TRIPLE, f"-mcpu={target.cpu}", "-g", "-show-encoding"]
        result = tools.run(program, *options, "block.s", folder=folder)
    assembly = Assembly(Path(program).name, list(_diagnostics(result.stderr, origins)))
    if result.returncode and not assembly.problems:
        assembly.problems.append(Problem(f"{assembly.summary} failed: {result.stderr.strip()}"))
    if not result.returncode:
        _read_back(result.stdout, assembly, origins, target)
    return assembly


def _refuse_file_access(text: str, origins: Origins) -> None:
    has_macros = re.search(r"\.(macro|irp|altmacro)", text, re.IGNORECASE)
    for number, line in enumerate(text.split("\n"), 1):
        if re.search(r"\.(include|incbin|altmacro)\b", line, re.IGNORECASE):
            message = "check refuses .include, .incbin and .altmacro, which can read other files"
            raise SpecError([origins(number).problem(message)])
        # A macro could spell those directives in pieces, but cannot make a path without a string.
        if has_macros and '"' in re.sub(r'"[^"/\\]*"|^\s*\.error "\\b overlaps \\a"', "", line):
            message = "beside macros, check refuses a string that holds / or \\, as a path would"
            raise SpecError([origins(number).problem(message)])


def _diagnostics(stderr: str, origins: Origins) -> Iterator[Problem]:
    reports: list[tuple[str, int]] = []
    for file, line, level, message in DIAGNOSTIC.findall(stderr):
        if level != "note":
            reports.append((message, int(line)))
        elif reports and file == "block.s":  # where the macro was used
            reports[-1] = reports[-1][0], int(line)
    return (origins(line).problem(f"llvm-mc: {message}") for message, line in reports)


def _read_back(output: str, assembly: Assembly, origins: Origins, target: Target) -> None:
    assembly.symbols = {name: int(value, 0) for name, value in ASSIGNMENT.findall(output)}
    defined = {*assembly.symbols, *re.findall(r"^([\w.$]+):", output, re.MULTILINE)}
    assembly.instructions = []
    origin, in_code = origins(1), True
    for printed in output.split("\n"):
        line, _, remark = (part.strip() for part in printed.partition(";"))
        if line.startswith(".loc"):
            origin = origins(int(line.split()[2]))
        elif section := re.match(r"\.(?:section\s+\.?(\w+)|(text|data|bss)\b)", line):
            in_code = "text" in section.groups()
        elif not in_code:
            if "encoding:" in remark:
                assembly.problems.append(origin.problem(f"`{line}` is outside the .text section"))
        elif fixup := re.search(r"fixup .* value: (.*), kind", remark):
            for name in set(re.findall(r"(?<![\w@])[A-Za-z_.][\w.$]*", fixup[1])) - defined:
                assembly.problems.append(origin.problem(f"the symbol '{name}' is not defined"))
        elif line and not (QUIET.match(line) or re.fullmatch(r"[\w.$]+(:| = .*)", line)):
            halves = line.split(" :: ")
            *first, last = (_instruction(h, origin, assembly.symbols, target) for h in halves)
            for half in first:
                half.with_next = True
            assembly.instructions += [*first, last]
        if len(assembly.instructions) > limits.ITERATIONS:
            raise SpecError(f"check is limited to {limits.ITERATIONS:,} instructions")


def _instruction(text: str, origin: Origin, symbols: dict[str, int], target: Target) -> Instruction:
    mnemonic, _, rest = text.replace("\t", " ").partition(" ")
    modifiers = {m[1]: _modifier(m[2] or m[3]) for m in MODIFIER.finditer(rest)}
    *operands, last = MODIFIER.sub("", rest).split(", ")
    operands += last.split()[:1]
    modifiers |= dict.fromkeys(last.split()[1:], True)
    # Where op_sel is printed, it repeats what .h and .l say.
    read = [_operand(item, symbols, target, halves="op_sel" not in modifiers) for item in operands]
    return Instruction(re.sub(r"_e(32|64)$", "", mnemonic), read, modifiers, origin)


def _modifier(text: str) -> Any:
    if text.startswith("["):
        return [_modifier(item) for item in text[1:-1].split(",")]
    return int(text, 0) if re.fullmatch(r"-?(0x[0-9a-f]+|\d+)", text) else text


def _operand(text: str, symbols: dict[str, int], target: Target, halves: bool) -> Operand:
    operand, core = Operand(text), text
    if negated := re.fullmatch(r"neg\((.*)\)|-([^\d].*)", core):
        operand.negated, core = True, negated[1] or negated[2]
    core = re.sub(r"^lit(?:64)?\((.*)\)$", r"\1", core)
    if core.startswith("|"):
        operand.absolute, core = True, core.strip("|")
    if core in symbols:  # set after its use
        operand.constant = symbols[core]
    elif re.fullmatch(r"-?\d+\.\d+", core):
        operand.constant = float(core)
    elif isinstance(value := _modifier(core), int):
        operand.constant = value
    elif (register := REGISTER.fullmatch(core)) and core not in target.named_registers:
        file, single, first, last, half = register.groups()
        operand.file, operand.number = file, int(single or first)
        operand.size = int(single or last) - operand.number + 1
        operand.offset = 16 if halves and half == "h" else 0
    else:  # a register with a name of its own
        operand.file = core
    return operand
