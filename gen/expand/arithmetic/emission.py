"""Writes the lines of a `set`, and gives registers to the values on the way."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from gen.errors import Refused, SpecError, located
from gen.expand.arithmetic import terms
from gen.expand.arithmetic.reading import Reader
from gen.expand.arithmetic.selection import HALVES, Plan, Selector
from gen.expand.arithmetic.terms import Term
from gen.expand.registers import Array, Register
from gen.expand.rooms import Rooms
from gen.lang import Expr, Scope, describe
from gen.model import WORD, Asm, Set
from gen.model.arithmetic import RESULTS, Home

SHOWN = 100  # characters of an expression, in a comment


@dataclass(eq=False)
class Virtual:
    """A value that needs registers from the line where it is `first` named to the `last`."""

    home: Home
    register: Register | None = None
    first: int = -1
    last: int = -1


class Part(NamedTuple):
    """All of a value, or its low or high half."""

    of: Virtual
    half: int | None = None

    @property
    def register(self) -> Register:
        assert self.of.register
        return self.of.register if self.half is None else self.of.register[self.half]


class Draft(NamedTuple):
    """A line of a recipe, before its values have registers."""

    asm: Asm
    scope: Scope
    parts: dict[str, Part]
    apart: bool


class Assignment:
    """One `set` step. An entry knows how large the earlier ones' results can be."""

    def __init__(self, selector: Selector, rooms: Rooms) -> None:
        self.selector, self.rooms = selector, rooms
        self.bounds: dict[Register, int] = {}

    def lines(self, step: Set, scope: Scope) -> Iterator[tuple[Expr, str]]:
        """Each line, with the expression that it comes from."""
        for key, expr in step.entries:
            into, self.sources = key.converted(scope, _destination), list[Register]()
            with located(expr.loc), self.rooms.lending():
                try:
                    texts = self._assign(into, Reader(scope, into, self._leaf).read(expr))
                except RecursionError:
                    raise SpecError("this is too long for one entry of 'set'; split it") from None
            source = " ".join(expr.source.split())
            source = source if len(source) <= SHOWN else f"{source[:SHOWN]} ..."
            remark = f"  {self.selector.target.comment} {into.label} = {source}"
            yield from ((expr, text + remark) for text in texts)

    def _home_of(self, register: Register) -> Home:
        selector, wanted = self.selector, (register.array.file, register.size)
        for home in selector.homes.values():
            if (selector.files[home], selector.sizes[home]) == wanted:
                return home
        what = f"{register.bits} bits in file '{register.array.file.name}'"
        raise SpecError(f"{register.label} has {what}, and 'set' has no recipes for that")

    def _leaf(self, register: Register) -> Term:
        home, alike = self._home_of(register), [_is_same(it, register) for it in self.sources]
        self.sources += [] if any(alike) else [register]
        known = (most for it, most in self.bounds.items() if _is_same(it, register))
        most, varies = next(known, (1 << register.bits) - 1), not register.array.file.shared
        value = home, [*alike, True].index(True)
        return terms.register(value, self.selector.width(home), most, varies)

    def _assign(self, into: Register, term: Term) -> list[str]:
        home = self._home_of(into)
        term = terms.truth(term) if home.is_predicate else term
        term = terms.resized(term, self.selector.width(home))
        if term.varies and into.array.file.shared:
            varying = next(it.label for it in self.sources if not it.array.file.shared)
            message = f"{into.label} is a scalar, and {varying} has a value for each lane"
            fix = "; for a bit from each lane, put it all in ballot()" * (term.most == 1)
            raise SpecError(f"{message}; if they all agree, write first_lane({varying}){fix}")
        if term.op == "register" and _is_same(self.sources[term.value[1]], into):
            return []
        drafts, result = self._drafts(term, home)
        result.register = into
        if _overwrites_a_source(drafts, result):
            spare = self.rooms.temporary(into.array.file, into.size)
            return self._assign(spare, term) + self._assign(into, self._leaf(spare))
        self._allocate(drafts, result)
        self.bounds = {it: most for it, most in self.bounds.items() if not it.overlaps(into)}
        self.bounds[into] = min(term.most, (1 << into.bits) - 1)
        registers = ({name: part.register for name, part in it.parts.items()} for it in drafts)
        return [it.asm.text(it.scope | own) for it, own in zip(drafts, registers, strict=True)]

    def _drafts(self, term: Term, home: Home) -> tuple[list[Draft], Virtual]:
        selector, drafts, done = self.selector, list[Draft](), dict[object, Part]()

        def operand(plan: Plan) -> Part:
            assert plan.home
            if "whole" in plan.operands:
                return Part(operand(plan.operands["whole"]).of, HALVES.index(plan.term.op))
            if not (plan.recipe or plan.operands):
                return Part(Virtual(plan.home, self.sources[plan.term.value[1]]))
            if (key := (plan.term, plan.home)) not in done:
                write(plan, done.setdefault(key, Part(Virtual(plan.home))))
            return done[key]

        def write(plan: Plan, into: Part) -> None:
            if not (recipe := plan.recipe):
                for half, name in enumerate(HALVES):
                    write(plan.operands[name], Part(into.of, half))
                return
            parts = {name: operand(it) for name, it in plan.operands.items() if it.home}
            parts |= {
                n: Part(Virtual(selector.homes[r.name])) for n, r in recipe.temporaries.items()
            }
            parts |= zip(RESULTS, [into, Part(into.of, 0), Part(into.of, 1)], strict=True)
            scope = {name: _spelled(it.term) for name, it in plan.operands.items() if not it.home}
            scope |= plan.scope or {}
            for asm in recipe.lines:
                named = {name: part for name, part in parts.items() if name in asm.text.names}
                drafts.append(Draft(asm, scope, named, recipe.apart.holds(scope)))

        selector.lacking.clear()
        if not (plan := selector.made(term, home)):
            raise Refused(_lack(selector))
        write(plan, result := Part(Virtual(home)))
        return drafts, result.of

    def _allocate(self, drafts: list[Draft], result: Virtual) -> None:
        """The destination serves too, until its own value comes, unless the entry reads it."""
        values: dict[Virtual, None] = {}
        for at, draft in enumerate(drafts):
            for value in (part.of for part in draft.parts.values()):
                value.first = at if value.first < 0 else value.first
                value.last, values[value] = max(at, value.first + 1), None
        into = result.register
        assert into
        free_from = {} if any(map(into.overlaps, self.sources)) else {into: -1}

        def may_follow(end: int, value: Virtual) -> bool:
            """One instruction can read a register and then write it, if it is not `apart`."""
            return end < value.first or (end == value.first and not drafts[end].apart)

        for value in (value for value in values if not value.register):
            file, size = self.selector.files[value.home], self.selector.sizes[value.home]
            assert file
            fitting = [it for it in free_from if (it.array.file, it.size) == (file, size)]
            free = [it for it in fitting if may_follow(free_from[it], value)]
            free = [it for it in free if it is not into or may_follow(value.last, result)]
            value.register = free[0] if free else self.rooms.temporary(file, size)
            free_from[value.register] = value.last


