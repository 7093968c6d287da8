"""A kernel's arguments and LDS arrays, as its steps see them; and one launch of it."""

from dataclasses import dataclass
from math import prod
from typing import Any, NoReturn

from gen import limits
from gen.errors import Refused, SpecError, unknown
from gen.lang import Expr, Scope, Value, as_integer
from gen.model import Format, Isa, Kernel, MemoryDecl

POINTER_BYTES = 8
LDS_ALIGN = 16  # the widest access


class Argument(Value):
    """Its value is known only at run time, so any use but `.offset` is a mistake."""

    def __init__(self, name: str, memory: "KernelMemory") -> None:
        self.name, self.memory = name, memory
        self.label = f"{name} ({self._cure})"

    @property
    def _cure(self) -> str:
        return (
            f"known only at run time: load it from the arguments, at {{{{ {self.name}.offset }}}}"
        )

    def member(self, name: str) -> Any:
        if name != "offset":
            self._refuse()
        return self.memory.offsets()[self.name]

    def _refuse(self, *_: object) -> NoReturn:
        raise SpecError(f"{self.name} is {self._cure}")

    text = property(_refuse)
    __add__ = __radd__ = __sub__ = __rsub__ = __floordiv__ = __rfloordiv__ = __neg__ = _refuse
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = __rshift__ = __rrshift__ = _refuse
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __bool__ = __index__ = __getitem__ = _refuse
    __hash__ = None  # type: ignore[assignment]


@dataclass(frozen=True, eq=False)
class MemoryArray(Value):
    """First index fastest. Indexing gives a byte offset."""

    decl: MemoryDecl
    format: Format
    shape: list[int]
    offset: int = 0

    @property
    def name(self) -> str:
        return self.decl.name

    @property
    def label(self) -> str:  # type: ignore[override]
        return self.name

    @property
    def text(self) -> str:  # type: ignore[override]
        return str(self.offset)

    @property
    def bytes(self) -> int:
        return -(-prod(self.shape) * self.format.width // 8)

    @property
    def texts(self) -> "MemoryArray":
        return self

    def member(self, name: str) -> Any:
        own = {"offset": self.offset, "bytes": self.bytes, "shape": self.shape}
        if name not in own:
            raise SpecError(unknown(f"attribute of {self.name}:", name, own))
        return own[name]

    def __getitem__(self, key: Any) -> int:
        key = key if type(key) is tuple else (key,)
        self.expect_indices(len(key))
        position = 0
        for index, extent, axis in reversed(
            list(zip(key, self.shape, self.decl.shape, strict=True))
        ):
            if as_integer(index, f"{self.name}'s index {axis}") >= extent:
                raise SpecError(
                    f"{self.name}: {axis} = {index} is out of range (0 to {extent - 1})"
                )
            position = position * extent + index
        if position * self.format.width % 8:
            raise SpecError(f"this element of {self.name} does not start a byte")
        return self.offset + position * self.format.width // 8

    def expect_indices(self, count: int) -> None:
        if count != len(self.shape):
            wanted = f"{self.name}[{', '.join(self.decl.shape)}]"
            raise SpecError(f"{self.name} is written {wanted}; this gives {count} indices")

    def element_at(self, byte: int) -> str:
        position, key = byte * 8 // self.format.width, []
        for extent in self.shape:
            position, index = divmod(position, extent)
            key.append(str(index))
        return f"{self.name}[{','.join(key)}]"


@dataclass(frozen=True)
class Launch:
    """A kernel with its numbers chosen."""

    scope: Scope  # in which each argument is its number, or its array
    numbers: dict[str, int]
    arrays: dict[str, MemoryArray]
    grid: list[int]


class KernelMemory:
    def __init__(self, kernel: Kernel, scope: Scope, isa: Isa) -> None:
        """The arguments get their names at once, so that a `let` which misuses one is told."""
        self.kernel, self.scope, self.isa = kernel, scope, isa
        self.lds: list[MemoryArray] = []
        scope |= {name: Argument(name, self) for name in kernel.args}

    def format(self, decl: MemoryDecl) -> Format:
        return decl.type.converted(self.scope, self.isa.format)

    def sizes(self) -> dict[str, int]:
        args = self.kernel.args.items()
        return {n: POINTER_BYTES if a.shape else -(-self.format(a).width // 8) for n, a in args}

    def offsets(self) -> dict[str, int]:
        offsets, end = {}, 0
        for name, size in self.sizes().items():
            offsets[name] = end + -end % size
            end = offsets[name] + size
        return offsets

    @property
    def arg_bytes(self) -> int:
        return max(
            map(sum, zip(self.offsets().values(), self.sizes().values(), strict=True)), default=0
        )

    @property
    def lds_bytes(self) -> int:
        return self.lds[-1].offset + self.lds[-1].bytes if self.lds else 0

    @property
    def threads(self) -> list[int]:
        threads = _dimensions(self.kernel.threads, self.scope, "'threads'")
        if prod(threads) > limits.THREADS:
            message = f"a workgroup is limited to {limits.THREADS:,} threads, not {prod(threads):,}"
            raise Refused(message, self.kernel.threads.loc)
        return threads

    def place_lds(self, target: str, budget: int) -> None:
        for decl in self.kernel.lds.values():
            align = decl.align.integer(self.scope, "'align'", 1) if decl.align else LDS_ALIGN
            self.lds.append(self._array(decl, self.scope, self.lds_bytes + -self.lds_bytes % align))
            self.scope[decl.name] = self.lds[-1]
        if budget and self.lds_bytes > budget:
            shares = ", ".join(f"{array.name} {array.bytes:,}" for array in self.lds)
            message = f"the kernel needs {self.lds_bytes:,} bytes of LDS ({shares})"
            raise Refused(f"{message}, and {target} has {budget:,}", self.lds[-1].decl.loc)

    def launch(self, given: dict[str, Any]) -> Launch:
        scope, args, numbers = dict(self.scope), self.kernel.args, {}
        for name in sorted(self.kernel.numbers, key=lambda name: args[name].default is None):
            decl = args[name]
            usual = decl.auto(scope) if decl.auto and decl.default is None else decl.default
            scope[name] = numbers[name] = self._fitting(decl, given.get(name, usual))
        for requirement in self.kernel.require:
            requirement.enforce(scope)
        arrays = {name: self._array(decl, scope) for name, decl in args.items() if decl.shape}
        numbers = {name: numbers[name] for name in self.kernel.numbers}
        return Launch(
            scope | arrays, numbers, arrays, _dimensions(self.kernel.grid, scope, "'grid'")
        )

    def _fitting(self, decl: MemoryDecl, value: Any) -> int:
        form = self.format(decl)
        least = -1 << form.bits - 1 if form.signed else 0
        try:
            if as_integer(value, decl.name, least) >= least + (1 << form.bits):
                raise SpecError(f"{decl.name} is {form.name}, which cannot hold {value}")
        except SpecError as error:
            raise error.within(decl.loc) from None
        return int(value)

    def _array(self, decl: MemoryDecl, scope: Scope, offset: int = 0) -> MemoryArray:
        shape = [e.integer(scope, f"the extent '{axis}'") for axis, e in decl.shape.items()]
        return MemoryArray(decl, self.format(decl), shape, offset)


def _dimensions(expr: Expr, scope: Scope, what: str) -> list[int]:
    def listed(value: Any) -> list[int]:
        items = value if isinstance(value, list) else [value]
        if not 1 <= len(items) <= 3:
            raise SpecError(f"{what} has one to three dimensions")
        return [as_integer(item, what, 1) for item in items]

    return expr.converted(scope, listed)
