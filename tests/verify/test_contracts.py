"""Contracts with temporaries, reductions and tolerances, held to kernels that clang compiles."""

import math
import re

import numpy as np
import pytest
from compiling import compiled
from support import block, check_text, messages, write

import gen

pytestmark = pytest.mark.usefixtures("llvm")

ROWS = """
target: gfx942
kernel:
  args:
    X: {{type: f32, shape: {{j: N, i: 3}}}}
    Y: {{type: f32, shape: {{j: N, i: 3}}}}
    N: {{type: i32, default: 50}}
    eps: {{type: f32, default: 0.125}}
  threads: 64
  grid: 3
computes:
  for: {{i: 3, j: N}}
  formula: {}
  values:
    x: {{at: "X[j, i]"{}}}
    y: {{at: "Y[j, i]"{}}}
"""
CLOSE = ", tolerance: {relative: 1.0e-4, absolute: 1.0e-6}"
SOURCE = """#include "common.h"
#define EXP(x) __builtin_amdgcn_exp2f((x) * 1.44269504f)
#define EACH for (int j = 0; j < N; j++)
THREADS(64, 1, 1) k(global const float *X, global float *Y, int N, float eps) {{
  X += GX * N;
  if (TX >= N) return;
  float x = X[TX], top = 0, sum = 0;
  {};
  Y[GX * N + TX] = {};
}}"""
SILU = "y = x / (1 + exp(-x))"
SOFTMAX = "e = exp(x - max(x, over=j)); y = e / sum(e, over=j)"
RMS = "y = x * rsqrt(sum(x * x, over=j) / N + eps)"
GREATEST = "top = X[0]; EACH top = __builtin_fmaxf(top, X[j]); "
TOTAL = "EACH sum += EXP(X[j] - top)"
SQUARES = "EACH sum += X[j] * X[j]"


def check(formula, before, result, target="gfx942", x="", y=CLOSE, **params):
    spec = write("t.yaml", ROWS.format(formula, x, y))
    code = compiled(SOURCE.format(before, result), target, 1)
    return check_text(spec, code, target=target, params=params)


@pytest.mark.parametrize("target", ["gfx942", "gfx1201"])
@pytest.mark.parametrize(
    ("formula", "before", "result"),
    [
        (SILU, "", "x / (1 + EXP(-x))"),
        (SOFTMAX, GREATEST + TOTAL, "EXP(x - top) / sum"),
        (RMS, SQUARES, "x * __builtin_amdgcn_rsqf(sum / N + eps)"),
        ("y = tanh(x)", "", "1 - 2 / (1 + EXP(2 * x))"),
        ("y = log(1 + x * x) * 0.5", "", "__builtin_amdgcn_logf(1 + x * x) * 0.34657359f"),
        ("y = x - min(x, over=j)", GREATEST.replace("fmax", "fmin"), "x - top"),
    ],
    ids=["silu", "softmax", "rms", "tanh", "log", "min"],
)
def test_a_right_kernel_passes(formula, before, result, target):
    report = check(formula, before, result, target)
    assert report.ok, messages(report)
    assert "within its tolerance" in report.checked["results"]


@pytest.mark.parametrize(
    ("formula", "before", "result"),
    [
        (SILU, "", "x > 0 ? x : 0"),
        (SILU, "", "x * EXP(x) / (1 + EXP(x))"),  # right, until it overflows
        (SOFTMAX, TOTAL, "EXP(x) / sum"),
        (
            SOFTMAX,
            GREATEST + TOTAL.replace("EACH", "for (int j = 1; j < N; j++)"),
            "EXP(x - top) / sum",
        ),
        ("y = min(max(x, 0), 6) / 3", "", "(x > 0 ? x : 0) / 3"),
        ("y = x - max(x, over=j)", GREATEST.replace("X[0]", "0"), "x - top"),
        (RMS, SQUARES, "x * __builtin_amdgcn_rsqf(sum / N)"),
        (RMS, SQUARES, "x * __builtin_amdgcn_rsqf(sum / (N - 1) + eps)"),
    ],
    ids=[
        "relu",
        "overflow",
        "no maximum",
        "a term short",
        "no bound",
        "from 0",
        "no epsilon",
        "another mean",
    ],
)
def test_a_wrong_kernel_fails(formula, before, result):
    assert re.search(r"Y\[\d+,\d\] is .*, wanted .* ± ", messages(check(formula, before, result)))


