"""Finds the recipes that work out a term in the fewest instructions."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import Any

from gen import work
from gen.errors import Refused, SpecError
from gen.expand.arithmetic.terms import COMMUTATIVE, COMPARISONS, Term, apply, constant
from gen.expand.listing import Listing
from gen.lang import Node, Scope, new_scope
from gen.model import WORD, load_isa
from gen.model.arithmetic import CONSTANTS, Home, Recipe
from gen.record import Record

Bindings = dict[str, Term]
HALVES = ("low", "high")


class Plan(Record):
    """How a term gets into its home: by a recipe, as a half of `whole`, or from its `halves`.

    With none of those it is a register that lies there; and with no home, a constant operand.
    """

    term: Term
    home: Home | None
    operands: dict[str, "Plan"]
    recipe: Recipe | None = None
    scope: Scope | None = None  # for the recipe's lines

    @cached_property
    def lines(self) -> dict[object, int]:
        """How many it and each of its parts take. A part that is used twice is made once."""
        own = {(self.term, self.home): len(self.recipe.lines)} if self.recipe else {}
        return {key: n for it in self.operands.values() for key, n in it.lines.items()} | own


class Selector:
    """The cheapest plan for each term in each home of one target."""

    def __init__(self, listing: Listing) -> None:
        self.target = target = listing.target
        if not (ref := target.isa.get("arithmetic")):
            raise Refused(
                f"{target.name} has no recipes for 'set'; write the instructions in 'asm'"
            )
        isa = load_isa(listing.library, [ref])
        self.homes = isa.homes
        self.scope = new_scope(isa.tables | {"target": listing.scope["target"]}, has=target.has)
        self.files = {h: target.files.get(h.file(self.scope)) for h in self.homes.values()}
        self.sizes = {h: h.size.integer(self.scope, "'size'", 1) for h in self.homes.values()}
        self.lacking: list[Term] = []  # the terms that found no recipe, the innermost first
        self._plans: dict[tuple[Term, Home], Plan | None] = {}
        self._open = set[object]()  # the plans that are being sought
        self._missed = set[object]()  # those of them that a part of this search had to do without

    def width(self, home: Home) -> int:
        """Of the terms that it holds."""
        file = self.files[home]
        return WORD if home.is_predicate or not file else max(WORD, file.bits * self.sizes[home])

    def made(self, term: Term, home: Home) -> Plan | None:
        """A plan whose last instructions write the home, even if the term lies somewhere."""
        if (key := (term, home)) in self._open:  # a recipe cannot rest on itself
            self._missed.add(key)
        elif key not in self._plans and self.files[home] and term.bits == self.width(home):
            self._open.add(key)
            missed, self._missed = self._missed, set()
            best = min(filter(None, self._ways(term, home)), key=_cost, default=None)
            self._open.remove(key)
            if self._missed <= {key}:  # or else it may be better another time
                self._plans[key] = best
                self.lacking += [] if best else [term]
            self._missed = missed | (self._missed - {key})
            return best
        return self._plans.get(key)

    def _found(self, term: Term, home: Home) -> Plan | None:
        """A plan for an operand, which can stay where it lies."""
        if term.op == "register" and term.value[0] is home:
            return Plan(term, home, {})
        for wide in (self.homes[ref.name] for ref in home.takes if term.op in HALVES):
            is_pair = self.sizes[wide] == 2 and self.files[wide] is self.files[home]
            if is_pair and self.sizes[home] == 1 and not home.is_predicate:
                whole = self._found(term.args[0], wide)
                return whole and Plan(term, home, {"whole": whole})
        return self.made(term, home)

    def _ways(self, term: Term, home: Home) -> Iterator[Plan | None]:
        for recipe in home.recipes:
            for bound in _matches(recipe.pattern.tree, term, {}, is_root=True):
                work.spend(50)
                scope = self.scope | _facts(bound | {"d": term})
                if not recipe.when.holds(scope):
                    continue
                if recipe.rewritten:
                    yield self.made(_built(recipe.rewritten.tree, bound), home)
                else:
                    yield self._with_operands(term, home, recipe, bound, scope)
        if (
            term.bits > WORD
            and self.sizes[home] == 2
            and term.op in ("pair", "constant", "register")
        ):
            narrow = self.homes[home.takes[0].name]
            halves = {half: self.made(apply(half, term), narrow) for half in HALVES}
            if all(halves.values()):
                yield Plan(term, home, {name: plan for name, plan in halves.items() if plan})

    def _with_operands(
        self, term: Term, home: Home, recipe: Recipe, bound: Bindings, scope: Scope
    ) -> Plan | None:
        names = [name for name in bound if name not in (*CONSTANTS, "test")]
        choices = product(*(self._places(name, bound[name], home, recipe) for name in names))
        plans = [Plan(term, home, dict(zip(names, c, strict=True)), recipe, scope) for c in choices]
        work.spend(20 * len(plans))
        return next(filter(self._is_allowed, sorted(plans, key=_cost)), None)

    def _places(self, name: str, term: Term, home: Home, recipe: Recipe) -> list[Plan]:
        """The ways in which an instruction may get one operand."""
        refs, plans = home.takes, []
        if name in recipe.takes:
            refs = [recipe.takes[name]]
        elif term.op == "constant" and (
            self._is(term, home.inline) or self._is(term, home.literal)
        ):
            plans.append(Plan(term, None, {}))
        elif (term.args[0] if term.op in HALVES else term).op in (
            "register",
            "first_lane",
            "ballot",
        ):
            refs = [*home.takes, *(() if term.varies else home.reads)]
        homes = (it for ref in refs if self.width(it := self.homes[ref.name]) == term.bits)
        return plans + [plan for it in homes if (plan := self._found(term, it))]

    def _is(self, term: Term, kind: Any) -> bool:
        return bool(kind.holds(self.scope | {"value": term.signed_value, "bits": term.bits}))

    def _is_allowed(self, plan: Plan) -> bool:
        assert plan.home and plan.recipe  # noqa: PT018
        facts: dict[str, list[str]] = {"operands": [*plan.operands], "literals": [], "scalars": []}
        for name, it in plan.operands.items():
            if not it.home and not self._is(it.term, plan.home.inline):
                facts["literals"].append(name)
            elif it.home and (file := self.files[it.home]) and file.shared:
                facts["scalars"].append(name)
        return (plan.recipe.allows or plan.home.allows).holds(self.scope | facts)


def _cost(plan: Plan) -> int:
    return sum(plan.lines.values())


def _facts(bound: Bindings) -> Scope:
    """What a recipe's `when` and lines see of the terms that its pattern matched."""
    facts: Scope = {name: bound[name].value for name in CONSTANTS if name in bound}
    if test := bound.get("test"):
        facts |= {"test": test.op, "is_signed": test.signed}
    facts["most"] = {name: term.most for name, term in bound.items()}
    return facts | {"bits": {name: term.bits for name, term in bound.items()}}


