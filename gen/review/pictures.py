"""The data of two pictures: which lane meets which bank, and which lane holds which element."""

from typing import Any

from gen.errors import SpecError, require_known
from gen.expand import Grid, Listing, as_register, spread
from gen.expand.callee import Callee
from gen.model import ValueDecl
from gen.render import Renderer


def banks(listing: Listing, name: str) -> list[dict[str, Any]]:
    """For each line that reaches an LDS array, its worst access in a check of the kernel."""
    from gen.verify.pipeline import check_listing  # numpy is slow to import

    arrays = {array.name: array for array in listing.memory.lds} if listing.memory else {}
    array = arrays[require_known("LDS array", name, arrays)]
    report, worst = check_listing(listing, Renderer(listing.library)), dict[object, Any]()
    for use in sorted(report.bank_uses.values(), key=lambda use: use.conflicts):
        if 0 <= use.address - array.offset < array.bytes:
            worst[use.loc, use.mnemonic] = use
    if stopped := report.problems or report.partial:
        raise SpecError(stopped)
    if not worst:
        unknown = f"the banks of {listing.target.name} are not known"
        raise SpecError(f"no access to {name} ran" if report.bank_uses else unknown)
    return [
        {"line": f"{use.loc.source.path.name}:{use.loc.line}", "turns": use.turns()}
        | {"mnemonic": use.mnemonic, "banks": use.banks, "conflicts": use.conflicts}
        for _, use in sorted(report.bank_uses.items())
        if use in worst.values()
    ]


def fragments(listing: Listing) -> list[dict[str, Any]]:
    """The values of a block that lie across lanes; or else those of its last `callee()`."""
    callees = [it for it in reversed(listing.scope.values()) if isinstance(it, Callee)]
    for block in [listing, *(callee.bind(callee.variant) for callee in callees)]:
        values = block.body.computes.values.values() if block.body.computes else ()
        if found := [_fragment(block, value) for value in values if value.lane]:
            return found
    raise SpecError(f"no value of {listing.spec.name}'s 'computes' has a 'lane'; try matrix")


def _fragment(listing: Listing, value: ValueDecl) -> dict[str, Any]:
    """One element of its array. The last index runs across, and any others down."""
    assert listing.body.computes and value.lane  # noqa: PT018
    grid = Grid(listing.body.computes.loops, listing.scope)
    within = value.lane.names | value.slot.names
    grid.axes = {name: items if name in within else items[:1] for name, items in grid.axes.items()}
    placed = spread(value, grid, listing.isa, listing.target.lanes)
    form = placed.format
    axes = [name for name in grid.axes if name in within]
    rows: dict[object, list[dict[str, Any]]] = {}
    for point, scope in grid.points(value.names):
        if not (register := as_register(value.at and value.at(scope))):
            raise SpecError(f"'{value.name}' needs an 'at' that is a register", value.loc)
        word, bit = divmod(value.slot(scope) * form.width, register.array.file.bits)
        cell = {"lane": value.lane(scope), "register": word, "part": bit // form.width}
        row = ",".join(str(point[axis]) for axis in axes[:-1])
        rows.setdefault(row, []).append(cell)
    about = {"name": value.name, "array": register and register.array.name, "type": form.name}
    return about | {"axes": axes, "rows": rows, "copies": placed.copies}
