"""Another block with its parameters chosen, and the facts that a caller can read of it."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import product
from typing import Any

from gen.errors import Loc, SpecError, located, require_known
from gen.expand.grid import Grid
from gen.expand.listing import Listing, Variant
from gen.expand.registers import Array, as_register
from gen.lang import Value
from gen.model import ValueDecl
from gen.record import Record


class Callee(Record, Value):
    """What `callee()` gives: a block whose parameters are chosen, and whose steps have not run."""

    variant: Variant
    given: dict[str, Any]
    loc: Loc
    bind: Callable[[Variant], Listing]

    @property
    def label(self) -> str:  # type: ignore[override]
        return self.variant.spec.name

    text = label

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Its arrays lie where they would with no caller, so their places are not offered."""
        with located(self.loc, "called here"):
            alone = self.bind(self.variant)
        values = alone.body.computes.values if alone.body.computes else {}
        facts: dict[str, Any] = {"values": {n: _Held(alone, v) for n, v in values.items()}}
        facts |= {name: fact for name, fact in alone.scope.items() if name[0] != "_"}
        for name, it in ((name, it) for name, it in facts.items() if isinstance(it, Array)):
            facts[name] = {
                "file": it.file.name,
                "shape": it.shape,
                "size": it.size,
                "align": it.align,
            }
        return facts

    def member(self, name: str) -> Any:
        return self.facts[require_known(f"fact of {self.label}:", name, self.facts)]


class _Held(Value):
    """A value of the callee's `computes`."""

    attributes = ("type", "bits", "places")

    def __init__(self, listing: Listing, value: ValueDecl) -> None:
        self.listing, self.value, self.label = listing, value, f"'{value.name}'"

    @property
    def type(self) -> str:
        if not self.value.type:
            raise SpecError(f"value '{self.value.name}' needs 'type'", self.value.loc)
        return str(self.value.type(self.listing.scope))

    @property
    def bits(self) -> int:
        return self.listing.number_formats().format(self.type).width

    @cached_property
    def places(self) -> list[dict[str, Any]]:
        return list(self._places())

    def _places(self) -> Iterator[dict[str, Any]]:
        meaning, value, bits = self.listing.body.computes, self.value, self.bits
        assert meaning
        grid, output = Grid(meaning.loops, self.listing.scope), meaning.output(meaning.formulas[0])
        summed = [axis for axis in grid.axes if axis in value.names - output.names]
        terms = {point: n for n, point in enumerate(product(*map(grid.axes.__getitem__, summed)))}
        for indices, scope in grid.points(value.names):
            if not (register := as_register(value.at and value.at(scope))):
                raise SpecError(f"'{value.name}' needs an 'at' that is a register", value.loc)
            word, bit = divmod(value.slot(scope) * bits, register.array.file.bits)
            word += register.offset % register.array.size
            term = terms[tuple(indices[axis] for axis in summed)]
            yield indices | {"term": term, "index": list(register.key), "word": word, "bit": bit}
