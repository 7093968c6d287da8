"""Launches that are too large to run whole."""

import re

import pytest
from compiling import compiled
from support import check_text, messages, write

import gen

pytestmark = pytest.mark.usefixtures("llvm")

SPEC = """
target: gfx942
kernel:
  args:
    X: {type: f32, shape: {j: 1024, i: M}}
    Y: {type: f32, shape: {j: 1024, i: M}}
    M: {type: u32, default: 3000000}
  threads: 256
  grid: M
computes:
  for: {i: M, j: 1000}
  formula: y = 2 * x
  values: {x: {at: "X[j, i]"}, y: {at: "Y[j, i]"}}
"""
SOURCE = """#include "common.h"
THREADS(256, 1, 1) k(global const char *X, global float *Y, unsigned M) {
  for (int j = TX; j < 1000; j += 256)
    Y[GX * 1024ul + j] = 2 * ((global const float *)(X + GX * 4096ul))[j];
}"""


def check(old="", new="", **params):
    assert old in SOURCE
    return check_text(
        write("t.yaml", SPEC), compiled(SOURCE.replace(old, new), "gfx942"), params=params
    )


def test_a_sample_says_so_in_its_verdict(cli):
    assert check().ok
    result = cli("check", "t.yaml", "--asm", "hand.s")
    assert result.status == 0
    assert result.out.startswith("ok t gfx942, where 64 of 3,000,000 workgroups ran\n")


def test_an_offset_that_overflows_shows_only_at_real_sizes():
    assert check("4096ul", "4096u", M=9).ok
    found = messages(check("4096ul", "4096u"))
    assert "X[0,902847] arrived in place of X[0,2999999]" in found  # 2 ** 21 rows are 8 GiB


def test_a_sample_sees_a_stray_store():
    assert "changes Y[1000,0], which is neither an output" in messages(
        check("j < 1000", "j < 1001")
    )


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("j < 1000", "j < 999", "writes Y[999,2999999]"),
        ("    Y[", "    if (j != 7) Y[", "more than 999 elements of Y"),
        ("    Y[", "    if (GX) Y[", "writes Y[0,0]"),
    ],
)
def test_a_sample_that_writes_too_little_is_no_pass(old, new, reason):
    report = check(old, new)
    assert report.verdict == "partial"
    assert reason in report.partial[0].message


def test_a_race_between_sampled_workgroups():
    assert "race: " in messages(check("Y[GX * 1024ul + j]", "Y[j]"))


def test_gemm_past_4_gib():
    params = {"block_m": 32, "block_n": 32, "M": 50_001, "N": 50_003, "K": 8}
    report = gen.check("gemm", params=params)
    assert (report.ok, report.sample) == (True, "64 of 2,442,969 workgroups ran")


def test_a_counter_that_never_changes():
    spec = write("t.yaml", "extends: gemm\nsnippets: {step_back: []}")
    problem = gen.check(spec, params={"block_m": 32, "block_n": 32, "M": 9, "K": 128}).problems[0]
    assert re.search("never leaves this loop", problem.message)
    assert any("s_cmp_eq_i32" in loc.text for _, loc in problem.related)
