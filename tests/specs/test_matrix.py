"""Matrix instructions: the choice, the lane layouts, the scales and the schedule."""

import re
from itertools import product

import numpy as np
import pytest
from emulating import emulate, program_of
from hypothesis import given, settings
from support import CHANCE, assert_passes, check_text, code, llvm_mc, messages, reference, write

import gen

TARGETS = ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200", "gfx1250"]
FORMATS = ["fp8", "bf8", "fp6", "bf6", "fp4"]
SCALES = ["e8m0", "e5m3", "e4m3"]
ONE = {"tile_m": 1, "tile_n": 1, "priority": False}
# K of the 16x16 form on each of TARGETS, by hand from the vendors' instruction lists.
LARGEST_K = {
    ("f64", "f64", "f64"): [0, 4, 4, 4, 0, 0, 0],
    ("f32", "f32", "f32"): [4, 4, 4, 4, 0, 0, 4],
    ("xf32", "xf32", "f32"): [0, 0, 8, 0, 0, 0, 0],
    ("f16", "f16", "f32"): [16, 16, 16, 32, 16, 16, 32],
    ("f16", "f16", "f16"): [0, 0, 0, 0, 16, 16, 32],
    ("bf16", "bf16", "f32"): [8, 16, 16, 32, 16, 16, 32],
    ("i8", "i8", "i32"): [16, 16, 32, 64, 16, 16, 64],
    ("u8", "i8", "i32"): [0, 0, 0, 0, 16, 16, 64],
    ("u8", "u8", "i32"): [0, 0, 0, 0, 16, 16, 64],
    ("i4", "i4", "i32"): [0, 0, 0, 0, 16, 32, 0],
    **{(a, b, "f32"): [0, 0, 32, 32, 0, 16, 128] for a, b in product(["fp8", "bf8"], repeat=2)},
}


@pytest.mark.parametrize("types", LARGEST_K, ids="-".join)
@settings(max_examples=1)
@given(chance=CHANCE)
def test_every_type_on_every_target(llvm, types, chance):
    matrix = gen.load("matrix")
    for (target, k), side in product(zip(TARGETS, LARGEST_K[types], strict=True), (16, 32)):
        params = dict(zip(("type_a", "type_b", "type_c"), types, strict=True))
        params |= {"shape": f"{side}x{side}", "prefetch": chance.random() < 0.5, "priority": False}
        params |= {name: chance.randint(1, 2) for name in ("tile_m", "tile_n", "unroll")}
        if k and (side == 16 or (len(target) == 6 and types[0] != "f64")):
            assert f"_{side}x{side}x{k * 16 // side}" in gen.generate(
                matrix, target=target, params=params
            )
            assert_passes(gen.check(matrix, target=target, params=params))
        else:
            with pytest.raises(gen.SpecError, match=r"it has: .*f16 f16 f32 16x16"):
                gen.generate(matrix, target=target, params=params)


def any_operands(target, mnemonic):
    """The instruction with operands of whatever sizes the assembler takes."""
    file = "a" if target == "gfx908" else "v"
    lines = [
        f"{mnemonic} {file}[0:{d - 1}], v[32:{31 + n}], v[48:{47 + n}], {file}[0:{d - 1}]"
        for d, n in product((2, 4, 8, 16), (1, 2, 4, 8))
    ]
    (line,) = code(llvm_mc("\n".join(lines), target).stdout)
    return line


@pytest.mark.parametrize(
    "row", reference("matrix_layouts")["instructions"], ids=lambda r: r["target"] + r["instruction"]
)
def test_lane_layouts_match_the_calculator(row):
    (op,) = program_of(any_operands(row["target"], row["instruction"]), row["target"]).in_order()
    output = op.assignments[0].output
    for name, access, axes in [
        ("A", op.inputs["a"], "r0c"),
        ("B", op.inputs["b"], "0cr"),
        ("D", output, "rc0"),
    ]:
        for r, c, lane, offset in row[name]:
            bit, our_lane = access.place.at(tuple({"r": r, "c": c, "0": 0}[axis] for axis in axes))
            assert bit - 32 * access.operand.number == offset
            assert lane - our_lane in (0, *access.place.copies)


