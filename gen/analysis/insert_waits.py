"""The pass for `waits: auto`, `drain` and `set`: reads a listing's lines, and writes waits in."""

from dataclasses import replace
from functools import cache
from itertools import chain

from gen import limits, work
from gen.analysis.binder import Binder
from gen.analysis.cfg import ControlFlowGraph, build_cfg
from gen.analysis.fixups import FixUp, Sites, WaitChooser, combine, pad
from gen.analysis.hazards import Hazards
from gen.analysis.instruction import Origin
from gen.analysis.liveness import live_flags, lost_launch_registers
from gen.analysis.syntax import read_listing, syntax_of
from gen.errors import SpecError, once_a_line, unknown
from gen.expand import Line, Listing, marked
from gen.model import read_head


def insert_waits(listing: Listing) -> None:
    """Add the waits and wait states that the rules ask for, and note what the caller is left."""
    if (lines := len(listing.lines)) > limits.WAITED:
        message = f"waits are written for at most {limits.WAITED:,} lines, and this has {lines:,}"
        raise SpecError(f"{message}; use a loop, or write them by hand", listing.spec.loc)
    binder = Binder(listing, is_typed=True)
    cfg = _graph(binder)
    if problems := list(once_a_line([*live_flags(cfg), *lost_launch_registers(listing, cfg)])):
        raise SpecError(problems)
    if listing.isa.annotating:
        _claim_tokens(binder, cfg)
        cfg = _graph(binder)
    sites, hazards = _sites(binder, cfg), Hazards(cfg)
    chooser = WaitChooser(cfg, bool(listing.memory), sites)
    with work.metered("writing waits", "use fewer loops that overlap, or write the waits by hand"):
        unfinished = chooser.solve()
        waits = {at: combine(own, binder.syntax, sites) for at, own in chooser.chosen.items()}
        padding = pad(hazards, sites, waits)
    by_line = {_line(cfg, at): waits.get(at, []) + padding.get(at, []) for at in sites.groups}
    fixed = [_fixed(line, by_line.get(line, []), binder) for line in listing.lines]
    listing.lines[:] = chain.from_iterable(fixed)
    if not listing.memory:
        longest: dict[object, str] = {}  # of each kind of padding
        for owed in hazards.owed():
            longest.setdefault(owed.rule.padding and owed.rule.padding.insert.source, str(owed))
        listing.leaves.extend([*unfinished, *longest.values()])


def _graph(binder: Binder) -> ControlFlowGraph:
    cfg = build_cfg(binder, read_listing(binder.listing, syntax_of(binder.listing)))
    doubts = [problem for at, problem in cfg.unknown.items() if _may_need_waits(cfg, at)]
    is_asked = "waits" in binder.listing.marks  # otherwise only a `set` brought it here
    if problems := list(once_a_line([*doubts, *cfg.lost] if is_asked else [])):
        lead = "its waits cannot be written"
        raise SpecError(replace(p, message=f"{lead}: {p.message}") for p in problems)
    return cfg


def _may_need_waits(cfg: ControlFlowGraph, rowless: int) -> bool:
    """Whether an instruction without a row can bear on a line whose waits are to be written."""
    own = cfg.ops[rowless]
    if marked(_line(cfg, rowless).point, "waits"):
        return True
    for at, op in cfg.ops.items():
        point = _line(cfg, at).point
        is_tied = op.registers & own.registers or op.memory or op.row.barrier
        if marked(point, "waits") and is_tied if op.label else marked(point, "drain")[0] is True:
            return True
    return any(operand.target for operand in own.instruction.operands)


def _line(cfg: ControlFlowGraph, at: int) -> Line:
    line = cfg.instructions[at].origin.line
    assert line
    return line


def _sites(binder: Binder, cfg: ControlFlowGraph) -> Sites:
    @cache
    def fix_up(text: str, why: str) -> FixUp:
        read = binder.syntax.read(binder.syntax.as_line(text), Origin(binder.target.loc))
        return FixUp(text, why, binder.bind(read[0]))

    sites, group = Sites({}, {}, fix_up), list[int]()
    known = binder.isa.queues
    for at, op in cfg.ops.items():
        point = _line(cfg, at).point
        if not group and not op.label:
            what = marked(point, "drain")[0]
            sites.drains[at] = what if isinstance(what, list) else True
            for name in set(what if isinstance(what, list) else ()) - known.keys():
                raise SpecError([op.instruction.origin.problem(unknown("queue", name, known))])
        if not group and (at in sites.drains or marked(point, "waits") or marked(point, "set")):
            sites.groups[at] = group
        group.append(at)
        if not (op.instruction.with_next or "chained" in op.tags):
            group = []
    return sites


def _claim_tokens(binder: Binder, cfg: ControlFlowGraph) -> None:
    """One token for each result's register, as far as they go round."""
    rules, tokens = binder.isa.annotating, dict[int, int]()
    assert rules
    for at, op in cfg.ops.items():
        if "needs_token" in op.tags and marked((line := _line(cfg, at)).point, "waits"):
            result = next(use.operand.number for use in op.uses if use.role == "write")
            count = rules.tokens.integer(op.scope, "'tokens'", 1)
            token = tokens.setdefault(result, len(tokens) % count)
            claim = rules.claim(op.scope | {"token": token})
            line.text = binder.syntax.annotated(line.text, claim) or line.text


def _fixed(line: Line, fix_ups: list[FixUp], binder: Binder) -> list[Line]:
    """A line, after its fix-ups. Of a `drain`, only they are left."""
    if not fix_ups:
        return [line] if line.text or not marked(line.point, "drain") else []
    texts = [f"{line.head.label}:"] if line.head.label else []  # a branch needs the waits too
    text = line.unlabelled.lstrip() if line.head.label else line.text
    indent = text[: len(text) - len(text.lstrip())]
    for fix_up in fix_ups:
        remark = f"  {binder.target.comment} {' '.join(fix_up.why.split())}"
        if annotated := binder.syntax.annotated(text, fix_up.text):
            text = annotated + remark
        else:
            texts.append(indent + binder.syntax.as_line(fix_up.text) + remark)
    return [replace(line, text=each, head=read_head(each)) for each in (*texts, text) if each]
