"""Pins the emulator to values worked out apart from it."""

import struct

import pytest
from emulating import emulate

import gen

pytestmark = pytest.mark.usefixtures("llvm")


def words(layout, *values):
    packed = struct.pack(f"<{layout}", *values)
    return list(struct.unpack(f"<{len(packed) // 4}I", packed))


def f32(value):
    return words("f", value)[0]


def halves(low, high):
    return words("2e", low, high)[0]


@pytest.mark.parametrize(
    ("conj_a", "conj_b", "product"),
    [
        (False, False, (-5, 10)),
        (True, False, (11, -2)),
        (False, True, (11, 2)),
        (True, True, (-5, -10)),
    ],
)
@pytest.mark.parametrize(
    ("spec", "pattern", "kind"),
    [
        ("f64c", "reference", "d"),
        ("f64c", "passes", "d"),
        ("f32c", "packed", "f"),
        ("f32c", "plain", "f"),
    ],
)
def test_conjugations(spec, pattern, kind, conj_a, conj_b, product):
    params = {"tile_m": 1, "tile_n": 1, "conj_a": conj_a, "conj_b": conj_b}
    text = gen.generate(spec, pattern=pattern, params=params)
    wanted = words(f"2{kind}", *product)
    assert (
        emulate(text, "gfx90a", v=words(f"6{kind}", 0, 0, 1, 2, 3, 4))["v"][: len(wanted)] == wanted
    )


@pytest.mark.parametrize("pattern", ["reference", "extract", "dot4"])
def test_the_most_negative_bytes(pattern):
    text = gen.generate("i8_hpa", pattern=pattern, params={"tile_m": 1, "tile_n": 1})
    assert emulate(text, "gfx90a", v=[0, 0x11223380, 0x55667780])["v"][0] == 16384


