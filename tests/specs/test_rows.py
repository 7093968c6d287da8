"""Every row of AMD's vector and scalar files, against values worked out by hand."""

import re

import pytest
import test_float_rows as floats
import test_row_models as models
from emulating import emulate, flows_of, ops_of, program_of, words
from support import ROOT

from gen.analysis import Scoreboard

pytestmark = pytest.mark.usefixtures("llvm")


def f32(value):
    return words("f", value)[0]


def f64(value):
    return words("d", value)


def halves(low, high):
    return words("2e", low, high)[0]


def bf16s(low, high):
    return f32(low) >> 16 | f32(high) & 0xFFFF0000


def dual(first):
    return f"{first} :: v_dual_mov_b32 v9, v7"


TWO_THREE, ONES = [f32(2), f32(3)], "v_mov_b32 v0, 1.0\n"
HALVES, BF16S = [halves(2, 3), halves(5, 7)], [bf16s(2, 3), bf16s(5, 7)]

# The inputs start at v1, and the results at v0.
VECTOR = [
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
    ("gfx942", "v_mov_b64 v[0:1], v[2:3]", [0, 5, 6], [5, 6]),
    (
        "gfx90a",
        "v_accvgpr_write_b32 a1, v1\nv_accvgpr_mov_b32 a2, a1\nv_accvgpr_read_b32 v0, a2",
        [77],
        77,
    ),
    ("gfx90a", "v_and_or_b32 v0, v1, v2, v3", [0b1100, 0b1010, 0b0001], 0b1001),
    ("gfx90a", "v_or3_b32 v0, v1, v2, v3", [0b0011, 0b0110, 0b1000], 0b1111),
    ("gfx90a", "v_lshl_or_b32 v0, v1, 36, v2", [3, 0x11], 0x31),
    ("gfx90a", "v_lshl_add_u32 v0, v1, 36, v2", [3, 0x11], 0x41),
    ("gfx90a", "v_add_u32 v0, v1, v2", [0xFFFFFFFF, 3], 2),
    ("gfx90a", "v_subrev_u32 v0, v1, v2", [3, 5], 2),
    ("gfx90a", "v_add_i32 v0, v1, v2", [0x7FFFFFFF, 1], 0x80000000),
    ("gfx90a", "v_sub_i32 v0, v1, v2", [3, 5], -2),
    ("gfx1030", "v_add_nc_u32 v0, v1, v2", [3, 5], 8),
    ("gfx1030", "v_sub_nc_u32 v0, v1, v2", [3, 5], -2),
    ("gfx1030", "v_add_nc_i32 v0, v1, v2", [3, 5], 8),
    ("gfx1030", "v_sub_nc_i32 v0, v1, v2", [3, 5], -2),
    ("gfx90a", "v_add3_u32 v0, v1, v2, v3", [1, 20, 300], 321),
    ("gfx90a", "v_mul_lo_u32 v0, v1, v2", [0x10001, 0x10003], 0x40003),
    ("gfx90a", "v_mul_i32_i24 v0, v1, v2", [0x11FFFFFE, 3], -6),
    ("gfx90a", "v_mad_u32_u24 v0, v1, v2, 1", [0x11FFFFFE, 2], 0x1FFFFFD),
    ("gfx90a", "v_add_f32 v0, v1, v2", TWO_THREE, f32(5)),
    ("gfx90a", "v_subrev_f32 v0, v1, v2", TWO_THREE, f32(1)),
    ("gfx90a", ONES + "v_fmac_f32 v0, v1, v2", TWO_THREE, f32(7)),
    ("gfx900", ONES + "v_mac_f32 v0, v1, v2", TWO_THREE, f32(7)),
    ("gfx900", "v_mad_f32 v0, v1, v2, 4.0", TWO_THREE, f32(10)),
    ("gfx90a", "v_add_f64 v[0:1], v[2:3], 0.5", [0, *f64(3)], f64(3.5)),
    ("gfx90a", "v_mul_f64 v[0:1], v[2:3], -4.0", [0, *f64(0.1)], f64(-0.4)),
    ("gfx90a", "v_fmac_f64 v[0:1], 0x40080000, v[2:3]", [f64(1)[1], *f64(2)], f64(7)),
    ("gfx90a", "v_fma_f64 v[0:1], v[2:3], v[4:5], 1.0", [0, *f64(2), *f64(3)], f64(7)),
    ("gfx90a", "v_add_f16 v0, v1, v2", HALVES, halves(7, 0)),
    ("gfx90a", "v_sub_f16 v0, v1, v2", HALVES, halves(-3, 0)),
    ("gfx90a", "v_mul_f16 v0, v1, v2", HALVES, halves(10, 0)),
    ("gfx900", "v_mov_b32 v0, 0x3c00\nv_mac_f16 v0, v1, v2", HALVES, halves(11, 0)),
    ("gfx1030", "v_mov_b32 v0, v1\nv_fmac_f16 v0, v1, v2", HALVES, halves(12, 3)),
    ("gfx90a", "v_fma_f16 v0, v1, v2, v1 op_sel:[1,0,0,1]", HALVES, halves(0, 17)),
    ("gfx900", "v_mad_f16 v0, v1, v2, v1 op_sel:[0,1,1,0]", HALVES, halves(17, 0)),
    ("gfx1100", "v_mov_b16 v0.h, v1.l", [0x11112222], 0x22220000),
    ("gfx950", "v_cvt_f32_bf16 v0, v1", BF16S, f32(2)),
    ("gfx90a", "v_cvt_f32_i32 v0, v1", [0xFFFFFFFD], f32(-3)),
    ("gfx90a", "v_cvt_f32_u32 v0, v1", [0xFFFFFFFD], f32(2**32)),
    ("gfx90a", "v_cvt_f64_f32 v[0:1], v2", [0, f32(1.25)], f64(1.25)),
    ("gfx90a", "v_cvt_f32_f64 v0, v[2:3]", [0, *f64(2**24 + 3)], f32(2**24 + 4)),
    ("gfx900", "v_mad_mix_f32 v0, v1, v2, 1.0 op_sel:[0,1,0] op_sel_hi:[1,1,0]", HALVES, f32(15)),
    (
        "gfx1250",
        "v_fma_mix_f32_bf16 v0, v1, v2, 1.0 op_sel:[1,0,0] op_sel_hi:[1,1,0]",
        BF16S,
        f32(16),
    ),
    ("gfx90a", "v_pk_add_f16 v0, v1, v2 neg_lo:[0,1]", HALVES, halves(-3, 10)),
    ("gfx90a", "v_pk_fma_f16 v0, v1, v2, v1", HALVES, halves(12, 24)),
    (
        "gfx90a",
        "v_pk_add_f32 v[0:1], v[2:3], v[2:3] op_sel:[0,1]",
        [0, *TWO_THREE],
        [f32(5), f32(6)],
    ),
    (
        "gfx90a",
        "v_pk_mul_f32 v[0:1], v[2:3], v[2:3] op_sel_hi:[1,0]",
        [0, *TWO_THREE],
        [f32(4), f32(6)],
    ),
    ("gfx90a", "v_pk_fma_f32 v[0:1], v[2:3], v[2:3], v[2:3]", [0, *TWO_THREE], [f32(6), f32(12)]),
    ("gfx90a", "v_mov_b32 v0, 9\nv_dot4c_i32_i8 v0, v1, v2", [0xFF020304, 0x05010101], 13),
    ("gfx90a", "v_dot4_u32_u8 v0, v1, v2, 9", [0xFF020304, 0x05010101], 1293),
    ("gfx90a", ONES + "v_dot2c_f32_f16 v0, v1, v2", HALVES, f32(32)),
    ("gfx950", ONES + "v_dot2c_f32_bf16 v0, v1, v2", BF16S, f32(32)),
    ("gfx1100", ONES + "v_dot2acc_f32_f16 v0, v1, v2", HALVES, f32(32)),
    ("gfx1100", "v_dot2_f32_bf16 v0, v1, v2, 1.0", BF16S, f32(32)),
    ("gfx1100", "v_dual_mov_b32 v9, v7 :: v_dual_and_b32 v0, v1, v2", [0b1100, 0b1010], 0b1000),
    ("gfx1100", "v_dual_mov_b32 v9, v7 :: v_dual_lshlrev_b32 v0, v1, v2", [2, 3], 12),
    ("gfx1100", "v_dual_mov_b32 v9, v7 :: v_dual_add_nc_u32 v0, v1, v2", [2, 3], 5),
    ("gfx1100", dual("v_dual_add_f32 v0, v1, v2"), TWO_THREE, f32(5)),
    ("gfx1100", dual("v_dual_sub_f32 v0, v1, v2"), TWO_THREE, f32(-1)),
    ("gfx1100", dual("v_dual_mul_f32 v0, v1, v2"), TWO_THREE, f32(6)),
    ("gfx1100", ONES + dual("v_dual_fmac_f32 v0, v1, v2"), TWO_THREE, f32(7)),
    ("gfx1250", dual("v_dual_fma_f32 v0, v1, v2, v1"), TWO_THREE, f32(8)),
    ("gfx1100", ONES + dual("v_dual_dot2acc_f32_f16 v0, v1, v2"), HALVES, f32(32)),
    ("gfx1100", ONES + dual("v_dual_dot2acc_f32_bf16 v0, v1, v2"), BF16S, f32(32)),
]

