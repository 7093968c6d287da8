"""Scheduling mode 2 of gfx12: held to llc on random programs, and followed along every path."""

import random
import re
from pathlib import Path

import pytest
from asking_llc import added, instruction, with_waits
from support import ROOT, block, check_text, code, messages

import gen

pytestmark = pytest.mark.usefixtures("llvm")
MODE = "hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2)"
ON, OFF = f"s_setreg_imm32_b32 {MODE}, 2", f"s_setreg_imm32_b32 {MODE}, 0"
FIELD = re.compile(r"depctr_(va_vdst|vm_vsrc)\((\d+)\)")
REGISTERS = """
registers:
  V: {file: v, size: 64, base: 0, clobbered: true, input: true}
  S: {file: s, size: 32, base: 0, clobbered: true, input: true}
"""


def spec_of(lines, target, head=""):
    steps = ["drain: true" if line == "DRAIN" else f"asm: '{line}'" for line in lines]
    return block("".join(f"- {step}\n" for step in steps), REGISTERS + head, target=target)


def completed(lines, target):
    return code(gen.generate(spec_of(lines, target, "waits: auto"), template="plain"))


def vgprs(text):
    spans = re.findall(r"\bv\[?(\d+):?(\d*)", text)
    return {n for first, last in spans for n in range(int(first), int(last or first) + 1)}


def other_units(target):
    """What the forms of `instruction` lack. Each writes registers that those use."""

    def named(first, size):
        return "$" + "_".join(f"vgpr{first + n}" for n in range(size))

    rest, sums, pair = "implicit $mode, implicit $exec", named(0, 8), named(20, 2)
    forms = {
        "v_dual_mov_b32 v8, 1 :: v_dual_mov_b32 v9, 2": "$vgpr8, $vgpr9 = "
        "V_DUAL_MOV_B32_e32_X_MOV_B32_e32_gfx12 1, 2" + ", implicit $exec" * 3,
        "v_cvt_f64_f32 v[2:3], v20": f"{named(2, 2)} = V_CVT_F64_F32_e32 $vgpr20, {rest}",
        "v_cvt_f32_f64 v4, v[20:21]": f"$vgpr4 = V_CVT_F32_F64_e32 {pair}, {rest}",
        "v_rcp_f64 v[6:7], v[20:21]": f"{named(6, 2)} = V_RCP_F64_e32 {pair}, {rest}",
    }
    shapes = (
        [("16x16x16_f16", 4)] if target == "gfx1200" else [("16x16x32_f16", 8), ("16x16x4_f32", 2)]
    )
    for shape, size in shapes:
        text, factor = f"v[24:{23 + size}]", named(24, size)
        modifiers = "0, 0" if target == "gfx1200" else "0, 0, 0, 0"
        forms[f"v_wmma_f32_{shape} v[0:7], {text}, {text}, v[0:7]"] = (
            f"early-clobber {sums} = V_WMMA_F32_{shape.upper()}_w32_twoaddr "
            f"8, {factor}, 8, {factor}, 8, {sums}, {modifiers}, implicit $exec"
        )
    if target == "gfx1200":
        forms["v_dot2_f32_f16 v10, v20, v20, v20"] = (
            f"$vgpr10 = V_DOT2_F32_F16 {'8, $vgpr20, ' * 3}0, 0, 0, 0, 0, {rest}"
        )
    return list(forms.items())


def random_programs(target, count):
    """Each of few mnemonics, since a mix of units makes every count 0."""
    chance, forms = random.Random(target), {}
    for form in [*(instruction(target, chance) for _ in range(1500)), *other_units(target)]:
        forms.setdefault(form[0].split()[0], []).append(form)
    del forms["v_cmpx_lt_u32"]  # its padding is a move, which gets no waits
    vector = [name for name in forms if name.startswith("v_")]
    memory = [name for name in forms if not name.startswith(("v_", "s_"))]
    for _ in range(count):
        names = chance.choices(vector, k=2) + chance.choices(memory, k=2)
        yield [chance.choice(forms[chance.choice(names)]) for _ in range(7)]


def ours(target, programs):
    """For each program, the waits before each of its instructions."""
    lines = [ON]
    for program in programs:
        lines += [*(asm for asm, _ in program), "s_setprio 0", "DRAIN", "s_setprio 1"]
    written = completed(lines, target)
    assert messages(gen.check(spec_of(written, target))) == ""
    for text in "\n".join(written[1:]).split("s_setprio 1")[:-1]:
        found = [""]
        for line in text.partition("s_setprio 0")[0].strip().splitlines():
            if re.match("s_wait|v_nop", line):
                found[-1] += f"{line}\n"
            else:
                found.append("")
        yield found[:-1]