def _destination(value: Any) -> Register:
    if not isinstance(value, Array | Register):
        raise SpecError(f"a key of 'set' must be a register, not {describe(value)}")
    return value.whole() if isinstance(value, Array) else value


def _is_same(a: Register, b: Register) -> bool:
    return (a.array.file, a.number, a.size) == (b.array.file, b.number, b.size)


def _overwrites_a_source(drafts: list[Draft], result: Virtual) -> bool:
    """Whether a line reads a register of the entry after its result has begun to replace that."""
    written: list[Register] = []
    for draft in drafts:
        own = [part.register for part in draft.parts.values() if part.of is result]
        others = (part for part in draft.parts.values() if part.of is not result)
        read = [part.register for part in others if part.of.register]
        if any(a.overlaps(b) for a in read for b in written + own * draft.apart):
            return True
        written += own
    return False


def _spelled(constant: Term) -> str:
    number = constant.signed_value
    return str(number) if abs(number) < 1 << WORD // 2 else hex(constant.value)


def _lack(selector: Selector) -> str:
    if any(term.op in ("//", "%") for term in selector.lacking):
        return f"{selector.target.name} has no recipe to divide by a register, only by a constant"
    what = next((f"'{term.op}' on {term.bits} bits" for term in selector.lacking), "this")
    return f"{selector.target.name} has no recipe for {what}"
