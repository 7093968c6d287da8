"""`ptx_gemm` on the emulator: it passes, and it needs every line that puts things in order."""

import random
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, messages, tool

import gen
from gen.api import _open
from gen.chooser import Chooser

FILES = [ROOT / "specs/ptx_gemm.yaml", ROOT / "specs/ptx_wgmma.yaml"]
FILES += sorted(ROOT.glob("specs/common/ptx_gemm_*"))
# Each cluster makes two blocks of three steps, so that every stage and buffer is used again.
SIZES = {"block_n": 128, "stages": 2, "groups": 2, "M": 300, "N": 123, "K": 190}
ONE_WORKGROUP = SIZES | {"cluster_m": 1, "groups": 1, "M": 130}
SPLIT = {"block_m": 16, "block_n": 64, "stages": 2, "split_k": 2, "M": 9, "N": 60, "K": 380}
FP8 = {"type": "fp8", "block_m": 64, "block_n": 64, "cluster_m": 1, "M": 9, "N": 60, "K": 380}
ORDERS = r"mbarrier\.|bar\.|barrier\.|fence|wait_group|commit_group|griddepcontrol\.wait"
ORDERS += r"|setmaxnreg\.dec|use: (barrier|release|await)"
LOOSENED = [
    ("ptx_gemm_multiply", "wait_group.sync.aligned 1", "wait_group.sync.aligned 2"),
    ("ptx_gemm_multiply", "wait_group.sync.aligned 0", "wait_group.sync.aligned 1"),
    ("ptx_gemm_split", "512 * split_k * (", "512 * ("),
    ("ptx_gemm_store", "wait_group.read 0", "wait_group.read 1"),
    ("ptx_gemm_store", "1 if follows_the_other else 0", "2 if follows_the_other else 1"),
    ("ptx_gemm_fetch", "warpgroups * (cluster_m", "(cluster_m"),
    ("ptx_gemm_fetch", "{{ stage_bytes }}", "{{ 128 * block_m }}"),
    ("ptx_gemm_fetch", "1 - Phase if Stage", "Phase if Stage"),
    ("ptx_gemm_fetch", "depth if sharers > 1", "depth - 1 if sharers > 1"),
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


@pytest.mark.parametrize("seed", range(12))
def test_seeded_options(seed):
    chance, is_fp8 = random.Random(seed), seed % 6 >= 4
    layout = "nt" if is_fp8 else ["nt", "nn", "tn", "tt"][seed % 6]
    params = {"type": "fp8" if is_fp8 else chance.choice(["f16", "bf16"]), "layout": layout}
    params |= {"type_c": chance.choice(["f16", "bf16", "f32"]), "stages": 2, "prefetch": seed % 3}
    params |= {"scaled": chance.random() < 0.4, "bias": chance.random() < 0.5}
    params["activation"] = chance.choice(["none", "none", "relu", "silu", "gelu"])
    params |= {"batch": 2} if chance.random() < 0.4 else {}
    if seed < 6:
        columns = chance.choice([80, 96] if layout[1] == "t" else [64, 128])
        params |= {"block_m": 64, "block_n": columns, "cluster_m": 1 + seed % 2, "groups": 2}
    else:
        rows = chance.choice([8, 32]) if layout[0] == "n" else 64
        params |= {"block_m": rows, "block_n": chance.choice([64, 128]), "swap": True}
        params |= {"split_k": [3, 1, 2, 2, 5, 2][seed % 6], "cluster_m": 1 + (seed == 8)}
    params |= {"M": chance.randint(1, params["block_m"] + 9), "N": chance.randint(1, 100)}
    report = gen.check("ptx_gemm", params=params | {"K": chance.randint(1, 280)}, strict=True)
    assert report.ok, messages(report)


def test_every_rule_is_chosen_for_some_shape():
    chooser, chance, chosen = Chooser(*_open("ptx_gemm")), random.Random(0), set()
    for _ in range(1500):
        sizes = {"M": round(2 ** chance.uniform(0, 11)), "N": round(2 ** chance.uniform(8, 15))}
        chosen.add(repr(chooser.choose(sizes | {"K": 4096})[0].selection.params))
    assert chosen == {"{}", *(repr(dict(rule.params)) for rule in chooser.rules)}


@pytest.mark.parametrize("seed", range(3))
def test_a_seeded_rule(seed):
    params = dict(random.Random(seed).choice(gen.load("ptx_gemm").choose).params)
    report = gen.check("ptx_gemm", params=params | {"M": 21, "N": 59, "K": 130}, strict=True)
    assert report.ok, messages(report)


def test_with_a_beta_of_0_c_is_not_read():
    a, b = (np.arange(8 * n, dtype=np.float16).reshape(n, 8) % 5 for n in (3, 8))
    arrays = {"A": a, "B": b, "C": np.full((3, 8), np.nan, np.float16)}
    params = {"type": "f16", "block_m": 8, "block_n": 64, "scaled": True}
    report = gen.emulate("ptx_gemm", arrays=arrays, params=params | {"alpha": 2, "beta": 0})
    np.testing.assert_array_equal(report.arrays["C"], 2 * a @ b.T)


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        ({"type": "fp8", "layout": "nn"}, "cannot transpose fp8"),
        ({"type": "fp8", "block_n": 256}, "only with promote = 0"),
        ({"layout": "tn", "block_m": 16}, "64 where A is transposed"),
        ({"layout": "nn", "block_n": 96}, "or of 64, with swap or a transposed B"),
        ({"split_k": 2, "swap": False}, "swap must be true"),
        ({"split_k": 8, "cluster_m": 2}, "a cluster is limited to 8"),
    ],
)
def test_what_it_cannot_do_is_refused(params, reason):
    with pytest.raises(gen.SpecError, match=reason):
        gen.generate("ptx_gemm", params=params)


