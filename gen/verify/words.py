"""Holds a layout to words from outside itself, and its decoder to its encoder."""

from collections.abc import Iterator

from gen.bits import decode, encode, joined
from gen.errors import Problem, Refused, SpecError
from gen.expand import Selection, has_registers
from gen.lang import show
from gen.model import WORD, Case, Layout, layout_on
from gen.passes import selection_of
from gen.source import Library, is_shipped
from gen.verify.report import Report


def words_of_case(library: Library, layout: Layout, case: Case) -> list[int] | None:
    """A case's words; None where it has registers, or is refused and not the layout's own."""
    layout = _chosen(library, layout, selection_of(library, layout, case))
    if has_registers(layout, case.params) and not case.words:
        return None
    try:
        return encode(layout, case.params, library.warn)
    except SpecError as error:
        is_inherited = is_shipped(case.loc.source.path) and not is_shipped(layout.path)
        if isinstance(error, Refused) and (is_inherited or not layout.lists_cases):
            return None
        raise error.within(case.loc).noting(f"in case '{case.name}'", case.loc) from None


def _chosen(library: Library, layout: Layout, chosen: Selection) -> Layout:
    return layout_on(library, chosen.target, layout) if chosen.target else layout


def check_words(
    library: Library, layout: Layout, variant: Selection | Case, of_code: Report | None
) -> Report:
    """Add the steps `fields` and `words` to the report on a layout's code, if it makes any."""
    if isinstance(variant, Case):
        chosen = selection_of(library, layout, variant)
        layout, words = _chosen(library, layout, chosen), words_of_case(library, layout, variant)
    else:
        chosen, layout, words = variant, layout_on(library, variant.target, layout), None
        if not has_registers(layout, chosen.params):
            words = encode(layout, chosen.params, library.warn)
    modes = sum(len(each.modes) for each in layout.variants())
    layout = layout.split(chosen.params)[0]
    target = chosen.target.name if chosen.target else ""
    report = of_code or Report(layout.name, target, None, dict(chosen.params))
    report.checked["fields"] = f"each bit has one field{f', in {modes} modes' * (modes > 1)}"
    if words is None:
        return report
    for fault in decode(layout, words).problems:
        report.problems.append(Problem(f"decode refuses what encode gives: {fault}", layout.loc))
    if isinstance(variant, Case) and variant.words:
        report.problems += _differences(layout, words, variant)
        if not report.problems:
            report.checked["words"] = "encode gives those that the case states"
    return report


def _differences(layout: Layout, words: list[int], case: Case) -> Iterator[Problem]:
    assert case.words
    if len(case.words) not in layout.sizes:
        sizes = " or ".join(map(str, layout.sizes))
        raise SpecError(f"{layout.name} has {sizes} words, not {len(case.words)}", case.words_loc)
    if not (wrong := joined(words) ^ joined(case.words)):
        return
    n = ((wrong & -wrong).bit_length() - 1) // WORD
    ours, theirs = ([*side, *[0] * n, 0][n] for side in (words, case.words))
    message = f"word {n} should be 0x{theirs:08x}, and encode gives 0x{ours:08x}"
    given, stated = decode(layout, words).fields, decode(layout, case.words).fields
    differing = [name for name in stated if name in given and given[name] != stated[name]]
    hints = [f"{name} = {show(stated[name])}, not {show(given[name])}" for name in differing]
    related = tuple((f"{name} is here", layout.fields[name].bits_loc) for name in differing[:3])
    message += f". By this layout, the case's words have {'; '.join(hints[:6])}" if hints else ""
    yield Problem(message, case.words_loc, related=related)
