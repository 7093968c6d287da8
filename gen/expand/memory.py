"""A kernel's arguments and LDS arrays, as its steps see them."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import accumulate
from math import prod
from operator import mul
from typing import Any, NamedTuple, NoReturn

from gen import limits
from gen.errors import Refused, SpecError, plural, require_known
from gen.expand.registers import label_of, unravel
from gen.lang import Expr, Scope, Value, as_integer
from gen.model import Format, Isa, Kernel, MemoryDecl, Target
from gen.record import Record

POINTER_BYTES = 8
LDS_ALIGN = 16  # the widest access


class Argument(Value):
    """An argument, of which steps may use only the place: its value comes at run time."""

    def __init__(self, name: str, memory: "KernelMemory") -> None:
        self.name, self.memory = name, memory
        place = f"{{{{ {name}.offset }}}}"
        self.reason = f"known only at run time: load it with `use: load_argument`, or from {place}"
        self.label = f"{name} ({self.reason})"

    def member(self, name: str) -> Any:
        if name not in ("offset", "size", "name"):
            self._refuse()
        return self.name if name == "name" else getattr(self.memory.slots[self.name], name)

    def _refuse(self, *_: object) -> NoReturn:
        raise SpecError(f"{self.name} is {self.reason}")

    text = property(_refuse)
    __add__ = __radd__ = __sub__ = __rsub__ = __floordiv__ = __rfloordiv__ = __neg__ = _refuse
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = __rshift__ = __rrshift__ = _refuse
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __bool__ = __index__ = __getitem__ = _refuse
    __hash__ = None  # type: ignore[assignment]


class Slot(NamedTuple):
    """Where an argument lies among the others, in bytes."""

    offset: int
    size: int
    align: int


class MemoryArray(Value):
    """An array in memory, first index fastest. Indexing it gives a byte offset.

    A row is one run of the first index. `pad` follows each, and a swizzle moves its pieces.
    """

    attributes = ("offset", "bytes", "shape", "down")

    def __init__(self, decl: MemoryDecl, form: Format, scope: Scope, offset: int = 0) -> None:
        self.decl, self.format, self.offset, self.text = decl, form, offset, str(offset)
        self.name = self.label = decl.name
        self.shape = [e.integer(scope, f"the extent '{axis}'") for axis, e in decl.shape.items()]
        self.pad = decl.pad.integer(scope, "'pad'")
        self.piece, self.period, self.shift = 1, 1, 0
        if swizzle := decl.swizzle:
            self.piece = swizzle.bytes.converted(scope, partial(_power_of_two, "'bytes'"))
            self.period = swizzle.rows.converted(scope, partial(_power_of_two, "'rows'"))
            self.shift = min(swizzle.shift.integer(scope, "'shift'"), self.period.bit_length())
        self.row_bits = prod(self.shape[:1]) * form.width
        self.pitch_bits = self.row_bits + 8 * self.pad
        self.bytes = -(-prod(self.shape[1:]) * self.pitch_bits // 8)
        self.strides = list(accumulate(self.shape[:-1], mul, initial=1))  # of an argument
        if decl.stride:
            whole, self.strides[-1] = self.strides[-1], decl.stride.integer(scope, "'stride'")
            elements = self.strides[-1] * max(self.shape[-1] - 1, 0) + whole
            self.bytes = -(-elements * form.width // 8)
        self.texts = self  # what a hole such as {{ X[i, j] }} indexes
        self._refuse_split_elements()

    def _refuse_split_elements(self) -> None:
        size, swizzle = -(-self.format.width // 8), self.decl.swizzle
        if self.pad % size or (self.pad and self.row_bits % 8):
            message = f"'pad' must follow whole bytes, and be a multiple of an element's {size}"
            raise Refused(message, self.decl.pad.loc)
        if swizzle and self.period > 1 and not self.period >> self.shift:
            raise Refused(f"this shifts away all of row % {self.period}", swizzle.shift.loc)
        if swizzle and (pieces := self.period >> self.shift) > 1:
            if len(self.shape) < 2 or self.piece % size:
                message = (
                    f"'swizzle' needs two indices, and pieces of whole elements of {size} bytes"
                )
                raise Refused(message, swizzle.loc)
            if self.row_bits % (8 * self.piece * pieces):
                message = f"'swizzle' exchanges {pieces} pieces of {self.piece} bytes"
                fix = "give it fewer 'rows', or a 'shift'"
                row = f"a row of {self.name} has {self.row_bits / 8:g} bytes"
                raise Refused(f"{message}, and {row}; {fix}", swizzle.loc)

    def __getitem__(self, key: Any) -> int:
        return int(self.offset_of(key if type(key) is tuple else (key,), at_run_time=False))

    @property
    def down(self) -> "_Distances":
        return _Distances(self)

    def offset_of(self, key: Sequence[Any], at_run_time: bool = True) -> Any:
        """The first byte of an element. The indices are numbers, or the terms of a `set`."""
        self.expect_indices(len(key))
        for index, extent, axis in zip(key, self.shape, self.decl.shape, strict=True):
            is_term = at_run_time and isinstance(index, Record)
            if not is_term and as_integer(index, f"{self.name}'s index {axis}") >= extent:
                raise self.out_of_range(axis, index, extent)
        rows = [(key[n], prod(self.shape[1:n])) for n in range(1, len(key))]
        width, pitch = self.format.width, self.pitch_bits // 8
        byte = key[0] * (width // 8)
        if width % 8:  # where its rows do not end with a byte either, it is all one row
            pitch = 0 if self.pitch_bits % 8 else pitch
            bit = key[0] * width + sum(i * (n * (self.pitch_bits - 8 * pitch)) for i, n in rows)
            if isinstance(bit, int) and bit % 8:
                raise SpecError(f"this element of {self.name} does not start a byte")
            byte = bit >> 3
        byte = self._swizzled(byte, key[1] if rows else 0)
        return sum((index * (step * pitch) for index, step in rows), byte) + self.offset

    def _swizzled(self, byte: Any, row: Any) -> Any:
        """Doing it twice undoes it."""
        return byte ^ ((row & self.period - 1) >> self.shift) * self.piece

    def out_of_range(self, axis: str, index: int, extent: int) -> SpecError:
        return SpecError(f"{self.name}: {axis} = {index} is out of range (0 to {extent - 1})")

    def expect_indices(self, count: int) -> None:
        if count != len(self.shape):
            wanted = f"{self.name}[{', '.join(self.decl.shape)}]"
            raise SpecError(f"{self.name} is written {wanted}; this gives {count} indices")

    def element_at(self, byte: int) -> str:
        if self.decl.stride:
            element, stride = 8 * byte // self.format.width, self.strides[-1]
            last = min(element // stride, self.shape[-1] - 1) if stride else 0
            if (rest := element - last * stride) >= prod(self.shape[:-1]):
                return f"the padding of {self.name}"
            return label_of(self.name, (*unravel(rest, self.shape[:-1]), last))
        row, bit = divmod(8 * byte, self.pitch_bits or 1)
        if bit >= self.row_bits:
            return f"the padding of {self.name}"
        key = unravel(row, self.shape[1:])
        bit = 8 * self._swizzled(bit // 8, key[0] if key else 0) + bit % 8
        return label_of(self.name, (bit // self.format.width, *key)[: len(self.shape)])


class _Distances(Value):
    """`Tile.down[n]`: the bytes from any element to the one n rows on, for an immediate offset."""

    def __init__(self, array: MemoryArray) -> None:
        self.array, self.label = array, f"{array.name}.down"

    def __getitem__(self, rows: Any) -> int:
        array = self.array
        if as_integer(rows, "a number of rows") % array.period and array.period >> array.shift > 1:
            message = f"{array.name}'s swizzle repeats every {array.period} rows"
            error = Refused(f"{message}, so elements {rows} apart lie at no fixed distance")
            raise error.noting("it is declared here", array.decl.loc)
        if rows * array.pitch_bits % 8:
            raise SpecError(f"{plural(rows, 'row')} of {array.name} are no whole bytes")
        return int(rows * array.pitch_bits // 8)

    @property
    def text(self) -> str:  # type: ignore[override]
        raise SpecError(f"{self.label} takes a number of rows, as in {self.label}[16]")


class KernelMemory:
    """Where a kernel's arguments and LDS arrays lie, and the size of its workgroup."""

    def __init__(self, kernel: Kernel, scope: Scope, isa: Isa, target: Target) -> None:
        """The arguments get their names at once, so that a `let` which misuses one is told."""
        self.kernel, self.scope, self.isa, self.target = kernel, scope, isa, target
        self.lds: list[MemoryArray] = []
        scope |= {name: Argument(name, self) for name in kernel.args}

    def format(self, decl: MemoryDecl) -> Format:
        kind = (self.kernel.args[decl.tensor_map.of.name] if decl.tensor_map else decl).type
        assert kind
        return kind.converted(self.scope, self.isa.format)

    @cached_property
    def slots(self) -> dict[str, Slot]:
        slots, end, maps = {}, 0, self.target.tensor_maps
        for name, arg in self.kernel.args.items():
            if not arg.tensor_map:
                size = align = POINTER_BYTES if arg.shape else -(-self.format(arg).width // 8)
            elif maps:
                size, align = maps.bytes, maps.align
            else:
                raise Refused(f"{self.target.name} has no tensor maps", arg.tensor_map.loc)
            slots[name] = Slot(end + -end % align, size, align)
            end = slots[name].offset + size
        return slots

    @property
    def arg_bytes(self) -> int:
        return max((slot.offset + slot.size for slot in self.slots.values()), default=0)

    @property
    def lds_bytes(self) -> int:
        return max((array.offset + array.bytes for array in self.lds), default=0)

    @property
    def threads(self) -> list[int]:
        threads = dimensions(self.kernel.threads, self.scope, "'threads'")
        if prod(threads) > limits.THREADS:
            message = f"a workgroup is limited to {limits.THREADS:,} threads, not {prod(threads):,}"
            raise Refused(message, self.kernel.threads.loc)
        return self.within("threads", threads, self.kernel.threads)

    def within(self, what: str, sizes: list[int], written: Expr) -> list[int]:
        most = self.target.facts.get(f"largest_{what}", sizes)
        if any(size > bound for size, bound in zip(sizes, most, strict=False)):
            message = f"on {self.target.name}, '{what}' is limited to {most}, and this is {sizes}"
            raise Refused(message, written.loc)
        return sizes

    @property
    def cluster(self) -> list[int]:
        cluster = dimensions(self.kernel.cluster, self.scope, "'cluster'")
        if prod(cluster) > (most := self.target.facts.get("largest_cluster", 1)):
            message = f"on {self.target.name}, a cluster is limited to {plural(most, 'workgroup')}"
            raise Refused(message, self.kernel.cluster.loc)
        return cluster

    def place_lds(self) -> None:
        target, budget = self.target.name, self.target.facts.get("lds_bytes", 0)
        for decl in self.kernel.lds.values():
            align = decl.align.integer(self.scope, "'align'", 1) if decl.align else LDS_ALIGN
            offset, starts = self.lds_bytes, {array.name: array.offset for array in self.lds}
            if other := decl.shares:
                offset = starts[require_known("earlier array", other.name, starts, other.loc)]
            offset += -offset % align
            self.lds.append(MemoryArray(decl, self.format(decl), self.scope, offset))
            self.scope[decl.name] = self.lds[-1]
        if budget and self.lds_bytes > budget:
            shares = ", ".join(f"{array.name} {array.bytes:,}" for array in self.lds)
            message = f"the kernel needs {self.lds_bytes:,} bytes of LDS ({shares})"
            raise Refused(f"{message}, and {target} has {budget:,}", self.lds[-1].decl.loc)


def dimensions(expr: Expr, scope: Scope, what: str) -> list[int]:
    """One to three sizes, from an integer or a list."""

    def listed(value: Any) -> list[int]:
        items = value if isinstance(value, list) else [value]
        if not 1 <= len(items) <= 3:
            raise SpecError(f"{what} has one to three dimensions")
        return [as_integer(item, what, 1) for item in items]

    return expr.converted(scope, listed)


def _power_of_two(what: str, value: Any) -> int:
    if as_integer(value, what, 1).bit_count() != 1:
        raise Refused(f"{what} of a swizzle must be a power of two, not {value}")
    return int(value)
