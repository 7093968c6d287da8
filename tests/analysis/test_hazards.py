"""The hazard rules, held to LLVM's own recogniser; and the wait counters."""

import random
import re
from itertools import product

import pytest
from emulating import flows_of
from support import assert_passes, block, messages, run, tool

import gen
from gen.analysis import Hazards

pytestmark = pytest.mark.usefixtures("llvm")
IMPLICIT = ", implicit $mode, implicit $exec"


class Registers:
    def __init__(self, file, first, count=1):
        self.asm = f"{file}[{first}:{first + count - 1}]"
        self.mir = "$" + "_".join(f"{file}gpr{first + n}" for n in range(count))


def both(asm, mir, *operands):
    """One instruction as assembly, and as LLVM's machine IR."""
    return asm.format(*(o.asm for o in operands)), mir.format(*(o.mir for o in operands)) + IMPLICIT


def move(to, source):
    return both(
        "v_mov_b32 {0}, {1}", "{0} = V_MOV_B32_e32 {1}", Registers("v", to), Registers("v", source)
    )


def store(file, number):
    return both(
        "ds_write_b32 v200, {0}", "DS_WRITE_B32_gfx9 $vgpr200, {0}, 0, 0", Registers(file, number)
    )


def assert_agrees_with_llvm(target, pairs):
    functions = (
        f"---\nname: f{n}\nbody: |\n  bb.0:\n    {a[1]}\n    {b[1]}\n...\n"
        for n, (a, b) in enumerate(pairs)
    )
    options = [
        "-mtriple=amdgcn",
        f"-mcpu={target}",
        "-run-pass=post-RA-hazard-rec",
        "-x",
        "mir",
        "-o",
        "-",
    ]
    bodies = run(tool("llc"), *options, stdin="".join(functions)).split("\nbody:")[1:]
    theirs = [
        sum(int(n) + 1 for n in re.findall(r"S_NOP (\d+)", body)) + body.count("V_NOP")
        for body in bodies
    ]

    flows = flows_of([f"{a[0]}\n{b[0]}" for a, b in pairs], target)
    found = [list(Hazards(cfg).problems()) for cfg in flows]
    ours = [int(re.search(r"(\d+) wait state", p[0][0].message)[1]) if p else 0 for p in found]
    labels = [f"{a[0]} ; {b[0]}" for a, b in pairs]
    assert dict(zip(labels, ours, strict=True)) == dict(zip(labels, theirs, strict=True))
    assert any(ours)


OLD = [
    ("f32_16x16x4f32", 1, 4),
    ("f32_32x32x2f32", 1, 16),
    ("f32_16x16x16f16", 2, 4),
    ("f32_32x32x8f16", 2, 16),
]
F64 = [("f64_16x16x4f64", 2, 8)]
NEW = [("i32_16x16x32_i8", 2, 4), ("f32_32x32x16_fp8_fp8", 2, 16), ("f32_16x16x16bf16_1k", 2, 4)]
MFMA = {
    "gfx908": [*OLD, ("i32_16x16x16i8", 1, 4), ("f32_32x32x4bf16", 1, 16)],
    "gfx90a": [*OLD, *F64, ("i32_32x32x8i8", 1, 16), ("f32_16x16x16bf16_1k", 2, 4)],
    "gfx942": [*OLD, *F64, *NEW, ("f32_16x16x8_xf32", 2, 4), ("f32_32x32x4_xf32", 2, 16)],
    "gfx950": [
        *OLD,
        *F64,
        *NEW,
        ("f32_16x16x32_f16", 4, 4),
        ("f32_32x32x16_bf16", 4, 16),
        ("i32_16x16x64_i8", 4, 4),
    ],
}
LLVM_NAMES = {
    "i32_16x16x32_i8": "I32_16X16X32I8",
    "f32_16x16x8_xf32": "F32_16X16X8XF32",
    "f32_32x32x4_xf32": "F32_32X32X4XF32",
}


