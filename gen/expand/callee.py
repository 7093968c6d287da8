"""Another block with its parameters chosen, and the facts that a caller can read of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from gen.errors import Loc, SpecError, unknown
from gen.expand.grid import Grid
from gen.expand.listing import Listing, Variant
from gen.expand.registers import Array, Register
from gen.lang import Value
from gen.model import ValueDecl
from gen.model.load import load_isa


@dataclass(eq=False)
class Callee(Value):
    variant: Variant
    given: dict[str, Any]
    loc: Loc
    bind: Callable[[Variant], Listing]

    @property
    def label(self) -> str:  # type: ignore[override]
        return self.variant.spec.name

    text = label

    @cached_property
    def alone(self) -> Listing:
        """Its arrays lie where they would with no caller, so their places are not offered."""
        try:
            return self.bind(self.variant)
        except SpecError as error:
            raise error.noting("called here", self.loc) from None

    def member(self, name: str) -> Any:
        scope = self.alone.scope
        if name == "values" and name not in scope:
            return self._values
        if name not in scope:
            raise SpecError(
                unknown(f"fact of {self.label}:", name, (n for n in scope if n[0] != "_"))
            )
        if isinstance(fact := scope[name], Array):
            return {
                "file": fact.file.name,
                "shape": fact.shape,
                "size": fact.size,
                "align": fact.align,
            }
        return fact

    @cached_property
    def _values(self) -> dict[str, "_Held"]:
        meaning = self.alone.body.computes
        return (
            {name: _Held(self.alone, value) for name, value in meaning.values.items()}
            if meaning
            else {}
        )


@dataclass(eq=False)
class _Held(Value):
    """A value of the callee's `computes`."""

    listing: Listing
    value: ValueDecl

    def member(self, name: str) -> Any:
        if name not in (names := ("type", "bits", "places")):
            raise SpecError(unknown(f"fact of '{self.value.name}':", name, names))
        return getattr(self, name)

    @property
    def type(self) -> str:
        if not self.value.type:
            raise SpecError(f"value '{self.value.name}' needs 'type'", self.value.loc)
        return str(self.value.type(self.listing.scope))

    @property
    def bits(self) -> int:
        listing = self.listing
        numbers = [ref for key, ref in listing.target.isa.items() if key == "numbers"]
        return load_isa(listing.library, numbers, listing.spec).format(self.type).width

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
            register = value.at and value.at(scope)
            register = register[()] if isinstance(register, Array) else register
            if not isinstance(register, Register):
                raise SpecError(f"'{value.name}' needs an 'at' that is a register", value.loc)
            word, bit = divmod(value.slot(scope) * bits, register.array.file.bits)
            word += register.offset % register.array.size
            term = terms[tuple(indices[axis] for axis in summed)]
            yield indices | {"term": term, "index": list(register.key), "word": word, "bit": bit}
