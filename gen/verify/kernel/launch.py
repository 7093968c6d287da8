"""How a kernel starts, as its descriptor says: its arguments, its waves and their registers."""

from collections.abc import Iterator
from functools import cached_property
from math import prod

import numpy as np

from gen import limits
from gen.analysis import Assembly
from gen.errors import Problem, SpecError, plural, unknown
from gen.expand import Listing
from gen.lang import new_scope
from gen.render.kernel import symbol
from gen.verify.kernel.memory import address_of
from gen.verify.machine import WORD, Numbers, Program, State, compiled, numbers, random_state

ARGUMENTS_END = 64  # their memory ends at a multiple of this, and compilers read up to there


def find_kernel(listing: Listing, assembly: Assembly) -> str:
    kernel, names = listing.body.kernel, list(assembly.kernels)
    assert kernel
    name = names[0] if len(names) == 1 and not kernel.name else symbol(listing)
    if not names:
        raise SpecError(
            f"{listing.spec.name} is a kernel, and the assembly has no kernel descriptor",
            kernel.loc,
        )
    if name not in names or name not in assembly.labels:
        cure = "Say which one with 'name', under 'kernel'"
        raise SpecError(
            f"the assembly has no code for this: {unknown('kernel', name, names)}. {cure}",
            kernel.loc,
        )
    return name


class Dispatch:
    def __init__(self, program: Program, settings: dict[str, int]) -> None:
        listing = program.listing
        assert listing.memory
        if not (rules := listing.isa.launching):
            raise SpecError(
                f"{listing.target.name} does not say how a kernel starts", listing.target.loc
            )
        self.program, self.rules, self.declared, self.launch = (
            program,
            rules,
            listing.memory,
            listing.launch,
        )
        self.lanes = listing.target.lanes
        self.threads, self.grid = (
            [*sizes, 1, 1][:3] for sizes in (listing.memory.threads, self.launch.grid)
        )
        self.slots = -(-prod(self.threads) // self.lanes)  # waves in a workgroup
        self.groups = prod(self.grid)
        sizes = {"threads": self.threads, "grid": self.grid, "dimensions": len(self.launch.grid)}
        self.scope = new_scope(
            rules.defaults | settings | sizes | {"target": listing.scope["target"]},
            has=listing.target.has,
        )
        self.lds_bytes = (
            max(rules.lds_bytes.integer(self.scope, "'lds_bytes'"), 0) or listing.memory.lds_bytes
        )
        total = sum(array.bytes for array in self.launch.arrays.values())
        if total > limits.KERNEL_BYTES or self.groups * self.slots > limits.WAVES:
            raise SpecError(
                f"a check is limited to {limits.KERNEL_BYTES >> 20} MiB of arrays and "
                f"{limits.WAVES:,} waves, and this has {total:,} bytes and "
                f"{self.groups * self.slots:,}; choose smaller sizes with -D",
                listing.memory.kernel.loc,
            )

    def problems(self) -> Iterator[Problem]:
        """Where the descriptor disagrees with the contract, or with the code."""
        ops, target = self.program.flow.ops, self.program.listing.target
        if not ops:
            yield Problem("the kernel has no instructions", self.declared.kernel.loc)
            return
        entry = ops[self.program.flow.entry].instruction.origin
        for rule in self.rules.require:
            if not rule.that.holds(self.scope):
                yield entry.problem(rule.message(self.scope))
        if (
            0
            < (size := self.rules.arg_bytes.integer(self.scope, "'arg_bytes'"))
            < self.declared.arg_bytes
        ):
            yield Problem(
                f"these take {self.declared.arg_bytes} bytes, and the kernel's arguments {size}",
                self.declared.kernel.loc,
            )
        if self.lds_bytes > (most := target.facts.get("lds_bytes") or limits.KERNEL_BYTES):
            yield entry.problem(
                f"the kernel has {self.lds_bytes:,} bytes of LDS, and {target.name} only {most:,}"
            )
        for file, count in self.rules.counts.items():
            count_ = count.integer(self.scope, "a count", -limits.REGISTERS)
            beyond = (
                (op, o)
                for op in ops.values()
                for _, o, _ in op.uses
                if o.file == file and o.number + o.size > count_
            )
            if found := next(beyond, None):
                registers = plural(max(count_, 0), f"'{file}' register")
                yield found[0].instruction.origin.problem(
                    f"{found[1].text} is past the {registers} that the descriptor asks for"
                )

    @cached_property
    def arguments(self) -> bytes:
        """Then come those that the runtime adds."""
        offsets, sizes, data = self.declared.offsets(), self.declared.sizes(), b""
        for name, decl in self.declared.kernel.args.items():
            if decl.shape:
                value = address_of(list(self.launch.arrays).index(name) + 1)
            else:
                value = int(numbers.encode(self.declared.format(decl), self.launch.numbers[name]))
            data = data.ljust(offsets[name], b"\0") + value.to_bytes(sizes[name], "little")
        size, data = (
            self.rules.arg_bytes.integer(self.scope, "'arg_bytes'"),
            data + bytes(-len(data) % 8),
        )
        if size > len(data):
            hidden = [word.integer(self.scope, "a hidden argument") for word in self.rules.hidden]
            data = (data + np.array(hidden, "<u4").tobytes()).ljust(
                min(size, limits.KERNEL_BYTES), b"\0"
            )
        return data + bytes(-len(data) % ARGUMENTS_END)

    def describe(self, wave: int, lane: int | None = None) -> str:
        group, slot = divmod(wave, self.slots)
        ids = np.unravel_index(group, self.grid, order="F")[: len(self.launch.grid)]
        place = ", ".join(map(str, ids))
        return (
            f"workgroup {f'({place})' if len(ids) > 1 else place}, wave {slot}"
            + f", lane {lane}" * (lane is not None)
        )

    def start(self, groups: range) -> State:
        """The registers of these workgroups' waves: random, but for those that a launch sets."""
        waves = np.arange(groups.start * self.slots, groups.stop * self.slots)[None]
        state = random_state(self.program, self.lanes, waves.size, groups.start)
        thread = waves % self.slots * self.lanes + np.arange(self.lanes)[:, None]
        names: dict[str, Numbers] = {"wave": waves % self.slots}
        for kind, number, sizes in (
            ("thread", thread, self.threads),
            ("group", waves // self.slots, self.grid),
        ):
            ids = np.unravel_index(number % prod(sizes), sizes, order="F")
            names |= {f"{kind}_{axis}": id_ for axis, id_ in zip("xyz", ids, strict=True)}
        scope = (
            self.scope
            | names
            | {
                "arguments": address_of(0),
                "argument_words": np.frombuffer(self.arguments, "<u4").tolist(),
            }
        )
        ends: dict[str, int] = {}
        for preset in self.rules.registers.values():
            if preset.when.holds(scope):
                first = preset.at.integer(scope, "'at'") if preset.at else ends.get(preset.file, 0)
                ends[preset.file] = first + preset.size.integer(scope, "'size'")
                for n, words in enumerate(
                    state.words.get(preset.file, np.empty(0))[first : ends[preset.file]]
                ):
                    if preset.value:
                        value = compiled(preset.value, frozenset(names))(scope | {"n": n})
                        words[:] = np.asarray(value) & 0xFFFF_FFFF
        if enables := self.program.listing.isa.enables:
            exists = (thread < prod(self.threads)).astype(np.int64) << np.arange(self.lanes)[
                :, None
            ] % WORD
            state.words[enables][: -(-self.lanes // WORD), 0] = exists.reshape(
                -1, min(WORD, self.lanes), waves.size
            ).sum(axis=1)
        return state
