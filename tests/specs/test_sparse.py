"""2:4 sparse matrix instructions: their lanes, their sums, their indices and their hazards."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from emulating import emulate, program_of
from support import ROOT, assert_passes, code, llvm_mc, messages, reference
from test_hazards import Registers, assert_agrees_with_llvm, both, move

import gen

pytestmark = pytest.mark.usefixtures("llvm")
EIGHT_BITS = [("fp8", "bf8", "f32"), ("bf8", "bf8", "f32"), ("i8", "i8", "i32")]
EVERYWHERE = [("f16", "f16", "f32"), ("bf16", "bf16", "f32"), *EIGHT_BITS]
ON_RDNA = [
    ("f16", "f16", "f16"),
    ("bf16", "bf16", "bf16"),
    ("u8", "i8", "i32"),
    ("i4", "u4", "i32"),
]
VARIANTS = [
    *product(["gfx942", "gfx950"], ["16x16", "32x32"], EVERYWHERE),
    *product(["gfx1200"], ["16x16"], EVERYWHERE + ON_RDNA),
]


@pytest.mark.parametrize(("target", "shape", "types"), VARIANTS, ids=str)
def test_every_type(target, shape, types):
    params = dict(zip(("type_a", "type_b", "type_c"), types, strict=True))
    params |= {"shape": shape, "tile_n": 1, "unroll": 5, "drain": True}
    assert_passes(gen.check("sparse", target=target, params=params, strict=True))


def any_operands(target, mnemonic):
    lines = [
        f"{mnemonic} v[0:{d - 1}], v[32:{31 + a}], v[48:{47 + 2 * a}], v64"
        for d, a in product((4, 8, 16), (1, 2, 4))
    ]
    (line,) = code(llvm_mc("\n".join(lines), target).stdout)
    return line


@pytest.mark.parametrize(
    "row", reference("more_matrix_layouts")["sparse"], ids=lambda row: row["instruction"]
)
def test_lane_layouts_match_the_calculator(row):
    line = any_operands(row["target"], row["instruction"])
    second = " abid:1" if "smfmac" in line else " index_key:1"
    for name in row.keys() & {"A", "B", "D", "X", "X1"}:
        (op,) = program_of(line + second * (name == "X1"), row["target"]).in_order()
        access = op.assignments[0].output if name == "D" else op.inputs[name[0].lower()]
        for r, c, lane, offset in row[name]:
            points = {"B": (0, c, r // 4, 0, r % 4), "D": (r, c, 0, 0, 0)}
            bit, our_lane = access.place.at(points.get(name, (r, 0, c // 4, 0, 0)))
            assert (bit - 32 * access.operand.number, our_lane) == (offset, lane), name


@pytest.mark.parametrize(("more", "wanted"), [("", 2 * 20 + 3 * 40), (" abid:1", 2 * 10 + 3 * 30)])
def test_a_sum_by_hand(more, wanted):
    # Of each lane's first four steps, A has 2 and 3, and B 10, 20, 30 and 40.
    v = [0x0302, 0, 0x281E140A, 0, 0, 0, 0b10_00 << 16 | 0b11_01]
    text = f"v_smfmac_i32_16x16x64_i8 a[0:3], v[0:1], v[2:5], v6{more}"
    assert (np.array(emulate(text, "gfx942", lanes=64, v=v)["a"][:4]) == 4 * wanted).all()


@pytest.mark.parametrize("target", ["gfx942", "gfx950", "gfx1200"])
@pytest.mark.parametrize(
    ("right", "wrong"),
    [("{{ Index[m, ", "{{ Index[0, "), ("which if step % sets else ''", "''")],
    ids=["register", "part of it"],
)
def test_a_wrong_index_is_caught(target, right, wrong):
    text = (ROOT / "specs/sparse.yaml").read_text()
    assert text.count(right) == 1
    Path("t.yaml").write_text(text.replace(right, wrong))
    found = messages(gen.check("t.yaml", target=target, params={"unroll": 2}))
    assert re.search(r"t.yaml:\d+:\d+: error: C\[.*wanted", found)


@pytest.mark.parametrize("target", ["gfx90a", "gfx1100", "gfx1250", "gfx1200:wave64"])
def test_other_chips_are_refused(target):
    with pytest.raises(gen.SpecError, match="knows no sparse instruction"):
        gen.generate("sparse", target=target)


@pytest.mark.parametrize(
    ("target", "name", "n", "d"),
    [
        *((t, "f32_16x16x32_f16", 2, 4) for t in ("gfx942", "gfx950")),
        *((t, "i32_32x32x32_i8", 2, 16) for t in ("gfx942", "gfx950")),
        ("gfx942", "f32_16x16x64_fp8_bf8", 2, 4),
        ("gfx950", "f32_16x16x64_bf16", 4, 4),
        ("gfx950", "f32_32x32x64_fp8_fp8", 4, 16),
        ("gfx950", "i32_16x16x128_i8", 4, 4),
        ("gfx1200", "f32_16x16x32_f16", 4, 8),
    ],
)
def test_hazards_are_llvms(target, name, n, d):
    asm, mir = f"v_smfmac_{name}", f"V_SMFMAC_{name.upper()}_e64 {{1}}, {{2}}, {{3}}, 0, 0, {{0}}"
    if target == "gfx1200":
        asm = f"v_swmmac_{name}"
        mir = f"{asm.upper()}_w32_twoaddr 8, {{1}}, 8, {{2}}, {{0}}, {{3}}, 0, 0, 0"

    def sparse(sums, a=100, b=120, index=140):
        operands = (Registers("v", *at) for at in [(sums, d), (a, n), (b, 2 * n), (index, 1)])
        return both(f"{asm} {{0}}, {{1}}, {{2}}, {{3}}", f"{{0}} = {mir}", *operands)

    first = sparse(0)
    followers = [first, sparse(2), sparse(32, a=0), sparse(32, b=0), sparse(32, index=1)]
    followers += [move(200, 1), move(1, 200), move(100, 200), move(140, 200)]
    pairs = [(move(number, 200), first) for number in (1, 100, 120, 140)]
    assert_agrees_with_llvm(target, pairs + [(first, then) for then in followers])
