"""How a kernel starts, as its descriptor says: its arguments, its waves and their registers."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from gen import limits
from gen.analysis import Assembly
from gen.analysis.loops import Loop, loop_at, peeled_polls
from gen.errors import Problem, SpecError, plural, unknown
from gen.expand import Listing
from gen.model.isa import Preset
from gen.render.kernel import symbol, three
from gen.verify.kernel.metadata import first_hidden, slots_of, unlike_metadata
from gen.verify.machine import (
    WORD,
    Numbers,
    Place,
    Program,
    State,
    compiled,
    numbers,
    random_state,
    words_of,
)

ARGUMENTS_END = 64  # their memory ends at a multiple of this, and compilers read up to there
APART = 34  # arrays lie at least 2 ** 34 bytes apart, so that a wild address is near its own
MOST_LOOPS = 64  # that are watched for waves which never leave them
MOST_LDS = 16 << 20  # or scratch, where a target does not say
BELOW = 16  # each starts this far below a multiple of 4 GiB, so that a lost carry shows


def find_kernel(listing: Listing, assembly: Assembly) -> str:
    """The symbol of the spec's kernel, among those of the assembly."""
    kernel, names = listing.body.kernel, list(assembly.kernels)
    assert kernel
    name = names[0] if len(names) == 1 and not kernel.name else symbol(listing)
    if not names:
        message = f"{listing.spec.name} is a kernel, and the assembly has no kernel descriptor"
        raise SpecError(message, kernel.loc)
    if name not in names or (assembly.is_read_back and name not in assembly.labels):
        message = f"the assembly has no code for this: {unknown('kernel', name, names)}"
        raise SpecError(f"{message}. Say which one with 'name', under 'kernel'", kernel.loc)
    return name


