"""Spreads a long run of jobs over the cores."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from gen.cli.process import STOPS, stop
from gen.errors import SpecError
from gen.source import Library

T = TypeVar("T")

_inherited: tuple[Callable[[int], Any], Library]  # by each worker, since a model does not pickle


@contextmanager
def in_order(
    job: Callable[[int], T], count: int, batch: int, library: Library
) -> Iterator[Iterator[T]]:
    """The results of job(0), job(1) and so on, up to the first that raises an error."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    if cores == 1 or count < 4 * batch:
        yield map(job, range(count))
        return
    import multiprocessing  # these are slow to import
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    global _inherited
    first, _inherited = job(0), (job, library)  # what that reads and compiles, they inherit too
    batches = [range(count)[start : start + batch] for start in range(1, count, batch)]
    pool = ProcessPoolExecutor(cores, multiprocessing.get_context("fork"), _start_worker)
    sys.stdout.flush()
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)  # until each worker can be stopped
        answers = [pool.submit(_run_batch, numbers) for numbers in batches]
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)
        yield _results(first, answers, library)
    except BrokenProcessPool:
        raise SpecError("a worker process was killed, so the run is not complete") from None
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)
        for worker in multiprocessing.active_children():
            worker.terminate()
        pool.shutdown()


def _results(first: T, answers: list[Any], library: Library) -> Iterator[T]:
    yield first
    while answers:
        results, files, warnings, error = answers.pop(0).result()
        library.files |= files
        library.warn(*warnings)
        yield from results
        if error:
            raise error


def _start_worker() -> None:
    import multiprocessing

    def end_with(parent: Any) -> None:
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=end_with, args=[multiprocessing.parent_process()], daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and stops us
    signal.signal(signal.SIGTERM, stop)  # so that no file is left half made
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)


def _run_batch(numbers: range) -> tuple[Any, ...]:
    (job, library), results, failure = _inherited, [], None
    with library.own_warnings() as warnings:
        try:
            for number in numbers:
                results.append(job(number))
        except (SpecError, OSError, MemoryError) as error:
            failure = error
        except SystemExit:  # the pool would take it for a result, and go on
            os._exit(1)
    return results, library.files, list(warnings.values()), failure
