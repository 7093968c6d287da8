"""Faults to plant in the kernels of tests/ptx_kernels and in `ptx_gemm`, and what each must say."""

import re
from pathlib import Path
from typing import NamedTuple

import gen

KERNELS = Path(__file__).parent / "ptx_kernels"
GEMM = {"block_m": 128, "block_n": 64, "stages": 2, "groups": 2, "M": 520, "N": 59, "K": 200}


class Fault(NamedTuple):
    """Every match of `right` in the kernel's PTX is replaced."""

    kernel: str
    what: str
    right: str
    wrong: str
    finding: str

    def planted(self, path):
        """The spec and the arguments for a check or a run."""
        spec, params = KERNELS / f"{self.kernel}.yaml", {}
        if self.kernel == "ptx_gemm":
            spec, params = self.kernel, GEMM
        text, count = re.subn(self.right, self.wrong, gen.generate(spec, params=params))
        assert count
        Path(path).write_text(re.sub(r"\.version 8\.\d", ".version 8.7", text))
        return spec, {"asm": path, "params": params}


CLUSTER = r"barrier.cluster.arrive\S*; barrier.cluster.wait;  // "
FAULTS = [
    Fault(
        "stages",
        "No barrier after `mbarrier.init`",
        r"bar.sync 0;",
        "",
        "initialisation it may not see.*bar.sync",
    ),
    Fault(
        "stages",
        "A stage is released before it is read",
        r"(ld.shared.*)\n(mbarrier.arrive.*)",
        r"\2\n\1",
        r"race: .*cp.async.bulk\S* writes .*In\[.*reads",
    ),
    Fault(
        "stages",
        "The second turn waits for the first phase",
        r"(\[lds\+7(68|76)\]), 1;\n@!",
        r"\1, 0;\n@!",
        "wrong phase|may count towards phase",
    ),
    Fault(
        "stages",
        "Half of the arrivals are expected",
        r"\], 64;",
        "], 32;",
        "64 arrivals|count is too low",
    ),
    Fault(
        "stages",
        "One arrival too many is expected",
        r"\], 64;",
        "], 65;",
        "deadlock: .*1 more arrival of 65",
    ),
    Fault(
        "stages",
        "Too many bytes are expected",
        r"(expect_tx.*), 256",
        r"\1, 272",
        "(?s)deadlock: .*16 more bytes",
    ),
    Fault(
        "stages",
        "A wait does not acquire",
        r"try_wait.parity",
        "try_wait.parity.relaxed.cta",
        "wait for its barrier",
    ),
    Fault(
        "stages",
        "An arrival does not release",
        r"arrive.shared",
        "arrive.relaxed.cta.shared",
        r"race: .*In\[",
    ),
    Fault(
        "stages",
        "No proxy fence before a bulk store",
        r"fence.proxy.async;",
        "",
        "put `fence.proxy.async`",
    ),
    Fault(
        "stages",
        "No barrier before a bulk store",
        r"bar.sync 2, 64;",
        "",
        "no barrier lies between.*`bar.sync`",
    ),
    Fault(
        "stages",
        "A buffer is reused while a bulk store reads it",
        r"@first \S+read 0;",
        "",
        "wait for it with `cp.async.bulk.wait_group`",
    ),
    Fault(
        "stages",
        "The others are not told of that wait",
        r"bar.sync 1, 64;",
        "",
        "no barrier follows the wait",
    ),
    Fault(
        "stages",
        "A bulk store is never committed",
        r"@first \S+commit_group;",
        "",
        "put `cp.async.bulk.commit_group`",
    ),
    Fault(
        "stages",
        "It ends while a bulk store reads",
        r"@first \S+wait_group 0;",
        "",
        "may end while",
    ),
    Fault(
        "stages",
        "A named barrier counts a warp that has left",
        r"bar.sync 1, 64",
        "bar.sync 1, 96",
        "(?s)deadlock: .*1 more warp of 3",
    ),
    Fault("tile", "No wait for `cp.async`", r"cp.async.wait_group 0;", "", "`cp.async.wait_group`"),
    Fault(
        "tile",
        "`cp.async` is never committed",
        r"cp.async.commit_group;",
        "",
        "put `cp.async.commit_group`",
    ),
    Fault("tile", "A lane reads what another copied", r"bar.warp.sync -1;", "", "`bar.warp.sync`"),
    Fault(
        "neighbours",
        "No `griddepcontrol.wait`",
        r"griddepcontrol.wait;",
        "",
        "put `griddepcontrol.wait`",
    ),
    Fault(
        "neighbours",
        "A store to a neighbour that may not have started",
        CLUSTER + "both have",
        "//",
        "may not have started",
    ),
    Fault(
        "neighbours",
        "A cluster's barrier is relaxed",
        r"arrive.release",
        "arrive.relaxed",
        "does not release that",
    ),
    Fault(
        "neighbours",
        "It ends while a neighbour reads",
        CLUSTER + "both are",
        "//",
        "may end while this ld.shared::cluster",
    ),
    Fault(
        "last_one",
        "A warp's lanes are taken to run in step",
        r"bar.warp.sync -1;",
        "",
        "`bar.warp.sync`",
    ),
    Fault(
        "last_one",
        "No fence before a ticket",
        r"fence.*releases",
        "",
        r"race: .*Parts\[0\].*release",
    ),
    Fault("last_one", "No fence after it", r"fence.*acquires", "", r"race: .*Parts\[0\].*acquire"),
    Fault(
        "last_one",
        "The fences reach only the workgroup",
        r"acq_rel.gpu",
        "acq_rel.cta",
        r"race: .*Parts\[0\]",
    ),
    Fault("ptx_gemm", "No `wgmma.fence`", r"wgmma.fence.*", "", "no `wgmma.fence`"),
    Fault(
        "ptx_gemm",
        "Sums are read before `wgmma.wait_group`",
        r"wgmma.wait_group\S* 0;",
        "",
        "wgmma.wait_group",
    ),
    Fault(
        "ptx_gemm",
        "A stage is released while `wgmma` reads it",
        r"(wgmma.wait_group\S*) 1;",
        r"\1 2;",
        r"race: .*Tile.*wgmma",
    ),
]
