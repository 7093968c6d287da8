"""Rows against plain Python, on edge values and random ones, in every lane of a wave."""

# ruff: noqa: E501
# One row a line, however long.

import math
import random
import struct

import numpy as np
import pytest
from emulating import chip, emulate

pytestmark = pytest.mark.usefixtures("llvm")
EDGES = [0, 1, 2, 31, 32, 0xFF, 0x7FFF, 0x8000, 2**31 - 1, 2**31, 2**32 - 2, 2**32 - 1]


def signed(x, bits=32):
    return x % 2**bits - (x >> bits - 1 & 1) * 2**bits


def low(x):
    return x & 0xFFFF


def pair(first, second):
    return low(first) | low(second) << 16


def by_halves(function):
    return lambda *xs: pair(function(*map(low, xs)), function(*(x >> 16 for x in xs)))


def wide(lo, hi):
    return lo | hi << 32


def reverse(x):
    return int(f"{x:032b}"[::-1], 2)


def trailing(x):
    return f"{x:064b}"[::-1].find("1")


def leading(x, bits=32):
    return f"{x:0{bits}b}".find("1")


def s16(x):
    return signed(x, 16)


# The inputs a, b, c and d are v2 to v5, and the result is v[0:1], which starts at 0.
VECTOR = [
    ("gfx90a", "v_swap_b32 v0, v2", lambda a: a),
    ("gfx90a", "v_xnor_b32 v0, v2, v3", lambda a, b: ~(a ^ b)),
    ("gfx90a", "v_lshlrev_b64 v[0:1], v4, v[2:3]", lambda a, b, c: wide(a, b) << c % 64),
    ("gfx90a", "v_lshrrev_b64 v[0:1], v4, v[2:3]", lambda a, b, c: wide(a, b) >> c % 64),
    ("gfx90a", "v_ashrrev_i64 v[0:1], v4, v[2:3]", lambda a, b, c: wide(a, signed(b)) >> c % 64),
    ("gfx90a", "v_bfm_b32 v0, v2, v3", lambda a, b: (2 ** (a % 32) - 1) * 2 ** (b % 32)),
    ("gfx90a", "v_bfrev_b32 v0, v2", reverse),
    ("gfx90a", "v_bcnt_u32_b32 v0, v2, v3", lambda a, b: a.bit_count() + b),
    ("gfx90a", "v_ffbl_b32 v0, v2", trailing),
    ("gfx1100", "v_ctz_i32_b32 v0, v2", trailing),
    ("gfx90a", "v_ffbh_u32 v0, v2", lambda a: leading(a)),
    ("gfx1100", "v_clz_i32_u32 v0, v2", lambda a: leading(a)),
    ("gfx90a", "v_ffbh_i32 v0, v2", lambda a: f"{a:032b}".find(str(1 - (a >> 31)))),
    ("gfx1100", "v_cls_i32 v0, v2", lambda a: f"{a:032b}".find(str(1 - (a >> 31)))),
    ("gfx1030", "v_xor3_b32 v0, v2, v3, v4", lambda a, b, c: a ^ b ^ c),
    ("gfx90a", "v_xad_u32 v0, v2, v3, v4", lambda a, b, c: (a ^ b) + c),
    ("gfx90a", "v_add_lshl_u32 v0, v2, v3, v4", lambda a, b, c: (a + b) * 2 ** (c % 32)),
    ("gfx942", "v_lshl_add_u64 v[0:1], v[2:3], 3, v[4:5]", lambda a, b, c, d: 8 * wide(a, b) + wide(c, d)),
    ("gfx90a", "v_alignbyte_b32 v0, v2, v3, v4", lambda a, b, c: wide(b, a) // 256 ** (c % 4)),
    ("gfx950", "v_bitop3_b32 v0, v2, v3, v4 bitop3:0xca", lambda a, b, c: a & b | ~a & c),
    ("gfx950", "v_bitop3_b16 v0, v2, v3, v4 bitop3:0x35", lambda a, b, c: low(~(a & b | ~a & c))),
    ("gfx90a", "v_cmp_lt_i32 vcc, v2, v3; v_cndmask_b32 v0, v4, v5, vcc", lambda a, b, c, d: d if signed(a) < signed(b) else c),
    ("gfx90a", "v_cmp_ge_u64 s[0:1], v[2:3], v[4:5]; v_cndmask_b32 v0, 0, 1, s[0:1]", lambda a, b, c, d: (b, a) >= (d, c)),
    ("gfx90a", "v_cmp_eq_u32 vcc, 0, 0; v_cndmask_b32 v0, 0, -|v2|, vcc", lambda a: a | 2**31),
    ("gfx1100", "v_cmp_gt_u16 s0, v2.h, v3.l; v_cndmask_b16 v0.h, v4.l, v4.h, s0", lambda a, b, c: pair(0, c >> 16 * (a >> 16 > low(b)))),
    ("gfx90a", "v_cmpx_le_u32 vcc, v2, v3; v_mov_b32 v0, 7; v_cndmask_b32 v0, 5, v0, vcc", lambda a, b: 7 * (a <= b)),
    ("gfx1100", "v_cmpx_ne_u32 v2, v3; v_mov_b32 v0, 7", lambda a, b: 7 * (a != b)),
    ("gfx1250", "v_add_nc_u64 v[0:1], v[2:3], v[4:5]", lambda a, b, c, d: wide(a, b) + wide(c, d)),
    ("gfx1250", "v_sub_nc_u64 v[0:1], v[2:3], v[4:5]", lambda a, b, c, d: wide(a, b) - wide(c, d)),
    ("gfx1250", "v_mul_u64 v[0:1], v[2:3], v[4:5]", lambda a, b, c, d: wide(a, b) * wide(c, d)),
    ("gfx90a", "v_mul_hi_i32_i24 v0, v2, v3", lambda a, b: signed(a, 24) * signed(b, 24) // 2**32),
    ("gfx90a", "v_mul_hi_u32_u24 v0, v2, v3", lambda a, b: a % 2**24 * (b % 2**24) // 2**32),
    ("gfx1250", "v_mad_u32 v0, v2, v3, v4", lambda a, b, c: a * b + c),
    ("gfx1250", "v_mad_nc_u64_u32 v[0:1], v2, v3, v[4:5]", lambda a, b, c, d: a * b + wide(c, d)),
    ("gfx1250", "v_mad_nc_i64_i32 v[0:1], v2, v3, v[4:5]", lambda a, b, c, d: signed(a) * signed(b) + wide(c, d)),
    ("gfx90a", "v_sad_u32 v0, v2, v3, v4", lambda a, b, c: max(a, b) - min(a, b) + c),
    *(
        (target, f"v_{first}_co_u32 v0, {vcc}, v2, v4; v_{second}_u32 v1, {vcc}, v3, v5, {vcc}", model)
        for first, old, model in [
            ("add", "addc", lambda a, b, c, d: wide(a, b) + wide(c, d)),
            ("sub", "subb", lambda a, b, c, d: wide(a, b) - wide(c, d)),
            ("subrev", "subbrev", lambda a, b, c, d: wide(c, d) - wide(a, b)),
        ]
        for target, vcc, second in [("gfx90a", "vcc", f"{old}_co"), ("gfx1100", "s3", f"{first}_co_ci")]
    ),
    ("gfx90a", "v_mad_u64_u32 v[6:7], vcc, v2, v3, v[4:5]; v_cndmask_b32 v0, 0, 1, vcc", lambda a, b, c, d: a * b + wide(c, d) >> 64),
    ("gfx90a", "v_mad_i64_i32 v[6:7], vcc, v2, v3, v[4:5]; v_cndmask_b32 v0, 0, 1, vcc", lambda a, b, c, d: signed(a) * signed(b) + wide(c, signed(d)) < 0),
    ("gfx1200", "v_mad_co_u64_u32 v[0:1], null, v2, v3, v[4:5]", lambda a, b, c, d: a * b + wide(c, d)),
    ("gfx1200", "v_mad_co_i64_i32 v[0:1], null, v2, v3, v[4:5]", lambda a, b, c, d: signed(a) * signed(b) + wide(c, d)),
    ("gfx1100", "v_sub_nc_u32 v0, v2, v3 clamp", lambda a, b: max(a - b, 0)),
    ("gfx90a", "v_add_i32 v0, v2, v3 clamp", lambda a, b: sorted([-(2**31), signed(a) + signed(b), 2**31 - 1])[1]),
    ("gfx1100", "v_subrev_nc_u32 v0, v2, v3 clamp", lambda a, b: max(b - a, 0)),
    ("gfx90a", "v_add_i16 v0, v2, v3; v_sub_i16 v0, v0, v4", lambda a, b, c: low(a + b - c)),
    ("gfx1030", "v_add_nc_i16 v0, v2, v3; v_sub_nc_i16 v0, v0, v4", lambda a, b, c: low(a + b - c)),
    ("gfx90a", "v_pk_add_i16 v0, v2, v3; v_pk_mad_i16 v0, v0, v4, v5", by_halves(lambda a, b, c, d: (a + b) * c + d)),
    ("gfx1250", "v_pk_min3_i16 v0, v2, v3, v4", by_halves(lambda a, b, c, _: min(a, b, c, key=s16))),
    ("gfx1250", "v_pk_max3_u16 v0, v2, v3, v4", by_halves(lambda a, b, c, _: max(a, b, c))),
    ("gfx1100", "v_swap_b16 v0.h, v2.l", lambda a: pair(0, a)),
    ("gfx1100", "v_cvt_u32_u16 v0, v2.h", lambda a: a >> 16),
    ("gfx1100", "v_cvt_i32_i16 v0, v2.l", lambda a: s16(a)),
    ("gfx90a", "v_cvt_pk_u16_u32 v0, v2, v3", lambda a, b: pair(min(a, 65535), min(b, 65535))),
    ("gfx90a", "v_cvt_pk_i16_i32 v0, v2, v3", lambda a, b: pair(*(sorted([-32768, signed(x), 32767])[1] for x in (a, b)))),
    ("gfx90a", "v_min_i32 v0, v2, v3", lambda a, b: min(a, b, key=signed)),
    ("gfx90a", "v_max_u16 v0, v2, v3", lambda a, b: max(low(a), low(b))),
    ("gfx1250", "v_min_u64 v[0:1], v[2:3], v[4:5]", lambda a, b, c, d: min(wide(a, b), wide(c, d))),
    ("gfx1250", "v_max_u64 v[0:1], v[2:3], v[4:5]", lambda a, b, c, d: max(wide(a, b), wide(c, d))),
    ("gfx90a", "v_min3_u32 v0, v2, v3, v4", lambda a, b, c: sorted([a, b, c])[0]),
    ("gfx90a", "v_max3_u32 v0, v2, v3, v4", lambda a, b, c: sorted([a, b, c])[2]),
    ("gfx90a", "v_med3_i32 v0, v2, v3, v4", lambda a, b, c: sorted([a, b, c], key=signed)[1]),
    ("gfx1100", "v_minmax_u32 v0, v2, v3, v4", lambda a, b, c: max(min(a, b), c)),
    ("gfx1100", "v_maxmin_u32 v0, v2, v3, v4", lambda a, b, c: min(max(a, b), c)),
    ("gfx1250", "v_add_min_u32 v0, v2, v3, v4", lambda a, b, c: min((a + b) % 2**32, c)),
    ("gfx1250", "v_add_max_i32 v0, v2, v3, v4", lambda a, b, c: max(signed(a + b), signed(c))),
    ("gfx90a", "v_add_u16 v0, v2, v3", lambda a, b: low(a + b)),
    ("gfx90a", "v_sub_u16 v0, v2, v3", lambda a, b: low(a - b)),
    ("gfx90a", "v_subrev_u16 v0, v2, v3", lambda a, b: low(b - a)),
    ("gfx90a", "v_mul_lo_u16 v0, v2, v3", lambda a, b: low(a * b)),
    ("gfx1100", "v_add_nc_u16 v0.h, v2.h, v3.l", lambda a, b: pair(0, (a >> 16) + b)),
    ("gfx1030", "v_sub_nc_u16 v0, v2, v3", lambda a, b: low(a - b)),
    ("gfx90a", "v_mov_b32 v0, v5; v_mad_u16 v0, v2, v3, v4", lambda a, b, c, d: pair(a * b + c, d >> 16)),
    ("gfx90a", "v_mad_i16 v0, v2, v3, v4", lambda a, b, c: low(a * b + c)),
    ("gfx90a", "v_mov_b32 v0, v5; v_mad_legacy_u16 v0, v2, v3, v4", lambda a, b, c: low(a * b + c)),
    ("gfx90a", "v_mad_u32_u16 v0, v2, v3, v4", lambda a, b, c: low(a) * low(b) + c),
    ("gfx90a", "v_mad_i32_i16 v0, v2, v3, v4", lambda a, b, c: s16(a) * s16(b) + c),
    ("gfx90a", "v_lshlrev_b16 v0, v2, v3", lambda a, b: low(b << a % 16)),
    ("gfx90a", "v_lshrrev_b16 v0, v2, v3", lambda a, b: low(b) >> a % 16),
    ("gfx90a", "v_ashrrev_i16 v0, v2, v3", lambda a, b: low(s16(b) >> a % 16)),
    ("gfx1100", "v_not_b16 v0.l, v2.h", lambda a: low(~a >> 16)),
    ("gfx1100", "v_and_b16 v0.l, v2.l, v3.l", lambda a, b: low(a & b)),
    ("gfx1100", "v_or_b16 v0.l, v2.l, v3.l", lambda a, b: low(a | b)),
    ("gfx1100", "v_xor_b16 v0.l, v2.l, v3.l", lambda a, b: low(a ^ b)),
    ("gfx90a", "v_pk_add_u16 v0, v2, v3", lambda a, b: by_halves(int.__add__)(a, b)),
    ("gfx90a", "v_pk_sub_u16 v0, v2, v3", lambda a, b: by_halves(int.__sub__)(a, b)),
    ("gfx90a", "v_pk_sub_i16 v0, v2, v3", lambda a, b: by_halves(int.__sub__)(a, b)),
    ("gfx90a", "v_pk_mul_lo_u16 v0, v2, v3", lambda a, b: by_halves(int.__mul__)(a, b)),
    ("gfx90a", "v_pk_mad_u16 v0, v2, v3, v4", by_halves(lambda a, b, c, _: a * b + c)),
    ("gfx90a", "v_pk_lshlrev_b16 v0, v2, v3", by_halves(lambda a, b, *_: b << a % 16)),
    ("gfx90a", "v_pk_lshrrev_b16 v0, v2, v3", by_halves(lambda a, b, *_: b >> a % 16)),
    ("gfx90a", "v_pk_ashrrev_i16 v0, v2, v3", by_halves(lambda a, b, *_: s16(b) >> a % 16)),
    ("gfx90a", "v_pk_min_i16 v0, v2, v3", by_halves(lambda a, b, *_: min(a, b, key=s16))),
    ("gfx90a", "v_pk_max_u16 v0, v2, v3", by_halves(lambda a, b, *_: max(a, b))),
    ("gfx90a", "v_pk_mov_b32 v[0:1], v[2:3], v[4:5] op_sel:[1,0]", lambda a, b, c: wide(b, c)),
    ("gfx1100", "s_mov_b32 m0, 2; v_movrels_b32 v0, v2", lambda a, b, c: c),
    ("gfx1100", "s_mov_b32 m0, 1; v_movreld_b32 v0, v2; v_mov_b32 v0, v1", lambda a: a),
    *(
        ("gfx1250", f"v_dual_mov_b32 v9, v7 :: v_dual_{name} v0, v2, v3{more}", model)
        for name, more, model in [
            ("sub_nc_u32", "", lambda a, b: a - b),
            ("lshrrev_b32", "", lambda a, b: b >> a % 32),
            ("ashrrev_i32", "", lambda a, b: signed(b) >> a % 32),
            ("min_i32", "", lambda a, b: min(a, b, key=signed)),
            ("max_i32", "", lambda a, b: max(a, b, key=signed)),
            ("bitop2_b32", " bitop3:0x14", lambda a, b: a ^ b),
            ("cndmask_b32", "", lambda a: a),
            ("cndmask_b32", ", exec_lo", lambda a, b: b),
        ]
    ),
    ("gfx90a", "v_add_u32_sdwa v0, sext(v2), v3 src0_sel:BYTE_2 src1_sel:WORD_1", lambda a, b: signed(a >> 16, 8) + (b >> 16)),
    ("gfx90a", "v_mov_b32_sdwa v0, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", lambda a: signed(a, 8) * 256),
    ("gfx90a", "v_mov_b32 v0, v3; v_mov_b32_sdwa v0, v2 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE", lambda a, b: pair(b, a)),
    ("gfx90a", "v_cmp_lt_u32_sdwa vcc, v2, v3 src0_sel:BYTE_3 src1_sel:BYTE_0; v_cndmask_b32 v0, 0, 1, vcc", lambda a, b: a >> 24 < b % 256),
]  # fmt: skip


def taking_four(model):
    code = model.__code__
    return model if code.co_flags & 4 else lambda *xs: model(*xs[: code.co_argcount])


def inputs(count, seed):
    chance = random.Random(seed)
    draw = lambda: chance.choice([chance.choice(EDGES), chance.getrandbits(32)])  # noqa: E731
    return [[draw() for _ in range(count)] for _ in range(4)]


def lines(text):
    return text.replace("; ", "\n")


@pytest.mark.parametrize(("target", "text", "model"), VECTOR, ids=[row[1] for row in VECTOR])
def test_an_integer_row(target, text, model):
    lanes = chip(target).lanes
    given = inputs(lanes, text)
    after = emulate(lines(text), target, lanes, v=[[0] * lanes] * 2 + given)["v"]
    bits = 64 if "v[0:1]" in text or "v1, " in text else 32
    wanted = [taking_four(model)(*lane) % 2**bits for lane in zip(*given, strict=True)]
    assert [wide(lo, hi) % 2**bits for lo, hi in after[:2].T.tolist()] == wanted


def with_scc(result, bits=32):
    return result, result % 2**bits != 0


def overflows(result):
    return result, result != signed(result)


def field(x, control, bits, sign):
    start, width = control % bits, min(control >> 16 & 127, bits)
    value = (signed(x, bits) if sign else x) >> start & 2**width - 1
    return with_scc(signed(value, width) if sign and width else value, bits)


# The inputs are s2 to s5, and the result is s[0:1]; and SCC, where the model gives a pair.
BORROW = "s_cmp_lt_u32 s4, s5; "
SCALAR = [
    ("gfx90a", "s_sext_i32_i8 s0, s2", lambda a: signed(a, 8)),
    ("gfx90a", BORROW + "s_cselect_b32 s0, s2, s3", lambda a, b, c, d: a if c < d else b),
    ("gfx90a", BORROW + "s_cmov_b64 s[0:1], s[2:3]", lambda a, b, c, d: wide(a, b) * (c < d)),
    ("gfx90a", "s_mov_b32 s0, s2; s_mulk_i32 s0, 0xfffd", lambda a: -3 * a),
    ("gfx90a", "s_mul_hi_u32 s0, s2, s3", lambda a, b: a * b // 2**32),
    ("gfx90a", "s_mul_hi_i32 s0, s2, s3", lambda a, b: signed(a) * signed(b) // 2**32),
    ("gfx1200", "s_mul_u64 s[0:1], s[2:3], s[4:5]", lambda a, b, c, d: wide(a, b) * wide(c, d)),
    ("gfx1200", "s_sub_nc_u64 s[0:1], s[2:3], s[4:5]", lambda a, b, c, d: wide(a, b) - wide(c, d)),
    ("gfx90a", "s_bfm_b64 s[0:1], s2, s3", lambda a, b: (2 ** (a % 64) - 1) * 2 ** (b % 64)),
    ("gfx90a", "s_mov_b32 s0, s2; s_bitset0_b32 s0, s3", lambda a, b: a & ~(2 ** (b % 32))),
    ("gfx90a", "s_mov_b32 s0, s2; s_bitset1_b32 s0, s3", lambda a, b: a | 2 ** (b % 32)),
    ("gfx90a", "s_brev_b32 s0, s2", reverse),
    ("gfx90a", "s_brev_b64 s[0:1], s[2:3]", lambda a, b: wide(reverse(b), reverse(a))),
    ("gfx90a", "s_mov_b64 s[0:1], s[2:3]; s_bitset0_b64 s[0:1], s4; s_bitset1_b64 s[0:1], s5", lambda a, b, c, d: wide(a, b) & ~(2 ** (c % 64)) | 2 ** (d % 64)),
    ("gfx90a", BORROW + "s_cmovk_i32 s0, 0xfffd", lambda a, b, c, d: -3 * (c < d)),
    ("gfx90a", "s_ff0_i32_b32 s0, s2", lambda a: f"{a:032b}"[::-1].find("0")),
    ("gfx90a", "s_bcnt0_i32_b64 s0, s[2:3]", lambda a, b: with_scc(f"{wide(a, b):064b}".count("0"))),
    ("gfx90a", "s_absdiff_i32 s0, s2, s3", lambda a, b: with_scc(abs(signed(a - b)))),
    ("gfx90a", "s_flbit_i32 s0, s2", lambda a: f"{a:032b}".find(str(1 - (a >> 31)))),
    ("gfx1100", "s_cls_i32 s0, s2", lambda a: f"{a:032b}".find(str(1 - (a >> 31)))),
    ("gfx90a", "s_flbit_i32_i64 s0, s[2:3]", lambda a, b: f"{wide(a, b):064b}".find(str(1 - (b >> 31)))),
    ("gfx1100", "s_cls_i32_i64 s0, s[2:3]", lambda a, b: f"{wide(a, b):064b}".find(str(1 - (b >> 31)))),
    ("gfx1100", "s_mov_b32 exec_lo, s3; s_and_not1_wrexec_b32 s0, s2", lambda a, b: with_scc(a & ~b)),
    ("gfx90a", "s_ff1_i32_b64 s0, s[2:3]", lambda a, b: trailing(wide(a, b))),
    ("gfx1100", "s_ctz_i32_b64 s0, s[2:3]", lambda a, b: trailing(wide(a, b))),
    ("gfx90a", "s_flbit_i32_b64 s0, s[2:3]", lambda a, b: leading(wide(a, b), 64)),
    ("gfx1100", "s_clz_i32_u32 s0, s2", lambda a: leading(a)),
    ("gfx90a", BORROW + "s_subb_u32 s0, s2, s3", lambda a, b, c, d: (a - b - (c < d), a - b - (c < d) < 0)),
    ("gfx1200", BORROW + "s_sub_co_ci_u32 s0, s2, s3", lambda a, b, c, d: a - b - (c < d)),
    ("gfx90a", "s_add_i32 s0, s2, s3", lambda a, b: overflows(signed(a) + signed(b))),
    ("gfx90a", "s_sub_i32 s0, s2, s3", lambda a, b: overflows(signed(a) - signed(b))),
    ("gfx1200", "s_add_co_i32 s0, s2, s3", lambda a, b: overflows(signed(a) + signed(b))),
    ("gfx1200", "s_sub_co_i32 s0, s2, s3", lambda a, b: overflows(signed(a) - signed(b))),
    ("gfx90a", "s_mov_b32 s0, s2; s_addk_i32 s0, 0xfffd", lambda a: overflows(signed(a) - 3)),
    ("gfx1200", "s_mov_b32 s0, s2; s_addk_co_i32 s0, 9", lambda a: overflows(signed(a) + 9)),
    ("gfx90a", "s_lshl3_add_u32 s0, s2, s3", lambda a, b: (8 * a + b, 8 * a + b >= 2**32)),
    ("gfx90a", "s_min_i32 s0, s2, s3", lambda a, b: (min(a, b, key=signed), signed(a) < signed(b))),
    ("gfx1100", "s_max_u32 s0, s2, s3", lambda a, b: (max(a, b), a >= b)),
    ("gfx90a", "s_not_b32 s0, s2", lambda a: with_scc(~a)),
    ("gfx90a", "s_abs_i32 s0, s2", lambda a: with_scc(abs(signed(a)))),
    ("gfx90a", "s_lshl_b64 s[0:1], s[2:3], s4", lambda a, b, c: with_scc(wide(a, b) << c % 64, 64)),
    ("gfx90a", "s_lshr_b64 s[0:1], s[2:3], s4", lambda a, b, c: with_scc(wide(a, b) >> c % 64, 64)),
    ("gfx90a", "s_ashr_i64 s[0:1], s[2:3], s4", lambda a, b, c: with_scc(wide(a, signed(b)) >> c % 64, 64)),
    ("gfx90a", "s_bcnt1_i32_b64 s0, s[2:3]", lambda a, b: with_scc(wide(a, b).bit_count())),
    ("gfx90a", "s_bfe_i32 s0, s2, 0xc0005", lambda a: field(a, 0xC0005, 32, True)),
    ("gfx90a", "s_bfe_u64 s[0:1], s[2:3], 0x280009", lambda a, b: field(wide(a, b), 0x280009, 64, False)),
    ("gfx90a", "s_bfe_i64 s[0:1], s[2:3], 0x200000", lambda a: with_scc(signed(a), 64)),
    ("gfx90a", "s_andn2_b64 s[0:1], s[2:3], s[4:5]", lambda a, b, c, d: with_scc(wide(a & ~c, b & ~d), 64)),
    ("gfx90a", "s_orn2_b32 s0, s2, s3", lambda a, b: with_scc(a | ~b)),
    ("gfx90a", "s_nand_b32 s0, s2, s3", lambda a, b: with_scc(~(a & b))),
    ("gfx90a", "s_nor_b32 s0, s2, s3", lambda a, b: with_scc(~(a | b))),
    ("gfx90a", "s_xnor_b32 s0, s2, s3", lambda a, b: with_scc(~a ^ b)),
    ("gfx1100", "s_mov_b32 exec_lo, s2; s_and_saveexec_b32 s0, s3", lambda a, b: (a, a & b != 0)),
    ("gfx1100", "s_mov_b32 exec_lo, s2; s_and_not0_saveexec_b32 s6, s3; s_mov_b32 s0, exec_lo", lambda a, b: with_scc(a & ~b)),
    ("gfx90a", "s_cmp_gt_i32 s2, s3", lambda a, b: (0, signed(a) > signed(b))),
    ("gfx90a", "s_cmp_lg_u64 s[2:3], s[4:5]", lambda a, b, c, d: (0, (a, b) != (c, d))),
    ("gfx90a", "s_cmpk_le_i32 s2, 0xffff", lambda a: (0, signed(a) <= -1)),
    ("gfx90a", "s_cmpk_le_u32 s2, 0xffff", lambda a: (0, a <= 65535)),
    ("gfx90a", "s_bitcmp0_b32 s2, s3", lambda a, b: (0, not a & 2 ** (b % 32))),
    *(
        ("gfx90a", f"{setup}; s_cbranch_{test} end; s_mov_b32 s0, 7; end:", lambda a, n=n: 7 * ((a % 2 != 0) != n))
        for tests, setup in [
            ("scc0 scc1", "s_and_b32 s6, s2, 1"),
            ("vccz vccnz", "s_and_b32 vcc_hi, s2, 1"),
            ("execz execnz", "s_mov_b32 exec_lo, 0; s_and_b32 exec_hi, s2, 1"),
        ]
        for n, test in enumerate(tests.split())
    ),
    *(
        (target, f"s_{get} s[6:7]; s_add_i32 s8, far, 4; s_add_u32 s6, s6, s8; s_{swap} s[8:9], s[6:7]; "
         f"s_lshl_b32 s0, s0, 1; s_branch end; far: s_mov_b32 s0, s2; s_{put} s[8:9]; end:", lambda a: 2 * a)
        for target, get, swap, put in [
            ("gfx90a", "getpc_b64", "swappc_b64", "setpc_b64"),
            ("gfx1250", "get_pc_i64", "swap_pc_i64", "set_pc_i64"),
        ]
    ),
]  # fmt: skip


@pytest.mark.parametrize(("target", "text", "model"), SCALAR, ids=[row[1] for row in SCALAR])
def test_a_scalar_row(target, text, model):
    given = np.array(inputs(64, text), np.uint32)
    after = emulate(lines(text), target, waves=64, s=[[0] * 64] * 2 + given.tolist())
    bits, count = (
        64 if "s[0:1]" in text else 32,
        model.__code__.co_argcount - len(model.__defaults__ or ()),
    )
    for wave, values in enumerate(given.T.tolist()):
        wanted = model(*values[:count])
        result, scc = wanted if isinstance(wanted, tuple) else (wanted, after["scc"][0, wave])
        assert (wide(*after["s"][:2, wave].tolist()), after["scc"][0, wave]) == (
            result % 2**bits,
            scc,
        ), values


def as_bits(value, code):
    return int.from_bytes(struct.pack(f"<{code}", value), "little")


# Register 2 holds -2.5, 3 holds 4.0, and [4:5] holds the double 6.25.
FLOATS = [
    ("gfx90a", "v_madmk_f32 v0, v2, 3.0, v3", -3.5, "f"),
    ("gfx90a", "v_madak_f32 v0, v2, v3, 3.0", -7, "f"),
    ("gfx1100", "v_fmamk_f32 v0, v2, 3.0, v3", -3.5, "f"),
    ("gfx1100", "v_fmaak_f32 v0, v2, v3, 3.0", -7, "f"),
    ("gfx1100", "v_dual_fmamk_f32 v0, v2, 3.0, v3 :: v_dual_mov_b32 v9, v7", -3.5, "f"),
    ("gfx1100", "v_dual_fmaak_f32 v0, v2, v3, 3.0 :: v_dual_mov_b32 v9, v7", -7, "f"),
    ("gfx1100", "v_dual_subrev_f32 v0, v2, v3 :: v_dual_mov_b32 v9, v7", 6.5, "f"),
    ("gfx1200", "v_dual_min_num_f32 v0, v2, v3 :: v_dual_mov_b32 v9, v7", -2.5, "f"),
    ("gfx1200", "v_dual_max_num_f32 v0, v2, v3 :: v_dual_mov_b32 v9, v7", 4, "f"),
    ("gfx1250", "v_dual_add_f64 v[0:1], v[4:5], v[4:5] :: v_dual_mov_b32 v9, v7", 12.5, "d"),
    ("gfx1250", "v_dual_mul_f64 v[0:1], 2.0, v[4:5] :: v_dual_mov_b32 v9, v7", 12.5, "d"),
    ("gfx1250", "v_dual_fma_f64 v[0:1], 2.0, v[4:5], v[4:5] :: v_dual_mov_b32 v9, v7", 18.75, "d"),
    ("gfx1200", "v_min_num_f32 v0, v2, v3", -2.5, "f"),
    ("gfx1200", "v_max_num_f32 v0, 0x7fc00000, v2", -2.5, "f"),
    ("gfx1200", "v_med3_num_f32 v0, v2, v3, 1.0", 1, "f"),
    ("gfx90a", "v_ldexp_f32 v0, v2, 3", -20, "f"),
    ("gfx90a", "v_ldexp_f64 v[0:1], v[4:5], -1", 3.125, "d"),
    ("gfx90a", "v_floor_f32 v0, v2", -3, "f"),
    ("gfx90a", "v_ceil_f64 v[0:1], v[4:5]", 7, "d"),
    ("gfx90a", "v_trunc_f32 v0, v2", -2, "f"),
    ("gfx90a", "v_rndne_f32 v0, v2", -2, "f"),
    ("gfx90a", "v_rcp_f32 v0, v2", -0.4, "f"),
    ("gfx90a", "v_rcp_iflag_f32 v0, v3", 0.25, "f"),
    ("gfx1200", "v_s_rcp_f32 s0, s3", 0.25, "f"),
    ("gfx90a", "v_sqrt_f64 v[0:1], v[4:5]", 2.5, "d"),
    ("gfx90a", "v_rsq_f32 v0, v3", 0.5, "f"),
    ("gfx90a", "v_exp_f32 v0, v2", 2**-2.5, "f"),
    ("gfx90a", "v_log_f32 v0, -v2", math.log2(2.5), "f"),
    ("gfx90a", "v_div_scale_f32 v6, vcc, v2, v3, v2; v_div_fmas_f32 v6, v6, 2.0, v3; v_div_fixup_f32 v0, v6, v3, v2", -1, "f"),
    ("gfx90a", "v_cvt_f64_i32 v[0:1], -1", -1, "d"),
    ("gfx90a", "v_cvt_f64_u32 v[0:1], -1", 2**32 - 1, "d"),
    ("gfx90a", "v_cvt_u32_f32 v0, v2", 0, "I"),
    ("gfx90a", "v_cvt_u32_f32 v0, 0x7f000000", 2**32 - 1, "I"),
    ("gfx90a", "v_cvt_i32_f32 v0, v2", -2, "i"),
    ("gfx90a", "v_cvt_f32_ubyte3 v0, v3", 0x40, "f"),
    ("gfx950", "v_cvt_f32_fp8 v0, 0x3c", 1.5, "f"),
    ("gfx942", "v_cvt_f32_bf8 v0, 0x3c", 0.5, "f"),
    ("gfx950", "v_cvt_pk_f32_fp8 v[0:1], 0x403c", wide(0x3FC00000, 0x40000000), "Q"),
    ("gfx950", "v_cvt_pk_f32_fp8_sdwa v[0:1], v3 src0_sel:WORD_1", wide(0x80000000, 0x40000000), "Q"),
    ("gfx950", "v_cvt_pk_f16_f32 v0, v2, v3", 0x4400C100, "I"),
    ("gfx950", "v_cvt_pk_fp8_f32 v0, v2, v3 op_sel:[0,0,1]", 0x48C20000, "I"),
    ("gfx950", "v_cvt_pk_bf8_f32 v0, v2, v3", 0x44C1, "I"),
    ("gfx90a", "v_fma_mixlo_f16 v0, v2, v3, v3; v_fma_mixhi_f16 v0, v3, v3, v3", 0x4D00C600, "I"),
    ("gfx90a", "v_cmp_nlt_f32 vcc, 0x7fc00000, v3; v_cndmask_b32 v0, 0, 1, vcc", 1, "I"),
    ("gfx90a", "v_cmp_lg_f32 vcc, 0x7fc00000, v3; v_cndmask_b32 v0, 0, 1, vcc", 0, "I"),
    ("gfx1200", "s_add_f32 s0, s2, s3", 1.5, "f"),
    ("gfx1200", "s_sub_f32 s0, s2, s3", -6.5, "f"),
    ("gfx1200", "s_mul_f32 s0, s2, s3; s_fmac_f32 s0, s3, s3", 6, "f"),
    ("gfx1200", "s_fmamk_f32 s0, s2, 3.0, s3", -3.5, "f"),
    ("gfx1200", "s_fmaak_f32 s0, s2, s3, 3.0", -7, "f"),
    ("gfx1200", "s_trunc_f32 s0, s2", -2, "f"),
    ("gfx1200", "s_cvt_f32_i32 s0, -7", -7, "f"),
    ("gfx1200", "s_cvt_u32_f32 s0, s3", 4, "I"),
    ("gfx1200", "s_cvt_i32_f32 s0, s2", -2, "i"),
]  # fmt: skip


@pytest.mark.parametrize(("target", "text", "wanted", "code"), FLOATS)
def test_a_float_row(target, text, wanted, code):
    given = [0, 0, as_bits(-2.5, "f"), as_bits(4, "f"), 0, as_bits(6.25, "d") >> 32]
    after = emulate(lines(text), target, v=given, s=given)["s" if " s0," in text else "v"]
    assert wide(*after[:2]) == as_bits(wanted, code)


def in_row(lane, source):
    return source if source // 16 == lane // 16 and source >= 0 else None


# Each lane of v2 holds its number, and v0 holds 99. The model gives v0; None keeps it.
DPP = "v_mov_b32_dpp v0, v2 "
LANES = [
    ("gfx90a", DPP + "quad_perm:[3,0,0,1]", lambda n: n // 4 * 4 + [3, 0, 0, 1][n % 4]),
    ("gfx90a", DPP + "row_shl:3", lambda n: in_row(n, n + 3)),
    ("gfx90a", DPP + "row_shr:2 bound_ctrl:1", lambda n: in_row(n, n - 2) or 0),
    ("gfx90a", DPP + "row_ror:5", lambda n: n // 16 * 16 + (n - 5) % 16),
    ("gfx90a", DPP + "wave_shl:1", lambda n: n + 1 if n < 63 else None),
    ("gfx90a", DPP + "wave_ror:1", lambda n: (n - 1) % 64),
    ("gfx90a", DPP + "row_mirror", lambda n: n // 16 * 16 + 15 - n % 16),
    ("gfx90a", DPP + "row_half_mirror bank_mask:5", lambda n: None if n & 4 else n // 8 * 8 + 7 - n % 8),
    ("gfx90a", DPP + "row_bcast:15 row_mask:0xa", lambda n: [None, 15, None, 47][n // 16]),
    ("gfx90a", DPP + "row_bcast:31 row_mask:0xc", lambda n: 31 if n > 31 else None),
    ("gfx90a", "s_bitset0_b32 exec_lo, 1; " + DPP + "row_shr:1", lambda n: None if n in (1, 2) else in_row(n, n - 1)),
    ("gfx1100", DPP + "row_share:3", lambda n: n // 16 * 16 + 3),
    ("gfx1100", DPP + "row_xmask:9", lambda n: n ^ 9),
    ("gfx1100", DPP + "dpp8:[7,7,0,1,2,3,4,5]", lambda n: n // 8 * 8 + [7, 7, 0, 1, 2, 3, 4, 5][n % 8]),
    ("gfx90a", "v_mbcnt_lo_u32_b32 v0, -1, 0; v_mbcnt_hi_u32_b32 v0, 5, v0", lambda n: min(n, 32) + (n > 32) + (n > 34)),
    ("gfx90a", "v_readlane_b32 s0, v2, 41; v_writelane_b32 v0, s0, 7", lambda n: 41 if n == 7 else None),
    ("gfx90a", "s_lshl_b64 exec, -1, 63; v_readfirstlane_b32 s0, v2; v_mov_b32 v0, s0", lambda n: 63 if n == 63 else None),
    ("gfx1100", "v_permlane16_b32 v0, v2, 0x21, 0", lambda n: n // 16 * 16 + {0: 1, 1: 2}.get(n % 16, 0)),
    ("gfx1100", "v_permlanex16_b32 v0, v2, 0, 3", lambda n: 16 - n // 16 * 16 + 3 * (n % 16 == 8)),
    ("gfx950", "v_permlane32_swap_b32 v0, v2", lambda n: n - 32 if n > 31 else None),
    ("gfx950", "v_permlane16_swap_b32 v2, v0", lambda n: None if n & 16 else n + 16),
    ("gfx90a", "v_mul_u32_u24 v1, 12, v2; ds_bpermute_b32 v0, v1, v2 offset:4", lambda n: (3 * n + 1) % 64),
    ("gfx1200", "v_mul_u32_u24 v1, 3, v2; v_permlane16_var_b32 v0, v2, v1", lambda n: n // 16 * 16 + 3 * n % 16),
    ("gfx1200", "v_permlanex16_var_b32 v0, v2, v0", lambda n: 19 - n // 16 * 16),
    ("gfx1100:wave64", "v_permlane64_b32 v0, v2", lambda n: (n + 32) % 64),
    ("gfx1200", "s_bitset0_b32 exec_lo, 25; ds_bpermute_fi_b32 v0, v1, v2 offset:4", lambda n: None if n == 25 else 25),
    ("gfx90a", "v_mul_u32_u24 v1, 12, v2; s_bitset0_b32 exec_lo, 2; ds_permute_b32 v0, v1, v2 offset:4", lambda n: {2: None, 7: 0}.get(n, 43 * (n - 1) % 64)),
    ("gfx90a", "ds_swizzle_b32 v0, v2 offset:0x0907", lambda n: n & 32 | (n & 7 | 8) ^ 2),
    ("gfx90a", "ds_swizzle_b32 v0, v2 offset:0xc060", lambda n: n // 32 * 32 + (n + 3) % 32),
    ("gfx90a", "ds_swizzle_b32 v0, v2 offset:0xc460", lambda n: n // 32 * 32 + (n - 3) % 32),
    ("gfx90a", "ds_swizzle_b32 v0, v2 offset:swizzle(SWAP,8)", lambda n: n ^ 8),
    ("gfx90a", "ds_swizzle_b32 v0, v2 offset:swizzle(REVERSE,8)", lambda n: n // 8 * 8 + 7 - n % 8),
    ("gfx90a", "ds_swizzle_b32 v0, v2 offset:swizzle(BROADCAST,8,3)", lambda n: n // 8 * 8 + 3),
    ("gfx90a", "ds_swizzle_b32 v0, v2 offset:swizzle(QUAD_PERM,2,2,1,0)", lambda n: n // 4 * 4 + [2, 2, 1, 0][n % 4]),
]  # fmt: skip


@pytest.mark.parametrize(("target", "text", "model"), LANES, ids=[row[1] for row in LANES])
def test_a_row_that_crosses_lanes(target, text, model):
    lanes = range(chip(target).lanes)
    after = emulate(lines(text), target, len(lanes), v=[[99] * len(lanes)] * 2 + [lanes])["v"]
    assert after[0].tolist() == [99 if model(n) is None else model(n) for n in lanes]