def _matches(node: Node, term: Term, bound: Bindings, is_root: bool = False) -> Iterator[Bindings]:
    """Each way in which a pattern fits a term."""
    op, args, signed = term.op, term.args, node.op == "signed"
    node = node.args[0] if signed else node
    if node.op == "name":
        is_fit = op == "constant" or node.value not in CONSTANTS
        if is_fit and bound.get(node.value, term) is term:
            yield bound | {node.value: term}
        return
    if node.op == "constant":
        yield from [bound] if op == "constant" and term.value == node.value else []
        return
    if node.op == "pair" and term.bits > WORD and not is_root:
        op, args = "pair", tuple(apply(half, term) for half in HALVES)
    elif node.op == "<<" and op == "*" and args[1].op == "constant":
        if args[1].value.bit_count() == 1:
            op, args = "<<", (args[0], constant(args[1].value.bit_length() - 1))
    elif node.op == "compare" and op in COMPARISONS:
        op, bound, signed = "compare", bound | {"test": term}, term.signed
    if (op, len(args)) == (node.op, len(node.args)) and (op == "pair" or signed == term.signed):
        for order in [args, args[::-1]] if op in COMMUTATIVE else [args]:
            found = [bound]
            for part, arg in zip(node.args, order, strict=True):
                found = [more for each in found for more in _matches(part, arg, each)]
            yield from found


def _built(node: Node, bound: Bindings, signed: bool = False) -> Term:
    """The term for a recipe's `as`."""
    if node.op == "signed":
        return _built(node.args[0], bound, signed=True)
    if node.op == "name" and node.value in bound:
        return bound[node.value]
    if not node.args:
        raise SpecError(f"a recipe's 'as' cannot use '{node.value}'")
    args = [arg.value if arg.op == "constant" else _built(arg, bound) for arg in node.args]
    return apply(node.op, *args, signed=signed)
