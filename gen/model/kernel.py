"""A spec's `kernel`: its arguments, how it is launched, and its shared memory."""

import ast
from dataclasses import dataclass

from gen.errors import Loc, SpecError
from gen.lang import Expr, Text
from gen.model.params import Requirement
from gen.model.record import FALSE, ONE, read, read_each
from gen.source import Map


@dataclass(frozen=True)
class MemoryDecl:
    """An array in memory; or, as an argument without a shape, a number."""

    name: str
    loc: Loc
    type: Text
    shape: dict[str, Expr]
    doc: str = ""
    default: int | None = None
    auto: Expr | None = None
    clobbered: Expr = FALSE
    align: Expr | None = None


@dataclass(frozen=True)
class Kernel:
    loc: Loc
    args: dict[str, MemoryDecl]
    lds: dict[str, MemoryDecl]
    require: list[Requirement]
    threads: Expr
    grid: Expr = ONE
    name: str = ""

    @property
    def axes(self) -> int:
        """How many the grid has. The code depends on it, so no run-time number may."""
        return len(self.grid.tree.elts) if isinstance(self.grid.tree, ast.List) else 1

    @property
    def numbers(self) -> list[str]:
        return [name for name, arg in self.args.items() if not arg.shape]


def read_kernel(data: Map) -> Kernel:
    args = read_each(MemoryDecl, data.section("args"), "argument")
    for arg in args.values():
        if bool(arg.shape) == (arg.default is not None or bool(arg.auto)):
            message = (
                f"{arg.name} needs a 'shape', if it is an array; or else a 'default' or 'auto'"
            )
            raise SpecError(message, arg.loc)
    return read(
        Kernel, data, "'kernel'", args=args, lds=read_each(MemoryDecl, data.section("lds"), "array")
    )