def mfma_pairs(target, asm, mir, n, d):
    def mfma(dst, c, a=Registers("v", 100, n)):  # noqa: B008
        return both(
            asm, mir, Registers("a", dst, d), a, Registers("v", 120, n), Registers("a", c, d)
        )

    def write(number):
        return both(
            "v_accvgpr_write_b32 {0}, v200",
            "{0} = V_ACCVGPR_WRITE_B32_e64 $vgpr200",
            Registers("a", number),
        )

    read = both("v_accvgpr_read_b32 v200, a1", "$vgpr200 = V_ACCVGPR_READ_B32_e64 $agpr1")
    first, uses_result = mfma(0, 32), mfma(64, 64, Registers("a", 0, n))
    followers = [mfma(64, 0), mfma(64, 2), uses_result, read, write(1), write(33), move(100, 200)]
    followers += [] if target == "gfx908" else [store("a", 1)]
    pairs = [
        (move(100, 200), first),
        (write(33), first),
        (write(0), uses_result),
        (mfma(0, 0), mfma(0, 0)),
    ]
    return pairs + [(first, follower) for follower in followers]


@pytest.mark.parametrize(("target", "name", "n", "d"), [(t, *row) for t in MFMA for row in MFMA[t]])
def test_mfma(target, name, n, d):
    mir = f"{{0}} = V_MFMA_{LLVM_NAMES.get(name, name.upper())}_e64 {{1}}, {{2}}, {{3}}, 0, 0, 0"
    assert_agrees_with_llvm(
        target, mfma_pairs(target, f"v_mfma_{name} {{0}}, {{1}}, {{2}}, {{3}}", mir, n, d)
    )


@pytest.mark.parametrize(("shape", "d"), [("16x16x128", 4), ("32x32x64", 16)])
@pytest.mark.parametrize(("width", "format_code"), [(8, 0), (6, 2), (4, 4)])
def test_mixed_format_mfma(shape, d, width, format_code):
    asm = (
        f"v_mfma_f32_{shape}_f8f6f4 {{0}}, {{1}}, {{2}}, {{3}} "
        f"cbsz:{format_code} blgp:{format_code}"
    )
    mir = (
        f"{{0}} = V_MFMA_F32_{shape.upper()}_F8F6F4_f{width}_f{width}_e64 {{1}}, "
        f"{{2}}, {{3}}, {format_code}, {format_code}"
    )
    assert_agrees_with_llvm("gfx950", mfma_pairs("gfx950", asm, mir, width, d))


FP4 = " matrix_a_fmt:MATRIX_FMT_FP4 matrix_b_fmt:MATRIX_FMT_FP4"


@pytest.mark.parametrize(
    ("target", "name", "n", "opcode", "operands"),
    [
        ("gfx1100", "f32_16x16x16_f16", 8, "twoaddr_w32", "8, {1}, 8, {2}, 8, {0}, 0, 0"),
        ("gfx1200", "f32_16x16x16_f16", 4, "w32_twoaddr", "8, {1}, 8, {2}, 8, {0}, 0, 0"),
        ("gfx1250", "f32_16x16x32_f16", 8, "w32_twoaddr", "8, {1}, 8, {2}, 8, {0}, 0, 0, 0, 0"),
        ("gfx1250", "f32_16x16x4_f32", 2, "w32_twoaddr", "8, {1}, 8, {2}, 8, {0}, 0, 0, 0, 0"),
        ("gfx1250", "i32_16x16x64_iu8", 8, "w32_twoaddr", "8, {1}, 8, {2}, {0}, 0, 0, 0, 0"),
        ("gfx1250", "f32_16x16x128_fp8_fp8", 16, "w32_twoaddr", "{1}, {2}, 8, {0}, 0, 0, 0, 0"),
        (
            "gfx1250",
            "f32_16x16x128_f8f6f4",
            16,
            "f8_f8_w32_twoaddr",
            "{1}, {2}, 8, {0}, 0, 0, 0, 0",
        ),
        ("gfx1250", "f32_16x16x128_f8f6f4", 8, "f4_f4_w32_twoaddr", "{1}, {2}, 8, {0}, 4, 4, 0, 0"),
    ],
)
def test_wmma(target, name, n, opcode, operands):
    def wmma(dst, a):
        asm = f"v_wmma_{name} {{0}}, {{1}}, {{2}}, {{0}}" + FP4 * opcode.startswith("f4")
        mir = f"{{0}} = V_WMMA_{name.upper()}_{opcode} {operands}"
        return both(asm, mir, Registers("v", dst, 8), Registers("v", a, n), Registers("v", 120, n))

    first = wmma(0, 100)
    followers = [first, wmma(32, 0), move(200, 1), move(1, 200), move(100, 200), move(200, 100)]
    assert_agrees_with_llvm(
        target, [(move(100, 200), first), *((first, then) for then in followers)]
    )


