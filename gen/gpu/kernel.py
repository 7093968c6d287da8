"""A kernel on the GPU: its arrays, its arguments, and which of its results are compared."""

from collections.abc import Iterator
from itertools import cycle
from math import prod

import numpy as np

from gen import limits
from gen.errors import Problem, SpecError, plural
from gen.expand import Listing, MemoryArray
from gen.gpu.driver import Gpu, Start
from gen.gpu.module import Module
from gen.lang import loop_items
from gen.model import Meaning
from gen.verify.kernel.contract import KernelContract
from gen.verify.machine import SEED, Numbers, State, numbers
from gen.verify.report import Report
from gen.verify.strength import Tally
from gen.verify.trials import Trials

MARGIN = 4096  # bytes on each side of an array, where a stray store shows
POOL = 1_000_003  # random elements, which then repeat; a prime, so that no two rows are alike
MOST_COMPARED = 1 << 20
COLD_BYTES, MOST_COPIES = 200 << 20, 64  # several times any L2


class KernelOnGpu:
    """A kernel's arrays on the GPU, its trials there, and a launch for timing."""

    def __init__(self, listing: Listing, gpu: Gpu, text: str) -> None:
        self.listing, self.gpu, self.arrays = listing, gpu, listing.launch.arrays
        if (total := sum(array.bytes for array in self.arrays.values())) > limits.GPU_BYTES:
            limit = f"a run is limited to {limits.GPU_BYTES >> 30} GiB of arrays"
            raise SpecError(f"{limit}, and this has {total:,} bytes", listing.spec.loc)
        self.usual = {name: _usual(a, n) for n, (name, a) in enumerate(self.arrays.items())}
        self.module, self.addresses = Module(gpu, listing, text), self._allocate()
        self.start = self.module.starter(listing.launch, self.addresses, gpu.stream)
        self.contract, self.points, self.is_sample = None, 0, False
        if meaning := listing.body.computes:
            self.contract, self.points = _sampled(listing, meaning)
            self.is_sample = prod(self.contract.grid.shape) < self.points

    def _allocate(self) -> dict[str, int]:
        return {name: self.gpu.allocate(it.nbytes) + MARGIN for name, it in self.usual.items()}

    def compare(self, report: Report) -> None:
        if not (contract := self.contract):
            return
        trials, tally = Trials(contract, plain=1), Tally()
        for number in range(len(trials)):
            before = {name: data.copy() for name, data in self.usual.items()}
            trials.fill(start := State.of_bytes(before, MARGIN), number)
            wanted = contract.expected(start)
            self._upload(before, self.addresses)
            self.gpu.seconds(self.start)
            after = {n: self.gpu.read(self.addresses[n] - MARGIN, d) for n, d in before.items()}
            got = State.of_bytes(after, MARGIN)
            tally.add(contract, start, got, wanted)
            for formula, wrong in contract.wrong_elements(start, got, wanted):
                report.problems.append(Problem(str(wrong), formula.loc))
            report.problems += self._stray_stores(contract, before, after)
            if report.problems:
                return
        report.problems += tally.problems()
        compared = sum(contract.places[name].bit.size for name in contract.outputs)
        which = f"{'a sample of' if self.is_sample else 'all'} {plural(compared, 'element')}"
        how = f"{tally.how}, at {which}, in {plural(len(trials), 'trial')}"
        report.step("results", f"{contract.meaning.text}, {how}")
        of_sample = "inputs, and the bytes round each array, stay"
        report.step("memory", of_sample if self.is_sample else "only outputs change")

    def _upload(self, contents: dict[str, Numbers], addresses: dict[str, int]) -> None:
        for name, data in contents.items():
            self.gpu.write(addresses[name] - MARGIN, data)

    def _stray_stores(
        self, contract: KernelContract, before: dict[str, Numbers], after: dict[str, Numbers]
    ) -> Iterator[Problem]:
        changed = {name: before[name] != after[name] for name in before}
        for name, cells in contract.output_bytes():
            inside = changed[name][MARGIN:][: self.arrays[name].bytes]
            inside[slice(None) if self.is_sample else cells] = False
        for name, array in self.arrays.items():
            if array.decl.clobbered.holds(contract.scope):
                changed[name][MARGIN:][: array.bytes] = False
            if changed[name].any():
                byte = int(changed[name].argmax()) - MARGIN
                what = f"byte {byte:,} of {name}, which has {array.bytes:,}"
                if 0 <= byte < array.bytes:
                    what = f"{array.element_at(byte)}, which is neither an output nor clobbered"
                yield Problem(f"the kernel changes {what}", array.decl.loc)

    def to_time(self, is_cold: bool) -> tuple[Start, int]:
        """A launch, and its points of `computes`. A cold one takes copies of the arrays in turn."""
        size = sum(data.nbytes for data in self.usual.values()) or COLD_BYTES
        copies = min(-(-COLD_BYTES // size), MOST_COPIES) if is_cold else 1
        self._upload(self.usual, self.addresses)
        starts = [self.start]
        for addresses in (self._allocate() for _ in range(copies - 1)):
            self._upload(self.usual, addresses)
            starts.append(self.module.starter(self.listing.launch, addresses, self.gpu.stream))
        turns = cycle(starts)
        return lambda: next(turns)(), self.points


def _usual(array: MemoryArray, seed: int) -> Numbers:
    """Bytes, with both margins. A chip draws less power on plain data, so floats are normal."""
    random, form = np.random.default_rng([SEED, seed]), array.format
    count = min(POOL, array.bytes + 2 * MARGIN)
    if form.dtype and form.bits % 8 == 0:
        pool = numbers.encode(form, random.standard_normal(count)).astype(f"<u{form.bits // 8}")
    else:
        pool = random.integers(0, 256, count, np.uint8)
    return np.resize(pool.view(np.uint8), -(-array.bytes // 8) * 8 + 2 * MARGIN)


def _sampled(listing: Listing, meaning: Meaning) -> tuple[KernelContract, int]:
    """The contract for some values of each index that is not summed over; and all its points."""
    scope = listing.launch.scope
    axes = {name: over.converted(scope, loop_items) for name, over in meaning.loops.items()}
    counts = {name: len(items) for name, items in axes.items()}
    points, free = prod(counts.values()), meaning.free
    while prod(counts.values()) > limits.POINTS or prod(counts[n] for n in free) > MOST_COMPARED:
        largest = max(free, key=counts.__getitem__, default="")
        if counts.get(largest, 0) <= 2:
            break
        counts[largest] = counts[largest] * 9 // 10
    random, samples = np.random.default_rng(SEED), {}
    for name in (name for name in free if counts[name] < len(axes[name])):
        # One from each of equal parts, so that every block of a tiling has some; and both ends.
        edges = np.linspace(0, len(axes[name]), counts[name] + 1).astype(int)
        chosen = random.integers(edges[:-1], edges[1:])
        chosen[[0, -1]] = 0, len(axes[name]) - 1
        samples[name] = [axes[name][n] for n in chosen.tolist()]
    return KernelContract(listing, meaning, samples), points
