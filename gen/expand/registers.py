"""Register arrays, and the operands that indexing them gives."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from math import prod
from typing import Any

from gen import work
from gen.errors import Refused, SpecError, plural, require_known, unknown
from gen.lang import Scope, Text, Value, as_integer, new_scope
from gen.model import ArrayDecl, RegisterFile, Target


class Array(Value):
    """An array with its sizes known. It is a row of *runs*: one a symbol, each contiguous."""

    attributes = ("shape", "size", "base")
    is_register_array = True

    def __init__(self, decl: ArrayDecl, target: Target, scope: Scope) -> None:
        if not (decl.symbol or target.has_numbered_registers):
            symbol = re.sub(r"\W|^(?=\d)", "_", decl.name, flags=re.ASCII)
            decl = replace(decl, symbol=Text(symbol, decl.loc))
        self.decl, self.target = decl, target
        self.name = self.label = decl.name
        file = decl.file(scope)
        if file not in target.files:
            message = unknown(f"register file on {target.name}:", file, target.files)
            raise Refused(message, decl.file.loc)
        self.file: RegisterFile = target.files[file]
        self.axes = list(decl.shape)
        self.shape = [e.integer(scope, f"the extent '{axis}'") for axis, e in decl.shape.items()]
        self.parts = {name: e.integer(scope, "a part's size", 1) for name, e in decl.parts.items()}
        self.size = sum(self.parts.values()) or decl.size.integer(scope, "'size'")
        self.clobbered, self.signed = decl.clobbered.holds(scope), decl.signed
        self.align = self.file.alignment(self.size or 1)
        if decl.align:
            self.align = decl.align.integer(scope, "'align'", 1)

        named = [bool(decl.symbol and axis in decl.symbol.names) for axis in self.axes]
        if decl.symbol and named != sorted(named):
            message = "an index in 'symbol' must come after the others in 'shape'"
            raise SpecError(f"{message}, so that each symbol has one run", decl.symbol.loc)
        self.inner_axes = named.count(False)
        self.run_length = prod(self.shape[: self.inner_axes]) * self.size
        self.runs = prod(self.shape[self.inner_axes :]) if self.run_length else 0
        self.stride = -(-self.run_length // self.align) * self.align
        self.span = self.runs and (self.runs - 1) * self.stride + self.run_length

        self.symbols: list[str] = []  # these two are filled in by placement
        self.starts: list[int] = []
        self.origin = 0  # of a callee's array, in the caller's that it stands for
        self.length = self.runs * self.run_length
        self.texts = _Operands(self)

    def stand_for(self, other: Array, origin: int = 0) -> None:
        self.symbols, self.starts, self.run_length = other.symbols, other.starts, other.run_length
        self.origin = origin

    def name_runs(self, scope: Scope) -> None:
        if not self.decl.symbol or not self.runs:
            self.symbols = [""] * self.runs
            return
        work.spend(10 * self.runs + self.length)
        axes, local = self.axes[self.inner_axes :][::-1], dict(scope)
        for point in product(*map(range, self.shape[self.inner_axes :][::-1])):
            local.update(zip(axes, point, strict=True))
            self.symbols.append(self.decl.symbol(local))
        if self.size == 1 and (one := self.target.syntax.get("one")) and "number" not in one.names:
            self.texts |= _elements(self.target, self.file.name, tuple(self.shape), *self.symbols)

    @property
    def text(self) -> str:  # type: ignore[override]
        return self[()].text

    @property
    def where(self) -> str:
        file, first = self.file.name, self.starts[0]
        if not self.target.has_numbered_registers:
            return file
        return f"{file}{first}" + (f"-{file}{first + self.span - 1}" if self.span > 1 else "")

    @property
    def summary(self) -> str:
        """A line of the register map."""
        facts = [" x ".join(map(str, self.shape))] if self.shape else []
        if self.size > 1 and self.shape:
            facts.append(f"{self.size} registers each")
        if self.parts:
            facts.append(" then ".join(self.parts))
        if self.clobbered:
            facts.append("clobbered")
        name = f"{self.name}[{', '.join(self.axes)}]" if self.axes else self.name
        about = ". ".join(filter(None, (", ".join(facts), self.decl.doc.strip())))
        return f"{self.where:10} {name:9} {about}".rstrip()

    def label_at(self, number: int) -> str | None:
        """The element that holds a register, if one does."""
        for run, start in enumerate(self.starts):
            if 0 <= number - start < self.run_length:
                position = (run * self.run_length + number - start) // self.size
                return label_of(self.name, unravel(position, self.shape))
        return None

    def whole(self) -> Register:
        run, offset = divmod(self.origin, self.run_length or 1)
        if not 0 < self.length <= self.run_length - offset:
            raise SpecError(f"{self.name} is not one run of registers; give an index")
        return Register(self, (), "", run, offset, self.length)

    def singles(self) -> list[Register]:
        """Each of its registers alone."""
        places = (divmod(position, self.run_length) for position in range(self.length))
        return [Register(self, (), "", run, offset, 1) for run, offset in places]

    @property
    def base(self) -> int:
        run, offset = divmod(self.origin, self.run_length or 1)
        return self.starts[run] + offset if self.length else 0

    def member(self, name: str) -> Any:
        is_own = self.shape or (name in self.attributes and name not in self.parts)
        return super().member(name) if is_own else self[()].member(name)

    def __getitem__(self, key: Any) -> Register:
        key = key if type(key) is tuple else (key,)
        if not self.shape and len(key) == 1:  # it is one element, so this counts registers
            return self[()][key[0]]
        if len(key) != len(self.shape):
            wanted = f"{self.name}[{', '.join(self.axes)}]" if self.axes else self.name
            raise SpecError(f"{self.name} is written {wanted}; this gives {len(key)} indices")
        first = last = 0
        count = step = 1
        for item, extent, axis in zip(key, self.shape, self.axes, strict=True):
            low, high = (item.start, item.stop - 1) if type(item) is range else (item, item)
            if type(low) is not int or not 0 <= low <= high < extent:
                low = high = _checked_index(item, extent, f"{label_of(self.name, key)}: {axis}")
            first, last = first + low * step, last + high * step
            count, step = count * (high - low + 1), step * extent
        if not self.span:
            raise SpecError(f"{self.name} has no registers")
        run, offset = divmod(self.origin + first * self.size, self.run_length)
        if last - first + 1 != count or offset + count * self.size > self.run_length:
            raise SpecError(f"{label_of(self.name, key)} is not one run of registers")
        return Register(self, key, "", run, offset, count * self.size)


class _Operands(dict[Any, str]):
    """An array's operands by index, each spelled once."""

    def __init__(self, array: Array) -> None:
        self.array = array

    def __missing__(self, key: Any) -> str:
        text = self[key] = self.array[key].text
        return text


