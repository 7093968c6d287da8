"""Says of a wrong element which inputs reached it, and which lines carried them."""

from collections import Counter
from dataclasses import replace

import numpy as np

from gen.errors import Problem
from gen.verify.kernel.buffers import Buffers
from gen.verify.kernel.contract import KernelContract, Wrong
from gen.verify.kernel.history import Arrival, History
from gen.verify.kernel.origins import address_notes, deciding_notes, note_on, once_each
from gen.verify.machine import Program

MOST_WORKED = 3  # lines of arithmetic that are named


def explained(
    problem: Problem,
    wrong: Wrong,
    contract: KernelContract,
    buffers: Buffers,
    history: History,
    program: Program,
) -> Problem:
    """The problem, with what arrived in the stead of what, and notes on the way that it took."""
    arrivals = history.arrivals(int(buffers.cells(wrong.array.name, np.array(wrong.byte))))
    times = Counter(moment.action.position for moment in history.moments)
    finding, suspects = _what_arrived(wrong, contract, buffers, arrivals, history.is_whole)
    by_array = {it.cell is None or int(buffers.region_of(np.array(it.cell))): it for it in arrivals}
    ways = [it.way for it in suspects or by_array.values()]
    accesses = list(dict.fromkeys(at for way in ways for at in reversed(way)))
    texts = dict.fromkeys(accesses, f"carried {'it' if suspects else 'an input'}")
    texts |= {way[0]: "stores the result" for way in ways if way}
    texts |= dict.fromkeys([*history.worked_at][: 1 if suspects else MOST_WORKED], "works on it")
    notes = [note_on(program, at, f"this {program[at].op.label} {it}") for at, it in texts.items()]
    notes += address_notes(program, accesses, times)
    if "never arrived" in finding:
        back = [at for at in program.cfg.back_edges if times[at]]
        notes += [note for at in back for note in deciding_notes(program, at, times)]
    notes = [
        (text, loc) for text, loc in once_each(notes) if loc != problem.loc or ", from " in text
    ]
    message = problem.message + f"; {finding}" * bool(finding)
    return replace(problem, message=message, related=(*problem.related, *notes))


def _what_arrived(
    wrong: Wrong,
    contract: KernelContract,
    buffers: Buffers,
    arrivals: list[Arrival],
    is_whole: bool,
) -> tuple[str, list[Arrival]]:
    if unset := [it for it in arrivals if it.reason and it.is_exact and is_whole]:
        return unset[0].reason, unset[:1]
    needed = contract.inputs_of(wrong)
    if not is_whole or any(contract.arrays[name].format.width % 8 for name in needed):
        return "", []
    came: dict[int, list[Arrival]] = {}  # by the first cell of each element
    for arrival in (it for it in arrivals if it.cell is not None):
        if region := int(buffers.region_of(np.array(arrival.cell))):
            size, start = -(-buffers.arrays[region - 1].format.width // 8), buffers.starts[region]
            came.setdefault(int(arrival.cell - (arrival.cell - start) % size), []).append(arrival)
    wanted = {n: set(buffers.cells(n, np.array([*at])).tolist()) for n, at in needed.items()}
    strangers = sorted(came.keys() - set().union(*wanted.values()))
    strangers = [cell for cell in strangers if any(it.is_exact for it in came[cell])]
    for name, cells in wanted.items():
        if missing := sorted(cells - came.keys()):
            own, lost = sorted(cells & came.keys()), buffers.name(missing[0])
            others = sorted(strangers, key=lambda cell: _apart(buffers, cell, missing[0]))
            others += [cell for cell in own if len(came[cell]) > _due(contract, name, came)]
            if others:
                again = " again," * (others[0] in own)
                ways = list({it.way: it for it in came[others[0]]}.values())
                return f"{buffers.name(others[0])} arrived{again} in place of {lost}", ways[:2]
            zeros = [it for it in arrivals if it.cell is None and not it.reason]
            return f"{lost} never arrived", zeros[:1] + [came[cell][0] for cell in own[:1]]
    if strangers:
        return f"{buffers.name(strangers[0])} arrived too", came[strangers[0]][:1]
    return "", []


def _due(contract: KernelContract, array: str, came: dict[int, list[Arrival]]) -> int:
    """How often an element should arrive. An integer does so a byte at a time."""
    form = contract.arrays[array].format
    names = [node for node in contract.meaning.nodes if node.op == "name"]
    if len(names) == len(set(names)):
        return len(form.parts) if form.dtype else form.width // 8
    return min(map(len, came.values()))


def _apart(buffers: Buffers, a: int, b: int) -> bool:
    return bool(buffers.region_of(np.array(a)) != buffers.region_of(np.array(b)))
