"""The pass for `waits: auto` and `drain`: reads a listing's lines, and writes the waits in."""

from dataclasses import replace
from functools import cache

from gen import limits
from gen.analysis.binder import Binder
from gen.analysis.cfg import Flow, follow
from gen.analysis.fixups import Cure, Drains, QueueCures, Sites, joined, pad
from gen.analysis.hazards import Hazards
from gen.analysis.instruction import Origin
from gen.analysis.scoreboard import unfinished
from gen.analysis.syntax import xe
from gen.analysis.written import Written, read_listing, read_text
from gen.errors import SpecError, once_a_line, unknown
from gen.expand import Line, Listing, marked
from gen.model import read_head


def write_waits(listing: Listing) -> None:
    if len(listing.lines) > limits.WAITED:
        raise SpecError(f"waits are written for at most {limits.WAITED:,} lines", listing.spec.loc)
    isa, binder, written = listing.isa, Binder(listing, is_typed=True), read_listing(listing)
    flow = _follow(binder, written)
    if isa.annotating:
        _claim_tokens(binder, written, flow)
        written = read_listing(listing)
        xe.join_chains(written.instructions)
        flow = _follow(binder, written)
    sites = _sites(binder, written, flow)
    _refuse_unknown(listing, flow)

    queues, hazards = QueueCures(flow, isa, bool(listing.memory), sites), Hazards(flow, isa)
    in_flight = queues.solve()
    waits = {at: joined(cures, isa, sites) for at, cures in queues.cures.items()}
    padding = pad(hazards, isa, sites, waits)
    cures = {written.lines[at]: waits.get(at, []) + padding.get(at, []) for at in sites.groups}
    listing.lines[:] = [
        new
        for n, line in enumerate(listing.lines)
        for new in _with_cures(line, cures.get(n), listing)
    ]
    if not listing.memory:
        longest: dict[object, str] = {}  # of each kind of padding
        for shortfall in hazards.owed():
            longest.setdefault(
                shortfall.rule.padding and shortfall.rule.padding.insert.source, str(shortfall)
            )
        listing.leaves.extend([*unfinished(in_flight), *longest.values()])


def _follow(binder: Binder, written: Written) -> Flow:
    return follow(binder, written.instructions, written.labels, goes_on=True)


def _sites(binder: Binder, written: Written, flow: Flow) -> Sites:
    listing, groups, drains = binder.listing, dict[int, list[int]](), Drains()
    group: list[int] = []
    for at, op in flow.ops.items():
        point = listing.lines[written.lines[at]].point
        if not group and not op.label:
            drains[at] = _drained(marked(point, "drain")[0], op.instruction.origin, listing)
        if not group and (at in drains or marked(point, "waits")):
            groups[at] = group
        group.append(at)
        if not (op.instruction.with_next or "chained" in op.tags):
            group = []

    @cache
    def cure(text: str, why: str) -> Cure:
        carrier = (
            listing.isa.annotating.carrier if listing.isa.annotating and text[0] == "{" else ""
        )
        instructions = read_text(
            f"{carrier} {text}".strip(), Origin(listing.target.loc), {}, listing
        )
        return Cure(text, why, binder.bind(instructions[0]))

    return Sites(groups, drains, cure)


def _drained(what: object, origin: Origin, listing: Listing) -> list[str] | bool:
    for name in what if isinstance(what, list) else ():
        if name not in listing.isa.queues:
            raise SpecError([origin.problem(unknown("queue", name, listing.isa.queues))])
    return what if isinstance(what, list) else True


def _refuse_unknown(listing: Listing, flow: Flow) -> None:
    """Where only some steps have `waits: auto`, a release without it may have taken this spec."""
    is_all = bool(listing.pattern and listing.pattern.is_auto)
    problems = [*flow.unknown.values(), *flow.lost]
    problems = [replace(p, message=f"its waits cannot be written: {p.message}") for p in problems]
    if is_all and problems:
        raise SpecError(once_a_line(problems))
    listing.library.warn(*problems)


def _claim_tokens(binder: Binder, written: Written, flow: Flow) -> None:
    """One token for each result's register, as far as they go round."""
    rules, lines, tokens = binder.isa.annotating, binder.listing.lines, dict[int, int]()
    assert rules
    for at, op in flow.ops.items():
        line = lines[written.lines[at]]
        if "needs_token" in op.tags and marked(line.point, "waits"):
            result = next(use.operand.number for use in op.uses if use.role == "write")
            token = tokens.setdefault(
                result, len(tokens) % rules.tokens.integer(op.scope, "'tokens'", 1)
            )
            _annotate(line, rules.claim(op.scope | {"token": token}))


def _annotate(line: Line, annotation: str) -> None:
    code, slashes, comment = line.text.partition("//")
    code = code.rstrip()
    code = f"{code[:-1]},{annotation[1:]}" if code.endswith("}") else f"{code} {annotation}"
    line.text = f"{code}  {slashes}{comment}".rstrip()


def _with_cures(line: Line, cures: list[Cure] | None, listing: Listing) -> list[Line]:
    if cures is None or (line.text and not cures):
        return [line] if line.text or not marked(line.point, "drain") else []
    texts, comment = [], listing.target.comment
    if line.head.label:  # a branch to it needs the waits too
        texts.append(f"{line.head.label}:")
        line.text = line.text.partition(":")[2].lstrip()
        line.head = read_head(line.text)
    indent = line.text[: len(line.text) - len(line.text.lstrip())]
    for cure in cures:
        text, why = cure.text, " ".join(cure.why.split())
        if text[0] == "{" and line.text and "{" not in line.text.partition(comment)[0]:
            _annotate(line, text)
            line.text += f"  {comment} {why}"
        else:
            carrier = (
                listing.isa.annotating.carrier + " "
                if listing.isa.annotating and text[0] == "{"
                else ""
            )
            texts.append(f"{indent}{carrier}{text}  {comment} {why}")
    return [
        *(replace(line, text=text, head=read_head(text)) for text in texts),
        *([line] if line.text else []),
    ]
