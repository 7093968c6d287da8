"""A kernel's arguments and arrays, end to end. A byte of them goes by its place there, its cell."""

from collections.abc import Mapping

import numpy as np

from gen import limits
from gen.errors import plural
from gen.verify.kernel.contract import KernelContract
from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.pages import Cells, Paged, zeros
from gen.verify.machine import SEED, Numbers, State

POOL = 1_048_573  # a prime, so that no two rows of a large array are alike


class Buffers:
    """Global memory. Each array starts as a pool of bytes, which repeats if the array is longer."""

    def __init__(self, dispatch: Dispatch, seed: int, pools: Mapping[str, Numbers] = {}) -> None:
        """An array without a pool gets random bits."""
        self.arrays, self.apart = list(dispatch.launch.arrays.values()), dispatch.apart
        self.regions = {array.name: n for n, array in enumerate(self.arrays, 1)}
        random = np.random.default_rng([SEED, seed])
        self.pools = [np.frombuffer(dispatch.arguments, np.uint8)]
        for array in self.arrays:
            noise = np.frombuffer(random.bytes(min(array.bytes + 1, 8 * POOL)), np.uint8)
            self.pools.append(pools.get(array.name, noise))
        self.sizes = np.array([len(self.pools[0]), *(array.bytes for array in self.arrays)])
        self.starts = np.cumsum([0, *(self.sizes // 8 * 8 + 16)])
        self.addresses = np.array(list(map(dispatch.address_of, range(len(self.sizes)))))
        self.size = int(self.starts[-1])
        self.is_paged = self.size > limits.DENSE_BYTES
        self.data: Cells = Paged(np.uint8, self.at_first)
        if not self.is_paged:
            self.data = np.concatenate(list(map(np.resize, self.pools, np.diff(self.starts))))
        scope, computes = dispatch.launch.scope, dispatch.program.listing.body.computes
        is_free = [not computes or array.decl.clobbered.holds(scope) for array in self.arrays]
        self.is_free = np.array([False, *is_free])  # by region: any of its bytes may change
        self.has_outputs = np.zeros_like(self.is_free)
        self.is_output = zeros(self.size, bool, self.is_paged)

    def region_of(self, cells: Numbers) -> Numbers:
        return np.asarray(np.searchsorted(self.starts[:-1], cells, "right") - 1)

    def at_first(self, cells: Numbers) -> Numbers:
        """What some cells held before the kernel ran."""
        regions, data = self.region_of(cells), np.zeros(cells.shape, np.uint8)
        for region in range(regions.min(), regions.max() + 1):
            pool, chosen = self.pools[region], regions == region
            if len(pool):
                data[chosen] = pool[(cells[chosen] - self.starts[region]) % len(pool)]
        return data

    def cells(self, name: str, offsets: Numbers) -> Numbers:
        return np.asarray(self.starts[self.regions[name]] + offsets)

    def allow_outputs(self, contract: KernelContract) -> None:
        for name, offsets in contract.output_bytes():
            self.is_output[self.cells(name, offsets)] = self.has_outputs[self.regions[name]] = True

    def gather(self, contract: KernelContract, at_first: bool = False) -> State:
        """The words that a contract names: as they are now, or as they were."""
        read = self.at_first if at_first else self.data.__getitem__
        return State.of_bytes({n: read(self.cells(n, at)) for n, at in contract.offsets.items()})

    def scatter(self, contract: KernelContract, state: State) -> None:
        for name, offsets in contract.offsets.items():
            self.data[self.cells(name, offsets)] = state.words[name].ravel().view(np.uint8)

    def locate(self, addresses: Numbers) -> tuple[Numbers, Numbers]:
        """The nearest region, and how far into it."""
        nearest = (addresses + (1 << self.apart - 1) >> self.apart) - 1
        regions = np.clip(nearest, 0, len(self.arrays))
        return regions, addresses - self.addresses[regions]

    def name(self, cell: int) -> str:
        byte = cell - int(self.starts[region := int(self.region_of(np.array(cell)))])
        return self.arrays[region - 1].element_at(byte) if region else f"argument byte {byte}"

    def outside(self, address: int) -> str:
        region, offset = map(int, self.locate(np.array(address)))
        name = self.arrays[region - 1].name if region else "the arguments"
        extent = self.sizes[region]
        if abs(offset) >= 1 << self.apart - 1:
            return "which is near no argument"
        if 0 <= offset + (1 << 32) < extent or 0 <= offset - (1 << 32) < extent:
            side = "below" if offset < 0 else "above"
            where = f", {'before' if offset < 0 else 'past'} its bounds" * bool(extent >> 30)
            return f"4 GiB {side} a byte of {name}{where}: a carry or a sign may be lost"
        if offset < 0:
            return f"{plural(-offset, 'byte')} before {name}"
        return f"which is byte {offset:,} of the {extent:,} of {name}"
