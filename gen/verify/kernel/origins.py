"""Notes that lead from an access or a branch back to the lines that set what it reads."""

from collections import Counter
from collections.abc import Iterable, Iterator

from gen.analysis.loops import Cell, cells_of, setters
from gen.errors import Loc
from gen.model import Meaning
from gen.verify.machine import Action, Program

Note = tuple[str, Loc]
MOST_LISTED = 16  # lines further back, in one note


def data_names(meaning: Meaning, names: Iterable[str]) -> set[str]:
    """Some names of a row's formula, and all that their `with`s read."""
    found = list(names)
    for name in found:
        found += meaning.names[name].names - {*found} if name in meaning.names else ()
    return set(found)


def address_notes(program: Program, accesses: list[int], times: Counter[int]) -> list[Note]:
    """For each access, the lines that last set its address, and what those rest on."""
    notes = list(_unset_notes(program, {*times, *accesses}))
    for at in dict.fromkeys(accesses):
        what = f"the address of {program[at].op.label}"
        notes += _notes(program, at, _address_cells(program[at]), times, what)
        if program.bindings.get(_line(program, at)):
            notes.append(note_on(program, at, f"{program[at].op.label} takes its names"))
    return once_each(notes)


def once_each(notes: list[Note]) -> list[Note]:
    """The first on each place."""
    firsts = {loc: (text, loc) for text, loc in reversed(notes)}
    return [firsts[loc] for loc in dict.fromkeys(loc for _, loc in notes)]


def deciding_notes(program: Program, branch: int, times: Counter[int]) -> list[Note]:
    """The same, for the condition of a branch."""
    cells = cells_of(program[branch].op, writes=False)
    return list(_notes(program, branch, cells, times, "the loop's condition"))


def note_on(program: Program, at: int, text: str, earlier: Iterable[int] = ()) -> Note:
    """It lists the lines of some `earlier` instructions, and of the `let`s that all these read."""
    lines = [_line(program, it) for it in (at, *earlier)]
    places = (place for loc in lines for place in (loc, *program.bindings.get(loc, ())))
    _, *listed = dict.fromkeys(f"{it.source.path.name}:{it.line}" for it in places)
    return text + f", from {', '.join(listed[:MOST_LISTED])}" * bool(listed), lines[0]


def _unset_notes(program: Program, ran: set[int]) -> Iterator[Note]:
    """A `for` that is too short leaves a part of an array as it was."""
    ops = {at: program[at].op for at in sorted(ran)}
    written = {cell: at for at, op in ops.items() for cell in cells_of(op, writes=True)}
    unset = set().union(*(cells_of(op, writes=False) for op in ops.values())) - written.keys()
    for array in program.listing.arrays:
        own = [(array.file.name, at + n) for at in array.starts for n in range(array.run_length)]
        missing, others = [it for it in own if it in unset], [it for it in own if it in written]
        if missing and others and array.decl.shape:
            text = f"{array.label_at(missing[0][1])} is read and never set; this sets other parts"
            yield note_on(program, written[others[0]], f"{text} of {array.name}")


def _address_cells(action: Action) -> set[Cell]:
    meaning, op = action.op.row.meaning, action.op
    read = (name for formula in meaning.formulas for name in formula.expr.names) if meaning else ()
    moved = data_names(meaning, read) if meaning else ()
    data = {id(access.operand) for name, access in action.inputs.items() if name in moved}
    operands = [it.operand for it in op.uses if it.role == "read" and id(it.operand) not in data]
    return {cell for it in operands for cell in it.cells if cell[0] != op.isa.enables}


def _notes(
    program: Program, at: int, cells: set[Cell], times: Counter[int], what: str
) -> Iterator[Note]:
    by_line: dict[Loc, list[int]] = {}
    for setter in setters(program.cfg, at, cells, times.get):
        by_line.setdefault(_line(program, setter), []).append(setter)
    named = set(by_line)
    for found in by_line.values():
        for setter in found:  # it grows, the nearest first
            read = cells_of(program[setter].op, writes=False)
            found += [it for it in setters(program.cfg, setter, read, times.get) if it not in found]
        earlier = [it for it in found if _line(program, it) not in named]
        named.update(_line(program, it) for it in earlier)
        yield note_on(program, found[0], f"{what} is set here", earlier)


def _line(program: Program, at: int) -> Loc:
    return program[at].op.instruction.origin.as_written
