"""Waits along every path: held to llc on random programs, and to the rules that it lacks."""

import random
import re
from pathlib import Path

import pytest
from asking_llc import added, amounts, instruction, with_waits
from compiling import TARGETS
from emulating import bare_listing, flows_of
from support import block, messages

import gen
from gen.analysis import Hazards, Scoreboard

pytestmark = pytest.mark.usefixtures("llvm")


def first_complaint(cfg, isa):
    hazards, queues = Hazards(cfg), Scoreboard(cfg, guesses=False)
    queues.solve()
    for at in cfg.ops:
        fix_ups = [line for short in hazards.before(at)[:1] for line in short.padding()]
        found = {need.key[0]: need.leave for need in queues.needs[at] if "_to_" not in need.key[0]}
        for fix_up in fix_ups + [need.words()[1] for need in queues.needs[at]]:
            if field := re.search(r"depctr_(\w+)", fix_up):
                found[field[1]] = 0
            elif "nop" in fix_up:
                found["states"] = found.get("states", 0) + int([*fix_up.split(), "0"][1]) + 1
        if found:
            return at - cfg.entry, found
    return None


def foremost(waits):
    """A wait for data also gives a wait state, and ends a replay."""
    counters = {name: n for name, n in waits.items() if name != "states"}
    return {name: n for name, n in counters.items() if name != "replay"} or counters or waits


def disagreements(target, programs):
    answers = with_waits(target, [[mir for _, mir in program] for program in programs])
    flows = flows_of(["\n".join(asm for asm, _ in program) for program in programs], target)
    isa = bare_listing(target).isa
    for program, answer, cfg in zip(programs, answers, flows, strict=True):
        theirs = next(((at, amounts(target, lines)) for at, lines in added(answer).items()), None)
        ours, theirs = (
            side and (side[0], foremost(side[1])) for side in (first_complaint(cfg, isa), theirs)
        )
        if ours != theirs:
            at = min(side[0] for side in (ours, theirs) if side)
            sides = [side[1] if side and side[0] == at else {} for side in (ours, theirs)]
            yield [asm for asm, _ in program[: at + 1]], *sides


def known_difference(target, program, ours, theirs):
    """Those that docs/evidence.md lists."""
    *earlier, last = program
    before = " ".join(earlier)
    if last.startswith("ds_read") and re.search("ds_read|flat_load", before):
        return "lds" in theirs and ours.get("lds", 99) > theirs["lds"]
    if target in ("gfx942", "gfx950") and ours.get("states", 0) > theirs.get("states", 0):
        return ("mfma" in last and "mfma" in before) or "buffer_store" in before
    return "v_cmpx" in before and theirs == ours | {"va_vcc": 0}


@pytest.mark.parametrize("target", TARGETS)
def test_the_first_missing_wait_is_the_one_that_llc_adds(target):
    chance = random.Random(f"{target} 1")
    programs = [[instruction(target, chance) for _ in range(6)] for _ in range(400)]
    found = list(disagreements(target, programs))
    assert [case for case in found if not known_difference(target, *case)] == []
    assert len(found) < 15


def round_a_change_of_exec(chance):
    d, a, b, c = (chance.randrange(4) for _ in range(4))
    forms = {
        (f"v_mov_b32 v{d}, 0", f"$vgpr{d} = V_MOV_B32_e32 0, implicit $exec"): 6,
        ("v_mov_b32 v9, 0", "$vgpr9 = V_MOV_B32_e32 0, implicit $exec"): 4,
        (
            f"v_or_b32 v{d}, v{a}, v{b}",
            f"$vgpr{d} = V_OR_B32_e32 $vgpr{a}, $vgpr{b}, implicit $exec",
        ): 3,
        (
            f"v_or3_b32 v9, v{a}, v{b}, v{c}",
            f"$vgpr9 = V_OR3_B32_e64 $vgpr{a}, $vgpr{b}, $vgpr{c}, implicit $exec",
        ): 2,
        ("s_mov_b64 exec, s[0:1]", "$exec = S_MOV_B64 $sgpr0_sgpr1"): 3,
        ("s_mov_b32 s2, 0", "$sgpr2 = S_MOV_B32 0"): 1,
        ("ds_write_b32 v8, v8", "DS_WRITE_B32_gfx9 $vgpr8, $vgpr8, 0, 0, implicit $exec"): 0.5,
    }
    return chance.choices(list(forms), list(forms.values()))


