"""The values of one instruction's formulas: from registers and memory, and back."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from gen import limits
from gen.analysis import Operand
from gen.errors import Problem, Refused
from gen.expand import Listing
from gen.lang import Expr
from gen.model.reading import ZERO
from gen.verify.machine import numbers
from gen.verify.machine.actions import Access, Action
from gen.verify.machine.descriptors import Descriptors
from gen.verify.machine.faults import Fault, Unmodelled
from gen.verify.machine.formula import compiled
from gen.verify.machine.numbers import Numbers
from gen.verify.machine.outside import Memory, Request
from gen.verify.machine.places import Place
from gen.verify.machine.state import WORD, State


class Waves:
    """Their registers, and which of them and of their lanes are running. None stands for all."""

    def __init__(self, listing: Listing, state: State, memory: Memory | None) -> None:
        self.state, self.memory, self.enables = state, memory, listing.isa.enables
        self.target = listing.target
        self.bad_values: list[Problem] = []  # the run goes on, since a race may be their cause
        self.descriptors = Descriptors(listing)
        self.lane = np.arange(max((w.shape[1] for w in state.words.values()), default=1))[:, None]
        self.slot = np.arange(state.waves)[None]  # each one's number in its workgroup
        self.threads, self.first = self.slot * len(self.lane) + self.lane, 0
        self.choose(np.ones(state.waves, bool))

    def choose(self, active: Numbers) -> None:
        """By wave; or by lane and wave."""
        self.active: Numbers = active if active.ndim == 1 else np.asarray(active.any(axis=0))
        self.in_waves = None if self.active.all() else self.active[None]
        self.in_lanes = self.in_waves if active.ndim == 1 else None if active.all() else active
        if (words := self.state.words.get(self.enables)) is not None:
            is_on = (words[self.lane[:, 0] // WORD, 0] >> self.lane % WORD & 1 == 1) & active
            self.in_lanes = None if is_on.all() else is_on

    @property
    def is_on(self) -> Numbers:
        """By lane and wave."""
        return np.broadcast_to(self.in_lanes is None or self.in_lanes, self.threads.shape)

    def guarded(self, guard: Operand | None) -> Self:
        if not guard:
            return self
        holds = self.state.words[guard.file or ""][guard.number] & 1 != guard.negated
        waves = copy(self)
        waves.choose(holds if self.in_lanes is None else holds & self.in_lanes)
        return waves

    def one_by_one(self, by_lane: bool) -> Iterator[Self]:
        """Each wave that is running; or each such thread."""
        for wave, lane in np.argwhere(self.is_on.T if by_lane else self.active[:, None]).tolist():
            key = slice(lane, lane + 1 if by_lane else None), slice(wave, wave + 1)
            one = copy(self)
            one.state = State({file: words[:, *key] for file, words in self.state.words.items()})
            one.first, one.threads, one.lane = wave, self.threads[key], self.lane[key[0]]
            one.choose(np.ones(1, bool))
            yield one


class Values(dict[str, Any]):
    """A scope for formulas. Each value is read, and each `with` worked out, when first used."""

    def __init__(self, waves: Waves, action: Action) -> None:
        super().__init__(action.scope)
        self.waves, self.action, self.row = waves, action, action.op.row

    def __missing__(self, name: str) -> Any:
        assert self.row.meaning
        value: Any
        if name in self.action.inputs:
            value = self.read(self.action.inputs[name])
        elif name in self.row.meaning.names:
            value = self.of(self.row.meaning.names[name])
        elif name in self.row.descriptors:
            try:
                waves = self.waves
                value = waves.descriptors.read(self.action.op, name, waves.state, waves.active)
            except Refused as error:
                raise self._fault(error.reason) from None
        elif name == "lane":
            value = self._own_lanes(self.row.lanes) if self.row.lanes else self.waves.lane
        elif name in ("wave", "is_on"):
            value = self.waves.slot if name == "wave" else self.waves.is_on.astype(np.int64)
        else:
            raise KeyError(name)
        self[name] = value
        return value

    def of(self, expr: Expr) -> Any:
        return compiled(expr, self.action.arrays)(self)

    def holds(self, expr: Expr) -> bool:
        """In every lane that has an effect."""
        return bool(np.all((self.of(expr) != 0) | (self._where is not None and ~self._where)))

    def _through(self, expr: Expr, x: Numbers, old: Numbers | None = None) -> Numbers:
        names = {name: self[name] for name in expr.names & self.action.arrays - {"x", "old"}}
        scope = {**self, **names, "x": x, "old": old}
        return np.asarray(compiled(expr, self.action.arrays | {"x", "old"})(scope), np.int64)

    def _own_lanes(self, count: Expr) -> Numbers:
        if (lanes := int(np.max(self.of(count)))) not in range(limits.TRANSFER + 1):
            message = f"one transfer is limited to {limits.TRANSFER:,} bytes, not {lanes:,}"
            raise Unmodelled(self.action.op.instruction.origin.problem(f"{message}; split it"))
        return np.arange(lanes)[:, None]

    def _fault(self, reason: str) -> Fault:
        op = self.action.op
        return Fault(op.instruction.origin.problem(f"{op.label} cannot run: {reason}"))

    @cached_property
    def _where(self) -> Numbers | None:
        """The lanes and waves that have an effect."""
        where = self.waves.in_waves if self.row.all_lanes else self.waves.in_lanes
        if self.row.enabled and not np.all(enabled := self.of(self.row.enabled)):
            shape = len(self["lane"]), self.waves.state.waves
            enabled = np.broadcast_to(np.reshape(enabled != 0, np.shape(enabled)[-2:]), shape)
            return enabled if where is None else enabled & where
        return where

    def read(self, access: Access) -> Numbers:
        if not (operand := access.operand):
            return self._load(access)
        values = self._register(access, access.place) if access.place else access.constant
        assert values is not None
        form = access.spread.format
        if form.mask:
            values = values >> self.waves.lane & 1
        elif access.value.through:
            bits = self._through(access.value.through, values).view(np.uint64)
            values = numbers.decode(form, bits >> access.spread.shift & numbers.mask(form))
        if operand.absolute or operand.negated:
            is_number = bool(form.dtype or operand.type)
            values = _with_sign(values, operand.absolute, operand.negated, is_number)
        return values if access.negate is None else np.where(access.negate, -values, values)

    def _register(self, access: Access, place: Place) -> Numbers:
        state = self.waves.state
        if access.value.index:
            places = self._indexed(access, place)
            return np.asarray(sum(np.where(where, state.read(at), 0) for at, where in places))
        step = len(place.format.parts)
        copies = place.parts[step::step] if place.copies else ()
        for distance, again in zip(place.copies, copies, strict=False):
            if (state.read_bits(place) != state.read_bits(again))[..., self.waves.active].any():
                assert access.operand
                message = f"{access.operand.text} must repeat {distance} lanes on"
                self.waves.bad_values.append(self.action.op.instruction.origin.problem(message))
        return state.read(place)

    def _indexed(self, access: Access, place: Place) -> list[tuple[Place, Numbers]]:
        """Each place that some wave's index leads to, and those waves."""
        assert access.value.index
        waves, places = self.waves, []
        steps = np.broadcast_to(self.of(access.value.index), (1, waves.state.waves))
        for step in set(steps[0, waves.active].tolist()):
            if not 0 <= int(place.word.max()) + step < len(waves.state.words[place.file]) - 1:
                raise self._fault(f"its index, {step}, leads past the last register")
            places.append((replace(place, bit=np.asarray(place.bit + step * WORD)), steps == step))
        return places

    def writer(self, output: Access, result: Numbers) -> Callable[[], None]:
        """Reads all that it needs now, and changes the registers when called."""
        state, place, form = self.waves.state, output.place, output.spread.format
        assert place
        where = self.waves.in_waves if self.waves.target.is_shared(place.file) else self._where
        if form.mask:  # a lane that is off gives 0
            bits = (result != 0) & (True if self._where is None else self._where)
            result = (bits.astype(np.int64) << self.waves.lane).sum(axis=-2, keepdims=True)
        elif output.value.through:
            x = numbers.encode(form, result) << output.spread.shift
            result = self._through(output.value.through, x.view(np.int64), state.read(place))
        targets = [(place, where)]
        if output.value.index:
            places = self._indexed(output, place)
            targets = [(at, waves if where is None else waves & where) for at, waves in places]

        def write() -> None:
            for at, chosen in targets:
                for word in output.words if output.clears else ():
                    np.copyto(state.words[at.file][word], 0, where=chosen is None or chosen)
                state.write(at, result, chosen)

        return write

    def _request(self, access: Access, shape: tuple[int, ...] = ()) -> Request:
        value, waves = access.value, self.waves
        assert value.address
        addresses = np.asarray(self.of(value.address), np.int64)
        is_valid = self.of(value.valid) != 0 if value.valid else True
        where = is_valid if self._where is None else is_valid & self._where
        where = where & (waves.slot % value.serves == 0) if value.serves > 1 else where
        members = self.of(value.member) if value.member else 0
        every = 1 if self.row.all_lanes else len(waves.lane), waves.state.waves
        shape = np.broadcast_shapes(shape, *map(np.shape, (addresses, where, members)), every)
        where, size = np.broadcast_to(where, shape), -(-access.spread.format.bits // 8)
        addresses = np.broadcast_to(addresses, shape)[where]
        is_remote = value.member and np.any(members >= 0)
        members = np.broadcast_to(members, shape)[where] if is_remote else None
        return Request(
            self.action, value, size, addresses, where, waves.threads, waves.first, members
        )

    def _load(self, access: Access) -> Numbers:
        assert self.waves.memory
        request = self._request(access)
        bits = np.zeros(request.where.shape, np.uint64)
        if len(request.addresses):
            bits[request.where] = self.waves.memory.load(request)
        if (serves := access.value.serves) > 1:
            slots = self.waves.slot[0]
            bits = bits.take(np.arange(len(slots)) - slots % serves, axis=-1)
        return numbers.decode(access.spread.format, bits)

    def store(self, output: Access, result: Any) -> None:
        assert self.waves.memory
        bits = numbers.encode(output.spread.format, result)
        request = self._request(output, bits.shape)
        if len(request.addresses):
            bits = np.broadcast_to(bits, request.where.shape)[request.where]
            self.waves.memory.store(request, bits)

    def turns(self) -> Iterator[Waves]:
        """For an atomic: sets of lanes that share no address. Lower waves and lanes go first."""
        stored = next(access for access in self.action.writes if not access.operand)
        addresses = np.asarray(self.of(stored.value.address or ZERO), np.int64)
        shape = len(self.waves.lane), self.waves.state.waves
        every = np.broadcast_to(addresses, np.broadcast_shapes(addresses.shape, shape))
        wave, lane = np.nonzero(np.broadcast_to(self._where is None or self._where, shape).T)
        first = every.reshape(-1, *shape)[0][lane, wave]
        order = np.argsort(first, kind="stable")
        rank = np.arange(len(order)) - np.searchsorted(first[order], first[order])
        for turn in range(rank.max(initial=-1) + 1):
            waves, chosen = copy(self.waves), order[rank == turn]
            waves.in_lanes = np.zeros(shape, bool)
            waves.in_lanes[lane[chosen], wave[chosen]] = True
            yield waves


def _with_sign(values: Numbers, absolute: bool, negated: bool, is_number: bool) -> Numbers:
    """On bits of no type, as a select has them, these act on a float's sign."""
    if not is_number:
        return (values & ~(absolute << WORD - 1)) ^ (negated << WORD - 1)
    values = abs(values) if absolute else values
    return -values if negated else values