def test_a_range_keeps_large_inputs_out():
    assert check(SOFTMAX, TOTAL, "EXP(x) / sum", x=", range: [-5, 5.5]").ok


def test_an_exact_maximum_sees_both_ends():
    formula = "y = max(x, over=j) + 0 * x"
    assert check(formula, GREATEST, "top", y="").ok
    assert not check(formula, GREATEST.replace("X[0]", "0"), "top", y="").ok
    short = GREATEST.replace("EACH", "for (int j = 0; j < N - 1; j++)")
    assert not check(formula, short, "top", y="").ok


@pytest.mark.parametrize("ends", ["-1, 1", "0, 0.2", "-1e4, 1e4"])
def test_a_range_does_not_weaken_an_exact_contract(ends):
    limits = {"x": f", range: [{ends}]", "y": ""}
    assert check("y = 2 * x", "", "x + x", **limits).ok
    assert not check("y = 2 * x", "", "2 * (float)(half)x", **limits).ok


def test_a_fraction_can_be_given_for_an_argument(cli):
    fixed = "x * __builtin_amdgcn_rsqf(sum / N + 0.75f)"
    assert not check(RMS, SQUARES, fixed).ok
    assert check(RMS, SQUARES, fixed, eps=0.75).ok
    assert cli("check", "t.yaml", "--asm", "hand.s", "-D", "eps=0.75").status == 0


def test_exact_is_the_default():
    assert "has no 'tolerance'" in messages(check(SILU, "", "x / (1 + EXP(-x))", y=""))
    assert check("t = x * 0.5; y = t + t + 1.5", "", "x + 1.5f", y="").ok
    assert not check("t = x * 0.5; y = t + t + 1.5", "", "x + 1.5001f", y="").ok


@pytest.mark.parametrize(
    ("x", "y", "lazy"),
    [
        ("", ", tolerance: {absolute: 1000}", "code that"),
        ("", ", tolerance: {relative: 1}", "makes 'y' 0"),
        (", range: [20, 30]", CLOSE, "leaves 'x' as it is"),
    ],
)
def test_a_loose_tolerance_is_an_empty_contract(x, y, lazy):
    found = messages(check(SILU, "", "x / (1 + EXP(-x))", x=x, y=y))
    assert re.search(rf"t.yaml:17:.*this contract is empty: .*{lazy[5:]}", found)


def test_the_worst_error_is_the_real_one():
    report = check("y = 3 * x", "", "3 * x + 0.25f", y=", tolerance: {absolute: 0.5}")
    assert "the worst error, 0.25, is 50% of it" in report.checked["results"]


@pytest.mark.parametrize(
    ("formula", "x", "message"),
    [
        ("t = x; y = x", "", "nothing reads it"),
        ("t += x; y = t", "", "takes '='"),
        ("y = sum(x)", "", "needs an index"),
        ("y = sum(x, over=q)", "", "unknown index 'q'"),
        ("y = x - 1e400", "", "too large"),
        ("y = x ** 2", "", "x \\* x"),
        (SILU, ", range: [2, 1]", r"\[least, greatest\]"),
        (SILU, ", range: [1]", r"\[least, greatest\]"),
        (SILU, CLOSE, "only an output"),
    ],
)
def test_a_mistake_is_named(formula, x, message):
    with pytest.raises(gen.SpecError, match=rf"t.yaml:1[46]:.*{message}"):
        check(formula, "", "x", x=x)


def test_erf_in_a_block():
    """Near 0, erf is a line to within a few parts in a thousand."""
    slope = np.float32(2 / math.sqrt(math.pi)).view(np.uint32)
    head = """
        registers: {{X: {{file: v}}, Y: {{file: v}}}}
        computes:
          formula: y = erf(x)
          values:
            x: {{type: f32, at: X, range: [-{0}, {0}]}}
            y: {{type: f32, at: Y, tolerance: {{relative: 0.004}}}}
    """
    steps = f"- asm: v_mul_f32 {{{{ Y }}}}, {slope:#x}, {{{{ X }}}}"
    assert gen.check(block(steps, head.format(0.1))).ok
    assert not gen.check(block(steps, head.format(0.2))).ok
