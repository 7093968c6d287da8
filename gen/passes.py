"""Generating, from start to end."""

from contextlib import suppress
from dataclasses import replace

from gen import work
from gen.errors import Problem, Refused, SpecError, once_a_line
from gen.expand import Listing, Selection, bind, choose_pattern, choose_target
from gen.expand.descriptor import plan_descriptor
from gen.expand.labels import separate_labels
from gen.expand.listing import Variant
from gen.expand.rooms import TEMPORARIES, Outgrown, Rooms
from gen.expand.walker import Walker
from gen.model import Block, Case, Layout, Spec, load_target
from gen.source import Library, is_shipped

HOIST = "work out in a `let` what does not change in a loop, or split the block"


def expand(library: Library, spec: Spec, selection: Selection) -> Listing:
    """The listing of one variant: run its steps, rename, part labels, insert waits, and encode."""
    variant = choose_target(library, spec, selection)
    with work.metered("a block", HOIST):
        listing = _pack_layout(variant, spec) if isinstance(spec, Layout) else _run_steps(variant)
    _rename(listing)
    if temporaries := [it for it in listing.arrays if it.name.startswith(f"{TEMPORARIES}.")]:
        from gen.analysis.liveness import taken_registers

        if problems := list(once_a_line(taken_registers(listing, temporaries))):
            raise SpecError(problems)
    if "labels" in listing.marks:
        separate_labels(listing.lines)
    may_clash = "set" in listing.marks and listing.target.has_numbered_registers
    if "waits" in listing.marks or (may_clash and listing.isa.queues):
        from gen.analysis.insert_waits import insert_waits  # most blocks start faster without it

        insert_waits(listing)
    if _may_have_encodings(listing):
        from gen.analysis.encodings import write_words

        write_words(listing)
    return listing


def _may_have_encodings(listing: Listing) -> bool:
    """No shipped row has one, and to read them all would slow every block."""
    target, blocks = listing.target, [listing.spec, *listing.callees]
    own = [target.own_rows, *(block.own_rows for block in blocks if isinstance(block, Block))]
    if target.stand_in or not is_shipped(target.path):
        own += [listing.library.open(ref, "isa").data for ref in target.isa.values()]
    return any("encoding" in row for data in own for row in data.section("instructions").values())


def _pack_layout(variant: Variant, layout: Layout) -> Listing:
    """Its own code is one `pack`."""
    listing, packed, scratch = plan_descriptor(variant, layout)
    if not Walker(listing).pack(packed, scratch.whole()):
        listing.arrays.remove(scratch)
    return listing


def _run_steps(variant: Variant) -> Listing:
    pattern, sizes = choose_pattern(variant), dict[object, tuple[int, int]]()
    while True:
        listing = bind(variant, pattern)
        with suppress(Outgrown):
            Walker(listing, Rooms(listing, sizes)).run(pattern.steps)
            return listing


def _rename(listing: Listing) -> None:
    """Spell each mnemonic as this chip does."""
    renames = listing.target.renames
    for line in listing.lines if renames else ():
        if new := renames.get(line.head.mnemonic):
            line.text = line.head.lead + new + line.operands
            line.head = line.head._replace(mnemonic=new)


def selection_of(library: Library, spec: Spec, case: Case) -> Selection:
    """What a case chooses. One that names no target has the spec's."""
    ref = case.target or (spec.target if isinstance(spec, Layout) else None)
    target = load_target(library, ref) if ref else None
    return Selection(target, case.pattern, case.params, case.bases)


def expand_case(library: Library, spec: Spec, case: Case) -> Listing | None:
    """The listing of a case; None where a child refuses a case of its shipped parent."""
    try:
        return expand(library, spec, selection_of(library, spec, case))
    except SpecError as error:
        is_inherited = is_shipped(case.loc.source.path) and not is_shipped(spec.path)
        params = spec.body.params.values() if isinstance(spec, Block) else ()
        is_narrowed = any(error.problems[0].loc == param.loc for param in params)
        if is_inherited and (isinstance(error, Refused) or is_narrowed):
            message = f"the inherited case '{case.name}' is left out: {error.reason}"
            library.warn(Problem(f"{spec.name}: {message}. Write 'cases: {{{case.name}: null}}'"))
            return None
        raise error.within(case.loc).noting(f"in case '{case.name}'", case.loc) from None


def expand_suitably(
    library: Library, block: Block, selection: Selection
) -> tuple[Case | None, Listing] | None:
    """A listing for the selection; or else with the parameters of the first case that suits it."""
    for case in [None, *block.cases.values()]:
        trial = replace(selection, params=case.params, bases=case.bases) if case else selection
        try:
            variant = choose_target(library, block, trial)
            with work.metered("a block", HOIST):
                choose_pattern(variant, explain=False)
            return case, expand(library, block, trial)
        except SpecError as error:  # a case may have parameters of another pattern or target
            if case is None and not isinstance(error, Refused):
                raise
    return None
