"""A block on the GPU, in the kernel that the template `ptx` puts round it."""

from collections.abc import Iterator
from math import prod

import numpy as np

from gen.analysis import ControlFlowGraph
from gen.errors import Problem, SpecError, plural
from gen.expand import Array, Listing
from gen.gpu.driver import Gpu, Start
from gen.model import WORD
from gen.render.kernel import symbol
from gen.verify.block.contract import BlockContract
from gen.verify.contract import Expected
from gen.verify.machine import Numbers, Program, State, random_state, words_per_register
from gen.verify.machine.numbers import spelled
from gen.verify.report import Report
from gen.verify.strength import Tally
from gen.verify.trials import Trials

WAVES = 4  # in a workgroup
TRIALS = 16  # plain ones; each trial is a wave
GROUPS_A_UNIT = 24  # for timing; enough to keep each multiprocessor full
LAUNCH_SECONDS = 0.01  # so that loading and storing the registers hardly counts


class BlockOnGpu:
    """A block's trials on the GPU, and a launch that repeats it for timing."""

    def __init__(self, listing: Listing, gpu: Gpu, text: str) -> None:
        self.listing, self.gpu, self.function = listing, gpu, gpu.load(text, symbol(listing))
        self.arrays = [array for array in listing.arrays if not array.clobbered]
        self.addresses: dict[str, int] = {}
        computes = listing.body.computes
        self.contract = BlockContract(listing, computes) if computes else None
        needed = [*self.arrays, *(self.contract.arrays.values() if self.contract else ())]
        for array in needed:
            if array.clobbered or array.file.bits % WORD:
                why = "clobbered" if array.clobbered else f"not made of {WORD}-bit words"
                raise SpecError(f"run cannot pass {array.name}, which is {why}", array.decl.loc)
        self.trials = Trials(self.contract, TRIALS)
        waves = len(self.trials) + -len(self.trials) % WAVES
        no_code = ControlFlowGraph(listing.isa, [], {}, 0)
        self.state = random_state(Program(listing, no_code), listing.target.lanes, waves)
        self.trials.fill(self.state)

    def results(self) -> State:
        """The registers after one launch from `state`."""
        self._upload(self.state, 1)
        self.gpu.seconds(self._starter(self.state.waves // WAVES, 1))
        got = self.state.copy()
        for array in self.arrays:
            words = _words(got, array)
            words[:] = self.gpu.read(self.addresses[array.name], np.ascontiguousarray(words))
        return got

    def compare(self, report: Report) -> None:
        if not (contract := self.contract):
            return
        got = self.results()
        wanted, tally = contract.expected(self.state), Tally()
        tally.add(contract, self.state, got, wanted)
        trials, lanes = plural(got.waves, "trial"), self.listing.target.lanes
        how = f"{tally.how}, in {trials} across {lanes} lanes"
        wrong = [*_wrong_elements(contract, got, wanted)]
        wrong += [*tally.problems(), *contract.gaps(self.state)]
        report.step("results", f"{contract.meaning.text}, {how}", wrong)

    def to_time(self, is_cold: bool) -> tuple[Start, int]:
        """A launch, and the points of `computes` that it does."""
        copies = GROUPS_A_UNIT * self.gpu.multiprocessors
        plain = State({file: words[..., :WAVES] for file, words in self.state.words.items()})
        self._upload(plain, copies)
        repeats, points = 16, 0
        while self.gpu.seconds(self._starter(copies, repeats)) < LAUNCH_SECONDS and repeats < 1e7:
            repeats *= 4
        if contract := self.contract:
            cooperate = all(contract.places[name].lane is not None for name in contract.outputs)
            points = prod(contract.grid.shape) * (1 if cooperate else self.listing.target.lanes)
        return self._starter(copies, repeats), points * WAVES * copies * repeats

    def _upload(self, state: State, copies: int) -> None:
        for array in self.arrays:
            data = np.ascontiguousarray(np.tile(_words(state, array), (1, copies, 1, 1)))
            self.addresses[array.name] = self.gpu.allocate(data.nbytes)
            self.gpu.write(self.addresses[array.name], data)

    def _starter(self, groups: int, repeats: int) -> Start:
        arguments = [address.to_bytes(8, "little") for address in self.addresses.values()]
        threads = WAVES * self.listing.target.lanes
        launch = {"grid": [groups, 1, 1], "threads": [threads, 1, 1], "lds_bytes": 0}
        arguments.append(repeats.to_bytes(4, "little"))
        return self.gpu.starter(self.function, arguments, launch, self.gpu.stream)


def _words(state: State, array: Array) -> Numbers:
    """A view in the order of memory: register, wave, lane, word."""
    scale = words_per_register(array.target, array.file.name)
    if array.span != array.length:
        raise SpecError(f"run cannot pass {array.name}, whose 'align' leaves gaps", array.decl.loc)
    words = state.words[array.file.name][array.starts[0] * scale :][: array.span * scale]
    return words.reshape(array.span, scale, *words.shape[1:]).transpose(0, 3, 2, 1)


def _wrong_elements(contract: BlockContract, got: State, wanted: Expected) -> Iterator[Problem]:
    for name, formula in contract.outputs.items():
        have, want = (state.read(contract.places[name]) for state in (got, wanted))
        for first in map(tuple, np.argwhere(contract.wrong(name, have, wanted))[:1].tolist()):
            label = contract.label(name, first[:-2], 0).removesuffix(".re")
            message = f"{label} is {spelled(have[first])}, wanted {spelled(want[first])}"
            yield Problem(message, formula.loc)
