"""The `pack` step: what it is asked to build, and the names that each word's code gets."""

from collections.abc import Callable
from typing import Any

from gen import work
from gen.bits import Segment, cut_words, segments, words_needed
from gen.errors import SpecError, located, plural
from gen.expand.listing import Listing, Packed
from gen.expand.names import layout_params
from gen.expand.registers import Array, Register
from gen.lang import Scope, Value, describe, new_scope
from gen.model import WORD, Layout, Pack, Packing, layout_on, load_layout

Built = dict[object, tuple[Layout, dict[str, Any]]]  # each descriptor so far, and its fields


class Scratch(Value):
    """Stands for the scratch register, and notes whether any code asks for it."""

    def __init__(self, register: Register | None, temporary: Callable[[], Register]) -> None:
        self.register, self.temporary, self.used = register, temporary, False

    def __getattr__(self, name: str) -> Any:
        self.register, self.used = self.register or self.temporary(), True
        return getattr(self.register, name)


def evaluate(
    listing: Listing, step: Pack, scope: Scope, built: Built
) -> tuple[Packed, Register | None]:
    """The descriptor that a step asks for, and its scratch register."""
    library, spec = listing.library, listing.spec
    layout = layout_on(library, listing.target, load_layout(library, step.layout, spec.path))
    into = _register(step.into(scope), "'into'")
    scratch = step.scratch and step.scratch(scope)
    fields = layout_params(spec, scope) if step.with_params else {}
    fields |= {name: value(scope) for name, value in step.fields.items()}
    given = {name: _as_registers(value) for name, value in fields.items() if value is not None}
    if not step.whole and (earlier := built.get(_key(layout, into))):
        layout = earlier[0]  # with the parameters that it was set with
    with located(step.loc, "packed here"):
        layout, given = layout.split(given)
    packed = Packed(step.loc, layout, into, given, step.whole)
    return packed, _register(scratch, "'scratch'")[0] if scratch else None


def word_scopes(
    listing: Listing, packed: Packed, packing: Packing, scratch: Scratch, built: Built
) -> list[Scope]:
    """The names that a target's `word` snippet sees. docs/layouts.md describes them."""
    into = packed.into
    work.spend(100 * len(packed.layout.fields))
    with located(packed.loc, "packed here"):
        parts = segments(packed.layout, packed.given, packed.whole, listing.library.warn)
        _refuse_mixed_modes(packed, built)
    _check_sources(parts, into, scratch.register, packing.any_file)
    bits, scopes = into.array.file.bits, []
    if packing.word_bits:
        bits = min(bits, packing.word_bits.integer(listing.scope, "'word_bits'", 1))
    shared = {"target": listing.scope["target"], "scratch": scratch}
    for word in cut_words(parts, into, bits, size_in_bits(packed), packed.whole):
        names = shared | vars(word) | {"pieces": list(map(vars, word.pieces))}
        scopes.append(new_scope(names, has=listing.target.has, parts=word.parts))
    return scopes


def size_in_bits(packed: Packed) -> int:
    """The size of a packed descriptor: the largest legal one that takes just its registers."""
    layout, into = packed.layout, packed.into
    sizes = [size for size in layout.sizes if size >= words_needed(layout, packed.given)]
    if fitting := [size for size in sizes if -(-size * WORD // into.array.file.bits) == into.size]:
        return fitting[-1] * WORD
    room = f"{plural(into.size, 'register')} of {into.array.file.bits} bits"
    wanted = " or ".join(map(str, sizes))
    raise SpecError(f"these fields take {wanted} words of {WORD} bits, and {into.label} has {room}")


def _key(layout: Layout, into: Register) -> object:
    return layout.path, into.array.file, into.number


def _refuse_mixed_modes(packed: Packed, built: Built) -> None:
    """If this block built the descriptor, an updated one must be legal as a whole."""
    layout, given, key = packed.layout, packed.given, _key(packed.layout, packed.into)
    if packed.whole:
        built[key] = layout, dict(given)
    elif key in built:
        fields = built[key][1]
        kept = {n: v for n, v in fields.items() if not layout.fields[n].depends_on & given.keys()}
        before = {part.field: part.span for part in segments(layout, fields)}
        for field, span in {p.field: p.span for p in segments(layout, {**kept, **given})}.items():
            if field.item_bits and field.name not in given and before.get(field, span) != span:
                raise SpecError(f"this changes how wide the items of {field.name} are; give it too")
        fields |= given


def _register(value: Any, what: str) -> Register:
    value = _as_registers(value)
    if not isinstance(value, Register):
        raise SpecError(f"{what} must be a register or an array, not {describe(value)}")
    return value


def _as_registers(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_registers(item) for item in value]
    return value.whole() if isinstance(value, Array) else value


def _check_sources(
    parts: list[Segment], into: Register, scratch: Register | None, any_file: bool
) -> None:
    sources = [(p.field.name, p.content) for p in parts if isinstance(p.content, Register)]
    for name, source in [*sources, *([("'scratch'", scratch)] if scratch else [])]:
        if source.array.file is not into.array.file and (source is scratch or not any_file):
            raise SpecError(f"{name} is in {source.label}, not in file '{into.array.file.name}'")
        if source.overlaps(into):
            raise SpecError(f"{name} is in {source.label}, inside the descriptor being built")
        if scratch and source is not scratch and source.overlaps(scratch):
            raise SpecError(f"{name} is in {source.label}, which is also the scratch register")