@pytest.mark.parametrize("target", ["gfx90a", "gfx942", "gfx950"])
def test_dot_and_packed_results(target):
    forms = [
        ("v_dot4c_i32_i8 {0}, {1}, v9", "{0} = V_DOT4C_I32_I8_e32 {1}, $vgpr9, {0}"),
        ("v_dot2c_f32_f16 {0}, {1}, v9", "{0} = V_DOT2C_F32_F16_e32 {1}, $vgpr9, {0}"),
        (
            "v_dot2_f32_f16 {0}, {1}, v9, {0}",
            "{0} = V_DOT2_F32_F16 8, {1}, 8, $vgpr9, 8, {0}, 0, 0, 0, 0, 0",
        ),
        (
            "v_pk_fma_f16 {0}, {1}, v9, {0}",
            "{0} = V_PK_FMA_F16 8, {1}, 8, $vgpr9, 8, {0}, 0, 0, 0, 0, 0",
        ),
        (
            "v_fma_mix_f32 {0}, {1}, v9, {0} op_sel_hi:[1,1,0]",
            "{0} = V_FMA_MIX_F32 8, {1}, 8, $vgpr9, 0, {0}, 0, 0, 0",
        ),
        (
            "v_fma_f16 {0}, {1}, v9, {0} op_sel:[0,0,0,1]",
            "{0} = V_FMA_F16_gfx9_e64 8, {1}, 0, $vgpr9, 0, {0}, 0, 0, 0",
        ),
    ]
    v0, v1, v2 = (Registers("v", n) for n in range(3))
    followers = [both(*form, *operands) for form in forms for operands in ((v0, v1), (v2, v0))]
    followers += [move(5, 0), move(0, 5), move(1, 5), store("v", 0)]
    assert_agrees_with_llvm(
        target, list(product((both(*form, v0, v1) for form in forms), followers))
    )


def report_of(target, *lines):
    return gen.check(block("".join(f"- asm: {line}\n" for line in lines), target=target))


MATRIX, READ = "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]", "v_accvgpr_read_b32 v4, a0"


def test_the_message_and_its_fix_up():
    text = messages(report_of("gfx942", MATRIX, "s_nop 1", READ))
    assert re.search(
        r"t.yaml:9:.*7 wait states must pass.*and 2 do; put `s_nop 4`(?s:.*)t.yaml:7:", text
    )
    assert report_of("gfx942", MATRIX, "s_nop 1", "s_nop 4", READ).ok
    assert not report_of("gfx942", MATRIX, "s_nop 1", "s_nop 3", READ).ok


@pytest.mark.parametrize("target", ["gfx90a", "gfx942"])
def test_a_hazard_does_not_depend_on_the_code_before_it(target):
    """Each pair is judged alike when alone, and after others that differ only in registers."""
    chance = random.Random(target)

    def matrix():
        d, c = (chance.choice([0, 4, 8]) for _ in range(2))
        return f"v_mfma_f32_16x16x4f32 v[{d}:{d + 3}], v20, v21, v[{c}:{c + 3}]"

    def move():
        return f"v_mov_b32 v{chance.randrange(12)}, v{chance.randrange(12)}"

    pairs = [f"{matrix()}\n{chance.choice([matrix, move])()}" for _ in range(120)]
    *alone, together = flows_of([*pairs, "\ns_nop 15\ns_nop 15\n".join(pairs)], target)
    wanted = [[s.missing for s in Hazards(cfg).before(max(cfg.ops))] for cfg in alone]
    hazards, seconds = Hazards(together), list(together.ops)[1::4]
    assert [[s.missing for s in hazards.before(at)] for at in seconds] == wanted
    assert len(set(map(tuple, wanted))) > 2