# Inputs and results both start at s0. The last column is scc, which starts at 0.
SCALAR = [
    ("gfx90a", "s_mov_b32 s0, s1", [0, 7], [7], 0),
    ("gfx1250", "s_mov_b64 s[0:1], 0x123456789a", [0], [0x3456789A, 0x12], 0),
    ("gfx90a", "s_movk_i32 s0, 0xfffe", [0], [0xFFFFFFFE], 0),
    ("gfx90a", "s_mul_i32 s0, s0, s1", [0xFFFFFFFF, 3], [0xFFFFFFFD], 0),
    ("gfx90a", "s_and_b32 s0, s0, s1", [0b1100, 0b1010], [0b1000], 1),
    ("gfx90a", "s_and_b32 s0, s0, s1", [0b0100, 0b1010], [0], 0),
    ("gfx90a", "s_or_b32 s0, s0, s1", [0b1100, 0b1010], [0b1110], 1),
    ("gfx90a", "s_xor_b32 s0, s0, s1", [0b1100, 0b1010], [0b0110], 1),
    ("gfx90a", "s_lshl_b32 s0, s0, 33", [0x80000003], [6], 1),
    ("gfx90a", "s_lshl_b32 s0, s0, 1", [0x80000000], [0], 0),
    ("gfx90a", "s_lshr_b32 s0, s0, 4", [0x80000000], [0x08000000], 1),
    ("gfx90a", "s_ashr_i32 s0, s0, 4", [0x80000000], [0xF8000000], 1),
    ("gfx90a", "s_add_u32 s0, s0, 1\ns_addc_u32 s1, s1, 0", [0xFFFFFFFF, 4], [0, 5], 0),
    ("gfx1250", "s_add_co_u32 s0, s0, 1\ns_add_co_ci_u32 s1, s1, -1", [0xFFFFFFFF, 4], [0, 4], 1),
    ("gfx90a", "s_sub_u32 s0, s0, s1", [3, 5], [0xFFFFFFFE], 1),
    ("gfx1250", "s_sub_co_u32 s0, s0, s1", [5, 3], [2], 0),
    ("gfx1250", "s_add_nc_u64 s[0:1], s[0:1], 0x80000001", [0xFFFFFFFF, 4], [0x80000000, 5], 0),
    ("gfx90a", "s_bfe_u32 s0, s1, 0x80004", [0, 0xABCD], [0xBC], 1),
    ("gfx90a", "s_pack_ll_b32_b16 s0, s0, s1", [0x11112222, 0x33334444], [0x44442222], 0),
    ("gfx90a", "s_pack_lh_b32_b16 s0, s0, s1", [0x11112222, 0x33334444], [0x33332222], 0),
    ("gfx1250", "s_pack_hl_b32_b16 s0, s0, s1", [0x11112222, 0x33334444], [0x44441111], 0),
    ("gfx90a", "s_pack_hh_b32_b16 s0, s0, s1", [0x11112222, 0x33334444], [0x33331111], 0),
    ("gfx90a", "s_ff1_i32_b32 s0, s0\ns_ff1_i32_b32 s1, s1", [0, 0x48], [0xFFFFFFFF, 3], 0),
    ("gfx1250", "s_ctz_i32_b32 s0, s1", [0, 0xA0000], [17], 0),
]

