"""What leads from a wrong result to its line: notes, traces, and a run on the caller's arrays."""

import re
import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from compiling import KERNELS, compiled, source_of
from support import block, messages

import gen

pytestmark = pytest.mark.usefixtures("llvm")
SMALL = {"block_m": 32, "block_n": 32, "M": 20, "N": 17, "K": 40}


def planted(name, old, new):
    """A copy of `gemm` with one line changed, and that line's place."""
    for file in gen.load("gemm").lineage:
        shutil.copy(file, ".")
    text = (path := Path(f"{name}.yaml")).read_text()
    assert text.count(old) == 1
    path.write_text(text.replace(old, new))
    line = text[: text.index(old)].count("\n") + 1
    return gen.check("./gemm.yaml", params=SMALL), rf"{name}.yaml:{line}\b"


@pytest.mark.parametrize(
    ("name", "old", "new", "finding"),
    [
        ("gemm", "Group % one.k_groups", "Group % 2", r"A\[\d+,0\] arrived again, in place of A\["),
        ("gemm", "tiles[1] + Thread % tile", "tiles[1] + Thread % 8", "B.* in place of B"),
        (
            "gemm_fetch",
            "[Column, Row, buffer]",
            "[Column, Row ^ 1, buffer]",
            r"A\[0,1\] arrived in place of A\[0,0\]",
        ),
        ("gemm", "down[tile * t]", "down[tile * t + 8]", "arrived|takes in|race|reaches"),
        ("gemm_fetch", "buffer: 2}\n            set", "buffer: 1}\n            set", "reaches"),
        ("amd_gemm", "[Corner[0], Corner[1], 0]", "[Corner[0], Corner[1], 8]", "reaches|arrived"),
    ],
)
def test_a_planted_fault_is_named(name, old, new, finding):
    report, place = planted(name, old, new)
    assert re.search(finding, report.problems[0].message)
    assert re.search(place, messages(report))


def test_the_carriers_are_named_in_order():
    report, _ = planted("gemm_fetch", "[Column, Row, buffer]", "[Column, Row ^ 1, buffer]")
    carriers = re.findall(r"note: this (\w+) carried it", messages(report))
    assert carriers == ["buffer_load_dwordx4", "ds_write_b128", "ds_read_b128"]


TRACED = """
- asm: v_lshlrev_b32 {{ Row }}, 1, v0
- asm: v_add_u32 {{ Row }}, s2, {{ Row }}
- asm: s_waitcnt vmcnt(0)
- asm: s_endpgm
"""
HEAD = "kernel: {args: {X: {type: f32, shape: {i: 1}}}, threads: 128, grid: 4}\n"
HEAD += "registers: {Thread: {file: v, base: 0}, Row: {file: v}}"


def test_a_trace(cli):
    spec = block(TRACED, HEAD, target="gfx942")
    result = cli("check", spec, "--trace", "Row", "--lane", "3:70")
    assert result.out.split("\n")[:2] == [
        "t.yaml:7: v_lshlrev_b32: Row = 0x0000008c (140)",
        "t.yaml:8: v_add_u32: Row = 0x0000008f (143)",
    ]
    assert "v1 = 0x00000000 (0)" in cli("check", spec, "--trace", "v1,s2").out
    for words, message in [
        (["--trace", "Rwo"], "did you mean 'Row'"),
        (["--trace", "Row", "--lane", "128"], "only 128 threads"),
        (["--trace", "Row", "--lane", "4:0"], "workgroup 4 is not among"),
        (["--lane", "1"], "goes with --trace"),
    ]:
        result = cli("check", spec, *words)
        assert result.status
        assert message in result.err + result.out


def test_a_needless_wait_is_counted():
    assert gen.check(block(TRACED, HEAD, target="gfx942")).counts == [
        "1 needless wait, with nothing to wait for: t.yaml:9"
    ]
    assert not any("needless" in line for line in gen.check("gemm", params=SMALL).counts)


def test_emulate_agrees_with_numpy():
    random = np.random.default_rng(1)
    a, b = (random.normal(size=(rows, 24)).astype(ml_dtypes.bfloat16) for rows in (20, 17))
    params = {"type": "bf16", "block_m": 32, "block_n": 32, "K": 24}
    report = gen.emulate("gemm", params=params, arrays={"A": a, "B": b})
    assert report.ok
    np.testing.assert_allclose(report.arrays["C"], a.astype(float) @ b.astype(float).T, atol=1e-5)


def test_emulate_needs_no_contract_and_still_checks():
    Path("t.yaml").write_text((KERNELS / "tree_sum.yaml").read_text().partition("computes")[0])
    rows = np.arange(2 * 150, dtype=np.int32).reshape(2, 150)

    def emulate(source, values=rows):
        Path("k.s").write_text(compiled(source, "gfx1100"))
        return gen.emulate("t.yaml", target="gfx1100", asm="k.s", arrays={"A": values})

    source = source_of("tree_sum")
    assert emulate(source).arrays["S"].tolist() == rows.sum(axis=1).tolist()
    assert "race: " in messages(emulate(source.replace("BARRIER();", "")))
    assert "of the 1,200 of A" in messages(emulate(source.replace("j < N", "j <= N")))
    with pytest.raises(gen.SpecError, match="A holds i32, and the array given is float64"):
        emulate(source, rows * 1.0)
    with pytest.raises(gen.SpecError, match="unknown array 'Q'"):
        gen.emulate("t.yaml", asm="k.s", arrays={"Q": rows})
