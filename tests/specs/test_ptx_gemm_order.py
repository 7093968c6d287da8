"""`ptx_gemm` on the emulator: it passes, and it needs every line that puts things in order."""

import random
import re
import shutil
from pathlib import Path

import pytest
from support import ROOT, messages, tool

import gen

FILES = ["ptx_gemm", "ptx_wgmma", "common/ptx_gemm_fetch", "common/ptx_gemm_store"]
# Each cluster makes two blocks of three steps, so that every stage and buffer is used again.
SIZES = {"block_n": 128, "stages": 2, "groups": 2, "M": 300, "N": 123, "K": 190}
ONE_WORKGROUP = SIZES | {"cluster_m": 1, "groups": 1, "M": 130}
ORDERS = r"mbarrier\.|bar\.|barrier\.|fence|wait_group|commit_group|griddepcontrol\.wait"
ORDERS += r"|setmaxnreg\.dec|use: (barrier|release|await_stage)"
LOOSENED = [
    ("ptx_gemm", "wait_group.sync.aligned 1", "wait_group.sync.aligned 2"),
    ("ptx_gemm", "wait_group.sync.aligned 0", "wait_group.sync.aligned 1"),
    ("ptx_gemm", "wait_group.read 0", "wait_group.read 1"),
    ("ptx_gemm_store", "1 if follows_the_other else 0", "2 if follows_the_other else 1"),
    ("ptx_gemm_fetch", "warpgroups * (cluster_m", "(cluster_m"),
    ("ptx_gemm_fetch", "{{ stage_bytes }}", "{{ 128 * block_m }}"),
    ("ptx_gemm_fetch", "1 - Phase if Stage", "Phase if Stage"),
    ("ptx_gemm_fetch", "depth if members > 1", "depth - 1 if members > 1"),
]


@pytest.fixture(autouse=True)
def ptxas():
    tool("ptxas")


@pytest.mark.parametrize("seed", range(7))
def test_ragged_sizes_clusters_and_stages(seed):
    chance = random.Random(seed)
    down, along = [(1, 1), (2, 1), (1, 2), (2, 2), (4, 1), (1, 4), (2, 4)][seed]
    rows, columns = chance.choice([(64, 64), (128, 64), (64, 192), (256, 64)])
    params = {"block_m": rows, "block_n": columns, "cluster_m": down, "cluster_n": along}
    params |= {"type": chance.choice(["f16", "bf16"]), "stages": chance.randint(2, 3)}
    params |= {"groups": down * along, "K": chance.randint(129, 260)}
    params |= {name: chance.randint(1, 140) for name in "MN"}
    report = gen.check("ptx_gemm", params=params, strict=True)
    assert report.ok, messages(report)


def ordering_lines():
    for file in FILES:
        for line in (ROOT / f"specs/{file}.yaml").read_text().split("\n"):
            if re.search(ORDERS, line) and "copy: " not in line:
                yield Path(file).name, line


def deletions():
    seen = []
    for file, line in ordering_lines():
        seen.append(line)
        steps = r"\{?use: (barrier|release|await_stage(, with: \{until: \w+\})?)(?(2)\}|)"
        gone = re.sub(steps, "steps: []", line)
        gone = re.sub(r"(@\{\{ \w+ \}\} )?[a-z][\w.:]+\.[^;]*;", "// gone", gone)
        yield pytest.param(file, line, gone, seen.count(line), id=f"{file}: {line.strip()[:60]}")


def check_changed(file, old, new, occurrence=1):
    for name in FILES:
        shutil.copy(ROOT / f"specs/{name}.yaml", ".")
    parts = (path := Path(f"{file}.yaml")).read_text().split(old)
    assert old != new
    assert len(parts) > occurrence
    path.write_text(old.join(parts[:occurrence]) + new + old.join(parts[occurrence:]))
    sizes = (
        ONE_WORKGROUP
        if "members == 1" in old
        else SIZES | {"N": 128}
        if ".read 0" in old
        else SIZES
    )
    report = gen.check("./ptx_gemm.yaml", params=sizes)
    assert "assembled" in report.checked, messages(report)
    return report


@pytest.mark.parametrize(("file", "line", "gone", "occurrence"), list(deletions()))
def test_without_a_line(file, line, gone, occurrence):
    assert check_changed(file, f"{line}\n", f"{gone}\n", occurrence).verdict == "FAILED"


@pytest.mark.parametrize(("file", "old", "new"), LOOSENED)
def test_with_a_line_loosened(file, old, new):
    assert check_changed(file, old, new).verdict == "FAILED"
