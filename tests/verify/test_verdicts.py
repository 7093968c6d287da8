"""`ok` is said only of what was looked at, and of a contract that says enough."""

import json
import re
from pathlib import Path

import pytest
from support import assert_passes, block, check_text, messages, tool, write

import gen

ONE = {"tile_m": 1, "tile_n": 1}
FREE = "registers: {V: {file: v, size: 4, base: 0, clobbered: true, input: true}}"
SQUARE = "v_fmac_f32 {{ C[i] }}, {{ A[i] }}, {{ A[i] }}"
FMAC = "v_fmac_f32 v0, v1, v2\n"


@pytest.mark.parametrize("is_allowed", [False, True])
def test_a_check_that_stops_early_is_partial(cli, llvm, is_allowed):
    spec = block("- asm: s_nop 0\n- asm: s_ttracedata", FREE)
    options = ["--allow-partial"] * is_allowed
    result = cli("check", spec, "-t", "gfx942", *options)
    assert (result.status, result.out.split()[0]) == (not is_allowed, "partial")
    assert "t.yaml:8:14: not checked: registers and hazards, from here on" in result.out
    assert "partial" in cli("check", spec).out.splitlines()[-1]
    result = cli("check", spec, "-t", "gfx942", "--json", *options)
    found = json.loads(result.out)
    assert (result.status, found["ok"], found["verdict"]) == (not is_allowed, is_allowed, "partial")
    assert found["checks"][0]["partial"][0]["line"] == 8
    report = gen.check(spec, allow_partial=is_allowed)
    assert (report.ok, report.verdict) == (is_allowed, "partial")
    assert list(report.checked) == ["assembled"]


def test_a_fault_before_the_stop_still_fails(llvm):
    steps = "- asm: ds_read_b32 v1, v0\n- asm: v_mov_b32 v2, v1\n- asm: s_ttracedata"
    report = gen.check(block(steps, FREE), allow_partial=True)
    assert (report.ok, report.verdict) == (False, "FAILED")


def test_a_spec_without_a_contract_is_not_partial(llvm):
    report = gen.check(block("- asm: v_mov_b32 v1, v0", FREE))
    assert (report.verdict, list(report.checked)) == ("ok", ["assembled", "registers", "hazards"])
    assert "no 'computes'" in report.not_checked[0]


def test_a_spec_without_registers_is_not_said_to_keep_to_them(llvm):
    report = gen.check(block("- asm: v_mov_b32 v1, v0"))
    assert (report.verdict, list(report.checked)) == ("ok", ["assembled", "hazards"])
    assert "registers: the spec declares none" in report.not_checked


@pytest.mark.parametrize(
    ("asm", "array", "fault"),
    [
        ("v_mov_b32 v13, 0", "clobbered: true", "uses v13 (in no array)"),
        ("v_rcp_f32 v13, v0", "clobbered: true", "uses v13 (in no array)"),
        ("v_mov_b32 v1, v0", "clobbered: true", "reads v0 (in V), which nothing has set"),
        ("v_mov_b32 v1, v0", "clobbered: false", "v1 (in V) changes, but is neither"),
    ],
)
def test_registers_without_computes(llvm, asm, array, fault):
    report = gen.check(block(f"- asm: {asm}", f"registers: {{V: {{file: v, size: 2, {array}}}}}"))
    assert (report.verdict, "registers" in report.checked) == ("FAILED", False)
    assert fault in messages(report)


def with_contract(steps, formula="c += a * a", points=4, c="type: f32, at: 'C[i]'", patterns=""):
    return write(
        "t.yaml",
        f"""
        target: gfx90a
        registers: {{C: {{file: v, shape: {{i: 4}}}}, A: {{file: v, shape: {{i: 4}}}}}}
        computes:
          for: {{i: {points}}}
          formula: {formula}
          values: {{a: {{type: f32, at: 'A[i]'}}, c: {{{c}}}}}
        patterns: {{p: {{steps: [{steps}], {patterns}}}}}
        """,
    )


def squares(count):
    return f"{{for: {{i: {count}}}, asm: '{SQUARE}'}}"