def deletions():
    for path in FILES:
        text = path.read_text()
        for found in re.finditer(rf"^.*({ORDERS}).*$", text, re.MULTILINE):
            line, occurrence = found[0], text.count(f"{found[0]}\n", 0, found.end() + 1)
            gone = re.sub(r"\{use: await\w*, with: \{.*?\}\}", "{steps: []}", line)
            gone = re.sub(r"use: (barrier|release)", "steps: []", gone)
            gone = re.sub(r"(@\{\{ \w+ \}\} )?[a-z][\w.:]+\.[^;]*;", r"// \g<0>", gone)
            if gone != line:
                name = f"{path.stem}: {line.strip()[:60]}"
                yield pytest.param(path.stem, line, gone, occurrence, id=name)


def sizes_that_reach(file, before, old):
    if file == "ptx_gemm_split":
        return SPLIT
    if "\noptions:" in before:
        return FP8 | {"stages": 2}
    if "members == 1" in old:
        return ONE_WORKGROUP
    return SIZES | {"N": 128} if ".read 0" in old else SIZES


def check_changed(file, old, new, occurrence=1):
    for path in FILES:
        shutil.copy(path, ".")
    parts = (path := Path(f"{file}.yaml")).read_text().split(old)
    assert old != new
    assert len(parts) > occurrence
    before = old.join(parts[:occurrence])
    path.write_text(before + new + old.join(parts[occurrence:]))
    report = gen.check("./ptx_gemm.yaml", params=sizes_that_reach(file, before, old))
    assert "assembled" in report.checked, messages(report)
    return report


@pytest.mark.parametrize(("file", "line", "gone", "occurrence"), list(deletions()))
def test_without_a_line(file, line, gone, occurrence):
    assert check_changed(file, f"{line}\n", f"{gone}\n", occurrence).verdict == "FAILED"


@pytest.mark.parametrize(("file", "old", "new"), LOOSENED)
def test_with_a_line_loosened(file, old, new):
    assert check_changed(file, old, new).verdict == "FAILED"