class Dispatch:
    """One launch of a kernel on the emulator. `settings` are those of its descriptor."""

    def __init__(self, program: Program, settings: dict[str, int], metadata: Any = None) -> None:
        listing, target = program.listing, program.listing.target
        assert listing.memory
        if not (rules := listing.isa.launching):
            raise SpecError(f"{target.name} does not say how a kernel starts", target.loc)
        self.program, self.rules, self.lanes = program, rules, target.lanes
        self.declared, self.launch = listing.memory, listing.launch
        self.threads, self.grid = three(self.declared.threads), three(self.launch.grid)
        self.slots = -(-prod(self.threads) // self.lanes)  # waves in a workgroup
        self.groups, self.preset = prod(self.grid), set[tuple[str, int]]()  # words that it sets
        self.cluster = three(self.declared.cluster)
        self.clusters = [size // n for size, n in zip(self.grid, self.cluster, strict=True)]
        self.members = prod(self.cluster)
        self.starts_early = self.declared.kernel.starts_early.holds(listing.scope)
        sizes = {"threads": self.threads, "grid": self.grid, "dimensions": len(self.launch.grid)}
        sizes |= {"cluster": self.cluster, "declared_lds": self.declared.lds_bytes}
        self.scope = target.scope | rules.defaults | settings | sizes
        self.scope["target"] = listing.scope["target"]
        self.stated_lds = rules.lds_bytes.integer(self.scope, "'lds_bytes'")
        self.lds_bytes = self.stated_lds or self.declared.lds_bytes
        self.scratch_bytes = rules.scratch_bytes.integer(self.scope, "'scratch_bytes'")
        self.arg_bytes = rules.arg_bytes.integer(self.scope, "'arg_bytes'")
        self.metadata: dict[str, Any] = metadata or {}
        self.arg_slots = slots_of(self.declared, self.metadata)
        self.is_foreign = not any(it.origin.line for it in program.cfg.instructions)
        self.chosen: Sequence[int] = range(self.groups)  # the workgroups to run, in order
        if self.members > self.cluster[0] and self.groups <= limits.WAVES:
            self.chosen = self.members_of(range(prod(self.clusters)))
        self.bytes = sum(array.bytes for array in self.launch.arrays.values())
        largest = max((array.bytes for array in self.launch.arrays.values()), default=0)
        self.apart = max(APART, largest.bit_length() + 2)
        if largest > limits.ARRAY_BYTES:
            message = f"an array is limited to {limits.ARRAY_BYTES >> 30} GiB"
            message += f", not {largest >> 30:,}"
            raise SpecError(f"{message}; choose smaller sizes with -D", self.declared.kernel.loc)

    def address_of(self, region: int) -> int:
        """Where a region of global memory starts. Region 0 has the arguments; the arrays follow."""
        return (region + 1 << self.apart) - BELOW * bool(region)

    def members_of(self, clusters: Sequence[int]) -> list[int]:
        """The workgroups of some clusters, each one's by their rank."""
        corners = np.array(np.unravel_index(clusters, self.clusters, order="F")).T * self.cluster
        ranks = np.array(np.unravel_index(range(self.members), self.cluster, order="F")).T
        places = (corners[:, None] + ranks).reshape(-1, 3).T
        return list(np.ravel_multi_index(tuple(places), self.grid, order="F").tolist())

    def group_of(self, own: Numbers, members: Numbers) -> Numbers:
        """In a batch: a member of each one's cluster, or below 0 itself; -1 if there is none."""
        groups = np.where(members < 0, own, own - own % self.members + members)
        return np.where(members < self.members, groups, -1)

    @cached_property
    def tensor_maps(self) -> dict[int, dict[str, Any]]:
        """By the address of each argument, what formulas see of it. Lists have all five indices."""
        maps, regions = {}, list(self.launch.arrays)
        for name, facts in self.launch.tensor_maps.items():
            size = self.launch.arrays[facts["of"]].format.width // 8
            lists = {key: facts[key] for key in ("bounds", "box")}
            lists["strides"] = [size, *facts["strides"]]
            own = facts | {key: [*items, 1, 1, 1, 1][:5] for key, items in lists.items()}
            own |= {"bytes": size, "rank": len(facts["box"])}
            own["address"] = self.address_of(regions.index(facts["of"]) + 1)
            maps[self.address_of(0) + self.arg_slots[name].offset] = own
        return maps

    def refuse_if_large(self, what: str) -> None:
        """For a caller that needs every array whole, and every workgroup."""
        if self.bytes > limits.WHOLE_BYTES or self.groups * self.slots > limits.WAVES:
            limit = f"{limits.WHOLE_BYTES >> 20} MiB of arrays and {limits.WAVES:,} waves"
            raise SpecError(f"{what} is limited to {limit}; choose smaller sizes")

    @cached_property
    def loops(self) -> dict[int, Loop]:
        """By the position of each branch that goes back."""
        cfg, is_shared = self.program.cfg, self.program.listing.target.is_shared
        return {at: loop_at(cfg, at, is_shared) for at in cfg.back_edges[:MOST_LOOPS]}

    @cached_property
    def lone_tests(self) -> set[int]:
        """The tests of a barrier that are not in a loop which only waits."""
        ops = self.program.cfg.ops
        bodies = [it.body for it in self.loops.values() if not any(ops[n].memory for n in it.body)]
        return {at for at, op in ops.items() if "test" in op.row.effects}.difference(*bodies)

    @cached_property
    def has_atomics(self) -> bool:
        """On global memory."""
        ops = self.program.cfg.ops.values()
        return any("atomic" in op.tags and ("global", "write") in op.memory for op in ops)

    @cached_property
    def guesses(self) -> set[int]:
        return {at for loop in self.loops.values() for at in loop.guesses}

    @cached_property
    def polls(self) -> set[int]:
        polls = {at for loop in self.loops.values() for at in loop.polls}
        return polls | peeled_polls(self.program.cfg, polls)

    def problems(self) -> Iterator[Problem]:
        """Where the descriptor disagrees with the contract, or with the code."""
        ops, target = self.program.cfg.ops, self.program.listing.target
        if not ops:
            yield Problem("the kernel has no instructions", self.declared.kernel.loc)
            return
        entry = ops[self.program.cfg.entry].instruction.origin
        for rule in self.rules.require:
            if not rule.that.holds(self.scope):
                yield entry.problem(rule.message(self.scope))
        if 0 < self.arg_bytes < (size := self.declared.arg_bytes):
            message = f"these take {size} bytes, and the kernel's arguments {self.arg_bytes}"
            yield Problem(message, self.declared.kernel.loc)
        yield from unlike_metadata(self.declared, self.metadata)
        if (size := self.scratch_bytes * self.slots * self.lanes) > MOST_LDS:
            message = f"a workgroup's scratch is limited to {MOST_LDS:,} bytes, not {size:,}"
            yield entry.problem(message)
        if self.lds_bytes > (most := target.facts.get("lds_bytes") or MOST_LDS):
            message = f"the kernel has {self.lds_bytes:,} bytes of LDS"
            yield entry.problem(f"{message}, and {target.name} only {most:,}")
        uses = [(op.instruction.origin, use.operand) for op in ops.values() for use in op.uses]
        for file, granted in self.rules.counts.items():
            count = max(granted.integer(self.scope, "a count", -limits.REGISTERS), 0)
            registers = plural(count, f"'{file}' register")
            for origin, operand in uses:
                if operand.file == file and operand.number + operand.size > count:
                    message = f"is past the {registers} that the descriptor asks for"
                    yield origin.problem(f"{operand.text} {message}")
                    break

    @cached_property
    def arguments(self) -> bytes:
        """The kernel's own, and then those that the runtime adds."""
        slots, data = self.arg_slots, b""
        for name, decl in self.declared.kernel.args.items():
            if decl.tensor_map:
                value = 0
            elif decl.shape:
                value = self.address_of(list(self.launch.arrays).index(name) + 1)
            else:
                value = int(numbers.encode(self.declared.format(decl), self.launch.numbers[name]))
            data = data.ljust(slots[name].offset, b"\0")
            data += value.to_bytes(slots[name].size, "little")
        data += bytes(-len(data) % 8)
        data = data.ljust(min(first_hidden(self.metadata) or 0, MOST_LDS), b"\0")
        if self.arg_bytes > len(data):
            hidden = [word.integer(self.scope, "a hidden argument") for word in self.rules.hidden]
            data += np.array(hidden, "<u4").tobytes()
            data = data.ljust(min(self.arg_bytes, MOST_LDS), b"\0")
        return data + bytes(-len(data) % ARGUMENTS_END)

    def describe(self, wave: int, lane: int | None = None) -> str:
        group, slot = divmod(wave, self.slots)
        ids = np.unravel_index(self.chosen[group], self.grid, order="F")[: len(self.launch.grid)]
        place = ", ".join(map(str, ids))
        noun = "warp" if self.program.cfg.isa.independent_threads else "wave"
        text = f"workgroup {f'({place})' if len(ids) > 1 else place}, {noun} {slot}"
        return text if lane is None else f"{text}, lane {lane}"

    def start(self, groups: range) -> State:
        """The registers of these workgroups' waves: random, but for those that a launch sets."""
        waves = np.arange(groups.start * self.slots, groups.stop * self.slots)[None]
        state = random_state(self.program, self.lanes, waves.size, groups.start)
        lane = np.arange(self.lanes)[:, None]
        thread = waves % self.slots * self.lanes + lane
        names = {"wave": waves % self.slots, "lane": lane} | _ids("thread", thread, self.threads)
        chosen = np.repeat(self.chosen[groups.start : groups.stop], self.slots)
        names |= _ids("group", chosen[None], self.grid)
        words = np.frombuffer(self.arguments, "<u4").tolist()
        scope = self.scope | names | {"arguments": self.address_of(0), "argument_words": words}
        ends = dict[str, int]()
        special = [Preset(name, value=value) for name, value in self.rules.special.items()]
        presets = [preset for preset in self.rules.registers.values() if preset.when.holds(scope)]
        for preset in presets + special:
            first = preset.at.integer(scope, "'at'") if preset.at else ends.get(preset.file, 0)
            ends[preset.file] = first + preset.size.integer(scope, "'size'")
            if preset.value and preset.file in state.words:
                self.preset.update((preset.file, n) for n in range(first, ends[preset.file]))
                for n, register in enumerate(state.words[preset.file][first : ends[preset.file]]):
                    value = compiled(preset.value, frozenset(names))(scope | {"n": n})
                    register[:] = np.asarray(value) & 0xFFFF_FFFF
        self._set_constants(state)
        if enables := self.program.listing.isa.enables:
            exists = (thread < prod(self.threads)).astype(np.int64) << lane % WORD
            masks = exists.reshape(-1, min(WORD, self.lanes), waves.size).sum(axis=1)
            state.words[enables][: len(masks), 0] = masks
        return state

    def _set_constants(self, state: State) -> None:
        """Those in a list of operands, which the reader has given registers."""
        listing = self.program.listing
        for (file, number), constant in self.metadata.get(".constants", {}).items():
            bits = listing.target.register_bits(file)
            kind = "f" if isinstance(constant, float) else "u"
            place = Place(listing.isa.format(f"{kind}{bits}"), file, np.array(number * bits))
            if file in state.words:
                self.preset.update((file, word) for word in words_of(place))
                state.write(place, np.full((1, 1), constant))


def _ids(kind: str, number: Numbers, sizes: list[int]) -> dict[str, Numbers]:
    ids = np.unravel_index(number % prod(sizes), sizes, order="F")
    return {f"{kind}_{axis}": each for axis, each in zip("xyz", ids, strict=True)}
