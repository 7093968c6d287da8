"""A kernel's global memory, LDS and scratch, as bytes. Every access is held to their bounds."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from gen.errors import SpecError, plural
from gen.verify.kernel.banks import BankUse, bank_use
from gen.verify.kernel.batch import RaceFinder
from gen.verify.kernel.buffers import Buffers
from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.pages import Cells
from gen.verify.machine import SEED, Fault, Numbers, Request

SAMPLED = 2  # runs of an instruction whose bank conflicts are counted
AT_LAUNCH = "; if the launch adds LDS, declare it under 'kernel', as in "
AT_LAUNCH += "`lds: {Shared: {type: u8, shape: {i: 4096}}}`"


class Memory:
    """The memories of one batch of workgroups."""

    def __init__(self, dispatch: Dispatch, buffers: Buffers, races: RaceFinder) -> None:
        self.dispatch, self.buffers, self.races = dispatch, buffers, races
        self.bank_uses: dict[int, BankUse] | None = None  # by position, where they are kept
        self.watchers: list[Callable[[Request, Numbers, bool], None]] = []  # of cells, and writes
        self.changes = 0  # how many stores have changed a byte
        self.finds_races, self.fingerprint = True, 0  # of the accesses so far, in their order
        self._runs = Counter[int]()
        random = np.random.default_rng([SEED, races.first_wave, 1])
        scratch = races.slots * dispatch.lanes * dispatch.scratch_bytes
        self.data: dict[str, Cells] = {"global": buffers.data}
        for name, size in ("lds", dispatch.lds_bytes), ("scratch", scratch):
            self.data[name] = np.frombuffer(bytearray(random.bytes(races.groups * size)), np.uint8)

    def _count_conflicts(self, request: Request, writes: bool) -> None:
        uses, at = self.bank_uses, request.action.position
        if uses is not None and "lds" in request.action.op.tags:
            self._runs[at] += 1
            if self._runs[at] <= SAMPLED and (use := bank_use(request, writes)):
                uses[at] = max(uses.get(at, use), use, key=lambda it: it.conflicts)

    def load(self, request: Request) -> Numbers:
        (cells, regions), buffers = self._cells(request, False), self.buffers
        may_change = regions is not None and (buffers.is_free | buffers.has_outputs)[regions].any()
        if self.finds_races and not request.is_stored and (request.memory == "lds" or may_change):
            self.races.read(request, cells, self.name)
        return self.data[request.memory][cells].view(f"<u{request.size}")[:, 0]

    def store(self, request: Request, bits: Numbers) -> None:
        (cells, regions), data = self._cells(request, True), self.data[request.memory]
        new = bits.astype(f"<u{request.size}")[:, None].view(np.uint8)
        changed = data[cells] != new
        if regions is not None:
            is_kept = ~(self.buffers.is_free[regions, None] | self.buffers.is_output[cells])
            for index, byte in np.argwhere(changed & is_kept)[:1]:
                what = f"{self.buffers.name(cells[index, byte])}, which is neither an output"
                raise self._fault(request, index, f"changes {what} nor clobbered")
        data[cells] = new
        self.changes += bool(changed.any())
        if self.finds_races and request.memory != "scratch":
            self.races.write(request, cells, self.name, changed, lambda: data[cells] != new)

    def _cells(self, request: Request, writes: bool) -> tuple[Numbers, Numbers | None]:
        """The bytes of each access, as indices of `data`; and in global memory, its region."""
        addresses, size, dispatch, regions = request.addresses, request.size, self.dispatch, None
        if size not in (1, 2, 4, 8):
            origin = request.action.op.instruction.origin
            raise SpecError(f"a value in memory cannot be {size} bytes", origin.loc)
        if request.memory == "lds":
            offsets, ends = addresses, np.array(dispatch.lds_bytes)
            groups = request.waves // dispatch.slots
            if request.members is not None:
                groups = dispatch.group_of(groups, request.members)
            if groups.min() < 0:
                what = f"reaches past the {plural(dispatch.members, 'workgroup')} of its cluster"
                raise self._fault(request, int(groups.argmin()), what)
            starts = groups * ends
        elif request.memory == "scratch":
            offsets, ends = addresses, np.array(dispatch.scratch_bytes)
            starts = (request.waves * dispatch.lanes + request.lanes) * ends
        else:
            regions, offsets = self.buffers.locate(addresses)
            ends, starts = self.buffers.sizes[regions], self.buffers.starts[regions]
        if (outside := (offsets < 0) | (offsets > ends - size)).any():
            where = self._outside(request.memory, int(addresses[index := int(outside.argmax())]))
            raise self._fault(request, index, f"reaches {where}")
        cells = (firsts := starts + offsets)[:, None] + np.arange(size)
        own = request.action.position, firsts.tobytes(), request.where.tobytes()
        self.fingerprint = hash((self.fingerprint, *own))
        self._count_conflicts(request, writes)
        if self.finds_races:
            self.races.see(request, cells, regions)
        for watcher in self.watchers:
            watcher(request, cells, writes)
        return cells, regions

    def _outside(self, memory: str, address: int) -> str:
        dispatch = self.dispatch
        if memory == "lds":
            fix = AT_LAUNCH * (not dispatch.stated_lds and dispatch.is_foreign)
            return f"byte {address:,} of LDS, and the kernel has {dispatch.lds_bytes:,}{fix}"
        if memory == "scratch":
            return f"byte {address:,} of scratch, and a lane has {dispatch.scratch_bytes:,}"
        return f"address {address % (1 << 64):#x}, {self.buffers.outside(address)}"

    def name(self, memory: str, cell: int) -> str:
        if memory == "global":
            return self.buffers.name(cell)
        byte, arrays = cell % self.dispatch.lds_bytes, self.dispatch.declared.lds
        holders = [array for array in arrays if 0 <= byte - array.offset < array.bytes]
        names = (f" ({array.element_at(byte - array.offset)})" for array in holders)
        return f"byte {byte:,} of LDS{''.join(names)}"

    def _fault(self, request: Request, index: int, what: str) -> Fault:
        op, who = request.action.op, self.races.who(int(request.waves[index]), request.lane(index))
        return Fault(op.instruction.origin.problem(f"in {who}, {op.label} {what}"))
