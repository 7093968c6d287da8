"""Spreads a long run of jobs over the cores."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, cycle
from typing import Any, TypeVar

from gen.cli.process import STOPS, stop
from gen.errors import SpecError
from gen.source import Library

T = TypeVar("T")


@contextmanager
def in_order(
    job: Callable[[int], T], count: int, batch: int, library: Library
) -> Iterator[Iterator[T]]:
    """The results of job(0), job(1) and so on, up to the first that raises an error."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    if cores == 1 or count < 4 * batch:
        yield map(job, range(count))
        return
    import multiprocessing  # slow to import

    first = job(0)  # what that reads and compiles, every worker inherits
    batches = [range(count)[start : start + batch] for start in range(1, count, batch)]
    context = multiprocessing.get_context("fork")  # a model does not pickle
    workers: dict[Any, Any] = {}  # by the pipe that it answers through
    sys.stdout.flush()
    try:
        with _undisturbed():
            for core in range(min(cores, len(batches))):
                ours, theirs = context.Pipe(duplex=False)
                share = (job, batches[core::cores], library, theirs, [*workers, ours])
                worker = context.Process(target=_work, args=share)
                worker.start()
                workers[ours] = worker
                theirs.close()
        yield chain([first], _answers(workers, len(batches), library))
    finally:
        with _undisturbed():
            for worker in workers.values():
                worker.terminate()
            for worker in workers.values():
                worker.join(timeout=1)
                worker.kill()


@contextmanager
def _undisturbed() -> Iterator[None]:
    """A signal waits, so that no worker is ever without someone to stop it."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _answers(workers: dict[Any, Any], batches: int, library: Library) -> Iterator[Any]:
    for pipe, _ in zip(cycle(workers), range(batches)):
        try:
            results, files, warnings, error = pipe.recv()
        except (EOFError, OSError):
            workers[pipe].join()
            status = workers[pipe].exitcode
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            raise SpecError(f"a worker process {how}, so the run is not complete") from None
        library.files |= files
        library.warn(*warnings)
        yield from results
        if error:
            raise error


def _work(
    job: Callable[[int], Any], batches: list[range], library: Library, pipe: Any, inherited: Any
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and stops us
    signal.signal(signal.SIGTERM, stop)  # so that no file is left half made
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)
    for end in inherited:  # or a killed parent would go unnoticed
        end.close()
    with suppress(BrokenPipeError):
        for batch in batches:
            results, failure = [], None
            with library.own_warnings() as warnings:
                try:
                    for index in batch:
                        results.append(job(index))
                except (SpecError, OSError, MemoryError) as error:
                    failure = error
            pipe.send((results, library.files, list(warnings.values()), failure))
