"""The other orders to run a kernel in, where its answer could depend on them with no race."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.threads import Threads
from gen.verify.kernel.threads.flags import uses_coherent_results
from gen.verify.kernel.trial import Watch
from gen.verify.kernel.workgroups import Workgroups

AHEAD = 3  # so many run ahead, one after another; and then all the rest


def other_orders(dispatch: Dispatch) -> Iterator[Watch]:
    """Each sets up the runner of one more trial."""
    if dispatch.groups > 1 and (dispatch.has_atomics or dispatch.polls):
        yield from (partial(_favour_workgroups, step) for step in (1, -1))
    if dispatch.program.cfg.isa.independent_threads and uses_coherent_results(dispatch):
        yield from (partial(_favour_half_waves, step) for step in (1, -1))
    if dispatch.lone_tests:
        yield _let_tests_pass


def _favour_workgroups(step: int, runner: Workgroups, groups: range) -> None:
    runner.rank = np.minimum(runner.group[::step], AHEAD)


def _favour_half_waves(step: int, runner: Workgroups, groups: range) -> None:
    lanes = runner.memory.dispatch.lanes
    halves = runner.waves.threads % (runner.slots * lanes) // (lanes // 2)
    runner.rank = np.minimum(halves[::step, ::step], AHEAD)


def _let_tests_pass(runner: Workgroups, groups: range) -> None:
    assert isinstance(runner, Threads)
    runner.holds.fails_at_first = set()
