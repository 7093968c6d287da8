"""Assembles with llvm-mc, and reads back what it prints: symbols, macros and aliases resolved."""

import io
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from gen import limits
from gen.analysis import Assembly, Origins
from gen.analysis.syntax.amdgpu import ENCODING_SUFFIX, read_line
from gen.errors import Problem, SpecError, unknown
from gen.model import Target
from gen.source import is_shipped
from gen.verify.assemblers import tools
from gen.verify.assemblers.metadata import read_metadata

NEEDED_VERSION = 22  # for all that is shipped
LISTED = re.compile(r"^\s+(\S+)\s+- ", re.MULTILINE)
UNKNOWN = "invalid instruction"
TOO_LONG = f"check is limited to {limits.CHECKED:,} instructions"
OVERLAP_GUARD = r'.error "\b overlaps \a"'
NEEDLESS_STRING = re.compile(
    r'^[ \t]*(//|;|\.(amdgcn_target|ident|file|section\s+"\.note)).*', re.M
)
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
DESCRIPTOR = re.compile(r"\.amdhsa_kernel (\S+)(.*?)\.end_amdhsa_kernel", re.DOTALL)
SETTING = re.compile(r"\.amdhsa_(\w+) (\d+)$", re.MULTILINE)
METADATA = re.compile(r"\.amdgpu_metadata.*?\.end_amdgpu_metadata", re.DOTALL)
ASSIGNMENT = re.compile(r"^(?:\s*\.set )?([\w.$]+)(?:,| =) (-?\d\w*)$", re.MULTILINE)
# Directives that put nothing among the instructions.
QUIET = re.compile(
    r"\.(set|equ|file|amdgcn_target|amdhsa_code_object_version|no_dead_strip"
    r"|globl|protected|hidden|local|weak|ident|type|size|addrsig\w*|cfi_\w+)\b"
    r"|\.p2align\s+\d+(, *(0x0)?, *\d+)?$"
)


def as_assembled(target: Target) -> Target:
    """The target; or, where no llvm-mc knows its cpu, the same with its `stand_in` for that."""
    try:
        find(target)
    except SpecError:
        if not target.stand_in:
            raise
        return replace(
            target, cpu=target.stand_in, locs=target.locs | {"cpu": target.locs["stand_in"]}
        )
    return target


def find(target: Target) -> str:
    """The first llvm-mc that knows the cpu and attributes. Another would go on, and exit with 0."""
    if not (triple := target.triple):
        raise SpecError(f"{target.name} needs 'triple', such as amdgcn-amd-amdhsa", target.loc)
    rocm = Path(os.environ.get("ROCM_PATH", "/opt/rocm"))
    cpu_loc = target.locs.get("cpu", target.loc)
    found = tools.candidates("llvm-mc", [rocm / "llvm/bin", rocm / "lib/llvm/bin"])
    for program in found:
        if target.cpu in (known := _known(program, triple.name))["processor"]:
            for attribute in target.attributes:
                if attribute.name[1:] not in known["attribute"]:
                    message = unknown("attribute", attribute.name[1:], known["attribute"])
                    raise SpecError(f"for {triple.name}, {message}", attribute.loc)
            return program
    if found and not is_shipped(cpu_loc.source.path) and _version(found[0]) >= NEEDED_VERSION:
        if not (cpus := _known(found[0], triple.name)["processor"]):
            raise SpecError(f"{found[0]} does not know the triple '{triple.name}'", triple.loc)
        fix = "Give the 'cpu' and the 'triple' as LLVM has them"
        message = unknown(f"cpu of {triple.name}:", target.cpu, cpus)
        raise SpecError(f"{fix}; to {Path(found[0]).name}, this is an {message}", cpu_loc)
    tried = f"none of these does: {', '.join(found)}" if found else "there is none on PATH"
    remedy = f"on Debian, apt-get install llvm-{NEEDED_VERSION}, which knows every shipped target"
    needed = f"an llvm-mc that knows {target.cpu}, and {tried}"
    raise SpecError(tools.missing("llvm-mc", needed, remedy))


@cache
def _known(program: str, triple: str) -> dict[str, list[str]]:
    result = tools.run(program, f"-triple={triple}", "-mcpu=help")
    cpus, _, attributes = (result.stdout + result.stderr).partition("Available features")
    return {"processor": LISTED.findall(cpus), "attribute": LISTED.findall(attributes)}