# The registers read, those written, and whether anything stays in flight.
LOAD = "ds_load_b32 v0, v1\n"
TRANSFER = "tensor_load_to_lds s[0:3], s[4:11]"
OTHERS = [
    (
        "gfx1030",
        "s_sleep 1\ns_clause 1\ns_inst_prefetch 1\ns_sendmsg sendmsg(MSG_INTERRUPT)",
        "m0",
        "",
        False,
    ),
    (
        "gfx1100",
        "s_set_inst_prefetch_distance 1\ns_denorm_mode 15\ns_sendmsg sendmsg(MSG_DEALLOC_VGPRS)",
        "",
        "",
        False,
    ),
    (
        "gfx1200",
        "s_barrier_signal -1\ns_barrier_wait -1\ns_setreg_imm32_b32 hwreg(1), 0",
        "",
        "",
        False,
    ),
    ("gfx90a", "s_setreg_b32 hwreg(1), s1\ns_getreg_b32 s0, hwreg(1)", "s1", "s0", False),
    (
        "gfx1100",
        "v_nop\ns_nop 3\ns_setprio 1\ns_barrier\ns_delay_alu instid0(VALU_DEP_1)\ns_endpgm",
        "",
        "",
        False,
    ),
    ("gfx90a", "ds_read_b64 v[0:1], v4 offset:8", "v4", "v[0:1]", True),
    ("gfx90a", "ds_read2_b32 v[0:1], v4 offset1:8", "v4", "v[0:1]", True),
    ("gfx90a", "ds_write_b32 v4, v0", "v4 v0", "", True),
    ("gfx90a", "ds_write2_b32 v4, v0, v1\ns_waitcnt lgkmcnt(0)", "v4 v0 v1", "", False),
    ("gfx1100", "ds_store_b32 v4, v0\ns_waitcnt_lgkmcnt null, 0", "v4 v0", "", False),
    ("gfx1200", LOAD + "s_wait_dscnt 0", "v1", "v0", False),
    ("gfx1200", LOAD + "s_wait_dscnt 1", "v1", "v0", True),
    ("gfx1200", LOAD + "s_wait_loadcnt_dscnt 0x100", "v1", "v0", False),
    ("gfx1200", LOAD + "s_wait_storecnt_dscnt 0x100", "v1", "v0", False),
    ("gfx1200", LOAD + "s_wait_storecnt_dscnt 1", "v1", "v0", True),
    ("gfx1250", TRANSFER, "s[0:3] s[4:11]", "", True),
    (
        "gfx1250",
        "tensor_store_from_lds s[0:3], s[4:11]\ns_wait_tensorcnt 0",
        "s[0:3] s[4:11]",
        "",
        False,
    ),
]


