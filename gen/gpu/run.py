"""The steps of a run, in order: load, compare, time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import numpy as np

from gen import limits
from gen.chooser import Chooser
from gen.errors import Problem, Refused, SpecError
from gen.expand import Listing
from gen.gpu.block import BlockOnGpu
from gen.gpu.driver import Gpu, GpuFault, Start, TooLong
from gen.gpu.kernel import KernelOnGpu
from gen.model import Block
from gen.render import Renderer
from gen.verify.assemblers import ptxas
from gen.verify.contract import Contract
from gen.verify.foreign import origins_in
from gen.verify.pipeline import rendered
from gen.verify.report import Report
from gen.verify.strength import narrowed

Rival = Callable[[dict[str, int], int], Start]  # from the arrays' addresses and the stream
ROUND_SECONDS = 0.05
MOST_LAUNCHES = 5_000  # in a round


@dataclass
class RunReport(Report):
    """A report with the times of a run."""

    device: str = ""
    seconds: list[float] = field(default_factory=list)  # of one launch, in each round
    beside_seconds: list[float] = field(default_factory=list)
    operations: int = 0  # in one launch

    @property
    def time(self) -> float:
        return median(self.seconds) if self.seconds else 0

    @property
    def rate(self) -> float:
        """Operations a second."""
        return self.operations / self.time if self.seconds else 0


def run_on(
    open_gpu: Callable[[], Gpu],
    chooser: Chooser,
    asm: Path | None,
    rounds: int,
    beside: Rival | None = None,
    is_cold: bool = False,
) -> RunReport:
    """Launch the chosen variant, or the module `asm` in its place.

    Bad input is named before the GPU is opened.
    """
    spec, target, library = chooser.spec, chooser.first.target, chooser.library
    if target.assembler != "ptxas" or not isinstance(spec, Block):
        what = f"for {target.name}" if isinstance(spec, Block) else "a layout"
        raise Refused(f"run takes PTX blocks and kernels, and {spec.name} is {what}; try check")
    if rounds < 1:
        raise SpecError(f"rounds must be at least 1, not {rounds}")
    _chosen(chooser)
    source = asm and library.read(asm.absolute(), limits.ASSEMBLY_BYTES)
    gpu = open_gpu()
    listing = _chosen(chooser.on_card(gpu.multiprocessors))
    text, origins = rendered(listing, Renderer(library))
    if source:
        text, origins = source.text, origins_in(source)
    params = listing.params | (listing.launch.numbers if listing.memory else {})
    pattern = listing.pattern.name if listing.pattern else None
    report = RunReport(spec.name, target.name, pattern, params, device=gpu.name)
    try:
        with gpu.freeing(), np.errstate(all="ignore"):
            kind = KernelOnGpu if listing.memory else BlockOnGpu
            work = kind(listing, gpu, text)
            report.problems += narrowed(listing)
            work.compare(report)
            if not work.contract:
                report.caveats.append("results: the spec has no 'computes'")
            if not report.problems:
                _time(gpu, work, report, rounds, beside, is_cold)
    except TooLong as limit:
        report.stopped("results and time", [Problem(str(limit), spec.loc)])
    except GpuFault as fault:
        located = ptxas.problems_in(str(fault), origins)
        report.problems += located or [Problem(f"on the GPU: {fault}", spec.loc)]
    return report


def _chosen(chooser: Chooser) -> Listing:
    return chooser.choose({})[0] if chooser.first.memory else chooser.first


def _time(
    gpu: Gpu,
    work: KernelOnGpu | BlockOnGpu,
    report: RunReport,
    rounds: int,
    beside: Rival | None,
    is_cold: bool,
) -> None:
    """The two take turns at going first, after a round that only warms the chip."""
    start, points = work.to_time(is_cold)
    count = int(min(MOST_LAUNCHES, 1 + ROUND_SECONDS / max(gpu.seconds(start), 1e-6)))
    turns = [(start, report.seconds)]
    turns += [(beside(work.addresses, gpu.stream), report.beside_seconds)] if beside else []
    for round_ in range(-1, rounds):
        for own, times in reversed(turns) if round_ % 2 else turns:
            seconds = gpu.seconds(own, count)
            times += [seconds] * (round_ >= 0)
    report.operations = points * _operations(work.contract) if work.contract else 0
    spread = f"{min(report.seconds) * 1e6:,.1f} to {max(report.seconds) * 1e6:,.1f}"
    report.step("time", f"{report.time * 1e6:,.1f} µs a launch ({spread}), on {gpu.name}")
    if report.operations:
        report.step("rate", f"{report.rate / 1e12:,.4g} Top/s")


def _operations(contract: Contract) -> int:
    """At one point. A multiply-add counts as two, and a complex one as eight."""
    return sum(
        (1 + formula.accumulates) * len(contract.places[name].format.parts) ** 2
        for name, formula in contract.outputs.items()
    )