def _for_cpu(text: str, target: Target) -> str:
    """A kernel's file names the stand-in, which an llvm-mc that knows the cpu would refuse."""
    return text.replace(f"amdhsa--{target.stand_in or target.cpu}", f"amdhsa--{target.cpu}")


def _triple(target: Target) -> str:
    return target.triple.name if target.triple else ""


def can_read_back(target: Target) -> bool:
    """AMD's is the one syntax of its listings that can be read."""
    return _triple(target).startswith("amdgcn")


def _options(target: Target) -> list[str]:
    attributes = ",".join(attribute.name for attribute in target.attributes)
    return [f"-mcpu={target.cpu}", *[f"-mattr={attributes}"] * bool(attributes)]


@cache
def _version(program: str) -> int:
    found = re.search(r"LLVM version (\d+)", tools.run(program, "--version").stdout)
    return int(found[1]) if found else NEEDED_VERSION


def assemble(text: str, target: Target, origins: Origins) -> Assembly:
    """Assemble some text, and read the listing."""
    asked, target = target, as_assembled(target)
    name = Path(program := find(target)).name
    text = _for_cpu(text, target)
    if problems := list(_preprocessor_lines(text, origins)):
        return Assembly(name, problems)
    status, stderr, output = _run(program, target, LINE_MARKER.sub("", text))
    assembly = Assembly(" ".join([name, *_options(target)]))
    if target is not asked:
        assembly.caveats.append(f"that it assembles for {asked.cpu}: {target.cpu} stood in")
    for message, line, mnemonic in _diagnostics(stderr):
        if re.match(r"Could not find (include|incbin) file", message):
            message = "check refuses .include and .incbin: the assembler may read no other file"
            raise SpecError([origins(line).problem(message)])
        assembly.problems.append(origins(line).problem(f"llvm-mc: {message}"))
        if (version := _version(program)) < NEEDED_VERSION or message.startswith(UNKNOWN):
            assembly.too_old_for[mnemonic] = f"{name} is of LLVM {version}"
    if status and not assembly.problems:
        assembly.problems.append(Problem(f"{name} failed: {stderr.strip()[:2000]}"))
    if not status and can_read_back(target):
        _read_back(output.decode(errors="replace"), assembly, origins, target)
    return assembly


def disassembled(words: list[int], target: Target) -> dict[int, tuple[str, int]]:
    """By the position of its first word: each instruction's text, and how many words it has."""
    data = [list(word.to_bytes(4, "little")) for word in words]
    target, text = as_assembled(target), "\n".join(" ".join(map(hex, word)) for word in data)
    _, stderr, output = _run(find(target), target, text, "--disassemble", "-show-encoding")
    skipped, found, at = {line - 1 for _, line, _ in _diagnostics(stderr)}, {}, 0
    for line, encoding in re.findall(r"(?m)^\s*(.*?)\s*; encoding: \[(.*)\]", output.decode()):
        while at in skipped:
            at += 1
        count = (encoding.count(",") + 1) // 4
        if encoding == ",".join(f"0x{byte:02x}" for word in data[at : at + count] for byte in word):
            found[at] = line, count
        at += count
    return found


def machine_code(text: str, target: Target) -> tuple[bytes, dict[str, int]]:
    """The bytes of the code of some text that assembles, and the offset of each symbol in them."""
    from elftools.elf.elffile import ELFFile  # only test vectors need it

    target = as_assembled(target)
    text = _for_cpu(text, target)
    status, stderr, output = _run(find(target), target, text, "-filetype=obj")
    if status:
        raise SpecError(f"llvm-mc makes no machine code of this: {stderr.strip()[:2000]}")
    file: Any = ELFFile(io.BytesIO(output))
    if file.get_section_by_name(".rela.text"):
        raise SpecError("this code has addresses that only a linker can fill in")
    table = file.get_section_by_name(".symtab")
    symbols = {it.name: it["st_value"] for it in table.iter_symbols()} if table else {}
    return file.get_section_by_name(".text").data(), symbols


