"""A spec's `kernel`: its arguments, how it is launched, and its shared memory."""

from typing import Any

from gen.errors import Loc, SpecError, unknown
from gen.lang import Expr, Text
from gen.model.params import Requirement
from gen.model.reading import FALSE, ONE, ZERO, key, read, read_each
from gen.record import Record
from gen.source import Map, Ref


class TensorMap(Record):
    """An argument that describes another, for the copy engine."""

    loc: Loc
    of: Ref
    box: Expr
    bounds: Expr | None = None
    swizzle: Expr = ZERO


class Swizzle(Record):
    """A row's pieces of `bytes` change places: the number of each is XORed with the row's."""

    loc: Loc
    bytes: Expr
    rows: Expr
    shift: Expr = ZERO


class MemoryDecl(Record):
    """An array in memory; or, as an argument without a shape, a number or a tensor map."""

    name: str
    loc: Loc
    shape: dict[str, Expr]
    type: Text | None = None  # None for a tensor map
    doc: str = ""
    default: Any = None
    checked: Expr | None = None  # in its stead, in a check
    auto: Expr | None = None
    clobbered: Expr = FALSE
    align: Expr | None = None
    tensor_map: TensorMap | None = None
    pad: Expr = ZERO
    swizzle: Swizzle | None = None
    stride: Expr | None = None  # of an argument's last index, in elements
    shares: Ref | None = None  # the earlier array of LDS that it starts with


class Kernel(Record, kw_only=True):
    """A spec's `kernel`, before its parameters and numbers are known."""

    loc: Loc
    args: dict[str, MemoryDecl]
    lds: dict[str, MemoryDecl]
    require: list[Requirement]
    lets: dict[str, Expr] = key("let")
    threads: Expr
    grid: Expr = ONE
    cluster: Expr = ONE
    starts_early: Expr = FALSE
    name: str = ""

    @property
    def axes(self) -> int:
        """How many the grid has. The code depends on it, so no run-time number may."""
        return len(self.grid.tree.args) if self.grid.tree.op == "list" else 1

    @property
    def arrays(self) -> dict[str, MemoryDecl]:
        return {name: arg for name, arg in self.args.items() if arg.shape}

    @property
    def numbers(self) -> list[str]:
        return [name for name, arg in self.args.items() if not (arg.shape or arg.tensor_map)]


def read_kernel(data: Map) -> Kernel:
    """The model of a `kernel`, in which each argument must be of one kind."""
    args = read_each(MemoryDecl, data.section("args"), "argument")
    lds = read_each(MemoryDecl, data.section("lds"), "array")
    arrays = [name for name, arg in args.items() if arg.shape]
    for decl in [*args.values(), *lds.values()]:
        if bool(decl.type) == bool(decl.tensor_map):
            fault = "takes its type from its array" if decl.type else "needs 'type'"
            raise SpecError(f"{decl.name} {fault}", decl.loc)
    for arg in args.values():
        kinds = [arg.shape, arg.tensor_map, arg.default is not None or arg.auto]
        if sum(map(bool, kinds)) != 1:
            needs = "a 'shape', if it is an array; or else a 'default' or 'auto', or a 'tensor_map'"
            raise SpecError(f"{arg.name} needs {needs}", arg.loc)
        if arg.tensor_map and arg.tensor_map.of.name not in arrays:
            raise SpecError(unknown("array", arg.tensor_map.of.name, arrays), arg.tensor_map.of.loc)
    return read(Kernel, data, "'kernel'", args=args, lds=lds)
