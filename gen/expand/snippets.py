"""Writes each snippet out where it is used."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache

from gen import limits
from gen.errors import SpecError
from gen.model import Asm, Body, Mark, Step, Target, Use, walk
from gen.source.extends import SUPER

TOO_MANY = f"a pattern is limited to {limits.STEPS:,} steps, with snippets written out"


def _may_have_labels(steps: tuple[Step, ...]) -> bool:
    def may_be_one(line: Asm) -> object:
        return line.head.label if line.head else re.match(r"[^,]*:(\s|$)", line.text.source)

    return any(may_be_one(step) for step in walk(steps) if isinstance(step, Asm))


def _meant(step: Use, using: tuple[str, ...], snippets: Collection[str]) -> str | None:
    if step.name in snippets or step.name != "super":
        return step.name if step.name in snippets else None
    if not using or using[-1] + SUPER not in snippets:
        what = (
            f"no parent has a snippet '{using[-1].rstrip(SUPER)}'" if using else "this is in none"
        )
        raise SpecError(f"'super' is the snippet that a snippet replaces, and {what}", step.loc)
    return using[-1] + SUPER


@lru_cache(maxsize=256)
def inline(steps: tuple[Step, ...], body: Body, target: Target) -> tuple[Step, ...]:
    """Steps with their snippets written out. A `use` of an unknown one stays: it may never run."""
    snippets = dict(body.snippets)
    for name, own in target.snippets.items():  # the target's come after the spec's of their name
        while name in snippets:
            name += SUPER
        snippets[name] = own
    written = 0

    def write_out(steps: tuple[Step, ...], using: tuple[str, ...], depth: int) -> tuple[Step, ...]:
        nonlocal written
        result: list[Step] = []
        for step in steps:
            if depth == limits.STEP_DEPTH:
                raise SpecError(f"steps are limited to {limits.STEP_DEPTH} levels", step.loc)
            if (written := written + 1) > limits.STEPS:
                raise SpecError(TOO_MANY, step.loc)
            if isinstance(step, Use) and (name := _meant(step, using, snippets)):
                chain = (*using, name)
                if name in using:
                    raise SpecError(f"'use' goes round in a cycle: {' → '.join(chain)}", step.loc)
                own = tuple(
                    replace(inner, used_at=(*inner.used_at, step.loc))
                    for inner in write_out(snippets[name], chain, depth + 1)
                )
                if name in target.facts.get("launch_snippets", ()) and name not in body.snippets:
                    own = (Mark(step.loc, own, "launch"),)
                result += [Mark(step.loc, own, "labels")] if _may_have_labels(own) else own
            elif step.body:
                result.append(replace(step, body=write_out(step.body, using, depth + 1)))
            else:
                result.append(step)
        return tuple(result)

    return write_out(steps, (), 0)
