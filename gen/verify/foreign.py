"""Hand-written assembly, held to the contract of a spec."""

import re
from pathlib import Path

from gen import limits
from gen.errors import Loc, Problem, Source, SpecError
from gen.expand import Listing, Selection, bind, budget, choose_pattern, choose_target
from gen.model import Block, Spec
from gen.source import Library
from gen.sync import Origin
from gen.verify.assemblers import assemble
from gen.verify.pipeline import check_assembly
from gen.verify.report import Report

DEFINITION = re.compile(r"\s*(?:\.(?:set|equ|equiv)\s+(\w+)|(\w+)\s*=)")
PLAIN_MACRO = re.compile(
    r"^[ \t]*\.macro[ \t]+(\S+)[ \t]*(?:(?://|;).*)?$((?s:.*?))^[ \t]*\.endm\b", re.MULTILINE
)
FINAL = "tilegen_final_"


def check_foreign(library: Library, spec: Spec, selection: Selection, path: Path) -> Report:
    """The contract is the spec's own, with a pattern's additions only if one is named."""
    if not isinstance(spec, Block):
        raise SpecError(f"--asm needs a block spec, and {spec.name} is a layout")
    variant = choose_target(library, spec, selection)
    pattern = choose_pattern(variant, spec) if selection.pattern else None
    listing = bind(variant, spec, pattern)
    source = library.read(path.absolute(), limits.ASSEMBLY_BYTES)
    symbols = {s: n for a in listing.arrays for s, n in zip(a.symbols, a.starts, strict=True) if s}
    defined = _definitions(source)
    # Symbols that the file does not set keep the spec's places.
    prologue = [f".set {name}, {number}" for name, number in symbols.items() if name not in defined]
    # Asked again at the end, the assembler gives a number even for a forward reference.
    epilogue = [f".set {FINAL}{name}, {name}+0" for name in symbols if name in defined]

    def origins(line: int) -> Origin:
        line = min(max(1, line - len(prologue)), len(source.lines))
        return Origin(Loc(source, line).first_word())

    text = "\n".join([*prologue, *source.lines, *epilogue])
    assembly = assemble(text, listing.target, origins)
    if assembly.instructions == [] and (macros := PLAIN_MACRO.findall(text)):
        if len(macros) == 1:  # the block is a macro's body, as Tensile's are: take it as it stands
            assembly = assemble(PLAIN_MACRO.sub(r"\2", text), listing.target, origins)
        else:
            message = f"this file only defines macros; end it with one, such as {macros[0][0]}"
            assembly.problems.append(Problem(message, Loc(source, 1)))
    if not assembly.problems:
        assembly.problems += _move_arrays(listing, assembly.symbols, defined)
    return check_assembly(listing, assembly)


def _definitions(source: Source) -> dict[str, Loc]:
    matches = enumerate(map(DEFINITION.match, source.lines), 1)
    return {match[1] or match[2]: Loc(source, line) for line, match in matches if match}


def _move_arrays(listing: Listing, values: dict[str, int], locs: dict[str, Loc]) -> list[Problem]:
    owners: dict[tuple[str, int], str] = {}
    for array in listing.arrays:
        file = array.file.name
        for run, symbol in enumerate(array.symbols):
            start = array.starts[run] = values.get(FINAL + symbol, array.starts[run])
            name = symbol or array.name
            if not 0 <= start <= budget(array.file, listing.scope) - array.run_length:
                return [Problem(f"{name} does not fit at {file}{start}", locs.get(name))]
            for number in range(start, start + array.run_length):
                if (other := owners.setdefault((file, number), name)) != name:
                    message = f"{name} overlaps {other} at {file}{number}"
                    return [Problem(message, locs.get(name) or locs.get(other))]
    return []
