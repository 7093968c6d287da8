"""Finds a value that a spec's own lines still need, and that the engine's would overwrite."""

from collections.abc import Iterator

from gen.analysis.cfg import ControlFlowGraph
from gen.analysis.instruction import Origin
from gen.analysis.ops import Op
from gen.analysis.syntax import syntax_of
from gen.errors import Problem
from gen.expand import Array, Listing, marked


def taken_registers(listing: Listing, temporaries: list[Array]) -> Iterator[Problem]:
    """Temporaries that a line names by their number."""
    syntax, taken = syntax_of(listing), _registers(temporaries)
    for line in listing.lines:
        if not (marked(line.point, "set") or marked(line.point, "pack")):
            if not (named := syntax.registers_in(line.unlabelled) & taken):
                continue
            own = [array for arrays in marked(line.point, "local") for array in arrays]
            for file, number in sorted(named - _registers(own))[:1]:
                message = f"{file}{number} is in no array, so the engine took it as a temporary"
                yield Origin.of(line).problem(f"{message}; declare it under 'registers'")


def _registers(arrays: list[Array]) -> set[tuple[str, int]]:
    return {(it.file.name, it.base + n) for it in arrays for n in range(it.length)}


def live_flags(cfg: ControlFlowGraph) -> Iterator[Problem]:
    """Each `set` that changes a flag which another line then reads."""
    if any(_is_in(op, "set") for op in cfg.ops.values()):
        for flag in cfg.isa.flags:
            yield from _live_flag(cfg, flag)


def lost_launch_registers(listing: Listing, cfg: ControlFlowGraph) -> Iterator[Problem]:
    """Lines that overwrite what a launch set, before one of the target's snippets reads that."""
    files = listing.target.files.values() if listing.memory else ()
    presets = {file.name: file.preset.integer(listing.scope, "'preset'") for file in files}
    readers = {at for at, op in cfg.ops.items() if _is_in(op, "launch")}
    for at in sorted(cfg.leading_to(readers)):
        for role, written, _ in cfg.ops[at].uses:
            if role != "write" or written.number >= presets.get(file := written.file or "", 0):
                continue
            for reader in (cfg.ops[place] for place in sorted(cfg.reached_from([at]) & readers)):
                if any(it.role == "read" and it.operand.overlaps(written) for it in reader.uses):
                    yield _lost(cfg.ops[at], written.text, reader, presets[file], file)
                    return


def _lost(op: Op, text: str, reader: Op, count: int, file: str) -> Problem:
    message = f"this overwrites {text}, which the launch set and a later line still needs"
    fix = f"keep other arrays off it with `Launch: {{file: {file}, base: 0, size: {count}}}`"
    writes, reads = (it.instruction.origin.as_written for it in (op, reader))
    return Problem(f"{message}; {fix}", writes, related=(("it is needed here", reads),))


def _live_flag(cfg: ControlFlowGraph, flag: str) -> Iterator[Problem]:
    def uses(op: Op, writes: bool) -> bool:
        return any(it.operand.file == flag and (it.role == "write") == writes for it in op.uses)

    writers = [at for at, op in cfg.ops.items() if uses(op, writes=True)]
    by_hand = [at for at in writers if not _is_in(cfg.ops[at], "set")] if cfg.unknown else []
    unread = cfg.reached_from(by_hand, lambda op: uses(op, writes=True) or uses(op, writes=False))
    for at in (at for at in writers if _is_in(cfg.ops[at], "set")):
        for place in sorted(cfg.reached_from([at], lambda op: uses(op, writes=True)) & {*cfg.ops}):
            reader, name = cfg.ops[place], flag.upper()
            may_read = at in unread and place in cfg.unknown
            if may_read or (uses(reader, writes=False) and not _is_in(reader, "set")):
                verb = "may then read, since it has no row" if may_read else "then reads"
                message = f"this 'set' overwrites {name}, which {reader.label} {verb}"
                fix = f"move it before the line that sets {name}"
                note = f"{name} is read here", reader.instruction.origin
                yield cfg.ops[at].instruction.origin.problem(f"{message}; {fix}", note)


def _is_in(op: Op, kind: str) -> bool:
    line = op.instruction.origin.line
    return bool(line and marked(line.point, kind))