def round_a_mask(chance):
    """A read follows each write, since llc waits after a write and tilegen before a read."""
    pairs = [("vcc", "$vcc", "vcc_hi", "$vcc_hi"), ("s[0:1]", "$sgpr0_sgpr1", "s0", "$sgpr0")]
    pairs += [("s[2:3]", "$sgpr2_sgpr3", "s3", "$sgpr3")]
    (pair, mir_pair, one, mir_one), (mask, mir_mask, *_) = chance.choices(pairs, k=2)
    read = f"v_mov_b32 v1, {one}", f"$vgpr1 = V_MOV_B32_e32 {mir_one}, implicit $exec"
    select = f"$vgpr1 = V_CNDMASK_B32_e64 0, 0, 0, 1, {mir_mask}, implicit $exec"
    carry = f"$vgpr1, {mir_pair} = V_ADDC_U32_e64 0, 1, {mir_mask}, 0, implicit $exec"
    compare = f"{mir_pair} = V_CMP_LT_U32_e64 0, $vgpr0, implicit $exec"
    return chance.choice(
        [
            [read],
            [(f"v_cndmask_b32 v1, 0, 1, {mask}", select)],
            [(f"v_add_co_ci_u32 v1, {pair}, 0, 1, {mask}", carry), read],
            [(f"v_cmp_lt_u32 {pair}, 0, v0", compare), read],
            [(f"s_mov_b64 {pair}, 0", f"{mir_pair} = S_MOV_B64 0"), read],
            [(f"s_mov_b32 {one}, 0", f"{mir_one} = S_MOV_B32 0"), read],
        ]
    )


@pytest.mark.parametrize(("piece", "length"), [(round_a_change_of_exec, 14), (round_a_mask, 5)])
def test_the_hazards_of_wave64_are_those_of_llc(piece, length):
    chance, target = random.Random(1), "gfx1100:wave64"
    programs = [[line for _ in range(length) for line in piece(chance)] for _ in range(400)]
    assert list(disagreements(target, programs)) == []
    answers = with_waits(target, [[mir for _, mir in program] for program in programs])
    assert 40 < sum(bool(added(answer)) for answer in answers) < 360


ANY_REGISTERS = """
registers:
  V: {file: v, size: 64, base: 0, clobbered: true, input: true}
  S: {file: s, size: 32, base: 0, clobbered: true, input: true}
"""


def check(target, lines, head=""):
    steps = "".join(f"- asm: '{line.strip()}'\n" for line in lines.split(";") if line.strip())
    return gen.check(block(steps, ANY_REGISTERS + head, target=target), target=target, strict=True)


def findings(report):
    return "\n".join(map(str, [*report.problems, *report.warnings, *report.partial]))


TRANSFER = "tensor_load_to_lds s[0:3], s[4:11];"
MFMA = "v_mfma_f32_16x16x{}_f16 v[0:3], v[8:{}], v[16:{}], v[0:3]"
LOOP = "top:; v_add_f32 v2, v2, v1; ds_read_b32 v1, v0; s_sub_u32 s0, s0, 1; @; s_cbranch_scc0 top"