def _run(program: str, target: Target, text: str, *job: str) -> tuple[int, str, bytes]:
    """No text can make it read another file, whatever its macros spell.

    It may have one file open. That is its output, which it opens before it reads a line. A script
    cannot start under that limit, so it gets no quote: without one there is no file name.
    """
    can_confine = tools.can_confine(program)
    if not can_confine and '"' in (text := _without_strings(text)):
        fix = f"set {tools.setting_for('llvm-mc')} to the program itself"
        raise SpecError(f'check refuses a " here, since it cannot confine {program}; {fix}')
    with tools.folder_with("block.s", text) as folder:
        options = [
            f"-triple={_triple(target)}",
            *_options(target),
            *(job or ("-g", "-show-encoding")),
        ]
        options += ["block.s", "-o", "listing.s"]
        result = tools.run(program, *options, folder=folder, confined=can_confine)
        if result.returncode and "IO failure on output" in result.stderr:  # at its size limit
            raise SpecError(f"llvm-mc's listing is too long, or the disk is full; {TOO_LONG}")
        listing = folder / "listing.s"
        output = listing.read_bytes() if listing.exists() else b""
    return result.returncode, result.stderr, output


def _without_strings(text: str) -> str:
    """Less those that make no difference to a check."""
    text = NEEDLESS_STRING.sub("", text.replace(OVERLAP_GUARD, ".err"))
    return METADATA.sub(lambda block: block[0].replace('"', ""), text)


def defined_among(symbols: list[str], text: str, target: Target) -> set[str]:
    """The symbols that a text sets. Each is asked with an error, since it may not assemble."""
    text, target = LINE_MARKER.sub("", text), as_assembled(target)
    asking = "".join(f"\n.ifdef {symbol}\n.err\n.endif" for symbol in symbols)
    _, stderr, _ = _run(find(target), target, text + asking)
    lines, first = {line for _, line, _ in _diagnostics(stderr)}, text.count("\n") + 3
    return {symbol for n, symbol in enumerate(symbols) if first + 3 * n in lines}


def _preprocessor_lines(text: str, origins: Origins) -> Iterator[Problem]:
    """llvm-mc would take each for a comment, and assemble both sides of an #if."""
    for match in filter(lambda match: match[1], PREPROCESSOR.finditer(text)):
        message = "this line is for the C preprocessor, which check does not run"
        origin = origins(text.count("\n", 0, match.start()) + 1)
        yield origin.problem(f"{message}; run `cpp -P` first, and check what it writes")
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


def descriptors_in(printed: str) -> dict[str, dict[str, int]]:
    """The settings of each kernel."""
    found = DESCRIPTOR.findall(printed)
    return {name: {key: int(n) for key, n in SETTING.findall(settings)} for name, settings in found}


def _read_back(output: str, assembly: Assembly, origins: Origins, target: Target) -> None:
    assembly.symbols = {name: int(value, 0) for name, value in ASSIGNMENT.findall(output)}
    assembly.kernels = descriptors_in(output)
    assembly.metadata = read_metadata(output)
    labels = set(re.findall(r"^([\w.$]+):", output, re.MULTILINE))
    instructions = assembly.instructions = []
    origin, in_code, address = origins(1), True, 0
    for printed in METADATA.sub("", DESCRIPTOR.sub("", output)).split("\n"):
        line, _, remark = (part.strip() for part in printed.partition(";"))
        if re.match(r"\.loc\s+\d+\s+\d+", line):
            origin = origins(int(line.split()[2]))
        elif section := re.match(r"\.(?:section\s+\.?(\w+)|(text|data|bss)\b)", line):
            in_code = "text" in section.groups()
        elif not in_code:
            if "encoding:" in remark:
                assembly.problems.append(origin.problem(f"`{line}` is outside the .text section"))
        elif fixup := re.search(r"fixup .* value: (.*), kind", remark):
            names = set(re.findall(r"(?<![\w@])[A-Za-z_.][\w.$]*", fixup[1]))
            for name in names - labels - assembly.symbols.keys():
                assembly.problems.append(origin.problem(f"the symbol '{name}' is not defined"))
        elif re.fullmatch(r"[\w.$]+:", line):
            assembly.labels[line[:-1]] = len(instructions)
        elif line and not (QUIET.match(line) or re.fullmatch(r"[\w.$]+ = .*", line)):
            size = remark.count(",") + 1 if "encoding:" in remark else 0
            for instruction in read_line(line, origin, assembly.symbols, target):
                instruction.address, instruction.size = address, size
                instructions.append(instruction)
            address += size
        if len(instructions) > limits.CHECKED:
            raise SpecError(TOO_LONG)
