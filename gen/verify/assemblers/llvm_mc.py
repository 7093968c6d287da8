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
NEEDED_VERSION = 22  # for all that is shipped
UNKNOWN = "invalid instruction"
TOO_LONG = f"check is limited to {limits.CHECKED:,} instructions"
OVERLAP_GUARD = r'.error "\b overlaps \a"'  # the one string in our own files
ENCODING_SUFFIX = r"_e(32|64)$"
PREPROCESSOR = re.compile(
    r"""//.* | /\*(?s:.*?)(?:\*/|\Z)  # a comment may hold anything
    | ^[ \t]*\#( (?:if|else|define|include|error|pragma)\b
               | [ \t]*(?:ifn?def|elif\w*|endif|undef)\b
               | [ \t]+(?:define\s+\w+[ (]*[\dA-Z_(]|include\s*[<"]) )  # and not a remark
    """,
    re.MULTILINE | re.VERBOSE,
)
LINE_MARKER = re.compile(r'^# \d+ ".*', re.MULTILINE)  # cpp's, which would renumber the messages
DIAGNOSTIC = re.compile(
    r"^(\S+?):(\d+):\d+: (error|warning|note): (.*)(?=\n\s*(\w*)|)", re.MULTILINE
)
REGISTER = re.compile(r"([a-z]+?)(?:(\d+)|\[(\d+):(\d+)\])(?:\.([lh]))?")
MODIFIER = re.compile(r"(?<!\S)(?!neg\(|lit)(\w+)(?::(\S+)|\((\w+)\))(?: \|)?")
ASSIGNMENT = re.compile(r"^(?:\s*\.set )?([\w.$]+)(?:,| =) (-?\d\w*)$", re.MULTILINE)
# Directives that put nothing among the instructions.
QUIET = re.compile(
    r"\.(set|equ|file|amdgcn_target|amdhsa_code_object_version|no_dead_strip"
    r"|globl|protected|hidden|local|weak|ident|type|size)\b|\.p2align\s+\d+$"
)


def find(cpu: str) -> str:
    rocm = Path(os.environ.get("ROCM_PATH", "/opt/rocm"))
    found = tools.candidates("llvm-mc", [rocm / "llvm/bin", rocm / "lib/llvm/bin"])
    for program in found:
        if cpu in _known_cpus(program):
            return program
    tried = f"none of these does: {', '.join(found)}" if found else "there is none on PATH"
    remedy = f"on Debian, apt-get install llvm-{NEEDED_VERSION}, which knows every shipped target"
    raise SpecError(tools.missing("llvm-mc", f"an llvm-mc that knows {cpu}, and {tried}", remedy))


@cache
def _known_cpus(program: str) -> set[str]:
    # Given a CPU that it does not know, llvm-mc would go on, and exit with 0.
    result = tools.run(program, TRIPLE, "-mcpu=help")
    return set(re.findall(r"^\s+(\S+)\s+- Select", result.stdout + result.stderr, re.MULTILINE))


@cache
def _version(program: str) -> int:
    found = re.search(r"LLVM version (\d+)", tools.run(program, "--version").stdout)
    return int(found[1]) if found else NEEDED_VERSION


def assemble(text: str, target: Target, origins: Origins) -> Assembly:
    program = find(target.cpu)
    name = Path(program).name
    if problems := list(_preprocessor_lines(text, origins)):
        return Assembly(name, problems)
    status, stderr, output = _run(program, target.cpu, LINE_MARKER.sub("", text))
    assembly = Assembly(name)
    for message, line, mnemonic in _diagnostics(stderr):
        if re.match(r"Could not find (include|incbin) file", message):
            message = "check refuses .include and .incbin: the assembler may read no other file"
            raise SpecError([origins(line).problem(message)])
        assembly.problems.append(origins(line).problem(f"llvm-mc: {message}"))
        if (version := _version(program)) < NEEDED_VERSION or message.startswith(UNKNOWN):
            assembly.too_old_for[mnemonic] = f"{name} is of LLVM {version}"
    if status and not assembly.problems:
        assembly.problems.append(Problem(f"{name} failed: {stderr.strip()[:2000]}"))
    if not status:
        _read_back(output, assembly, origins, target)
    return assembly


