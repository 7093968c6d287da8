"""A kernel's global memory and its LDS, as bytes. Every access is held to their bounds."""

from collections import Counter

import numpy as np

from gen.errors import SpecError, plural
from gen.verify.kernel.banks import BankUse, bank_use
from gen.verify.kernel.launch import APART, Dispatch, address_of
from gen.verify.kernel.races import Races
from gen.verify.machine import SEED, Fault, Numbers, Request, State

SAMPLED = 2  # runs of an instruction whose bank conflicts are counted


class Buffers:
    """Global memory, end to end."""

    def __init__(self, dispatch: Dispatch, start: State) -> None:
        self.arrays = list(dispatch.launch.arrays.values())
        parts = [np.frombuffer(dispatch.arguments, np.uint8)]
        parts += [start.words[a.name].astype("<u4").ravel().view(np.uint8) for a in self.arrays]
        self.data = np.concatenate(parts)
        self.starts = np.cumsum([0, *map(len, parts)])
        self.sizes = np.array([len(parts[0]), *(array.bytes for array in self.arrays)])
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
        return self.arrays[region - 1].element_at(byte) if region else f"argument byte {byte}"

    def outside(self, address: int) -> str:
        region, offset = map(int, self.locate(np.array(address)))
        name = self.arrays[region - 1].name if region else "the arguments"
        extent = self.sizes[region]
        if abs(offset) >= 1 << APART - 1:
            return "which is near no argument"
        if 0 <= offset + (1 << 32) < extent or 0 <= offset - (1 << 32) < extent:
            side = "below" if offset < 0 else "above"
            return f"4 GiB {side} a byte of {name}: a carry or a sign may be lost"
        if offset < 0:
            return f"{plural(-offset, 'byte')} before {name}"
        return f"which is byte {offset:,} of the {extent:,} of {name}"


class Memory:
    """The global memory and the LDS of one batch of workgroups."""

    def __init__(self, dispatch: Dispatch, buffers: Buffers, races: Races) -> None:
        self.buffers, self.races = buffers, races
        self.lds_arrays, self.lds_bytes = dispatch.declared.lds, dispatch.lds_bytes
        self.bank_uses: dict[int, BankUse] | None = None  # by position, where they are kept
        self._runs = Counter[int]()
        random = np.random.default_rng([SEED, races.first_wave, 1])
        lds_data = np.frombuffer(bytearray(random.bytes(races.groups * self.lds_bytes)), np.uint8)
        self.lanes, self.scratch_bytes = dispatch.lanes, dispatch.scratch_bytes
        threads = races.groups * races.slots * self.lanes
        scratch = np.frombuffer(bytearray(random.bytes(threads * self.scratch_bytes)), np.uint8)
        self.data = {"global": buffers.data, "lds": lds_data, "scratch": scratch}

    def _count_conflicts(self, request: Request, writes: bool) -> None:
        uses, at = self.bank_uses, request.action.position
        if uses is not None and "lds" in request.action.op.tags:
            self._runs[at] += 1
            if self._runs[at] <= SAMPLED and (use := bank_use(request, writes)):
                uses[at] = max(uses.get(at, use), use, key=lambda it: it.conflicts)

    def load(self, request: Request) -> Numbers:
        cells = self._cells(request)
        self._count_conflicts(request, False)
        if request.memory == "lds" or (
            request.memory == "global" and self.buffers.may_change[cells].any()
        ):
            self.races.access(request, cells, False, self._name)
        return self.data[request.memory][cells].view(f"<u{request.size}")[:, 0]

    def store(self, request: Request, bits: Numbers) -> None:
        cells, data = self._cells(request), self.data[request.memory]
        self._count_conflicts(request, True)
        new = bits.astype(f"<u{request.size}")[:, None].view(np.uint8)
        if request.memory == "global":
            strays = np.argwhere((data[cells] != new) & ~self.buffers.may_change[cells])
            for index, byte in strays[:1]:
                what = f"{self.buffers.name(cells[index, byte])}, which is neither an output"
                raise self._fault(request, index, f"changes {what} nor clobbered")
        if request.memory != "scratch" and "atomic" not in request.action.op.tags:
            self.races.access(request, cells, True, self._name)
        data[cells] = new

    def _cells(self, request: Request) -> Numbers:
        """The bytes of each access, as indices of `data`."""
        addresses, size = request.addresses, request.size
        if size not in (1, 2, 4, 8):
            origin = request.action.op.instruction.origin
            raise SpecError(f"a value in memory cannot be {size} bytes", origin.loc)
        if request.memory == "lds":
            offsets, ends = addresses, np.array(self.lds_bytes)
            starts = request.waves // self.races.slots * self.lds_bytes
        elif request.memory == "scratch":
            offsets, ends = addresses, np.array(self.scratch_bytes)
            starts = (request.waves * self.lanes + request.lanes) * self.scratch_bytes
        else:
            regions, offsets = self.buffers.locate(addresses)
            ends, starts = self.buffers.sizes[regions], self.buffers.starts[regions]
        if (outside := (offsets < 0) | (offsets > ends - size)).any():
            address = int(addresses[index := int(outside.argmax())])
            what = f"byte {address:,} of LDS, and the kernel has {self.lds_bytes:,}"
            if request.memory == "scratch":
                what = f"byte {address:,} of scratch, and a lane has {self.scratch_bytes:,}"
            if request.memory == "global":
                what = f"address {address % (1 << 64):#x}, {self.buffers.outside(address)}"
            raise self._fault(request, index, f"reaches {what}")
        return np.asarray((starts + offsets)[:, None] + np.arange(size))

    def _name(self, memory: str, cell: int) -> str:
        if memory == "global":
            return self.buffers.name(cell)
        byte = cell % self.lds_bytes
        holders = [array for array in self.lds_arrays if 0 <= byte - array.offset < array.bytes]
        names = (f" ({array.element_at(byte - array.offset)})" for array in holders)
        return f"byte {byte:,} of LDS{''.join(names)}"

    def _fault(self, request: Request, index: int, what: str) -> Fault:
        op, who = request.action.op, self.races.who(int(request.waves[index]), request.lane(index))
        return Fault(op.instruction.origin.problem(f"in {who}, {op.label} {what}"))