def test_only_vector_instructions_count_for_wmma():
    wmma, use = "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]", "v_mov_b32 v30, v0"
    assert "4 × `v_nop`" in messages(report_of("gfx1250", wmma, "s_nop 7", use))
    assert report_of("gfx1250", wmma, *["v_nop"] * 4, use).ok


def test_what_the_code_after_the_block_must_wait_for():
    report = gen.check("matrix", target="gfx942", params={"priority": False})
    assert_passes(report)
    assert "7 wait states before a vector instruction reads a matrix result" in report.afterwards
    assert "s_waitcnt lgkmcnt(0)" in report_of("gfx942", "ds_read_b32 v0, v9").afterwards[-1]


@pytest.mark.parametrize(
    ("target", "read", "wait"),
    [
        ("gfx942", "ds_read_b32", "s_waitcnt lgkmcnt({})"),
        ("gfx1200", "ds_load_b32", "s_wait_dscnt {}"),
    ],
)
def test_lds_reads(target, read, wait):
    reads = [f"{read} v{n}, v9" for n in range(4)]
    text = messages(report_of(target, *reads, wait.format(3), "v_mov_b32 v8, v1"))
    assert re.search(r"t.yaml:12:.*at most 2(?s:.*)t.yaml:8:", text)
    assert wait.format(2) in text
    assert report_of(target, *reads, wait.format(2), "v_mov_b32 v8, v1").ok
    assert not report_of(target, *reads, "v_mov_b32 v3, 0").ok


def test_another_counter_does_not_wait_for_lds():
    assert not report_of(
        "gfx942", "ds_read_b32 v0, v9", "s_waitcnt vmcnt(0)", "v_mov_b32 v8, v0"
    ).ok


def test_copies_to_and_from_agprs_on_gfx908():
    write = both("v_accvgpr_write_b32 a0, v0", "$agpr0 = V_ACCVGPR_WRITE_B32_e64 $vgpr0")
    read = both("v_accvgpr_read_b32 v0, a0", "$vgpr0 = V_ACCVGPR_READ_B32_e64 $agpr0")
    assert_agrees_with_llvm(
        "gfx908", list(product([move(0, 1), write, read], [write, read, store("v", 0)]))
    )


@pytest.mark.parametrize("target", ["gfx90a", "gfx942", "gfx950"])
def test_any_f64_fma_after_an_f64_mfma(target):
    d, x, y = Registers("a", 0, 8), Registers("v", 0, 2), Registers("v", 2, 2)
    mfma = both(
        "v_mfma_f64_16x16x4f64 {0}, {1}, {1}, {0}",
        "{0} = V_MFMA_F64_16X16X4F64_e64 {1}, {1}, {0}, 0, 0, 0",
        d,
        x,
    )
    fma = both(
        "v_fma_f64 {0}, {0}, {0}, {0}", "{0} = V_FMA_F64_e64 0, {0}, 0, {0}, 0, {0}, 0, 0", y
    )
    assert_agrees_with_llvm(target, [(mfma, fma)])


def test_hazards_are_found_up_to_an_instruction_without_a_row():
    assert not report_of(
        "gfx942", "ds_read_b32 v0, v9", "v_mov_b32 v5, v0", "v_cvt_off_f32_i4 v1, v1"
    ).ok


@pytest.mark.parametrize(
    ("target", "wait"),
    [("gfx1100", "s_waitcnt_lgkmcnt null, 0"), ("gfx1200", "s_wait_loadcnt_dscnt 0x300")],
)
def test_other_spellings_of_the_lds_wait(target, wait):
    delay = "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT)"
    assert (
        "hazards"
        in report_of(target, "ds_load_b32 v0, v9", wait, delay, "v_mov_b32 v5, v0").checked
    )
