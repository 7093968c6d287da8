"""A kernel's global memory and its LDS, as bytes. Every access is held to their bounds."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from gen.errors import SpecError, plural, unknown
from gen.expand import MemoryArray
from gen.verify.kernel.counts import conflicts
from gen.verify.kernel.races import Races
from gen.verify.machine import SEED, Fault, Numbers, Request

APART = 34  # buffers lie 2 ** 34 bytes apart, so that a wild address is near its own
BELOW = 16  # each starts this far below a multiple of 4 GiB, so that a lost carry shows
SAMPLED = 2  # runs of an instruction whose bank conflicts are counted
MEMORIES = ("global", "lds")


def address_of(region: int) -> int:
    """Region 0 holds the arguments, and the arrays follow."""
    return (region + 1 << APART) - BELOW * bool(region)


class Buffers:
    """Global memory, end to end."""

    def __init__(
        self, arguments: bytes, arrays: dict[str, MemoryArray], contents: dict[str, Numbers]
    ) -> None:
        self.arrays = list(arrays.values())
        parts = [np.frombuffer(arguments, np.uint8), *(contents[name] for name in arrays)]
        self.data = np.concatenate(parts)
        self.starts = np.cumsum([0, *map(len, parts)])
        self.sizes = np.array([len(arguments), *(array.bytes for array in self.arrays)])
        self.addresses = np.array(list(map(address_of, range(len(parts)))))
        self.may_change = np.zeros(len(self.data), bool)

    def part(self, of: Numbers, name: str) -> Numbers:
        """An array's own, of anything that has an item for each byte."""
        region = [array.name for array in self.arrays].index(name) + 1
        return of[self.starts[region] : self.starts[region + 1]]

    def locate(self, addresses: Numbers) -> tuple[Numbers, Numbers]:
        """The nearest region, and how far into it."""
        regions = np.clip((addresses + (1 << APART - 1) >> APART) - 1, 0, len(self.arrays))
        return regions, addresses - self.addresses[regions]

    def name(self, cell: int) -> str:
        region = int(np.searchsorted(self.starts, cell, "right")) - 1
        byte = cell - int(self.starts[region])
        return (
            self.arrays[region - 1].element_at(byte) if region else f"byte {byte} of the arguments"
        )

    def outside(self, address: int) -> str:
        region, offset = map(int, self.locate(np.array(address)))
        name, extent = (
            self.arrays[region - 1].name if region else "the arguments",
            self.sizes[region],
        )
        if abs(offset) >= 1 << APART - 1:
            return "which is near no argument"
        if 0 <= offset + (1 << 32) < extent or 0 <= offset - (1 << 32) < extent:
            side = "below" if offset < 0 else "above"
            return f"4 GiB {side} a byte of {name}: a carry or a sign may be lost"
        if offset < 0:
            return f"{plural(-offset, 'byte')} before {name}"
        return f"which is byte {offset:,} of the {extent:,} of {name}"


class Memory:
    """What one batch of workgroups sees."""

    def __init__(
        self,
        buffers: Buffers,
        lds: list[MemoryArray],
        lds_bytes: int,
        races: Races,
        describe: Callable[[int, int | None], str],
    ) -> None:
        self.buffers, self.lds_arrays, self.lds_bytes, self.races = buffers, lds, lds_bytes, races
        self.describe = describe
        self.conflicts: dict[int, int] | None = None  # by position, where they are counted
        self._runs = Counter[int]()
        random = np.random.default_rng([SEED, races.first_wave, 1])
        lds_data = np.frombuffer(bytearray(random.bytes(races.groups * lds_bytes)), np.uint8)
        self.data = {"global": buffers.data, "lds": lds_data}

    def _count_conflicts(self, request: Request, writes: bool) -> None:
        op, at = request.action.op, request.action.position
        if self.conflicts is not None and op.isa.banks and "lds" in op.tags:
            self._runs[at] += 1
            if self._runs[at] <= SAMPLED:
                self.conflicts[at] = max(
                    self.conflicts.get(at, 0), conflicts(request, writes, op.isa.banks)
                )

    def load(self, request: Request) -> Numbers:
        cells = self._cells(request)
        self._count_conflicts(request, False)
        if request.memory == "lds" or self.buffers.may_change[cells].any():
            self.races.access(request, cells, False, self._name)
        return self.data[request.memory][cells].view(f"<u{request.size}")[:, 0]

    def store(self, request: Request, bits: Numbers) -> None:
        cells, data = self._cells(request), self.data[request.memory]
        self._count_conflicts(request, True)
        new = bits.astype(f"<u{request.size}")[:, None].view(np.uint8)
        if (
            request.memory == "global"
            and (stray := (data[cells] != new) & ~self.buffers.may_change[cells]).any()
        ):
            index, byte = np.argwhere(stray)[0]
            element = self.buffers.name(cells[index, byte])
            what = f"changes {element}, which is neither an output nor clobbered"
            raise self._fault(request, index, what)
        self.races.access(request, cells, True, self._name)
        data[cells] = new

    def _cells(self, request: Request) -> Numbers:
        """The bytes of each access, as indices of `data`."""
        addresses, size = request.addresses, request.size
        if request.memory not in MEMORIES or size not in (1, 2, 4, 8):
            message = (
                unknown("memory", request.memory, MEMORIES)
                if size in (1, 2, 4, 8)
                else f"a value in memory cannot be {size} bytes"
            )
            raise SpecError(message, request.action.op.instruction.origin.loc)
        ends: Numbers | int
        if request.memory == "lds":
            offsets, ends, starts = (
                addresses,
                self.lds_bytes,
                request.waves // self.races.slots * self.lds_bytes,
            )
        else:
            regions, offsets = self.buffers.locate(addresses)
            ends, starts = self.buffers.sizes[regions], self.buffers.starts[regions]
        if (outside := (offsets < 0) | (offsets > ends - size)).any():
            address = int(addresses[index := int(outside.argmax())])
            if request.memory == "lds":
                raise self._fault(
                    request,
                    index,
                    f"reaches byte {address:,} of LDS, and the kernel has {self.lds_bytes:,}",
                )
            raise self._fault(
                request,
                index,
                f"reaches address {address % (1 << 64):#x}, {self.buffers.outside(address)}",
            )
        return np.asarray((starts + offsets)[:, None] + np.arange(size))

    def _name(self, memory: str, cell: int) -> str:
        if memory == "global":
            return self.buffers.name(cell)
        byte = cell % self.lds_bytes
        named = [
            a.element_at(byte - a.offset) for a in self.lds_arrays if 0 <= byte - a.offset < a.bytes
        ]
        return f"byte {byte:,} of LDS" + "".join(f" ({name})" for name in named)

    def _fault(self, request: Request, index: int, what: str) -> Fault:
        op, who = (
            request.action.op,
            self.describe(self.races.first_wave + int(request.waves[index]), request.lane(index)),
        )
        return Fault(op.instruction.origin.problem(f"in {who}, {op.label} {what}"))