def _run(program: str, cpu: str, text: str) -> tuple[int, str, str]:
    """No text can make it read another file, whatever its macros spell.

    It may have one file open. That is its output, which it opens before it reads a line. A script
    cannot start under that limit, so it gets no quote: without one there is no file name.
    """
    can_confine = tools.can_confine(program)
    if not can_confine and '"' in (text := text.replace(OVERLAP_GUARD, ".err")):
        cure = f"set {tools.setting_for('llvm-mc')} to the program itself"
        raise SpecError(f'check refuses a " here, since it cannot confine {program}; {cure}')
    with tools.folder_with("block.s", text) as folder:
        options = [TRIPLE, f"-mcpu={cpu}", "-g", "-show-encoding", "block.s", "-o", "listing.s"]
        result = tools.run(program, *options, folder=folder, confined=can_confine)
        if result.returncode and "IO failure on output" in result.stderr:  # at its size limit
            raise SpecError(f"llvm-mc's listing is too long, or the disk is full; {TOO_LONG}")
        output = "" if result.returncode else (folder / "listing.s").read_text("utf-8", "replace")
    return result.returncode, result.stderr, output


def defined_among(symbols: list[str], text: str, target: Target) -> set[str]:
    """Those that the text sets. Asked with an error each, since the text may not assemble yet."""
    text = LINE_MARKER.sub("", text)
    asking = "".join(f"\n.ifdef {symbol}\n.err\n.endif" for symbol in symbols)
    _, stderr, _ = _run(find(target.cpu), target.cpu, text + asking)
    lines, first = {line for _, line, _ in _diagnostics(stderr)}, text.count("\n") + 3
    return {symbol for n, symbol in enumerate(symbols) if first + 3 * n in lines}


def _preprocessor_lines(text: str, origins: Origins) -> Iterator[Problem]:
    """llvm-mc would take each for a comment, and assemble both sides of an #if."""
    for match in filter(lambda match: match[1], PREPROCESSOR.finditer(text)):
        cure = "run `cpp -P` first, and check what it writes"
        origin = origins(text.count("\n", 0, match.start()) + 1)
        yield origin.problem(
            f"this line is for the C preprocessor, which check does not run; {cure}"
        )
        return


def _diagnostics(stderr: str) -> list[tuple[str, int, str]]:
    """Each message, with its line and the first word there."""
    reports: list[tuple[str, int, str]] = []
    for file, line, level, message, word in DIAGNOSTIC.findall(stderr):
        if level != "note":
            reports.append((message, int(line), re.sub(ENCODING_SUFFIX, "", word)))
        elif reports and file == "block.s":  # where the macro was used
            reports[-1] = reports[-1][0], int(line), reports[-1][2]
    return reports


def _read_back(output: str, assembly: Assembly, origins: Origins, target: Target) -> None:
    assembly.symbols = {name: int(value, 0) for name, value in ASSIGNMENT.findall(output)}
    defined = {*assembly.symbols, *re.findall(r"^([\w.$]+):", output, re.MULTILINE)}
    assembly.instructions = []
    origin, in_code = origins(1), True
    for printed in output.split("\n"):
        line, _, remark = (part.strip() for part in printed.partition(";"))
        if re.match(r"\.loc\s+\d+\s+\d+", line):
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
        if len(assembly.instructions) > limits.CHECKED:
            raise SpecError(TOO_LONG)


def _instruction(text: str, origin: Origin, symbols: dict[str, int], target: Target) -> Instruction:
    mnemonic, _, rest = text.replace("\t", " ").partition(" ")
    modifiers = {m[1]: _modifier(m[2] or m[3]) for m in MODIFIER.finditer(rest)}
    *operands, last = MODIFIER.sub("", rest).split(", ")
    operands += last.split()[:1]
    modifiers |= dict.fromkeys(last.split()[1:], True)
    # Where op_sel is printed, it repeats what .h and .l say.
    read = [_operand(item, symbols, target, halves="op_sel" not in modifiers) for item in operands]
    return Instruction(re.sub(ENCODING_SUFFIX, "", mnemonic), read, modifiers, origin)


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
