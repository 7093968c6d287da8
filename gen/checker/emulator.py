"""Runs instructions: gather the values, apply the formula, scatter the result."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from gen.checker.instruction import Operand
from gen.checker.numbers import Format, Numbers
from gen.checker.ops import Access, Op
from gen.checker.state import WORD, State, words_per_register
from gen.errors import Problem
from gen.listing import Listing
from gen.target import Target

SEED = 2026
F32 = Format("f32", 32, dtype="float32")


def random_state(listing: Listing, ops: Iterable[Op], lanes: int, trials: int) -> State:
    """Random bits in every register that an array or an instruction names."""
    ends: dict[str, int] = {}
    spans = [(a.file.name, max(a.starts) + a.run_length) for a in listing.arrays]
    spans += [
        (u.operand.file or "", u.operand.number + u.operand.size) for op in ops for u in op.uses
    ]
    for file, end in spans:
        ends[file] = max(ends.get(file, 0), (end + 1) * words_per_register(listing.target, file))
    random = np.random.default_rng(SEED)
    return State(
        {f: random.integers(0, 1 << WORD, (n, lanes, trials), np.uint32) for f, n in ends.items()}
    )


def operand_words(target: Target, operand: Operand) -> range:
    scale = words_per_register(target, operand.file or "")
    return range(operand.number * scale, (operand.number + (operand.size or 1)) * scale)


def run(ops: Sequence[Op], state: State, target: Target) -> list[Problem]:
    """Change `state` as the hardware would. Returns the instructions whose copies disagree."""
    problems = []
    pending: list[tuple[Access, Numbers]] = []
    for op in ops:
        if op.grid:
            scope = {**op.scope, **op.grid.indices}
            for name, access in op.inputs.items():
                scope[name] = _read(access, state)
                if access.place.copy and not _copies_agree(access, state):
                    message = f"{access.operand.text} must repeat {access.place.copy} lanes on"
                    problems.append(op.instruction.origin.problem(message))
            for assignment in op.assignments:
                result = assignment.formula.evaluate(scope, op.grid.shape, assignment.summed)
                if assignment.start:
                    result = result + _read(assignment.start, state)
                pending.append((assignment.output, result))
        else:
            _load_unknown(op, state, target)
        if not op.instruction.with_next:
            for output, result in pending:
                if output.operand.file == "null":
                    continue
                if output.clears:
                    state.words[output.place.file][output.words] = 0
                state.write(output.place, np.asarray(result))
            pending.clear()
    return problems


def _load_unknown(op: Op, state: State, target: Target) -> None:
    """A row without a formula, such as a load's, leaves bits that nothing can count on."""
    for role, operand in op.uses:
        if role == "write" and operand.file:
            span = operand_words(target, operand)
            words = state.words[operand.file][span.start : span.stop]
            random = np.random.default_rng([SEED, op.instruction.origin.loc.line, span.start])
            words[:] = random.integers(0, 1 << WORD, words.shape, np.uint32)


def _read(access: Access, state: State) -> Numbers:
    operand = access.operand
    values = state.read(access.place) if operand.file not in (None, "null") else _constant(access)
    if operand.absolute:
        values = abs(values)
    if operand.negated:
        values = -values
    return values if access.negate is None else np.where(access.negate, -values, values)


def _constant(access: Access) -> Numbers:
    form, value = access.place.format, access.operand.constant
    if access.operand.type or access.place.lane is not None:  # the same in every element
        if isinstance(value, float) or not access.operand.as_bits:
            return np.full((1, 1), value)
        return form.decode(np.full((1, 1), value % (1 << form.bits), np.uint64))
    if isinstance(value, float):  # an inline constant, in the format that reads it
        bits = int((form if form.dtype else F32).encode(value))
    elif form.dtype and form.bits == 64 and 64 < value < 1 << WORD:  # a double's high half
        bits = value << WORD
    else:
        bits = value % (1 << 64)
    shifts = np.minimum(access.place.bit, 63).astype(np.uint64)[..., None, None]
    return form.decode(np.full((1, 1), bits, np.uint64) >> shifts & form.mask)


def _copies_agree(access: Access, state: State) -> bool:
    place = access.place
    return np.array_equal(state.read_bits(place), state.read_bits(place, lanes_on=place.copy))
