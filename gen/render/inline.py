"""A block as one asm statement of C++. templates/inline.h.j2 lays it out.

The compiler does not see inside, so it must be told all that changes, and be left nothing to
wait for.
"""

import re
from dataclasses import replace

from gen.analysis import Binder, Op, build_cfg
from gen.analysis.hazards import Shortfall
from gen.analysis.insert_waits import insert_waits
from gen.analysis.syntax import read_listing
from gen.expand import Line, Listing, Register
from gen.model import Drain, Mark, Step, read_head
from gen.model.reading import TRUE
from gen.render.layout import Data


def for_inline(listing: Listing, outputs: list[str]) -> Data:
    """Its parameters, the other registers that it changes, and its code with their operands."""
    binder = Binder(listing, is_typed=True)
    cfg = build_cfg(binder, read_listing(listing, binder.syntax))
    ops = list(cfg.ops.values())
    results = (use.operand for op in ops for use in op.uses if use.role == "write")
    written = {cell for operand in results for cell in operand.cells}
    parameters, operands = [], list[Register]()
    for array in listing.arrays:
        cells = [(array.file.name, register.number) for register in array.singles()]
        if array.clobbered and not array.decl.is_input:
            written.update(cells)
            continue
        changes = array.clobbered or array.name in outputs or not written.isdisjoint(cells)
        written -= set(cells)
        parameter = {"name": array.name, "file": array.file.name, "changes": changes}
        parameters.append(parameter | {"numbers": [number for _, number in cells]})
        operands += array.singles()
    if listing.target.has_numbered_registers:
        code = "\n".join([*_entry(ops, listing), _drained(listing).code])
        names = {symbol: str(number) for symbol, number in listing.symbols.items()}
    else:  # as an asm statement numbers them: those that change come first
        changing = {parameter["name"] for parameter in parameters if parameter["changes"]}
        operands.sort(key=lambda register: register.array.name not in changing)
        code, names = listing.code, {f"%{it.text}": f"%{n}" for n, it in enumerate(operands)}
    return {
        "parameters": parameters,
        "clobbers": sorted(written),
        "uses_memory": bool(cfg.unknown) or any(map(_uses_memory, ops)),
        "code": re.sub(r"[\w.$%]+", lambda w: names.get(w[0], w[0]), code.replace("%", "%%")),
    }


def _uses_memory(op: Op) -> bool:
    row = op.row
    return bool(op.memory or row.descriptors or row.effects or row.barrier or "memory" in op.tags)


def _drained(listing: Listing) -> Listing:
    """As if it ended with `drain: true`."""
    loc = listing.spec.loc
    drain = Line("", read_head(""), Drain(loc, (), TRUE), (None, Mark(loc, (), "drain"), True))
    # What an earlier `drain` wrote is an instruction by now.
    lines = [replace(line, source=Step(line.source.loc, ())) for line in listing.lines]
    copy = replace(listing, lines=[*lines, drain], marks={"waits"}, leaves=[])
    insert_waits(copy)
    return copy


def _entry(ops: list[Op], listing: Listing) -> list[str]:
    """Fix-ups for whatever the compiler puts just before, by each rule whose length is fixed."""
    longest: dict[object, list[str]] = {}  # of each kind of padding
    rules = {rule: rule.wait({}) for rule in listing.isa.hazards if not rule.wait.names}
    for rule in sorted(rules, key=rules.__getitem__):
        if op := next((op for op in ops if op.uses_for(rule.then)), None):
            owed = Shortfall(rule, op, op.scope | {"then": None}, rules[rule], 0)
            longest[rule.padding and rule.padding.insert.source] = owed.padding()
    lines = [line for padding in longest.values() for line in padding]
    read = {use.operand.file for op in ops for use in op.uses if use.role != "write"}
    armed = (it for it in listing.isa.queues.values() if it.armed_by and read & {*it.files})
    return [*lines, *dict.fromkeys(queue.fix_up(ops[0].scope) for queue in armed)]
