"""What `check` reports, and where."""

import json
from pathlib import Path

import pytest
from support import ROOT, assert_passes, block, check_text, messages, tool, write

import gen

ONE = {"tile_m": 1, "tile_n": 1}


def edited(name, old, new):
    text = (ROOT / f"specs/{name}.yaml").read_text()
    assert old in text
    Path("t.yaml").write_text(text.replace(old, new))
    return text[: text.index(old)].count("\n") + 1


def test_every_shipped_spec(cli, llvm, iga):
    tool("ptxas")
    specs = [*ROOT.glob("specs/*.yaml"), *ROOT.glob("specs/layouts/*")]
    specs = [path for path in specs if path.stem not in ("ptx_gemm", "ptx_wgmma")]  # partial
    result = cli("check", *specs, "--strict", "--json")
    assert result.status == 0, result.out + result.err
    checks = json.loads(result.out)["checks"]
    assert {c["spec"] for c in checks} == {path.stem for path in specs}
    assert all({"results", "words"} & c["checked"].keys() for c in checks)


def test_a_passing_report_says_what_it_cannot_see(cli, llvm):
    result = cli("check", "f32", "-t", "gfx90a")
    assert result.status == 0
    assert "not checked: rounding order, NaNs, denormals and timing" in result.out


def test_a_diagnostic_is_given_once_with_its_loop_values(cli, llvm):
    result = cli("check", block("- for: {i: 9}\n  asm: ds_read_b32 v0, v1 offset:{{ i * 9408 }}"))
    assert result.status == 1
    assert result.out.count("error:") == 1
    assert "t.yaml:8:" in result.out
    assert "with i = 7" in result.out


def test_an_undefined_symbol(llvm):
    assert "the symbol 'typo' is not defined" in messages(
        gen.check(block("- asm: v_mov_b32 v0, typo"))
    )


def test_a_wrong_sign_names_its_term_and_lines(llvm):
    line = edited("f64c", "{{ re_im }}{{ b.im }}", "-{{ b.im }}")
    text = messages(gen.check("t.yaml"))
    assert "C[0,0].im: A[0,0].re·B[0,0].im has coefficient −1, wanted +1" in text
    assert text.startswith(f"t.yaml:{line}:")
    assert f"t.yaml:{line + 1}:" in text


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("s_nop 0", "A[0,0]·B[0,0] has coefficient 0, wanted +1; no instruction writes it"),
        ("v_mul_f32 v0, v1, v2", "its old value has coefficient 0, wanted +1"),
        ("v_fmac_f32 v0, v1, v2\nv_add_f32 v0, 1.0, v0", "is 1 when every input is 0"),
        ("v_fma_f32 v0, |v1|, v2, v0", "with A[0,0] = −1 gives +1, wanted −1"),
        ("v_fmac_f32 v0, v1, v2\nv_mov_b32 v1, 0", "hand.s:2:1: error: v1 (in A) changes"),
        ("v_fmac_f32 v0, v1, v2\nv_mov_b32 v9, 0", "v9 (in no array) changes"),
        ("v_fmac_f32 v0, v1, v2\ns_mov_b32 exec_lo, 0", "exec_lo changes"),
        ("v_fmac_f32 v0, v1, v7", "reads v7 (in no array), which nothing has set"),
        (
            "v_fmac_f32 v0, v1, v2\nv_cvt_off_f32_i4 v0, v0",
            "hand.s:2:1: error: v_cvt_off_f32_i4 has no row",
        ),
        ("v_fmac_f32 v0, v1, v2\n.long 0xffffffff", "hand.s:2:1: error: .long has no row"),
        ("v_fmac_f32 v0, v1, v2\nv_and_b32 v0, -2, v0", "wanted"),
        ("v_fmac_f32 v0, v1, v2\n.section .debug_x\n.text\nv_fmac_f32 v0, v1, v2", "+2"),
        ("v_fmac_f32 v0, v1, v2\n.p2align 4, 0xff", ".p2align has no row"),
        (".data\nv_fmac_f32 v0, v1, v2", "outside the .text section"),
        ("s_endpgm\nv_fmac_f32 v0, v1, v2", "never runs"),
        (".macro MAC\n\nv_fmac_f32 v0, v1, v1\n.endm", "hand.s:3:1: error: C[0,0]"),
        ("\n.set vgprValuC, 300\ns_nop 0", "hand.s:2:1: error: vgprValuC does not fit"),
        ("v_fma_f32 v0, v1, v2, v0 mul:2", "no meaning for 'mul'"),
        ("v_fmac_f32_e64 v0, v1, v2 clamp", "no meaning for 'clamp'"),
        ("s_branch over\nv_fmac_f32 v0, v1, v2\nover:", "the code after s_branch never runs"),
        ("\n\n  v_fmac_f32 v0, v1", "hand.s:3:3: error: llvm-mc: too few operands"),
        (".macro m\nv_fmac_f32 v0, v1\n.endm\n\nm", "hand.s:5:1: error: llvm-mc"),
        (".set vgprValuC, 1\nv_fmac_f32 v1, v1, v2", "overlaps"),
    ],
)
def test_a_fault_in_hand_written_assembly(llvm, text, finding):
    assert finding in messages(check_text("f32", text, params=ONE))