@pytest.mark.parametrize(("target", "text", "inputs", "wanted"), VECTOR)
def test_a_vector_row(target, text, inputs, wanted):
    wanted = wanted if isinstance(wanted, list) else [wanted % 2**32]
    assert emulate(text, target, v=[0, *inputs])["v"][: len(wanted)] == wanted


@pytest.mark.parametrize(("target", "text", "inputs", "wanted", "scc"), SCALAR)
def test_a_scalar_row(target, text, inputs, wanted, scc):
    after = emulate(text, target, s=inputs)
    assert (after["s"][: len(wanted)], after["scc"][0]) == (wanted, scc)


@pytest.mark.parametrize(("target", "text", "reads", "writes", "in_flight"), OTHERS)
def test_what_a_row_uses(target, text, reads, writes, in_flight):
    ops = ops_of(text, target)
    used = {"read": [], "write": []}
    for role, operand, _ in (use for op in ops for use in op.uses):
        used[role].append(operand.text)
    assert sorted(used["read"]) == sorted(reads.split())
    assert used["write"] == writes.split()
    assert bool(Scoreboard(program_of(text, target).cfg).solve()) == in_flight


def test_no_row_is_left_out():
    """Names are as the assembler prints them back, so an alias does not count for its row."""
    cases = [
        *VECTOR,
        *SCALAR,
        *OTHERS,
        *models.VECTOR,
        *models.SCALAR,
        *models.FLOATS,
        *models.LANES,
        *floats.CASES,
        *floats.CLASSES,
    ]
    tried = set()
    for target in {target for target, *_ in cases}:
        texts = [models.lines(text) for own, text, *_ in cases if own == target]
        texts = [re.sub(r"\b(end|far)\b", rf"\g<1>{n}", text) for n, text in enumerate(texts)]
        tried |= {op.row.name for cfg in flows_of(texts, target) for op in cfg.ops.values()}
    files = "".join(
        (ROOT / f"specs/isa/amd_{name}.yaml").read_text() for name in ("vector", "scalar", "lanes")
    )
    rows = re.findall(r"(?m)^  ((?:v|s|ds)_.+?):(?: |$)", files)
    assert len(rows) > 300
    as_typed = ["v_cndmask_b32 vcc", "v_cmp_{test:tests}_{kind} vcc"]  # in test_auto_waits.py
    assert [row for row in rows if row not in tried] == as_typed
