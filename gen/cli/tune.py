"""`tilegen run --tune`: the fastest variant of each shape, as the rules of a child spec."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gen.cli.sweep import Sweep
from gen.errors import SpecError
from gen.expand import Listing
from gen.expand.names import code_params
from gen.gpu import RunReport
from gen.render.escapes import printable
from gen.source import is_shipped
from gen.source.rewrite import flow


def refuse_untunable(listing: Listing, sweep: Sweep, numbers: Iterable[str]) -> None:
    """`numbers` are those that the shapes give."""
    if not (kernel := listing.body.kernel):
        raise SpecError(f"--tune needs a spec with 'kernel', and {listing.spec.name} has none")
    if len(sweep.targets) > 1 or len(sweep.patterns) > 1 or sweep.bases:
        raise SpecError("a rule sets only parameters, so --tune takes one target and one pattern")
    for name in set(numbers) - set(kernel.numbers):
        raise SpecError(f"--shape takes {', '.join(kernel.numbers)}, and not {name}")
    if not set(sweep.swept) - set(kernel.numbers):
        raise SpecError("--tune needs a parameter to sweep, as in -D stages=3,4")


def tuned_spec(ran: list[tuple[Listing, RunReport]], sweep: Sweep, path: Path) -> str:
    """Each rule takes the sizes up to its shape's, so the smaller shapes come first.

    A parameter with one value is a default, unless the parent's rules set it for other shapes.
    """
    first, kernel = ran[0][0], ran[0][0].body.kernel
    assert kernel
    spec, tuned = first.block, {name for rule in first.block.choose for name in rule.params}
    tuned = (tuned & first.selection.params.keys() | set(sweep.swept)) - set(kernel.numbers)
    timed: dict[tuple[tuple[str, Any], ...], list[tuple[float, dict[str, Any]]]] = {}
    for listing, report in ran:
        given = listing.selection.params
        shape = tuple((n, listing.launch.numbers[n]) for n in kernel.numbers if n in given)
        params = {name: value for name, value in given.items() if name in tuned}
        timed.setdefault(shape, []).append((report.time, params))
    parent = spec.name if is_shipped(spec.path) else os.path.relpath(spec.path, path.parent)
    head: dict[str, Any] = {"version": 2, "kind": "block", "extends": parent}
    head |= {"target": target.name} if (target := sweep.targets[0]) else {}
    head |= {"default_pattern": sweep.patterns[0]} if sweep.patterns[0] else {}
    if fixed := [name for name in code_params(first) if name not in tuned]:
        head["params"] = {name: {"default": first.params[name]} for name in fixed}
    lines = [f"# Tuned on {printable(ran[0][1].device)}, with L2 cold."]
    lines += [*(f"{key}: {flow(value)}" for key, value in head.items()), "choose:"]
    for shape, times in sorted(timed.items()):
        seconds, params = min(times, key=lambda pair: pair[0])
        when = " and ".join(f"{name} <= {size}" for name, size in shape if isinstance(size, int))
        remark = f"{seconds * 1e6:,.1f} µs, the best of {len(times)}"
        lines.append(f"  - {flow({'when': when or True, 'params': params})}   # {remark}")
    return "\n".join(lines) + "\n"