# With the fix_up in place of the @, each is safe.
UNSAFE = [
    ("gfx942", LOOP, "s_waitcnt lgkmcnt(0)"),
    (
        "gfx942",  # the worse of two paths counts
        "global_load_dword v0, v[2:3], off; s_cmp_eq_u32 s0, 0; s_cbranch_scc1 skip;"
        "global_load_dword v1, v[2:3], off; skip:; s_waitcnt vmcnt(1); @; v_mov_b32 v4, v0",
        "s_waitcnt vmcnt(0)",
    ),
    (
        "gfx942",  # a taken branch is one wait state, and what it skips is none
        "v_readfirstlane_b32 s4, v0; s_cmp_eq_u32 s0, 0; s_cbranch_scc1 far; s_nop 7; far:; @;"
        "global_load_dword v1, v0, s[4:5]",
        "s_nop 2",
    ),
    ("gfx942", "ds_write_b32 v0, v1; @; s_barrier; ds_read_b32 v2, v3", "s_waitcnt lgkmcnt(0)"),
    ("gfx942", "ds_read_b32 v0, v1; @; s_barrier; ds_write_b32 v2, v3", "s_waitcnt lgkmcnt(0)"),
    (
        "gfx942",
        "s_mov_b32 m0, 0; s_nop 0; global_load_lds_dword v[2:3], off; @; ds_read_b32 v0, v1",
        "s_waitcnt vmcnt(0)",
    ),
    ("gfx942", "s_mov_b32 m0, 0; @; global_load_lds_dword v[2:3], off", "s_nop 0"),
    ("gfx942", "s_mov_b32 m0, 0; @; ds_read_addtid_b32 v0", "s_nop 0"),
    ("gfx942", "buffer_store_dwordx4 v[4:7], v0, s[0:3], s4 offen; @; v_mov_b32 v5, 0", "s_nop 0"),
    ("gfx942", "v_cvt_f16_f32_sdwa v0, v1 dst_sel:WORD_1; @; v_mov_b32 v2, v0", "s_nop 0"),
    ("gfx90a", "v_cmp_eq_u32 vcc, v0, v1; @; v_div_fmas_f32 v0, v1, v2, v3", "s_nop 3"),
    (
        "gfx90a",
        "s_setreg_b32 hwreg(HW_REG_MODE), s0; @; s_getreg_b32 s1, hwreg(HW_REG_MODE)",
        "s_nop 1",
    ),
    ("gfx908", "global_load_dword v0, v[2:3], off; @; s_barrier", "s_waitcnt vmcnt(0)"),
    ("gfx950", f"{MFMA.format(32, 11, 19)}; @; {MFMA.format(16, 9, 17)}", "s_nop 5"),
    ("gfx950", "v_mov_b32 v0, 0; @; v_permlane16_swap_b32 v0, v1", "s_nop 1"),
    (
        "gfx1100",
        "v_cmpx_eq_u32 v0, v1; v_nop; @; v_permlane16_b32 v2, v3, s0, s1",
        "v_mov_b32 v3, v3",
    ),
    (
        "gfx1100",
        "v_mov_b32 v8, 0; @; v_dual_fmac_f32 v0, v4, v8 :: v_dual_fmac_f32 v1, v5, v10",
        "s_waitcnt_depctr depctr_va_vdst(0)",
    ),
    (
        "gfx1100:wave64",  # only on the longer path
        "v_mov_b32 v0, 0; s_and_saveexec_b64 s[0:1], s[2:3]; s_cbranch_execz skip; v_mov_b32 v1, 1;"
        "skip:; s_or_b64 exec, exec, s[0:1]; @; v_add_f32 v2, v0, v1",
        "s_waitcnt_depctr depctr_va_vdst(0)",
    ),
    (
        "gfx1151:wave64",  # from the last pass, after the first write
        "top:; s_mov_b64 vcc, 0; @; v_cndmask_b32 v0, v1, v2, vcc; s_cmp_eq_u32 s0, 0;"
        "s_cbranch_scc1 top",
        "s_waitcnt_depctr depctr_sa_sdst(0)",
    ),
    (
        "gfx1100",
        "global_store_b32 v[0:1], v2, off; @; s_barrier; global_load_b32 v3, v[4:5], off",
        "s_waitcnt_vscnt null, 0",
    ),
    (
        "gfx1200",
        "global_load_b32 v0, v[2:3], off; @; global_load_b32 v0, v[4:5], off",
        "s_wait_loadcnt 0",
    ),
    (
        "gfx1200",
        "ds_store_b32 v0, v1; @; s_barrier_signal -1; s_barrier_wait -1; ds_load_b32 v2, v3",
        "s_wait_dscnt 0",
    ),
    ("gfx1250", "v_nop; @; s_setreg_b32 hwreg(HW_REG_WAVE_MODE, 0, 1), s0", "v_nop"),
    (
        "gfx1250",
        "s_wait_alu depctr_va_vdst(0); @; s_getreg_b32 s0, hwreg(HW_REG_WAVE_STATUS)",
        "s_wait_alu 0",
    ),
    ("gfx1250", "@; s_getreg_b32 s0, hwreg(HW_REG_WAVE_EXCP_FLAG_USER, 0, 4)", "s_wait_alu 0"),
    ("gfx1250", TRANSFER * 11 + "@;" + TRANSFER, "s_wait_tensorcnt 10"),
    ("gfx1250", TRANSFER + "@; ds_load_b32 v0, v1", "s_wait_tensorcnt 0"),
    ("gfx1250", "ds_store_b32 v0, v1; @; tensor_store_from_lds s[0:3], s[4:11]", "s_wait_dscnt 0"),
    (
        "gfx1250",
        "global_load_async_to_lds_b32 v0, v[2:3], off; @; ds_load_b32 v4, v1",
        "s_wait_asynccnt 0",
    ),
    ("gfx1250", "global_store_b32 v[0:1], v2, off; @; v_mov_b32 v2, 0", "s_wait_xcnt 0"),
]