@pytest.mark.parametrize(
    "row", reference("more_matrix_layouts")["wave64"], ids=lambda r: r["target"] + r["instruction"]
)
def test_wave64_layouts_match_the_calculator(row):
    """The steps of k may be numbered otherwise, if A and B agree: the sum is then the same."""
    (op,) = program_of(any_operands(row["target"], row["instruction"]), row["target"]).in_order()
    output, a, b = op.assignments[0].output, op.inputs["a"], op.inputs["b"]
    for r, c, lane, offset in row["D"]:
        assert output.place.at((r, c, 0)) == (offset, lane)
    steps = set()
    for access, points in (a, row["A"]), (b, [(j, k, *rest) for k, j, *rest in row["B"]]):
        for across, k, lane, offset in points:
            i, j = (across, 0) if access is a else (0, across)
            places = (access.spread.at((i, j, own)) for own in range(a.place.shape[2]))
            (own,) = (
                n
                for n, (bit, first) in enumerate(places)
                if bit == offset and lane - first in (0, *access.place.copies)
            )
            steps.add((k, own))
    assert len(steps) == len(dict(steps)) == len({own for _, own in steps})


@pytest.mark.parametrize("target", ["gfx1100:wave64", "gfx1200:wave64"])
@pytest.mark.parametrize("types", ["f16 f32", "f16 f16", "i8 i32", "i4 i32"])
def test_wave64(llvm, target, types):
    params = dict(zip(("type_a", "type_c"), types.split(), strict=True)) | {"prefetch": True}
    assert_passes(gen.check("matrix", target=target, params=params, strict=True))


@pytest.mark.parametrize(
    ("spec", "target", "params", "kind"),
    [
        ("matrix", "gfx942", {"type_a": "bf8"}, "FNUZ"),
        ("matrix", "gfx950", {"type_a": "fp8"}, "OCP"),
        ("matrix", "gfx1201", {"type_a": "fp8"}, "OCP"),
        ("matrix", "gfx942", {}, None),
        ("sparse", "gfx942", {"type_a": "fp8"}, "FNUZ"),
        ("mx", "gfx1250", {"format_a": "fp4", "format_b": "bf8"}, "OCP"),
        ("gemm", "gfx942", {"type": "fp8"}, "FNUZ"),
    ],
)
def test_the_header_says_which_fp8(spec, target, params, kind):
    text = gen.generate(spec, target=target, params=params)
    assert re.findall("FNUZ|OCP", text) == [kind] * bool(kind)


@pytest.mark.parametrize(("target", "product_of_0x40s"), [("gfx942", 1.0), ("gfx950", 4.0)])
def test_fp8_is_fnuz_on_gfx942_only(llvm, target, product_of_0x40s):
    text = "v_mfma_f32_16x16x32_fp8_fp8 a[0:3], v[0:1], v[0:1], 0"
    result = emulate(text, target, lanes=64, v=[0x40404040] * 2)["a"][:4].view(np.float32)
    assert (result == 32 * product_of_0x40s).all()


def test_a_scaled_product_by_hand(llvm):
    # fp4 0x3 is 1.5 and 0xc is -2. Byte 1 of A's scales is 2^3, and byte 2 of B's is 2^-1.
    text = (
        "v_mfma_scale_f32_16x16x128_f8f6f4 a[0:3], v[0:3], v[4:7], 0, v8, v9 "
        "op_sel:[1,0] op_sel_hi:[0,1] cbsz:4 blgp:4"
    )
    v = [0x33333333] * 4 + [0xCCCCCCCC] * 4 + [130 << 8, 126 << 16]
    assert (emulate(text, "gfx950", lanes=64, v=v)["a"][:4].view(np.float32) == 128 * -3 * 4).all()


def test_an_e5m3_scale_by_hand(llvm):
    # 0x84 is 2^(16 - 15) * 1.5
    text = (
        "v_wmma_scale_f32_16x16x128_f8f6f4 v[24:31], v[0:7], v[0:7], "
        "0, v8, v8 matrix_a_fmt:MATRIX_FMT_FP4 "
        "matrix_b_fmt:MATRIX_FMT_FP4 matrix_a_scale_fmt:MATRIX_SCALE_FMT_E5M3 "
        "matrix_b_scale_fmt:MATRIX_SCALE_FMT_E5M3"
    )
    after = emulate(text, "gfx1250", lanes=32, v=[0x22222222] * 8 + [0x84848484])["v"]
    assert (after[24:32].view(np.float32) == 128 * 9).all()


@pytest.mark.parametrize("scaled", [True, False])
@pytest.mark.parametrize("target", ["gfx950", "gfx1250"])
@settings(max_examples=1)
@given(chance=CHANCE)
def test_all_25_format_pairs(llvm, target, scaled, chance):
    mx = gen.load("mx")
    for a, b in product(FORMATS, FORMATS):
        params = ONE | {
            "format_a": a,
            "format_b": b,
            "scaled": scaled,
            "unroll": chance.randint(1, 2),
        }
        if target == "gfx950":
            params |= {"scale_byte_a": chance.randrange(4), "scale_byte_b": chance.randrange(4)}
            params["shape"] = chance.choice(["16x16", "32x32"])
        report = gen.check(mx, target=target, params=params)
        assert_passes(report)
        assert any("rocjitsu" in text for text in report.not_checked)


