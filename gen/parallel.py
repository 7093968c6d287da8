"""Spreads a long run of jobs over the cores."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from gen import library
from gen.errors import SpecError

T = TypeVar("T")

_job: Callable[[int], Any]  # compiled specs do not pickle, so forked workers find it here


def in_order(job: Callable[[int], T], count: int, batch: int) -> Iterator[T]:
    """The results of job(0), job(1) and so on, up to the first that raises SpecError."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    if cores == 1 or count < 4 * batch:
        yield from map(job, range(count))
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    global _job
    _job = job
    yield job(0)  # what that compiles, every worker inherits
    batches = [range(count)[start : start + batch] for start in range(1, count, batch)]
    context, ignore_interrupt = multiprocessing.get_context("fork"), (signal.SIGINT, signal.SIG_IGN)
    pool = ProcessPoolExecutor(min(cores, len(batches)), context, signal.signal, ignore_interrupt)
    try:
        for results, files_read, error in pool.map(_run_batch, batches):
            library.files_read.update(files_read)
            yield from results
            if error:
                raise error
    finally:
        pool.shutdown(cancel_futures=True)  # running batches finish, so no file is left half made


def _run_batch(indices: range) -> tuple[list[Any], Any, SpecError | None]:
    results = []
    try:
        for index in indices:
            results.append(_job(index))
    except SpecError as error:
        return results, library.files_read, error
    return results, library.files_read, None
