"""A kernel's arguments and LDS arrays, as its steps see them."""

from dataclasses import dataclass
from math import prod
from typing import Any, NoReturn

from gen import limits
from gen.errors import Refused, SpecError, plural, unknown
from gen.lang import Expr, Scope, Value, as_integer
from gen.model import Format, Isa, Kernel, MemoryDecl, Target

POINTER_BYTES = 8
LDS_ALIGN = 16  # the widest access


class Argument(Value):
    """Its value is known only at run time, so any use but of its place is a mistake."""

    def __init__(self, name: str, memory: "KernelMemory") -> None:
        self.name, self.memory = name, memory
        self.label = f"{name} ({self._cure})"

    @property
    def _cure(self) -> str:
        return (
            f"known only at run time: load it from the arguments, at {{{{ {self.name}.offset }}}}"
        )

    def member(self, name: str) -> Any:
        if name not in ("offset", "size", "name"):
            self._refuse()
        facts = {"offset": self.memory.offsets(), "size": self.memory.sizes()}
        return facts[name][self.name] if name in facts else self.name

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


class KernelMemory:
    def __init__(self, kernel: Kernel, scope: Scope, isa: Isa, target: Target) -> None:
        """The arguments get their names at once, so that a `let` which misuses one is told."""
        self.kernel, self.scope, self.isa, self.target = kernel, scope, isa, target
        self.lds: list[MemoryArray] = []
        scope |= {name: Argument(name, self) for name in kernel.args}

    def format(self, decl: MemoryDecl) -> Format:
        kind = (self.kernel.args[decl.tensor_map.of.name] if decl.tensor_map else decl).type
        assert kind
        return kind.converted(self.scope, self.isa.format)

    def sizes(self) -> dict[str, int]:
        return {name: self.size_and_alignment(arg)[0] for name, arg in self.kernel.args.items()}

    def size_and_alignment(self, arg: MemoryDecl) -> tuple[int, int]:
        if not arg.tensor_map:
            size = POINTER_BYTES if arg.shape else -(-self.format(arg).width // 8)
            return size, size
        if not (maps := self.target.tensor_maps):
            raise Refused(f"{self.target.name} has no tensor maps", arg.tensor_map.loc)
        return maps.bytes, maps.align

    def offsets(self) -> dict[str, int]:
        offsets, end = {}, 0
        for name, arg in self.kernel.args.items():
            size, align = self.size_and_alignment(arg)
            offsets[name] = end + -end % align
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
            self.lds.append(self.array(decl, self.scope, self.lds_bytes + -self.lds_bytes % align))
            self.scope[decl.name] = self.lds[-1]
        if budget and self.lds_bytes > budget:
            shares = ", ".join(f"{array.name} {array.bytes:,}" for array in self.lds)
            message = f"the kernel needs {self.lds_bytes:,} bytes of LDS ({shares})"
            raise Refused(f"{message}, and {target} has {budget:,}", self.lds[-1].decl.loc)

    def array(self, decl: MemoryDecl, scope: Scope, offset: int = 0) -> MemoryArray:
        shape = [e.integer(scope, f"the extent '{axis}'") for axis, e in decl.shape.items()]
        return MemoryArray(decl, self.format(decl), shape, offset)


def dimensions(expr: Expr, scope: Scope, what: str) -> list[int]:
    def listed(value: Any) -> list[int]:
        items = value if isinstance(value, list) else [value]
        if not 1 <= len(items) <= 3:
            raise SpecError(f"{what} has one to three dimensions")
        return [as_integer(item, what, 1) for item in items]

    return expr.converted(scope, listed)
