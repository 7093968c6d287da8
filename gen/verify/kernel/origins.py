"""Notes that lead from an access or a branch back to the lines that set what it reads."""

from collections import Counter
from collections.abc import Iterable, Iterator

from gen.analysis.loops import Cell, cells_of
from gen.errors import Loc
from gen.model import Meaning
from gen.verify.machine import Action, Program

Note = tuple[str, Loc]
MOST_LISTED = 12  # lines further back, in one note


def data_names(meaning: Meaning, names: Iterable[str]) -> set[str]:
    """Some names of a row's formula, and all that their `with`s read."""
    found = list(names)
    for name in found:
        found += meaning.names[name].names - {*found} if name in meaning.names else ()
    return set(found)


def address_notes(program: Program, accesses: list[int], times: Counter[int]) -> list[Note]:
    """For each access, the lines that last set its address, and what those rest on."""
    notes: dict[Loc, Note] = {}
    for at in dict.fromkeys(accesses):
        action = program[at]
        what = f"the address of {action.op.label}"
        for note in _notes(program, at, _address_cells(action), times, what):
            notes.setdefault(note[1], note)
    return list(notes.values())


def deciding_notes(program: Program, branch: int, times: Counter[int]) -> list[Note]:
    """The same, for the condition of a branch."""
    cells = cells_of(program[branch].op, writes=False)
    return list(_notes(program, branch, cells, times, "the loop's condition"))


def _address_cells(action: Action) -> set[Cell]:
    meaning, op = action.op.row.meaning, action.op
    moved = (
        data_names(meaning, (n for f in meaning.formulas for n in f.expr.names)) if meaning else ()
    )
    data = [access.operand for name, access in action.inputs.items() if name in moved]
    operands = [
        u.operand for u in op.uses if u.role == "read" and all(u.operand is not it for it in data)
    ]
    cells = {(it.file or "", it.number + n) for it in operands for n in range(it.size or 1)}
    return {cell for cell in cells if cell[0] != op.isa.enables}


def _notes(
    program: Program, at: int, cells: set[Cell], times: Counter[int], what: str
) -> Iterator[Note]:
    by_line: dict[Loc, list[int]] = {}
    for setter in _setters(program, at, cells, times):
        by_line.setdefault(_line(program, setter), []).append(setter)
    named = set(by_line)
    for loc, found in by_line.items():
        for setter in found:  # it grows, the nearest first
            read = cells_of(program[setter].op, writes=False)
            found += [it for it in _setters(program, setter, read, times) if it not in found]
        further = [it for it in dict.fromkeys(_line(program, n) for n in found) if it not in named]
        named.update(further := further[:MOST_LISTED])
        listed = ", ".join(f"{it.source.path.name}:{it.line}" for it in further)
        yield f"{what} is set here" + f", from {listed}" * bool(listed), loc


def _setters(program: Program, at: int, cells: set[Cell], times: Counter[int]) -> list[int]:
    """The last writers of some registers before a place, along the paths that ran."""
    cfg, found, sought = program.cfg, dict[int, None](), dict[int, set[Cell]]()
    waiting = [(before, cells) for before in cfg.predecessors.get(at, ())]
    for place, wanted in waiting:
        if times[place] and (wanted := wanted - sought.setdefault(place, set())):
            sought[place] |= wanted
            if wanted & (written := cells_of(cfg.ops[place], writes=True)):
                found[place] = None
            waiting += [(before, wanted - written) for before in cfg.predecessors.get(place, ())]
    return list(found)


def _line(program: Program, at: int) -> Loc:
    return program[at].op.instruction.origin.as_written