def counts_of_llc(lines):
    found = {}
    for bits in (int(line.split()[1]) for line in lines if "DEPCTR" in line):
        found |= {"va_vdst": bits >> 12 & 15} if bits >> 12 & 15 < 15 else {}
        found |= {"vm_vsrc": bits >> 2 & 7} if bits >> 2 & 7 < 7 else {}
    return found


def is_listed(field, mine, theirs, lines, waits, llcs_waits):
    """The differences of docs/evidence.md. `lines` and our `waits` end at the instruction."""
    *earlier, last = lines
    if field == "va_vdst":
        read = vgprs(" ".join(line.partition(",")[2] for line in earlier if line[0] == "v"))
        return mine < theirs and re.search("_load|_read", last) and vgprs(last.split(",")[0]) & read
    return re.search("(?i)loadcnt|dscnt", "".join(llcs_waits if mine < theirs else waits))


@pytest.mark.parametrize("target", ["gfx1200", "gfx1250"])
def test_the_counts_are_those_of_llc(target):
    programs = list(random_programs(target, 150))
    machine = [[mir for _, mir in program] for program in programs]
    answers = with_waits(target, machine, "-amdgpu-expert-scheduling-mode")
    agreed, differing = [], 0
    for program, waits, answer in zip(programs, ours(target, programs), answers, strict=True):
        lines, wanted = [asm for asm, _ in program], added(answer)
        for at in range(len(program)):
            mine = {field: int(n) for field, n in FIELD.findall(waits[at])}
            theirs = counts_of_llc(wanted.get(at, []))
            if mine != theirs:  # from here on, the two have different things in flight
                for field in {field for field, _ in mine.items() ^ theirs.items()}:
                    counts = mine.get(field, 99), theirs.get(field, 99)
                    so_far = lines[: at + 1], waits[: at + 1], wanted.get(at, [])
                    assert is_listed(field, *counts, *so_far), so_far
                differing += 1
                break
            agreed += mine.items()
    assert differing < 55
    assert len(agreed) > 150
    assert {(field, n) for field in ("va_vdst", "vm_vsrc") for n in (0, 1, 2)} <= set(agreed)


def split(text):
    text = text.replace("ON", ON).replace("OFF", OFF)
    return [line.strip() for line in text.split(";") if line.strip()]


WRITE, STORE, OTHER = "v_mov_b32 v1, 0;", "ds_store_b32 v0, v1;", "v_mov_b32 v9, 0;"
SKIP = "s_cmp_eq_u32 s0, 0; s_cbranch_scc1 there;"
PAIR = f"{WRITE} @; {STORE}"

# Each needs this wait in place of the @, and no other of its kind.
UNSAFE = [
    (f"ON; {PAIR}", "va_vdst(0)"),
    (f"ON; {WRITE} {OTHER * 3} @; {STORE}", "va_vdst(3)"),
    (f"ON; {WRITE} {OTHER * 20} @; {STORE}", "va_vdst(14)"),
    (f"ON; {WRITE} v_nop; v_dual_mov_b32 v8, 0 :: v_dual_mov_b32 v9, 0; @; {STORE}", "va_vdst(1)"),
    (f"ON; {WRITE} v_sqrt_f32 v8, v7; @; {STORE}", "va_vdst(0)"),
    (f"ON; {WRITE} v_add_f64 v[8:9], v[6:7], v[6:7]; @; {STORE}", "va_vdst(0)"),
    (f"ON; {WRITE} s_wait_alu 0xffe3; @; {STORE}", "va_vdst(0)"),
    ("ON; v_mov_b32 v2, v1; @; ds_load_b32 v1, v0", "va_vdst(0)"),
    (f"ON; {STORE} @; {WRITE}", "vm_vsrc(0)"),
    (f"ON; {STORE} {'ds_store_b32 v2, v3;' * 9} @; {WRITE}", "vm_vsrc(6)"),
    (f"ON; {STORE} s_wait_loadcnt 0; @; {WRITE}", "vm_vsrc(0)"),
    (f"ON; {STORE} ds_store_b32 v2, v3; s_wait_dscnt 2; @; {WRITE}", "vm_vsrc(1)"),
    ("ON; ds_load_b32 v2, v1; @; ds_load_b32 v1, v0", "vm_vsrc(0)"),
    (f"ON; {STORE} global_load_b32 v4, v1, s[0:1]; s_wait_loadcnt 0; @; {WRITE}", "vm_vsrc(0)"),
    # Paths
    (f"{WRITE} ON; @; {STORE}", "va_vdst(0)"),
    (f"{SKIP} ON; there:; {PAIR}", "va_vdst(0)"),
    (f"ON; {SKIP} OFF; there:; {PAIR}", "va_vdst(0)"),
    (f"ON; OFF; ON; {PAIR}", "va_vdst(0)"),
    (f"ON; {WRITE} {OTHER} {SKIP} {OTHER} there:; @; {STORE}", "va_vdst(1)"),
    (f"there:; {PAIR} s_wait_dscnt 0; ON; {SKIP}", "va_vdst(0)"),
    (f"ON; {STORE} {SKIP} ds_load_b32 v2, v1; s_wait_dscnt 0; there:; @; {WRITE}", "vm_vsrc(0)"),
    # Perhaps on
    (f"s_setreg_b32 {MODE}, s0; {PAIR}", "va_vdst(0)"),
    (f"s_setreg_b32 2074, s0; {PAIR}", "va_vdst(0)"),
    (f"s_setreg_imm32_b32 2074, 2; {PAIR}", "va_vdst(0)"),
    (f"s_setreg_imm32_b32 hwreg(26, 0, 2), 2; {PAIR}", "va_vdst(0)"),
    (f"s_setreg_imm32_b32 hwreg(26), 2; {PAIR}", "va_vdst(0)"),
    (f"s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE), 2; {PAIR}", "va_vdst(0)"),
    (f"s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 1, 1), 1; {PAIR}", "va_vdst(0)"),
    (f"ON; s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 1), 0; {PAIR}", "va_vdst(0)"),
    (f"ON; s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 0, 2), 0; {PAIR}", "va_vdst(0)"),
]


