"""Code that is right only for some inputs, such as whole numbers, must meet others."""

import random
import struct
from fractions import Fraction

import numpy as np
import pytest
from compiling import compiled
from emulating import emulate, words
from support import assert_passes, block, check_text, messages, write

pytestmark = pytest.mark.usefixtures("llvm")
LOW_HALF = "v_and_b32 v1, 0xffff0000, v1; v_and_b32 v3, 0xffff, v3; v_or_b32 v1, v1, v3"
REGISTERS = "registers: {X: {file: v}, Y: {file: v}, S: {file: v}, T: {file: v, clobbered: true}}"


def checked(formula, lines):
    formula, _, types = formula.partition(" in ")
    types = dict(zip("xys", types.split() or ["f32"] * 3, strict=False))
    named = [name for name in "xys" if name in formula.split()]
    values = ", ".join(f"{n}: {{type: {types[n]}, at: {n.upper()}}}" for n in named)
    head = f"{REGISTERS}\ncomputes:\n  formula: {formula}\n  values: {{{values}}}"
    return check_text(
        block("- asm: x", head, target="gfx950"), lines.replace("@", LOW_HALF).replace("; ", "\n")
    )


@pytest.mark.parametrize(
    ("formula", "right", "wrong"),
    [
        ("y = exp2( x )", "v_exp_f32 v1, v0", "v_floor_f32 v3, v0; v_exp_f32 v1, v3"),
        ("y = x", "v_mov_b32 v1, v0", "v_rndne_f32 v1, v0"),
        ("y = x * x", "v_mul_f32 v1, v0, v0", "v_and_b32 v3, 0xffffe000, v0; v_mul_f32 v1, v3, v3"),
        (
            "y = x * x * x",
            "v_mul_f32 v3, v0, v0; v_mul_f32 v1, v3, v0",
            "v_and_b32 v3, 0xffff0000, v0; v_mul_f32 v1, v3, v3; v_mul_f32 v1, v1, v3",
        ),
        (
            "y = x * x in f32 bf16",
            "v_mul_f32 v3, v0, v0; v_cvt_pk_bf16_f32 v3, v3, v3; @",
            "v_mul_f32 v3, v0, v0; v_lshrrev_b32 v3, 16, v3; @",
        ),
        (
            "y = x + s in f32 f16 f32",
            "v_add_f32 v3, v0, v2; v_cvt_f16_f32 v3, v3; @",
            "v_cvt_f16_f32 v3, v0; v_fma_mix_f32 v3, v3, 1.0, v2 op_sel_hi:[1,0,0]; "
            "v_cvt_f16_f32 v3, v3; @",
        ),
        (
            "y = x * 3 + s",
            "v_mul_f32 v3, 3.0, v0; v_add_f32 v1, v3, v2",
            "v_mul_f32 v3, 4.0, v0; v_add_f32 v1, v3, v2",
        ),
        (
            "y = x if s > 0 else 0",
            "v_cmp_lt_f32 vcc, 0, v2; s_nop 1; v_cndmask_b32 v1, 0, v0, vcc",
            "v_cmp_le_f32 vcc, 0, v2; s_nop 1; v_cndmask_b32 v1, 0, v0, vcc",
        ),
        (
            "y = min( x , 127) in i32 i32",
            "v_min_i32 v1, 127, v0",
            "v_cmp_gt_i32 vcc, 0, v0; v_mov_b32 v3, 127; s_nop 1; v_cndmask_b32 v1, v3, v0, vcc",
        ),
        ("y = floor( x )", "v_floor_f32 v1, v0", "v_mov_b32 v1, v0"),
        ("y = floor( x )", "v_floor_f32 v1, v0", "v_rndne_f32 v1, v0"),
        ("y = x", "v_mov_b32 v1, v0", "v_cvt_f16_f32 v3, v0; v_cvt_f32_f16 v1, v3"),
        (
            "s += x ; y = x * s",
            "v_add_f32 v2, v2, v0; v_mul_f32 v1, v0, v2",
            "v_mul_f32 v1, v0, v2; v_add_f32 v2, v2, v0",
        ),
    ],
)
def test_a_near_miss(formula, right, wrong):
    assert_passes(checked(formula, right))
    assert "wanted" in messages(checked(formula, wrong))


GEMM = """
#include "common.h"
THREADS(64, 1, 1) k(global const ushort *A, global const ushort *B, global ushort *C) {
  float sum = 0;
  for (int k = 0; k < 8; k++)
    sum += as_float((uint)A[TX / 8 * 8 + k] << 16) * as_float((uint)B[TX % 8 * 8 + k] << 16);
  uint bits = as_uint(sum);
  C[TX] = (ROUNDED) >> 16;
}
"""
GEMM_CONTRACT = """
target: gfx942
kernel:
  args:
    A: {type: bf16, shape: {k: 8, i: 8}}
    B: {type: bf16, shape: {k: 8, j: 8}}
    C: {type: bf16, shape: {j: 8, i: 8}}
  threads: 64
computes:
  for: {i: 8, j: 8, k: 8}
  formula: c += a * b
  values: {a: {at: "A[k, i]"}, b: {at: "B[k, j]"}, c: {at: "C[j, i]", from: 0}}
"""


@pytest.mark.parametrize(
    ("rounded", "is_right"),
    [("bits + 0x7fff + (bits >> 16 & 1)", True), ("bits", False), ("bits + 0x8000", False)],
)
def test_a_gemm_must_round_its_sums_to_even(rounded, is_right):
    text = compiled(GEMM.replace("ROUNDED", rounded), "gfx942")
    report = check_text(write("t.yaml", GEMM_CONTRACT), text)
    assert (report.ok, "wanted" in messages(report)) == (is_right, not is_right)


def test_an_f64_fma_rounds_once():
    chance, cases = random.Random(1), []
    for _ in range(2000):
        a, b = (chance.uniform(-2, 2) * 2.0 ** chance.randint(-30, 30) for _ in range(2))
        cancels = -a * b * (1 + chance.randint(-4, 4) * 2.0**-52)
        cases.append((a, b, chance.choice([cancels, a * b * 2.0 ** chance.randint(-60, 60)])))
    registers = np.array([words("3d", *case) for case in cases]).T
    after = emulate("v_fma_f64 v[6:7], v[0:1], v[2:3], v[4:5]", "gfx90a", 1, 2000, v=registers)
    got = struct.unpack("<2000d", after["v"][6:8].T.astype("<u4").tobytes())
    wanted = tuple(float(Fraction(a) * Fraction(b) + Fraction(c)) for a, b, c in cases)
    assert got == wanted
    assert wanted != tuple(a * b + c for a, b, c in cases)