@pytest.mark.parametrize(
    "text",
    [
        ".set vgprValuC, 10\nvgprValuA_X0_I0 = vgprValuC + 2\nv_fmac_f32 v10, v12, v2",
        ".macro mac c\n v_fmac_f32 v[\\c], v1, v2 ; why\n.endm\n/* a\nb */ mac vgprValuC\r\n",
        ".set vgprValuC, base+0\n.set base, 20\nv_fmac_f32 v20, v1, v2",
        "v_xor_b32 v1, 5, v1\nv_xor_b32 v1, 5, v1\nv_fmac_f32 v0, v1, v2",
    ],
)
def test_right_hand_written_assembly(llvm, text):
    assert_passes(check_text("f32", text, params=ONE))


def test_a_pattern_adds_to_the_contract_only_when_named(llvm):
    text = gen.generate("i8x4", pattern="widen", bases={"C": 40})
    assert_passes(check_text("i8x4", text, pattern="widen"))
    assert "changes, but is neither" in messages(check_text("i8x4", text))


def test_the_room_to_unpack_into_is_not_set(llvm):
    edited(
        "i8_hpa",
        "{{ X[e // per_reg, k] }}\n          - use: raise_priority\n          - asm: v_ashr",
        "{{ X[e, k] }}\n          - asm: v_ashr",
    )
    assert "(in A), which nothing has set" in messages(gen.check("t.yaml"))


def test_signed_dot4_is_unsigned_on_gfx11(llvm):
    report = check_text("i8x4", "v_dot4_i32_i8 v0, v1, v2, v0", target="gfx1100", params=ONE)
    assert "= −1 gives +255, wanted −1" in messages(report)


def test_a_target_brings_a_row(llvm):
    text = "v_fmac_f32 v0, v1, v2\nv_mul_legacy_f32 v0, 1.0, v0"
    row = "instructions:\n  v_mul_legacy_f32: {like: v_mul_f32, formula: 'd = a * b if a else 0'}"
    write("chip.yaml", f"extends: gfx90a\n{row}", kind="target")
    assert "docs/isa.md" in messages(check_text("f32", text, params=ONE))
    assert_passes(check_text("f32", text, target="chip.yaml", params=ONE))


def test_a_pattern_that_nothing_reaches_is_reported(cli, llvm):
    write("t.yaml", "extends: f64\npatterns:\n  rare: {when: tile_m == 7, steps: []}")
    assert "not checked: pattern 'rare' of t" in cli("check", "t.yaml").out


def test_finding_the_assembler(cli, llvm, monkeypatch):
    Path("bin").mkdir()
    Path("bin/llvm-mc-9").symlink_to(llvm)
    Path("bin/llvm-mc-10").symlink_to(llvm)
    Path("bin/llvm-mc-11").write_text("#!/bin/sh\n")  # knows no target
    Path("bin/llvm-mc-11").chmod(0o755)
    monkeypatch.setenv("ROCM_PATH", str(Path("rocm").absolute()))
    monkeypatch.setenv("PATH", "bin")
    monkeypatch.delenv("TILEGEN_LLVM_MC", raising=False)
    assert gen.check("f32").checked["assembled"] == "llvm-mc-10 -mcpu=gfx90a"

    monkeypatch.setenv("PATH", "nowhere")
    result = cli("check", "f32", "-t", "gfx942")
    assert result.status == 2
    assert "knows gfx942" in result.err
    assert "apt-get install llvm-22" in result.err

    Path("rocm/llvm/bin").mkdir(parents=True)
    Path("rocm/llvm/bin/llvm-mc").symlink_to(llvm)
    assert gen.check("f32").checked["assembled"] == "llvm-mc -mcpu=gfx90a"
    monkeypatch.setenv("TILEGEN_LLVM_MC", "bin/llvm-mc-9")
    assert gen.check("f32").checked["assembled"] == "llvm-mc-9 -mcpu=gfx90a"


@pytest.mark.parametrize("template", ["macro", "kernel"])
def test_the_output_of_other_templates(llvm, template):
    assert_passes(check_text("f64c", gen.generate("f64c", template=template)))


def test_lost_precision(llvm):
    xf32 = "v_mfma_f32_16x16x8_xf32 a[0:3], v[0:1], v[2:3], a[0:3]"
    assert "wanted" in messages(
        check_text("matrix", xf32, params=ONE | {"type_a": "f32", "unroll": 2})
    )
    mask = gen.generate("bf16_hpa").replace("0xffff0000", "0xffff0001")
    assert "wanted" in messages(check_text("bf16_hpa", mask))
    write("t.yaml", "extends: f64\nregisters: {A: {clobbered: true}}")
    params = ONE | {"unroll": 16}
    narrowed = "".join(
        f"v_cvt_f32_f64 v{n}, v[{n}:{n + 1}]\nv_cvt_f64_f32 v[{n}:{n + 1}], v{n}\n"
        for n in range(2, 34, 2)
    )
    assert "wanted" in messages(
        check_text("t.yaml", narrowed + gen.generate("f64", params=params), params=params)
    )


@pytest.mark.parametrize("text", ["", "// only a remark\n", ".set x, 1\n.text\n"])
def test_a_file_with_no_instruction_is_refused(cli, llvm, text):
    Path("k.s").write_text(text)
    result = cli("check", "--asm", "k.s", "-t", "gfx942")
    assert (result.status, "k.s has no instruction" in result.err) == (2, True)