@pytest.mark.parametrize(
    ("text", "field", "target"),
    [(*case, ["gfx1200", "gfx1201", "gfx1250"][n % 3]) for n, case in enumerate(UNSAFE)],
)
def test_a_missing_wait(text, field, target):
    wait, bare = f"s_wait_alu depctr_{field}", split(text.replace("@", ""))
    assert f"`{wait}`" in messages(gen.check(spec_of(bare, target)))
    mended = split(text.replace("@", wait))
    assert messages(gen.check(spec_of(mended, target))) == ""
    assert [line for line in completed(bare, target) if "xcnt" not in line] == mended


BOTH = f"{WRITE} {STORE} {WRITE}"


@pytest.mark.parametrize("target", ["gfx1200", "gfx1250"])
@pytest.mark.parametrize(
    "text",
    [
        BOTH,
        f"OFF; {BOTH}",
        f"ON; OFF; {BOTH}",
        f"ON; {WRITE} OFF; {STORE}",  # as llc does before a call
        f"{BOTH} ON",
        f"{SKIP} ON; s_endpgm; there:; {BOTH}",
        f"s_setreg_b32 hwreg(HW_REG_WAVE_MODE, 0, 2), s0; {BOTH}",
        f"s_setreg_imm32_b32 hwreg(1, 0, 2), 2; s_setreg_imm32_b32 2049, 2; {BOTH}",
        f"ON; {WRITE} v_mov_b32 v2, v1; v_mov_b32 v1, v2",
        f"ON; v_mov_b32 v2, v1; {STORE} v_mov_b32 v3, v1",
        f"ON; {STORE} ds_store_b32 v2, v3; s_wait_dscnt 1; {WRITE}",
        f"ON; {WRITE} s_wait_alu 0x0fff; {STORE} s_wait_alu 0xffe3; {WRITE}",
    ],
)
def test_no_wait_is_needed(text, target):
    assert messages(gen.check(spec_of(split(text), target))) == ""
    assert completed(split(text), target) == split(text)


@pytest.mark.parametrize(("start", "is_on"), [("", False), ("ON; OFF;", False), ("ON;", True)])
def test_a_block_owes_these_waits_only_while_the_mode_is_on(start, is_on):
    lines = split(f"{start} {OTHER} {STORE}")
    owed = {("va_vdst", "0"), ("vm_vsrc", "0")} if is_on else set()
    assert set(FIELD.findall(gen.generate(spec_of(lines, "gfx1250", "waits: auto")))) == owed
    assert set(FIELD.findall(" ".join(gen.check(spec_of(lines, "gfx1250")).afterwards))) == owed
    assert set(FIELD.findall(" ".join(completed([*lines, "DRAIN"], "gfx1250")))) == owed


@pytest.mark.parametrize("target", ["gfx1200", "gfx1250"])
def test_gemm_in_expert_mode(target):
    text = (ROOT / "specs/gemm.yaml").read_text()
    Path("t.yaml").write_text(text.replace("  all:\n", f"  all:\n    - asm: {ON}\n"))
    params = {"block_m": 32, "block_n": 32, "M": 37, "N": 41, "K": 72}
    report = gen.check("t.yaml", target=target, params=params, strict=True)
    assert report.ok, messages(report)
    plain = gen.generate("gemm", target=target, params=params)
    assert not FIELD.search(plain)
    switched = plain.replace("\ngemm:\n", f"\ngemm:\n{ON}\n")
    assert "va_vdst" in messages(check_text("gemm", switched, target=target, params=params))
