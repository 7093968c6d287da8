"""Turns a code object back into assembly, with llvm-objdump."""

import io
import re
from bisect import bisect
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
DESCRIPTOR_BYTES = 64
CPU = re.compile(r"amdhsa\.target:\s*'?amdgcn-amd-amdhsa--([\w-]+)")
AS_SOURCE = ("-d", "-j.text", "--disassemble-zeroes", "--symbolize-operands", "--no-leading-addr")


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
    """The `kernel` of that name, or the only one. `settings` are those that no tool prints."""
    name, kernels = short_path(path), _kernels_in(path, target)
    if not kernels or target.assembler != "llvm-mc":
        raise SpecError(f"{name} has no kernel for {target.name}")
    if not kernel and len(kernels) > 1:
        some = ", ".join(list(kernels)[:3])
        message = f"{name} has {len(kernels)} kernels, such as {some}"
        raise SpecError(f"{message}. Say which one with 'name', under 'kernel'")
    if (kernel := kernel or next(iter(kernels))) not in kernels:
        raise SpecError(f"in {name}, {unknown('kernel', kernel, kernels)}")
    notes, (span, words) = _tool("llvm-readelf", "--notes", path), kernels[kernel]
    if (cpu := CPU.search(notes)) and cpu[1] != target.cpu:
        raise SpecError(f"{name} is for {cpu[1]}, and not for {target.name}; choose that with -t")

    printed = _tool("llvm-objdump", f"--disassemble-symbols={kernel}.kd", "-j.rodata", path)
    descriptors, scope = llvm_mc.descriptors_in(printed), target.scope | {"words": words}
    if kernel not in descriptors:
        raise SpecError(f"in {name}, llvm-objdump cannot read the descriptor of {kernel}")
    descriptors[kernel] |= {key: value.integer(scope, key) for key, value in settings.items()}

    ends = f"--start-address={span.start}", f"--stop-address={span.stop}"
    printed = _tool("llvm-objdump", *AS_SOURCE, *ends, path)
    code = printed.partition("Disassembly of section .text:")[2]
    code = re.sub(r"(?m)^<([\w.$]+)>:$", r"\1:", code)
    return CodeObject(Source(path, code.strip().split("\n")), descriptors, read_metadata(notes))


def _kernels_in(path: Path, target: Target) -> dict[str, tuple[range, list[int]]]:
    """The addresses of each one's code, and the words of its descriptor."""
    from elftools.common.exceptions import ELFError  # only such a file needs it
    from elftools.elf.elffile import ELFFile

    name = short_path(path)
    if path.stat().st_size > limits.OBJECT_BYTES:
        raise SpecError(f"a code object is limited to {limits.OBJECT_BYTES >> 20} MiB")
    if (data := path.read_bytes()).startswith(BUNDLES):
        command = f"clang-offload-bundler --unbundle --type=o --input={name} --output=k.hsaco"
        command += f" --targets=hipv4-amdgcn-amd-amdhsa--{target.cpu}"
        raise SpecError(f"{name} is a bundle; take one chip's code out of it first: {command}")
    try:
        file: Any = ELFFile(io.BytesIO(data))
        return dict(_described(file)) if file["e_machine"] == "EM_AMDGPU" else {}
    except (ELFError, ValueError, TypeError, OverflowError) as error:
        raise SpecError(f"{name} is damaged: {error}") from None


def _described(file: Any) -> Iterator[tuple[str, tuple[range, list[int]]]]:
    table = file.get_section_by_name(".symtab") or file.get_section_by_name(".dynsym")
    symbols = {it.name: it for it in table.iter_symbols()} if table else {}
    symbols = {name: it for name, it in symbols.items() if isinstance(it["st_shndx"], int)}
    codes = {name: it for name, it in symbols.items() if f"{name}.kd" in symbols}
    starts = sorted(it["st_value"] for it in codes.values())
    for name, code in codes.items():
        descriptor, text = symbols[f"{name}.kd"], file.get_section(code["st_shndx"])
        section, start = file.get_section(descriptor["st_shndx"]), code["st_value"]
        file.stream.seek(section["sh_offset"] + descriptor["st_value"] - section["sh_addr"])
        words = list(memoryview(file.stream.read(DESCRIPTOR_BYTES)).cast("I"))
        later = [*starts[bisect(starts, start) :][:1], text["sh_addr"] + text["sh_size"]]
        yield name, (range(start, start + code["st_size"] if code["st_size"] else later[0]), words)


def _tool(name: str, *arguments: str | Path) -> str:
    if not (found := tools.candidates(name)):
        fix = "on Debian, apt-get install llvm-22"
        raise SpecError(tools.missing(name, f"{name}, for a code object", fix))
    if (result := tools.run(found[0], *map(str, arguments))).returncode:
        raise SpecError(f"{name} failed: {result.stderr.strip()[:2000]}")
    return result.stdout
