"""Spreads a long run of jobs over the cores."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from itertools import cycle
from typing import Any, TypeVar

from gen.errors import SpecError
from gen.source import Library

T = TypeVar("T")


def in_order(job: Callable[[int], T], count: int, batch: int, library: Library) -> Iterator[T]:
    """The results of job(0), job(1) and so on, up to the first that raises SpecError."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    if cores == 1 or count < 4 * batch:
        yield from map(job, range(count))
        return
    import multiprocessing  # slow to import

    yield job(0)  # what that reads and compiles, every worker inherits
    batches = [range(count)[start : start + batch] for start in range(1, count, batch)]
    context = multiprocessing.get_context("fork")  # a model does not pickle
    pipes, workers = [], []
    try:
        for core in range(min(cores, len(batches))):
            ours, theirs = context.Pipe(duplex=False)
            share = (job, batches[core::cores], library, theirs)
            pipes.append(ours)
            workers.append(context.Process(target=_work, args=share))
            workers[-1].start()
            theirs.close()
        for pipe, _ in zip(cycle(pipes), batches):
            results, files, error = pipe.recv()
            library.files.update(files)
            yield from results
            if error:
                raise error
    finally:
        for worker in workers:
            worker.terminate()
            worker.join()


def _work(job: Callable[[int], Any], batches: list[range], library: Library, pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that no file is left half made
    for batch in batches:
        results, failure = [], None
        try:
            for index in batch:
                results.append(job(index))
        except SpecError as error:
            failure = error
        pipe.send((results, library.files, failure))
