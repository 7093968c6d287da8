"""Does one instruction, in many waves: gather the values, apply the formula, scatter the result."""

from collections.abc import Callable

import numpy as np

from gen.analysis import Op
from gen.expand import budget
from gen.verify.machine.actions import Access, Action, Program, operand_words
from gen.verify.machine.faults import Fault, Unmodelled
from gen.verify.machine.formula import compiled
from gen.verify.machine.outside import Memory
from gen.verify.machine.state import WORD, State, words_per_register
from gen.verify.machine.values import Values, Waves

SEED = 2026


def random_state(program: Program, lanes: int, waves: int, seed: int = 0) -> State:
    """Random bits in every register that an array or an instruction names. Every lane is on."""
    listing, ops, ends = program.listing, program.cfg.ops.values(), dict[str, int]()
    target, enables = listing.target, listing.isa.enables
    spans = [(a.file.name, max(a.starts) + a.run_length) for a in listing.arrays]
    operands = (use.operand for op in ops for use in op.uses)
    spans += [(it.file or "", max(it.listed, default=it.number) + it.size) for it in operands]
    if any(value.index for op in ops if op.plan for value in op.plan.meaning.values.values()):
        spans += [(name, budget(file, listing.scope)) for name, file in target.files.items()]
    for file, end in spans:
        ends[file] = max(ends.get(file, 0), (end + 1) * words_per_register(target, file))
    random = np.random.default_rng([SEED, seed] if seed else SEED)
    shapes = {f: (words, 1 if target.is_shared(f) else lanes, waves) for f, words in ends.items()}
    state = State({f: random.integers(0, 1 << WORD, size, np.uint32) for f, size in shapes.items()})
    if enables:
        state.words[enables] = np.zeros((3, 1, waves), np.uint32)
        state.words[enables][: max(1, target.lanes // WORD)] = 0xFFFF_FFFF
    return state


class Emulator:
    """Does instructions. Without a `memory`, as for a block, a load gives random bits."""

    def __init__(self, program: Program, state: State, memory: Memory | None = None) -> None:
        self.listing = program.listing
        self.waves = Waves(program.listing, state, memory)
        self.running = self.waves  # those of them that the last instruction's guard let through
        self._pending: list[tuple[Access, Callable[[], None]]] = []

    def step(self, action: Action) -> Values | None:
        op, values = action.op, None
        waves = self.running = self.waves.guarded(op.instruction.guard)
        if op.instruction.guard and not waves.active.any():
            return None
        needs_a_kernel = op.memory or op.row.effects.keys() - {"gather"}
        if not op.plan or (needs_a_kernel and not waves.memory):
            self._write_unknown(op)
        elif op.row.lanes:
            for one in waves.one_by_one(op.isa.independent_threads):
                self._assign(Values(one, action))
        elif "atomic" in op.tags:
            for turn in Values(waves, action).turns():
                self._assign(Values(turn, action))
        else:
            self._assign(values := Values(waves, action))
        if self._pending and not op.instruction.with_next:  # a dual issue reads first
            pending, self._pending = self._pending, []
            for _, write in pending:
                write()
            if any(out.place and out.place.file == waves.enables for out, _ in pending):
                waves.choose(waves.active)
        return values

    def prepare(self, values: Values) -> None:
        """What comes before an instruction's formulas."""
        op = values.action.op
        for rules, stop in (op.row.expects, Fault), (op.row.assumes, Unmodelled):
            for rule in (rule for rule in rules if not values.holds(rule.that)):
                raise stop(op.instruction.origin.problem(rule.message(op.scope)))

    def _assign(self, values: Values) -> None:
        action, op = values.action, values.action.op
        assert op.plan
        self.prepare(values)
        for assignment in action.assignments:
            formula, output = assignment.formula, assignment.output
            is_double = output.spread.format.dtype == "float64"  # any other has bits to spare
            apply = compiled(formula.expr, action.arrays, formula.text, is_double)
            start = values.read(assignment.start) if assignment.start else None
            result = apply(values, op.plan.grid.shape, assignment.summed, start)
            if not output.operand:
                values.store(output, result)
            elif output.place:
                self._pending.append((output, values.writer(output, np.asarray(result))))

    def _write_unknown(self, op: Op) -> None:
        written = [use.operand for use in op.uses if use.role == "write"]
        if self.waves.memory and (written or (op.uses and "memory" in op.tags)):
            raise Unmodelled(op.instruction.origin.problem(f"the row of {op.label} has no formula"))
        for operand in written:
            span = operand_words(self.listing.target, operand)
            words = self.waves.state.words[operand.file or ""]
            random = np.random.default_rng([SEED, op.instruction.origin.loc.line, span[0]])
            noise = random.integers(0, 1 << WORD, words[span].shape, np.uint32)
            words[span] = np.where(self.waves.active, noise, words[span])
