"""Turns a code object back into assembly, with llvm-objdump."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gen import limits
from gen.errors import Source, SpecError, short_path, unknown
from gen.lang import Expr
from gen.model import Target
from gen.verify.assemblers import llvm_mc, tools
from gen.verify.assemblers.metadata import read_metadata

ELF = b"\x7fELF"
BUNDLES = (b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB")
DESCRIPTOR_WORDS = 16


class CodeObject(NamedTuple):
    """Its code as text, with each instruction's address in a comment; and what describes that."""

    source: Source
    kernels: dict[str, dict[str, int]]
    metadata: dict[str, dict[str, Any]]


def is_code_object(path: Path) -> bool:
    """By how the file starts, whatever it is called."""
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return file.read(32).startswith((ELF, *BUNDLES))
    except OSError:  # which reading it as text then reports
        return False


def disassemble(path: Path, target: Target, kernel: str, settings: dict[str, Expr]) -> CodeObject:
    """One `kernel`, if it is named. `settings` are those that the tool does not print."""
    from elftools.common.exceptions import ELFError  # only such a file needs it
    from elftools.elf.elffile import ELFFile

    name = short_path(path)
    if path.stat().st_size > limits.OBJECT_BYTES:
        raise SpecError(f"a code object is limited to {limits.OBJECT_BYTES >> 20} MiB")
    if (data := path.read_bytes()).startswith(BUNDLES):
        chip = f"--targets=hipv4-amdgcn-amd-amdhsa--{target.cpu}"
        command = (
            f"clang-offload-bundler --unbundle --type=o {chip} --input={name} --output=k.hsaco"
        )
        raise SpecError(f"{name} is a bundle; take one chip's code out of it first: {command}")
    try:
        file: Any = ELFFile(io.BytesIO(data))
        descriptors = dict(_descriptors(file)) if file["e_machine"] == "EM_AMDGPU" else {}
    except (ELFError, ValueError) as error:
        raise SpecError(f"{name} is damaged: {error}") from None
    if not descriptors or target.assembler != "llvm-mc":
        raise SpecError(f"{name} has no kernel for {target.name}")
    if kernel and kernel not in descriptors:
        raise SpecError(f"in {name}, {unknown('kernel', kernel, descriptors)}")
    chosen = [kernel] if kernel else list(descriptors)[:2]
    notes = _tool("llvm-readelf", "--notes", str(path))
    if (cpu := re.search(r"amdhsa\.target:\s*'?amdgcn-amd-amdhsa--([\w-]+)", notes)) and cpu[
        1
    ] != target.cpu:
        raise SpecError(f"{name} is for {cpu[1]}, and not for {target.name}; choose that with -t")
    symbols = ",".join(f"{it},{it}.kd" for it in chosen)
    printed = _tool(
        "llvm-objdump",
        "--symbolize-operands",
        "--no-leading-addr",
        f"--disassemble-symbols={symbols}",
        "-j.text",
        "-j.rodata",
        str(path),
    )
    kernels = llvm_mc.descriptors_in(printed)
    for each, own in kernels.items():
        scope = target.scope | {"words": descriptors.get(each, [0] * DESCRIPTOR_WORDS)}
        own |= {key: value.integer(scope, key) for key, value in settings.items()}
    code = printed.partition("Disassembly of section .text:")[2].partition("Disassembly of")[0]
    code = re.sub(r"(?m)^<([\w.$]+)>:$", r"\1:", re.sub(r"(?m)^\s*\.\.\.$", "", code))
    return CodeObject(Source(path, code.strip().split("\n")), kernels, read_metadata(notes))


def _descriptors(file: Any) -> Iterator[tuple[str, list[int]]]:
    table = file.get_section_by_name(".symtab") or file.get_section_by_name(".dynsym")
    for symbol in table.iter_symbols() if table else ():
        if symbol.name.endswith(".kd") and isinstance(symbol["st_shndx"], int):
            section = file.get_section(symbol["st_shndx"])
            data = section.data()[symbol["st_value"] - section["sh_addr"] :][: 4 * DESCRIPTOR_WORDS]
            yield symbol.name.removesuffix(".kd"), list(memoryview(data).cast("I"))


def _tool(name: str, *arguments: str) -> str:
    if not (found := tools.candidates(name)):
        raise SpecError(
            tools.missing(name, f"{name}, for a code object", "on Debian, apt-get install llvm-22")
        )
    if (result := tools.run(found[0], *arguments)).returncode:
        raise SpecError(f"{name} failed: {result.stderr.strip()[:2000]}")
    return result.stdout