@pytest.mark.parametrize(
    ("spec", "fault"),
    [
        ({"steps": squares(4)}, None),
        ({"steps": squares(3), "points": 3}, "says nothing of C[3] (v3)"),
        ({"steps": "asm: s_nop 0", "formula": "c += 0 * a"}, "this contract is empty"),
        ({"steps": "asm: s_nop 0", "formula": "c = c"}, "this contract is empty"),
        ({"steps": squares(2), "patterns": "computes: {for: {i: 2}}"}, "covers 2 of the 4 points"),
        ({"steps": "asm: s_nop 0", "patterns": "computes: null"}, "it has none"),
        ({"steps": "", "patterns": "computes: {formula: c += 0}"}, "has 'c += 0' for"),
        ({"steps": "", "patterns": "computes: {formula: c += a * a; c = a}"}, "for 'c += a * a'"),
        ({"steps": "", "patterns": "computes: {values: {c: {from: 0}}}"}, "the 'from' of 'c'"),
        ({"steps": "", "patterns": "computes: {values: {a: {type: i32}}}"}, "the 'type' of 'a'"),
        ({"steps": "", "patterns": "computes: {values: {a: {at: 'A[0]'}}}"}, "depends on i"),
        ({"steps": "", "patterns": "computes: {values: {a: {at: 'C[i]'}}}"}, "depends on A"),
    ],
)
def test_a_weak_contract_fails(llvm, spec, fault):
    report = gen.check(with_contract(**spec))
    assert fault in messages(report) if fault else report.ok


def test_the_header_shows_the_contract():
    header = " ".join(gen.generate(with_contract(squares(3), points=3)).replace("//", "").split())
    assert "Promises: c += a * a, for i < 3 a: f32 at A[i] c: f32 at C[i]" in header
    assert "Promises:     no result" in gen.generate(block("- asm: s_nop 0"))


PACK = "- pack: {layout: buffer_resource, into: D, set: {num_records: N}}\n"


@pytest.mark.parametrize(
    ("then", "clobbered", "fails"),
    [
        ("- asm: s_lshl_b32 {{ D[2] }}, {{ N }}, 2", False, True),
        ("- asm: s_lshl_b32 {{ D[2] }}, {{ N }}, 2", True, False),
        ("- pack: {layout: buffer_resource, into: D, update: {num_records: 4}}", False, False),
    ],
)
def test_a_descriptor_that_changes_afterwards(llvm, then, clobbered, fails):
    arrays = f"D: {{file: s, size: 4, clobbered: {clobbered}}}, N: {{file: s}}"
    report = gen.check(block(PACK + then, f"registers: {{{arrays}}}"))
    assert ("changes word 2 of the buffer_resource" in messages(report)) == fails
    assert any("outside `pack`" in text for text in report.not_checked) == ("asm" in then)


NARROWING = """
registers: {A: {file: v}, D: {file: v, clobbered: true}}
computes: {formula: d = a, values: {a: {type: f32, at: A}, d: {type: bf16, at: D}}}
"""


@pytest.mark.parametrize(
    ("text", "is_right"),
    [
        ("v_cvt_pk_bf16_f32 v1, v0, v0", True),
        ("v_bfe_u32 v1, v0, 16, 1\nv_add_u32 v1, v1, v0\nv_add_u32 v1, 0x7fff, v1\n@", True),
        ("v_mov_b32 v1, v0\n@", False),  # cut off
        ("v_add_u32 v1, 0x8000, v0\n@", False),  # ties go away from zero, not to even
        ("v_add_u32 v1, 0x7fff, v0\n@", False),  # ties go towards it
    ],
)
def test_a_narrowing_conversion_must_round(llvm, text, is_right):
    spec = block("- asm: x", NARROWING, target="gfx950")
    report = check_text(spec, text.replace("@", "v_lshrrev_b32 v1, 16, v1"))
    assert (report.ok, "wanted" in messages(report)) == (is_right, not is_right)


def test_a_float_constant_in_64_bits(llvm):
    spec = write("t.yaml", "extends: f64\nregisters: {T: {file: v, size: 2, clobbered: true}}")
    text = (
        "v_mov_b64 v[6:7], {}\nv_mul_f64 v[6:7], v[6:7], v[2:3]\nv_fmac_f64 v[0:1], v[6:7], v[4:5]"
    )
    assert_passes(check_text(spec, text.format("1.0"), target="gfx942", params=ONE))
    assert not check_text(spec, text.format("0x3f800000"), target="gfx942", params=ONE).ok