@dataclass(slots=True, eq=False)
class Register(Value):
    """One or more consecutive registers of an array."""

    is_register_array = True

    array: Array
    key: tuple[Any, ...]
    suffix: str
    run: int
    offset: int
    size: int

    @property
    def number(self) -> int:
        return self.array.starts[self.run] + self.offset

    @property
    def bits(self) -> int:
        return self.size * self.array.file.bits

    @property
    def text(self) -> str:  # type: ignore[override]
        array = self.array
        if self.size > 1 and self.number % (align := array.file.alignment(self.size)):
            message = f"{self.label} is {self.size} registers at {array.file.name}{self.number}"
            rule = f"such an operand must start at a multiple of {align}"
            raise Refused(f"{message}, and on {array.target.name} {rule}")
        symbol = array.symbols[self.run]
        return _spell(array.target, array.file.name, symbol, self.offset, self.number, self.size)

    @property
    def label(self) -> str:  # type: ignore[override]
        return label_of(self.array.name, self.key) + self.suffix

    def overlaps(self, other: Register) -> bool:
        reach = self.number < other.number + other.size and other.number < self.number + self.size
        return reach and self.array.file is other.array.file

    def _part(self, suffix: str, offset: int, size: int) -> Register:
        suffix = self.suffix + suffix
        return Register(self.array, self.key, suffix, self.run, self.offset + offset, size)

    def member(self, name: str) -> Any:
        parts = self.array.parts if self.size == self.array.size and not self.suffix else {}
        offset = 0
        for part, size in parts.items():
            if part == name:
                return self._part(f".{name}", offset, size)
            offset += size
        own = {"number": self.number, "size": self.size}
        return own[require_known(f"part of {self.label}:", name, [*parts, *own])]

    def __getitem__(self, item: Any) -> Register:
        if isinstance(item, range) and 0 <= item.start < item.stop <= self.size:
            return self._part(label_of("", (item,)), item.start, len(item))
        offset = _checked_index(item, self.size, f"{self.label}: register")
        return self._part(f"[{offset}]", offset, 1)


def as_register(value: Any) -> Register | None:
    """A register; or the one element of an array that has no shape."""
    value = value[()] if isinstance(value, Array) else value
    return value if isinstance(value, Register) else None


def unravel(position: int, shape: list[int]) -> tuple[int, ...]:
    """The indices of an element, from its position. The first index varies fastest."""
    return tuple(position // prod(shape[:n]) % extent for n, extent in enumerate(shape))


def _checked_index(item: Any, extent: int, what: str) -> int:
    if isinstance(item, int) and 0 <= item < extent:
        return int(item)
    if not isinstance(item, int | range):
        as_integer(item, what)
    legal = f"0 to {extent - 1}" if extent else plural(0, "element")
    raise SpecError(f"{what} index is out of range ({legal})")


def label_of(name: str, key: tuple[Any, ...]) -> str:
    """An element as messages name it, such as C[1,0]."""
    items = (f"{item.start}:{item.stop}" if isinstance(item, range) else str(item) for item in key)
    return f"{name}[{','.join(items)}]" if key else name


@lru_cache(maxsize=512)
def _elements(target: Target, file: str, shape: tuple[int, ...], *symbols: str) -> dict[Any, str]:
    """Operands that are a symbol and an offset: spelled once for all the variants of a sweep."""
    places = product(symbols, range(prod(shape) // len(symbols)))
    indices = (index[::-1] for index in product(*map(range, shape[::-1])))
    return {i: _spell(target, file, *place, 0, 1) for i, place in zip(indices, places, strict=True)}


@lru_cache(maxsize=8192)
def _spell(target: Target, file: str, symbol: str, offset: int, number: int, size: int) -> str:
    form = ("many" if size > 1 else "one") + ("" if symbol else "_fixed")
    syntax = target.syntax.get(form) or target.syntax.get(form.removesuffix("_fixed"))
    if not syntax or ("symbol" in syntax.names and not symbol):
        why = "" if symbol else ", which an array without a 'symbol' needs"
        raise SpecError(f"{target.name} has no '{form}' under 'operand'{why}")
    names = dict(file=file, symbol=symbol, offset=offset, number=number, size=size)  # noqa: C408
    if "each" in syntax.names and size > 1:
        each = (_spell(target, file, symbol, offset + n, number + n, 1) for n in range(size))
        names["each"] = list(each)
    return str(syntax(new_scope(names)))
