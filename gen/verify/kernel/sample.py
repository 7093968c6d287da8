"""For a launch too large to run whole: runs some workgroups, and compares what they write."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product
from math import prod

import numpy as np

from gen import limits
from gen.errors import Loc, Problem
from gen.model import Meaning, ValueDecl
from gen.verify.kernel import parts
from gen.verify.kernel.buffers import Buffers
from gen.verify.kernel.comparison import Comparison
from gen.verify.kernel.contract import KernelContract
from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.shadow import position_of
from gen.verify.kernel.trial import Trial, Watch
from gen.verify.kernel.workgroups import Workgroups
from gen.verify.machine import SEED, Numbers, Place, Request, State, Unmodelled, distinct
from gen.verify.trials import Trials

FEWEST, MOST = 6, 64  # workgroups
DRAWN = 8 * 131_071  # elements of an input, which then repeat


class Sample:
    """One trial, of as many workgroups as the budget allows."""

    def __init__(self, dispatch: Dispatch, comparison: Comparison) -> None:
        self.dispatch, self.comparison = dispatch, comparison
        self.listing = dispatch.program.listing
        self.meaning = self.listing.body.computes
        self.pools, self.outputs = dict[str, Numbers](), dict[str, str]()  # each output's array
        self.stored = defaultdict[int, list[Numbers]](list)  # cells, by workgroup
        if meaning := self.meaning:
            axes = parts.axes_of(self.listing, meaning)
            corner = axes | {name: axes[name][:1] for name in meaning.free}
            contract = next(parts.contracts(self.listing, meaning, corner))
            self.pools = dict(_drawn(contract))
            self.outputs = {name: contract.places[name].file for name in contract.outputs}

    def run(self, *watches: Watch) -> Trial:
        dispatch = self.dispatch
        count = max(1, min(MOST, dispatch.groups) // dispatch.members)
        dispatch.chosen = dispatch.members_of(_chosen_groups(dispatch.clusters, count))
        trial, room = Trial(dispatch, self._prepared(), self._keep_stores, *watches), FEWEST
        while room > 0 and trial.done < len(dispatch.chosen):
            trial.run_batch(room)
            affordable = limits.RUN_IN_SAMPLE * trial.done // trial.times.total()
            room = max(FEWEST, affordable) - trial.done
        dispatch.chosen = dispatch.chosen[: trial.done]
        if self.meaning:
            self._compare(trial, self.meaning)
        return trial

    def _prepared(self) -> Buffers:
        buffers = Buffers(self.dispatch, 0, self.pools)
        buffers.is_free[[buffers.regions[array] for array in self.outputs.values()]] = True
        return buffers

    def _keep_stores(self, runner: Workgroups, groups: range) -> None:
        def keep(request: Request, cells: Numbers, writes: bool) -> None:
            if writes and request.memory == "global":
                owners = groups.start + request.waves // self.dispatch.slots
                for group in distinct(owners).tolist():
                    self.stored[group].append(cells[owners == group].ravel())

        runner.memory.watchers.append(keep)

    def _offsets(self, trial: Trial, array: str) -> list[Numbers]:
        """For each workgroup that stored to an array, the bytes."""
        region = trial.buffers.regions[array]
        start, size = trial.buffers.starts[region], trial.buffers.sizes[region]
        every = (distinct(np.concatenate(cells)) - start for cells in self.stored.values())
        return [own for at in every if len(own := at[(at >= 0) & (at < size)])]

    def _compare(self, trial: Trial, meaning: Meaning) -> None:
        problems, is_whole = self.comparison.problems, trial.done == self.dispatch.groups
        written = {array: self._offsets(trial, array) for array in self.outputs.values()}
        counts = None if is_whole else trial.last_store
        for name, array in self.outputs.items():
            value, own = meaning.values[name], [parts.axes_of(self.listing, meaning)]
            if not is_whole:
                self._refuse_atomics(trial)
                written_part = partial(parts.part_written, self.listing, meaning, value)
                own = list(map(written_part, written[array]))
            for part in (part for part in own if all(part.values())):
                for contract in parts.contracts(self.listing, meaning, part):
                    start = trial.buffers.gather(contract, at_first=True)
                    self.comparison.compare(trial, contract, start, self._prepared, counts)
                    trial.buffers.allow_outputs(contract)
                    if problems:
                        return
        for array, offsets in written.items():
            problems += self._strays(trial, array, np.concatenate([np.zeros(0, int), *offsets]))
        for name, array in () if problems else self.outputs.items():
            if not is_whole:
                self._refuse_gaps(trial, meaning, meaning.values[name], written[array])

    def _refuse_atomics(self, trial: Trial) -> None:
        for op in (self.dispatch.program[at].op for at in trial.times):
            if "atomic" in op.tags and ("global", "write") in op.memory:
                why = "other workgroups may add to what this writes, so a sample shows nothing"
                raise _too_large(why, op.instruction.origin.loc)

    def _refuse_gaps(
        self, trial: Trial, meaning: Meaning, value: ValueDecl, written: list[Numbers]
    ) -> None:
        """The sample has both ends of the grid, so it should write both ends of an output."""
        axes, groups = parts.axes_of(self.listing, meaning), self.dispatch.groups
        for end in (slice(1), slice(-1, None)):
            corner = KernelContract(self.listing, meaning, {n: it[end] for n, it in axes.items()})
            place, array = corner.places[value.name], corner.arrays[self.outputs[value.name]]
            if not trial.last_store(array.name, byte := place.bit.ravel() // 8).all():
                raise _too_large(
                    f"no workgroup that ran writes {array.element_at(byte[0])}", value.loc
                )
        wanted = prod(len(axes[name]) for name in value.names & axes.keys())
        if (most := max(map(len, written)) * 8 // array.format.width) * groups < wanted:
            why = f"no workgroup that ran writes more than {most:,} elements of {array.name}"
            raise _too_large(f"{why}, so all {groups:,} may miss some of its {wanted:,}", value.loc)

    def _strays(self, trial: Trial, array: str, offsets: Numbers) -> Iterator[Problem]:
        buffers, launch = trial.buffers, self.dispatch.launch
        cells = buffers.cells(array, offsets)
        cells = cells[~buffers.is_output[cells]]
        if len(cells) and not launch.arrays[array].decl.clobbered.holds(launch.scope):
            for cell in cells[buffers.data[cells] != buffers.at_first(cells)][:1]:
                op = self.dispatch.program[int(position_of(trial.shadow.writes[cell]))].op
                what = f"{buffers.name(int(cell))}, which is neither an output nor clobbered"
                yield op.instruction.origin.problem(f"{op.label} changes {what}")


def _too_large(why: str, loc: Loc) -> Unmodelled:
    return Unmodelled(Problem(f"{why}; choose smaller sizes with -D", loc))


def _chosen_groups(grid: list[int], count: int) -> list[int]:
    """The first, the last, the other corners, and seeded ones: along the edges, and anywhere."""
    random = np.random.default_rng(SEED)
    corners = list(product(*(sorted({0, n - 1}) for n in grid)))
    points = [corners[0], corners[-1], *corners]
    for turn in range(8 * count):
        point = [int(random.integers(n)) for n in grid]
        if turn % 2 == 0 and grid[axis := turn // 2 % 2] > 1 and prod(grid) > grid[axis]:
            point[axis] = grid[axis] - 1
        points.append(tuple(point))
    groups = [int(np.ravel_multi_index(point, grid, order="F")) for point in points]
    return list(dict.fromkeys([*groups, *range(count)]))[:count]


def _drawn(contract: KernelContract) -> Iterator[tuple[str, Numbers]]:
    """Plain values for each array that holds floats, or integers of a range."""
    trials = Trials(contract, plain=1)
    for name in sorted({*trials.widths, *contract.ranges}):
        form, file = contract.places[name].format, contract.places[name].file
        count = min(DRAWN, contract.arrays[file].bytes * 8 // form.width + 8) // 8 * 8
        pool = np.zeros(count * form.width // 8 + 8, np.uint8)
        words = State.of_bytes({file: pool[: len(pool) // 4 * 4]})
        place = Place(form, file, np.arange(count) * form.width)
        words.write(place, trials.draw(name, (count, 1, 1)))
        yield file, pool[:-8]