def test_exactly_43_scale_combinations(llvm):
    mx, legal = gen.load("mx"), 0
    for row in product(FORMATS, FORMATS, SCALES, SCALES):
        params = dict(
            zip(("format_a", "format_b", "scale_format_a", "scale_format_b"), row, strict=True)
        )
        try:
            report = gen.check(
                mx, target="gfx1250", params=ONE | params | {"scale_block": 16 << legal % 2}
            )
        except gen.SpecError:
            continue
        assert_passes(report)
        assert all(form == "fp4" or scale == "e8m0" for form, scale in (row[::2], row[1::2]))
        legal += 1
    assert legal == 43


@pytest.mark.parametrize(
    ("spec", "target", "params", "old", "new", "finding"),
    [
        (
            "mx",
            "gfx950",
            {"scale_byte_a": 1},
            "op_sel:[1,0] op_sel_hi:[0,0]",
            "op_sel:[0,0] op_sel_hi:[1,0]",
            "wanted",
        ),
        ("mx", "gfx950", {"format_a": "fp6"}, "cbsz:0b010", "cbsz:0b011", "wanted"),
        ("mx", "gfx950", {}, "cbsz:0b000", "cbsz:5", "name a format"),
        (
            "mx",
            "gfx1250",
            {},
            "a_scale_fmt:MATRIX_SCALE_FMT_E8",
            "a_scale_fmt:MATRIX_SCALE_FMT_E4M3",
            "needs e8m0",
        ),
        (
            "matrix",
            "gfx1200",
            {"type_a": "i8"},
            "neg_lo:[1,1,0]",
            "neg_lo:[0,1,0]",
            "= −1 gives +255",
        ),
        ("matrix", "gfx942", {"type_a": "fp8"}, "fp8_fp8 a", "fp8_bf8 a", "wanted"),
    ],
)
def test_a_planted_fault(llvm, spec, target, params, old, new, finding):
    text = gen.generate(spec, target=target, params=ONE | params)
    assert old in text
    assert finding in messages(
        check_text(spec, text.replace(old, new), target=target, params=ONE | params)
    )


@pytest.mark.parametrize(
    ("operands", "finding"),
    [
        ("v[0:3], v[2:3], v[6:7], v[0:3]", "overlaps A or B"),
        ("v[0:3], v[8:9], v[6:7], v[2:5]", "partly overlaps"),
    ],
)
def test_overlaps_that_the_assembler_allows(llvm, operands, finding):
    assert finding in messages(check_text("matrix", f"v_mfma_f32_16x16x16_f16 {operands}"))


@pytest.mark.parametrize("target", TARGETS)
def test_the_schedule(target):
    params = {"tile_m": 3, "tile_n": 2, "unroll": 2, "priority": False}
    plain = code(gen.generate("matrix", target=target, params=params))
    accumulators = [line.split()[1] for line in plain]
    assert len(set(accumulators)) == 6
    assert accumulators == accumulators[:6] * 2

    *lines, wait = code(gen.generate("matrix", target=target, params=params | {"prefetch": True}))
    assert [line for line in lines if line.startswith("v_")] == plain
    gaps = [len(gap) for gap in "".join(line[0] for line in lines).split("v")[1:]]
    assert max(gaps) - min(gaps) <= 1
    assert re.match("ds_read" if len(target) == 6 else "ds_load", lines[1])
    assert wait == ("s_wait_dscnt 0" if target.startswith("gfx12") else "s_waitcnt lgkmcnt(0)")


def test_a_new_chip_touches_no_block_spec(llvm):
    products = "{v_mfma_f32_16x16x32_f16: null, v_mfma_f32_32x32x16_f16: null}"
    write("lite_isa.yaml", f"extends: amd_cdna4\ntables: {{products: {products}}}", kind="isa")
    write("lite.yaml", "extends: gfx950\nisa: {matrix: lite_isa.yaml}", kind="target")
    text = gen.generate("matrix", target="lite.yaml", params=ONE)
    assert [line.split()[0] for line in code(text)] == ["v_mfma_f32_16x16x16_f16"]
    assert_passes(gen.check("matrix", target="lite.yaml"))
