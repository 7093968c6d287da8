"""Bounds a job by counting its work. Unlike a clock, a count gives the same answer on every run.

A unit is about one operation of an expression, or one item of a list.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from gen import limits
from gen.errors import SpecError

_spent: ContextVar[list[int] | None] = ContextVar("spent", default=None)
_refusal: ContextVar[str] = ContextVar("refusal")


@contextmanager
def metered(job: str, advice: str) -> Iterator[None]:
    """Count the work inside, and refuse it past the limit. A job in another shares its count."""
    refusal = _refusal.set(f"{job} is limited to {limits.WORK:,} units of work; {advice}")
    spent = _spent.set(_spent.get() or [0])
    try:
        yield
    finally:
        _spent.reset(spent)
        _refusal.reset(refusal)


def spend(units: int) -> None:
    """Add to the count of the job that is running, if any."""
    if spent := _spent.get():
        spent[0] += units
        if spent[0] > limits.WORK:
            raise SpecError(_refusal.get())
