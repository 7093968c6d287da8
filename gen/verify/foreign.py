"""Hand-written assembly, held to the contract of a spec."""

import re
from itertools import chain
from pathlib import Path

from gen import limits, work
from gen.analysis import Assembly, Origin
from gen.analysis.instruction import Origins
from gen.errors import Loc, Problem, Source, SpecError
from gen.expand import Array, Listing, Selection, bind, budget, choose_pattern, choose_target
from gen.expand.rooms import TEMPORARIES
from gen.model import Block, Pack, Set, Spec, Step, walk
from gen.model.step import Local
from gen.passes import expand
from gen.render import printable
from gen.source import Library, stamp
from gen.verify.assemblers import assemble, llvm_mc
from gen.verify.assemblers.code_object import disassemble, is_code_object
from gen.verify.pipeline import Part, Probe, check_assembly
from gen.verify.report import Report

PLAIN_MACRO = re.compile(
    r"^[ \t]*\.macro[ \t]+(\S+)[ \t]*(?:(?://|;).*)?$((?s:.*?))^[ \t]*\.endm\b", re.MULTILINE
)
FILE = re.compile(r'\s*\.file\s+(\d+)\s+(?:"[^"]*"\s+(?="))?"([^"]*)"')
LOC = re.compile(r"\s*\.loc\s+(\d+)\s+(\d{1,9})(?:\s+(\d{1,9}))?")
DEBUGGING = re.compile(r"^[ \t]*\.(loc|file)[ \t]+\d.*", re.MULTILINE)
FINAL = "tilegen_final_"


def check_foreign(
    library: Library, spec: Spec, selection: Selection, path: Path, part: Part | None, probe: Probe
) -> Report:
    """Check a file against the spec's contract, with a pattern's additions only if one is named.

    A kernel takes its default pattern, on which its sizes may depend.
    """
    if not isinstance(spec, Block):
        raise SpecError(f"--asm needs a block spec, and {spec.name} is a layout")
    variant = choose_target(library, spec, selection)
    has_pattern = selection.pattern or (spec.body.kernel and spec.patterns)
    pattern = choose_pattern(variant) if has_pattern else None
    with work.metered("a block", "work out less in its `let`s"):
        listing = bind(variant, pattern)
    if not (part or listing.body.computes or listing.memory) and _has(spec, Pack):
        listing = expand(library, spec, selection)  # the file must leave the same descriptors
    elif not (part or listing.memory) and (pattern or len(spec.patterns) == 1):
        listing.arrays.extend(_temporaries(listing, spec))
    source, assembly = _read(listing, path.absolute())
    if assembly.instructions == [] and (macros := PLAIN_MACRO.findall(source.text)):
        if len(macros) == 1:  # the block is a macro's body, as Tensile's are: take it as it stands
            assembly = _assemble(listing, source, PLAIN_MACRO.sub(r"\2", source.text))
        else:
            message = f"this file only defines macros; end it with one, such as {macros[0][0]}"
            assembly.problems.append(Problem(message, Loc(source, 1)))
    if assembly.instructions == [] and not assembly.problems:
        raise SpecError(f"{path} has no instruction to check")
    if not (assembly.problems or part):
        assembly.problems += _move_arrays(listing, assembly.symbols, source)
    return check_assembly(listing, assembly, part, probe)


def _read(listing: Listing, path: Path) -> tuple[Source, Assembly]:
    if not is_code_object(path):
        source = listing.library.read(path, limits.ASSEMBLY_BYTES)
        return source, _assemble(listing, source, source.text)
    listing.library.files.setdefault(path, stamp(path))
    kernel, rules = listing.body.kernel, listing.isa.launching
    name, settings = kernel.name if kernel else "", rules.unprinted if rules else {}
    found = disassemble(path, listing.target, name, settings)
    assembly = _assemble(listing, found.source, found.source.text)
    assembly.kernels, assembly.metadata = found.kernels, found.metadata
    return found.source, assembly


def _temporaries(listing: Listing, block: Block) -> list[Array]:
    """A file may use those that the spec's own header shows."""
    if not _has(block, Set, Local, Pack):
        return []
    try:
        own = expand(listing.library, block, listing.selection).arrays
    except SpecError:  # the file is to be checked, and not the spec's steps
        return []
    return [array for array in own if array.name.startswith(f"{TEMPORARIES}.")]


def _has(block: Block, *kinds: type[Step]) -> bool:
    steps = [pattern.steps for pattern in block.patterns.values()]
    every = walk(chain(*steps, *block.body.snippets.values()))
    return any(isinstance(step, kinds) for step in every)


def _assemble(listing: Listing, source: Source, text: str) -> Assembly:
    prologue, epilogue = [], []
    if listing.target.assembler == "llvm-mc":  # the others have no symbols
        text = DEBUGGING.sub("", text)  # or the assembler would give the source's lines
        text = text.replace(".Lline_table_start", ".Lits_table")  # a label that ours then needs
        symbols = listing.symbols
        defined = llvm_mc.defined_among(list(symbols), text, listing.target)
        # Symbols that the file does not set keep the spec's places.
        prologue = [f".set {name}, {at}" for name, at in symbols.items() if name not in defined]
        # Asked again at the end, the assembler gives a number even for a forward reference.
        epilogue = [f".set {FINAL}{name}, {name}+0" for name in symbols]

    origins = origins_in(source, len(prologue))
    return assemble("\n".join([*prologue, text, *epilogue]), listing, origins)


def origins_in(source: Source, lines_before: int = 0) -> Origins:
    """For an assembly file, which was assembled after so many lines of ours."""
    files, compiled_from, now = dict[str, Source](), list[Loc | None](), None
    for text in source.lines:
        if file := FILE.match(text):
            files[file[1]] = Source(Path(printable(file[2])), [])
        elif loc := LOC.match(text):
            is_known = loc[1] in files and int(loc[2])
            now = Loc(files[loc[1]], int(loc[2]), int(loc[3] or 1) or 1) if is_known else None
        compiled_from.append(now)

    def origin(line: int) -> Origin:
        line = min(max(1, line - lines_before), len(source.lines))
        compiled = compiled_from[line - 1] if compiled_from else None
        return Origin(Loc(source, line).first_word(), source=compiled)

    return origin


def _where_set(symbol: str, source: Source) -> Loc | None:
    """A good guess, for a message."""
    sets = re.compile(rf"\s*(\.\w+\s+{re.escape(symbol)}\s*,|{re.escape(symbol)}\s*=)")
    lines = [number for number, line in enumerate(source.lines, 1) if sets.match(line)]
    return Loc(source, lines[-1]) if lines else None


def _move_arrays(listing: Listing, values: dict[str, int], source: Source) -> list[Problem]:
    owners: dict[tuple[str, int], str] = {}
    for array in listing.arrays:
        file = array.file.name
        for run, symbol in enumerate(array.symbols):
            start = values.get(FINAL + symbol, values.get(symbol, array.starts[run]))
            array.starts[run] = start
            name = symbol or array.name
            if not 0 <= start <= budget(array.file, listing.scope) - array.run_length:
                return [Problem(f"{name} does not fit at {file}{start}", _where_set(name, source))]
            for number in range(start, start + array.run_length):
                if (other := owners.setdefault((file, number), name)) != name:
                    message = f"{name} overlaps {other} at {file}{number}"
                    return [Problem(message, _where_set(name, source) or _where_set(other, source))]
    return []