@pytest.mark.parametrize(
    ("target", "text", "inputs", "wanted"),
    [
        ("gfx1100", "v_dot4_i32_i8 v0, v1, v2, 0", [0xFF01FF01, 0x01010101], 512),
        ("gfx906", "v_dot4_i32_i8 v0, v1, v2, 0", [0xFF01FF01, 0x01010101], 0),
        ("gfx1100", "v_dot4_i32_iu8 v0, v1, v2, 7 neg_lo:[1,0,0]", [0xFF, 0xFF], -248),
        ("gfx90a", "v_mov_b32 v0, -2", [], -2),
        ("gfx90a", "v_mov_b32 v0, 0.5", [], 0x3F000000),
        ("gfx90a", "v_not_b32 v0, v1", [0xF], 0xFFFFFFF0),
        ("gfx90a", "v_and_b32 v0, 0xff00, v1", [0x1234], 0x1200),
        ("gfx90a", "v_or_b32 v0, v1, v2", [0b1100, 0b1010], 0b1110),
        ("gfx90a", "v_xor_b32 v0, v1, v2", [0b1100, 0b1010], 0b0110),
        ("gfx90a", "v_lshlrev_b32 v0, 36, v1", [0xF0000001], 0x10),
        ("gfx90a", "v_lshrrev_b32 v0, 4, v1", [0x80000000], 0x08000000),
        ("gfx90a", "v_ashrrev_i32 v0, 4, v1", [0x80000000], 0xF8000000),
        ("gfx90a", "v_bfe_u32 v0, v1, 8, 8", [0x12F456], 0x24 + 0xD0),
        ("gfx90a", "v_bfe_i32 v0, v1, 8, 8", [0x12F456], -12),
        ("gfx90a", "v_bfe_i32 v0, v1, 8, 0", [0x12F456], 0),
        ("gfx90a", "v_bfi_b32 v0, v1, v2, v3", [0xFF00, 0x1234, 0xABCD], 0x12CD),
        ("gfx90a", "v_alignbit_b32 v0, v1, v2, 8", [0x11223344, 0x55667788], 0x44556677),
        ("gfx90a", "v_perm_b32 v0, v1, v2, v3", [0x88776655, 0x44332211, 0x07040300], 0x88554411),
        ("gfx90a", "v_perm_b32 v0, v1, v2, v3", [0x88776655, 0x44332211, 0x0D0C0B08], 0xFF00FF00),
        ("gfx90a", "v_sub_u32 v0, v1, v2", [3, 5], -2),
        ("gfx1030", "v_subrev_nc_u32 v0, v1, v2", [3, 5], 2),
        ("gfx90a", "v_mul_hi_u32 v0, v1, v2", [0xFFFFFFFF, 0xFFFFFFFF], 0xFFFFFFFE),
        ("gfx90a", "v_mul_hi_i32 v0, v1, v2", [0xFFFFFFFF, 2], -1),
        ("gfx90a", "v_mad_i32_i24 v0, v1, v2, 1", [0x11FFFFFE, 3], -5),
        ("gfx90a", "v_mul_u32_u24 v0, v1, v2", [0x11FFFFFE, 2], 0x1FFFFFC),
        ("gfx90a", "v_sub_f32 v0, -v1, |v2|", [f32(1.5), f32(-2)], f32(-3.5)),
        ("gfx90a", "v_mul_f32 v0, 3.5, v1", [f32(2)], f32(7)),
        ("gfx90a", "v_fma_f32 v0, v1, neg(2.0), -1.0", [f32(3)], f32(-7)),
        ("gfx90a", "v_cvt_f32_f16 v0, v1", [halves(1.5, 9)], f32(1.5)),
        ("gfx1100", "v_cvt_f32_f16 v0, v1.h", [halves(1.5, 9)], f32(9)),
        ("gfx1100", "v_cvt_f32_f16_e64 v0, -v1.h", [halves(1.5, 9)], f32(-9)),
        ("gfx90a", "v_not_b32 v0, 0\nv_cvt_f16_f32 v0, v1", [f32(2049)], halves(2048, 0)),
        ("gfx1030", "v_not_b32 v0, 0\nv_cvt_f16_f32 v0, v1", [f32(1)], 0xFFFF3C00),
        ("gfx950", "v_cvt_pk_bf16_f32 v0, v1, v2", [0x3F808000, 0x3F818000], 0x3F823F80),
        (
            "gfx90a",
            "v_pack_b32_f16 v0, v1, v2 op_sel:[1,0,0]",
            [halves(1, 2), halves(3, 4)],
            halves(2, 3),
        ),
        (
            "gfx90a",
            "v_pk_mul_f16 v0, v1, v2 op_sel:[1,0] op_sel_hi:[0,1] neg_hi:[1,0]",
            [halves(2, 3), halves(5, 7)],
            halves(15, -14),
        ),
        (
            "gfx90a",
            "v_fma_mix_f32 v0, v1, v2, 1.0 op_sel:[1,0,0] op_sel_hi:[1,0,0]",
            [halves(2, 3), f32(5)],
            f32(16),
        ),
        ("gfx906", "v_dot2_f32_f16 v0, v1, v2, 1.0", [halves(2, 3), halves(5, 7)], f32(32)),
        ("gfx1100", "v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v0, v1", [4, 9], 4),
    ],
)
def test_an_instruction(target, text, inputs, wanted):
    assert emulate(text, target, v=[0, *inputs])["v"][0] == wanted % 2**32


@pytest.mark.parametrize(
    ("text", "inputs", "wanted"),
    [
        ("s_add_u32 s0, s0, 1\ns_addc_u32 s1, s1, 0", [0xFFFFFFFF, 4], [0, 5]),
        ("s_add_nc_u64 s[0:1], s[0:1], 0x80000001", [0xFFFFFFFF, 4], [0x80000000, 5]),
        ("s_mov_b64 s[0:1], 0x123456789a", [], [0x3456789A, 0x12]),
        ("s_bfe_u32 s0, s1, 0x80004", [0, 0xABCD], [0xBC]),
        ("s_pack_hl_b32_b16 s0, s0, s1", [0x11112222, 0x33334444], [0x44441111]),
        ("s_ctz_i32_b32 s0, s1", [0, 0xA0000], [17]),
    ],
)
def test_a_scalar_instruction(text, inputs, wanted):
    assert emulate(text, "gfx1250", s=inputs or [0])["s"][: len(wanted)] == wanted
