"""Typos that can be seen without running a spec. lang/values.py refuses the others as it runs."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from gen.errors import Problem, SpecError, closest, misspelling_of, once_a_line, pasted
from gen.lang import Expr
from gen.model import Block, Body, Target
from gen.model.params import misused_choices
from gen.model.reading import exprs_in
from gen.model.step import Asm, For, Let, Step, Use, walk
from gen.source import Map
from gen.source.extends import SUPER

Snippets = Mapping[str, tuple[Step, ...]]


@lru_cache(maxsize=256)
def typos(block: Block, target: Target) -> tuple[Problem, ...]:
    """Those of every pattern, since a misspelt `when` is why its pattern is not chosen."""
    steps_by_body: dict[Body, list[Step]] = {block.body: []}
    for pattern in block.patterns.values():
        with suppress(SpecError):  # that is said when the pattern is chosen
            body = pattern.body if pattern.overrides else block.body
            steps_by_body.setdefault(body, []).extend(pattern.steps)
    found: list[Problem] = []
    read: set[str] = set()
    for body, own in steps_by_body.items():
        roots = [*own, *(step for snippet in body.snippets.values() for step in snippet)]
        steps = list(walk(roots))
        whens = [it.when for it in block.patterns.values()], [it.when for it in block.options]
        named = body.params, body.lets, body.require_after, body.arrays, body.notes
        exprs = list(exprs_in(roots, whens, block.choose, *named))
        with suppress(SpecError):
            exprs += exprs_in(body.computes, body.kernel)
        found += _never_equal(exprs, _choices(block, body, target, steps), block)
        found += _hidden_parameters(steps, {**target.params, **body.params})
        found += _unread_names(steps, body.snippets, target.snippets, block)
        found += _misspelt_columns(body, exprs) if body is block.body else ()
        read.update(*(expr.names for expr in exprs), (s.name for s in steps if isinstance(s, Use)))
        found += _pasted_into_asm(steps, target.comment)
    return tuple(once_a_line([*found, *_misspelt_overrides(block, read)]))


def _choices(block: Block, body: Body, target: Target, steps: list[Step]) -> dict[str, Any]:
    """The parameter that each name surely stands for, if it has `choices`."""
    params = {**target.params, **body.params, **block.body.params}  # a pattern only narrows them
    meanings: dict[str, set[str]] = {name: {name} for name in params}
    for names in [body.lets, *(step.names for step in steps if isinstance(step, Let))]:
        for name, value in names.items():
            meanings.setdefault(name, set()).add(value.source)
    for step in steps:
        if isinstance(step, For):
            meanings.setdefault(step.name, set()).add("")
    sure = {name: params.get(min(them)) for name, them in meanings.items() if len(them) == 1}
    return {name: param for name, param in sure.items() if param and param.choices}


def _never_equal(exprs: list[Expr], params: Mapping[str, Any], block: Block) -> Iterator[Problem]:
    for expr in exprs:
        for name, problem in misused_choices(expr, params):
            if not block.is_from_child(params[name].choices_loc, expr.loc):
                yield problem


def _hidden_parameters(steps: list[Step], params: Mapping[str, Any]) -> Iterator[Problem]:
    for step in steps:
        if isinstance(step, For) and step.name in params:
            message = f"the index '{step.name}' hides the parameter of that name; rename one"
            yield Problem(message, step.loc, related=(("it is here", params[step.name].loc),))


def _unread_names(
    steps: list[Step], own: Snippets, of_target: Snippets, block: Block
) -> Iterator[Problem]:
    """A `with` name that the snippet never reads. It then takes the caller's, of the name meant."""
    snippets = {**of_target, **own}
    for step in steps:
        use = step.body[0] if isinstance(step, Let) and step.body else None
        if isinstance(use, Use) and use.given and (snippet := snippets.get(use.name)):
            if (read := _names_read(snippet, snippets)) is None:
                continue
            for name, loc in use.given.items():
                if name not in read and not block.is_from_child(snippet[0].loc, loc):
                    meant = closest(name, read - use.given.keys())
                    hint = f"; did you mean '{meant}'?" if meant else "; delete it"
                    yield Problem(f"the snippet {use.name} never reads '{name}'{hint}", loc)


def _names_read(snippet: tuple[Step, ...], snippets: Snippets) -> set[str] | None:
    """None if it uses a snippet that only other chips have."""
    reached, used = [snippet], set()
    for steps in reached:
        for step in walk(steps):
            if isinstance(step, Use) and step.name not in used:
                if step.name not in snippets:
                    return None
                used.add(step.name)
                reached.append(snippets[step.name])
    return {name for expr in exprs_in(reached) for name in expr.names}


def _misspelt_columns(body: Body, exprs: list[Expr]) -> Iterator[Problem]:
    """A row lacks a column that `where` asks about, and has a like one that nothing reads."""
    asked = {column for expr in exprs for n in expr.nodes if n.op == "where" for column in n.value}
    read = asked | {node.value for expr in exprs if asked for node in expr.nodes}
    for table in body.written.section("tables").values() if asked else ():
        rows = list(table.values()) if isinstance(table, Map) else table
        for row in (row for row in rows if isinstance(row, Map)) if isinstance(rows, list) else ():
            for column in row.keys() - read:
                if meant := misspelling_of(str(column), asked - row.keys()):
                    message = f"nothing reads the column '{column}'; did you mean '{meant}'?"
                    yield Problem(message, row.key_locs[column])


def _misspelt_overrides(block: Block, read: set[str]) -> Iterator[Problem]:
    """A child's entry that nothing reads, and that is all but the name of one of its parent's."""
    for section in ("params", "tables", "let", "registers", "snippets"):
        written = block.body.written.section(section).key_locs
        locs = {name: loc for name, loc in written.items() if not name.endswith(SUPER)}
        for name, loc in ((name, loc) for name, loc in locs.items() if name not in read):
            parents = [other for other in locs if block.is_from_child(loc, locs[other])]
            if meant := misspelling_of(name, parents):
                yield Problem(f"nothing reads '{name}'; did you mean the parent's '{meant}'?", loc)


def _pasted_into_asm(steps: list[Step], comment: str) -> Iterator[Problem]:
    for step in steps:
        if isinstance(step, Asm) and not step.text.source.isascii():
            code = re.split(rf'{comment}|//|/\*|;|"|\{{\{{ *[\'"]', step.text.source)[0]
            if any(map(pasted, code)):
                yield Problem("an assembler reads only ASCII, outside its comments", step.loc)
