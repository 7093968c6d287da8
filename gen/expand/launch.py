"""One launch of a kernel: its numbers, and with them its arrays, grid and tensor maps."""

from typing import Any

from gen.errors import Refused, SpecError, located
from gen.expand.memory import KernelMemory, MemoryArray, dimensions
from gen.lang import Scope, as_integer, new_scope
from gen.model import MemoryDecl, TensorMap
from gen.record import Record
from gen.source.data import REAL


class Launch(Record):
    """A kernel with its numbers chosen."""

    scope: Scope  # in which each argument is its number, or its array
    numbers: dict[str, float]
    arrays: dict[str, MemoryArray]
    grid: list[int]
    tensor_maps: dict[str, dict[str, Any]]  # each one's array, bounds, strides, box and swizzle


def launch_scope(memory: KernelMemory, given: dict[str, Any], is_check: bool = False) -> Scope:
    """With the numbers that are `given`, the defaults of the others, and the kernel's `let`s."""
    scope, args = dict(memory.scope), memory.kernel.args
    if "multiprocessors" in memory.target.facts:
        scope.setdefault("multiprocessors", memory.target.facts["multiprocessors"])
    for name in sorted(memory.kernel.numbers, key=lambda name: args[name].default is None):
        decl = args[name]
        usual = decl.auto(scope) if decl.auto and decl.default is None else decl.default
        usual = decl.checked(scope) if is_check and decl.checked else usual
        scope[name] = _fitting(memory, decl, given.get(name, usual))
    try:
        for name, value in memory.kernel.lets.items():
            scope[name] = value(scope)
    except SpecError:
        _enforce(memory, scope)  # a broken requirement is the better explanation
        raise
    return scope


def _enforce(memory: KernelMemory, scope: Scope) -> None:
    for requirement in memory.kernel.require:
        requirement.enforce(scope)


def choose_launch(memory: KernelMemory, given: dict[str, Any], is_check: bool = False) -> Launch:
    """The launch for those numbers, unless the kernel or the target refuses it."""
    scope, args = launch_scope(memory, given, is_check), memory.kernel.args
    _enforce(memory, scope)
    declared = memory.kernel.arrays.items()
    arrays = {name: MemoryArray(arg, memory.format(arg), scope) for name, arg in declared}
    numbers = {name: scope[name] for name in memory.kernel.numbers}
    grid = dimensions(memory.kernel.grid, scope, "'grid'")
    memory.within("grid", grid, memory.kernel.grid)
    if any(size % group for size, group in zip([*grid, 1, 1], memory.cluster, strict=False)):
        message = f"a grid of {grid} is not made of whole clusters of {memory.cluster}"
        raise Refused(message, memory.kernel.grid.loc)
    mapped = {name: arg.tensor_map for name, arg in args.items() if arg.tensor_map}
    maps = {name: _tensor_map(memory, decl, arrays, scope) for name, decl in mapped.items()}
    return Launch(scope | arrays, numbers, arrays, grid, maps)


def _tensor_map(
    memory: KernelMemory, decl: TensorMap, arrays: dict[str, MemoryArray], scope: Scope
) -> dict[str, Any]:
    array, rules = arrays[decl.of.name], memory.target.tensor_maps

    def one_an_index(value: Any) -> list[int]:
        if not isinstance(value, list) or len(value) != len(array.shape):
            raise SpecError(f"expected a list with a size for {', '.join(array.decl.shape)}")
        return [as_integer(item, "a size", 1) for item in value]

    bounds = decl.bounds.converted(scope, one_an_index) if decl.bounds else array.shape
    if any(bound > extent for bound, extent in zip(bounds, array.shape, strict=True)):
        raise Refused(f"bounds of {bounds} pass {array.name}'s shape, {array.shape}", decl.loc)
    facts = {
        "of": array.name,
        "bounds": bounds,
        "strides": [n * array.format.width // 8 for n in array.strides[1:]],
        "box": decl.box.converted(scope, one_an_index),
        "swizzle": decl.swizzle.integer(scope, "'swizzle'"),
    }
    own = new_scope(facts | {"bits": array.format.width})
    for rule in rules.require if rules else ():
        if not rule.that.holds(own):
            raise Refused(f"the tensor map of {array.name}: {rule.message(own)}", decl.loc)
    return facts


def _fitting(memory: KernelMemory, decl: MemoryDecl, value: Any) -> float:
    form = memory.format(decl)
    if form.dtype and (isinstance(value, float) or REAL.fullmatch(str(value))):
        return float(value)
    least = -1 << form.bits - 1 if form.signed else 0
    with located(decl.loc):
        if as_integer(value, decl.name, least) >= least + (1 << form.bits):
            raise SpecError(f"{decl.name} is {form.name}, which cannot hold {value}")
    return int(value)
