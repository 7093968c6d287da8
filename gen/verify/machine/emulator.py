"""Runs instructions: gather the values, apply the formula, scatter the result."""

from collections.abc import Iterable, Sequence

import numpy as np

from gen.errors import Problem
from gen.expand import Listing
from gen.model import Target
from gen.sync import Op, Operand
from gen.verify.machine.actions import Access, Action
from gen.verify.machine.formula import compiled
from gen.verify.machine.numbers import Numbers
from gen.verify.machine.places import indices
from gen.verify.machine.state import WORD, State, words_per_register

SEED = 2026


def random_state(listing: Listing, ops: Iterable[Op], lanes: int, trials: int) -> State:
    """Random bits in every register that an array or an instruction names."""
    ends: dict[str, int] = {}
    spans = [(a.file.name, max(a.starts) + a.run_length) for a in listing.arrays]
    spans += [(o.file or "", o.number + o.size) for op in ops for _, o in op.uses]
    for file, end in spans:
        ends[file] = max(ends.get(file, 0), (end + 1) * words_per_register(listing.target, file))
    random = np.random.default_rng(SEED)
    shapes = {file: (words, lanes, trials) for file, words in ends.items()}
    return State({f: random.integers(0, 1 << WORD, size, np.uint32) for f, size in shapes.items()})


def operand_words(target: Target, operand: Operand) -> range:
    scale = words_per_register(target, operand.file or "")
    return range(operand.number * scale, (operand.number + (operand.size or 1)) * scale)


def run(actions: Sequence[Action], state: State, target: Target) -> list[Problem]:
    """Change `state` as the hardware would. Returns the instructions whose copies disagree."""
    problems = []
    pending: list[tuple[Access, Numbers]] = []
    for action in actions:
        op = action.op
        if plan := op.plan:
            scope = op.scope | indices(plan.grid)
            for name, access in action.inputs.items():
                scope[name] = _read(access, state)
                place, bits = access.place, state.read_bits
                if place.copy and not np.array_equal(bits(place), bits(place, lanes_on=place.copy)):
                    message = f"{access.operand.text} must repeat {place.copy} lanes on"
                    problems.append(op.instruction.origin.problem(message))
            for assignment in action.assignments:
                formula = compiled(assignment.formula, plan.meaning)
                result = formula.evaluate(scope, plan.grid.shape, assignment.summed)
                if assignment.start:
                    result = result + _read(assignment.start, state)
                if assignment.output.operand.is_register:
                    pending.append((assignment.output, result))
        else:
            _load_unknown(op, state, target)
        if not op.instruction.with_next:
            for output, result in pending:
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
    values = state.read(access.place) if access.constant is None else access.constant
    if operand.absolute:
        values = abs(values)
    if operand.negated:
        values = -values
    return values if access.negate is None else np.where(access.negate, -values, values)