@pytest.mark.parametrize(
    ("text", "is_refused"),
    [
        ("v_pk_mul_f32 v[0:1], v[2:3], 1.0", True),
        ("v_pk_mul_f32 v[0:1], v[2:3], 1.0 op_sel_hi:[1,0]", False),
        ("v_dot2c_f32_f16 v0, 1.0, v1", True),
        ("v_dot2c_f32_f16 v0, 0x3c003c00, v1", False),
    ],
)
def test_a_constant_whose_high_half_is_in_doubt(llvm, text, is_refused):
    report = gen.check(block(f"- asm: |\n    {text}", FREE))
    assert ("high half of this constant" in messages(report)) == is_refused


def test_every_failure_shows_its_reason(cli, llvm):
    spec = block("- asm: v_dot4c_i32_i8 v0, v1, v2\n- asm: v_fmac_f64 v[0:1], v[0:1], v[2:3]", FREE)
    reports = cli("check", spec).out.split("FAILED")[1:]
    assert len(reports) > 5
    assert all(re.search("t.yaml:.*(llvm-mc:|hazard on)", report) for report in reports)


def test_an_assembler_that_is_older_than_the_instruction(llvm, monkeypatch):
    old = Path("old-llvm-mc").absolute()
    old.write_text(
        f"""#!/bin/sh
        case "$*" in
          --version) echo "LLVM version 14.0.6";;
          *help*) exec {llvm} "$@";;
          *) sed -i s/v_fmac_f64/v_fmac_f65/ block.s
             {llvm} "$@" 2>&1 | sed s/f65/f64/g >&2; exit 1;;
        esac"""
    )
    old.chmod(0o755)
    assert "older than" not in messages(check_text("f64", "v_fmac_f65 v0"))
    monkeypatch.setenv("TILEGEN_LLVM_MC", str(old))
    assert "LLVM 14, which may be older than v_fmac_f64" in messages(gen.check("f64"))


@pytest.mark.parametrize(
    "text",
    [
        "/*\n.set vgprValuC, 10\n*/\nv_fmac_f32 v[vgprValuC], v1, v2",
        ".if 0\n.set vgprValuC, 10\n.endif\nv_fmac_f32 v[vgprValuC], v1, v2",
        ".macro at name, n\n.set \\name, \\n\n.endm\nat vgprValuC, 10\nv_fmac_f32 v10, v1, v2",
        "here: .equ vgprValuC, 10\nv_fmac_f32 v10, v1, v2",
        '# 1 "from cpp.S"\n# if this is a remark\n// #if 0\n' + FMAC,
    ],
)
def test_the_assembler_decides_what_a_file_sets(llvm, text):
    assert_passes(check_text("f32", text, params=ONE))


@pytest.mark.parametrize("line", ["#if 0", "  #ifdef X", "# define N 4", '#include "x.h"', "#else"])
def test_a_preprocessor_line_is_no_comment(llvm, line):
    text = messages(check_text("f32", f"{FMAC}{line}\n", params=ONE))
    assert text.startswith("hand.s:2:")
    assert "cpp -P" in text


def test_a_ptx_file_is_partial_and_our_own_output_is_taken():
    tool("ptxas")
    report = check_text("ptx_i8x4", gen.generate("ptx_i8x4"))
    assert (report.verdict, list(report.checked)) == ("partial", ["assembled"])


@pytest.mark.parametrize("command", ["generate", "check"])
def test_a_folder_accounts_for_every_file(cli, llvm, command):
    cli("init", "f32", "mx", "xe_fma")
    write("specs/deep/LOUD.YAML", "extends: f64")
    write("specs/parent.yaml", "extends: mac")
    write("specs/.hidden.yaml", "extends: f64")
    write("specs/f16.yaml.txt", "extends: f16")
    result = cli(command, "specs/", "-t", "gfx942")
    said = result.out + result.err
    assert result.status == 0
    assert [line.split()[1][:2] for line in said.splitlines() if "skipped " in line] == ["mx", "xe"]
    assert "LOUD" in said
    assert "passed over (hidden): specs/.hidden.yaml" in said
    assert "passed over (not .yaml or .yml): specs/f16.yaml.txt" in said
    assert "passed over (no 'patterns'): specs/parent.yaml" in said
    assert cli(command, "specs/mx.yaml", "-t", "gfx942").status == 2