@pytest.mark.parametrize(("target", "lines", "fix_up"), UNSAFE)
def test_a_missing_wait_and_its_fix_up(target, lines, fix_up):
    assert f"`{fix_up}`" in findings(check(target, lines.replace("@", "")))
    report = check(target, lines.replace("@", fix_up))
    assert report.ok, findings(report)


@pytest.mark.parametrize(
    ("target", "lines"),
    [
        ("gfx942", "ds_write_b32 v0, v1; s_barrier; ds_read_b32 v2, v3"),
        ("gfx1200", "s_mov_b32 s0, 1; v_mov_b32 v2, s0"),
    ],
)
def test_an_assumption_fails_a_spec_and_leaves_a_file_partial(cli, target, lines):
    assert check(target, lines).verdict == "FAILED"
    Path("k.s").write_text(lines.replace("; ", "\n"))
    result = cli("check", "--asm", "k.s", "-t", target)
    assert (result.status, result.out.split()[0]) == (1, "partial")


def test_a_file_fails_where_nothing_is_assumed(cli):
    Path("k.s").write_text("v_mov_b32 v1, s1\ns_mov_b32 s0, 1\nv_mov_b32 v2, s0")
    assert cli("check", "--asm", "k.s", "-t", "gfx1200").out.startswith("FAILED")


def test_a_row_without_tags_is_not_free_of_hazards():
    row = "instructions:\n  v_sin_f32: {operands: [D, A], reads: [A], writes: [D]%s}"
    report = check("gfx942", "v_sin_f32 v0, v1; v_mov_b32 v2, v0", row % "")
    assert report.verdict == "partial"
    assert "none of the tags valu" in findings(report)
    tagged = row % ", tags: {valu: true, trans: true}"
    assert "`s_nop 0`" in messages(check("gfx942", "v_sin_f32 v0, v1; v_mov_b32 v2, v0", tagged))


@pytest.mark.parametrize("target", ["gfx908", "gfx90a", "gfx942", "gfx950"])
def test_a_tag_is_enough_to_join_a_rule(target):
    name = "v_mfma_f32_4x4x4_16b_f16" if target >= "gfx942" else "v_mfma_f32_4x4x4f16"
    uses = "operands: [D, A, B, C], reads: [A, B, C], writes: [D]"
    row = f"instructions:\n  {name}: {{{uses}, tags: {{mfma: true}}}}"
    lines = f"{name} a[0:3], v[0:1], v[2:3], a[0:3]; " * 2 + "v_accvgpr_read_b32 v4, a0"
    assert "before a vector instruction reads a matrix result" in messages(
        check(target, lines, row)
    )


def test_a_whole_row_replaces_a_shipped_one_of_its_name():
    row = "{operands: [To, From, Lane], reads: [From], writes: [To], tags: {valu: true}}"
    assert check(
        "gfx90a", "v_readlane_b32 s0, v0, 3", f"instructions: {{v_readlane_b32: {row}}}"
    ).ok


def test_part_of_a_file(cli):
    loop = LOOP.replace("@", "").replace(";", "\n")
    Path("k.s").write_text(f"v_cvt_off_f32_i4 v0, v0\n{loop}\ndone:\nv_cvt_off_f32_i4 v0, v0\n")
    words = ["check", "--asm", "k.s", "-t", "gfx942"]
    result = cli(*words, "--from", "top", "--to", "done")
    assert (result.status, "k.s:3:2: error: v1 is still in use" in result.out) == (1, True)
    assert "partial k gfx942" in cli(*words).out
    assert "did you mean 'done'" in cli(*words, "--to", "don").err
    assert "no instruction from done to top" in cli(*words, "--from", "done", "--to", "top").err
    assert "name a spec" in cli("check", "--asm", "k.s").err
