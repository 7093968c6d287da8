"""Chips by YAML alone: the assembler's settings, modes, a project's own, and the shipped ones."""

import json
import re
from pathlib import Path

import pytest
from compiling import KERNELS, compiled, source_of
from support import ROOT, SIBLINGS, block, check_text, code, machine_code, messages, write

import gen

pytestmark = pytest.mark.usefixtures("llvm")
OTHER = """
instruction_set: other
assembler: llvm-mc
files: {v: {bits: 128, count: 16}}
operand: {one: "%s{{ number }}"}
"""
ONE = {"tile_m": 1, "tile_n": 1}


def on_other(settings, prefix, line):
    write("chip.yaml", OTHER % prefix + settings, "target")
    return block(f"- asm: |\n    nop\n    {line}", "registers: {X: {file: v}}", target="chip.yaml")


@pytest.mark.parametrize(
    ("settings", "prefix", "line"),
    [
        ("triple: aarch64\ncpu: neoverse-n1", "v", "sdot {{ X }}.4s, v1.16b, v2.16b"),
        ("triple: x86_64-linux-gnu\ncpu: x86-64-v3", "%xmm", "vfmadd231ps %xmm1, %xmm2, {{ X }}"),
        ("triple: riscv64\ncpu: generic-rv64\nattributes: [+v]", "v", "vfmacc.vv {{ X }}, v1, v2"),
    ],
)
def test_another_architecture_is_assembled_and_partial(settings, prefix, line):
    report = gen.check(on_other(settings, prefix, line))
    assert (report.verdict, list(report.checked)) == ("partial", ["assembled"])
    assert f"-mcpu={report.cpu}" in report.checked["assembled"]
    assert messages(gen.check(on_other(settings, prefix, f"{line}, 7"))).startswith("t.yaml:9:")


def test_the_architecture_of_the_docs():
    page = (ROOT / "docs/targets.md").read_text().partition("## Another architecture")[2]
    Path("specs/targets").mkdir(parents=True)
    Path("specs/targets/n1.yaml").write_text(re.search(r"(?s)```yaml\n(.*?)```", page)[1])
    head = "registers: {A: {file: v}, B: {file: v}, C: {file: v, shape: {i: 2}}}"
    line = re.search("`(fmla.*?)`", page)[1]
    assert (
        gen.check(block(f"- for: {{i: 2}}\n  asm: {line}", head, target="n1")).verdict == "partial"
    )


def test_the_cpu_and_the_attributes_decide():
    line = "sdot v0.4s, v1.16b, v2.16b"
    old = "triple: aarch64\ncpu: cortex-a53"
    assert "requires: dotprod" in messages(gen.check(on_other(old, "v", line)))
    assert "assembled" in gen.check(on_other(f"{old}\nattributes: [+dotprod]", "v", line)).checked


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("triple: aarch64\ncpu: neoverse_n1", r"chip.yaml:8:.*did you mean 'neoverse-n1'"),
        ("cpu: neoverse-n1", r"chip.yaml:1:.*needs 'triple'"),
        ("triple: arch64\ncpu: generic", r"chip.yaml:7:.*does not know the triple"),
        ("triple: aarch64\ncpu: generic\nattributes: [+dotprd]", r"chip.yaml:9:.*'dotprod'"),
        ("triple: aarch64\ncpu: help", "unknown cpu"),
        ("cpu: --help", "chip.yaml:7:"),
        ("cpu: ../x", "chip.yaml:7:"),
        ("triple: '@file'", "chip.yaml:7:"),
        ("triple: a b", "chip.yaml:7:"),
        ("attributes: [--load=x]", "chip.yaml:7:"),
        ("attributes: ['+a,+b']", "chip.yaml:7:"),
        ("attributes: [sve]", r"\+ or -, and then a name"),
    ],
)
def test_a_bad_setting(settings, message):
    with pytest.raises(gen.SpecError, match=message):
        gen.check(on_other(settings, "v", "nop"))


@pytest.mark.parametrize("parent", ["gfx1030", "gfx1100", "gfx1200"])
def test_64_lanes_select_wave64(parent):
    target = write("wide.yaml", f"extends: {parent}\nlanes: 64", "target")
    for spec in "f32", "bf16_dot2", "gemm_vector":
        report = gen.check(spec, target=target, strict=True)
        assert (report.ok, report.pattern == "dual") == (True, False), messages(report)
        assert "+wavefrontsize64" in report.checked["assembled"]
    dual = gen.generate("f32", target="gfx1100")
    assert "v_dual" in dual
    assert "llvm-mc" in messages(check_text("f32", dual, target=target))


@pytest.mark.parametrize(
    "target", ["gfx1030:wave64", "gfx1100:wave64", "gfx1200:wave64", "gfx1151", "gfx90a:xnack+"]
)
def test_a_compiled_kernel(target):
    text = compiled(source_of("tiled_gemm"), target)
    report = check_text(KERNELS / "tiled_gemm.yaml", text, target=target, strict=True)
    assert report.ok, messages(report)


def test_a_modes_attribute_chooses_the_mode():
    target = write("wide.yaml", "extends: gfx1100\nattributes: [+wavefrontsize64]", "target")
    assert gen.check("gemm_vector", target=target, strict=True).ok
    target = write("on.yaml", "extends: gfx942\nattributes: [+xnack]", "target")
    assert '--gfx942:xnack+"' in gen.generate("gemm_vector", target=target)


def test_an_edited_copy_of_a_shipped_chip(cli):
    write("specs/targets/gfx942.yaml", "extends: gfx950", "target")
    assert "-mcpu=gfx950" in cli("check", "f64", "-t", "gfx942").out
    assert "gfx942 (as gfx950)" in cli("check", "f64").out


def test_lanes_that_the_chip_lacks():
    with pytest.raises(gen.SpecError, match=r"wide.yaml:4:.*no waves of 64 lanes"):
        gen.generate("f32", target=write("wide.yaml", "extends: gfx1250\nlanes: 64", "target"))


@pytest.mark.parametrize(
    ("target", "verdict"),
    [("gfx942", "partial"), ("gfx942:xnack+", "FAILED"), ("gfx942:xnack-", "ok")],
)
def test_xnack_decides_whether_a_clause_may_spoil_its_input(cli, target, verdict):
    Path("k.s").write_text("s_load_dword s4, s[0:1], 0\ns_load_dwordx2 s[0:1], s[2:3], 0\n")
    result = cli("check", "--asm", "k.s", "-t", target, "--json")
    assert (json.loads(result.out)["verdict"], result.status) == (verdict, verdict != "ok")


def test_a_target_id(cli):
    text = '.amdgcn_target "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-"\nv_fmac_f32 v0, v1, v2\n'
    assert check_text("f32", text, target="gfx942:xnack-:sramecc+", params=ONE).ok
    assert "target id" in messages(check_text("f32", text, target="gfx942:xnack+", params=ONE))
    assert cli("f32", "-t", "gfx942:xnack+,gfx942:xnack-").status == 0
    assert "gfx942:xnack+, with -mattr=+xnack" in Path("build/f32.gfx942-xnack+.s").read_text()


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("gfx942:xnack", r"did you mean 'xnack[+-]'"),
        ("gfx942:xnack+:xnack-", "given twice"),
        ("gfx1100:xnack+", "unknown mode of gfx1100: 'xnack.'; known: wave64"),
        ("gfx1152", "did you mean 'gfx115[01]'"),
        ("gfx1205", "did you mean 'gfx120[01]'"),
        ("gfx1031", "did you mean 'gfx1030'"),
        ("gfx941", "did you mean 'gfx942'"),
        ("gfx1350", "^(?!.*did you mean)"),
        ("gfx803", "^(?!.*did you mean)"),
        ("gxf942", "did you mean 'gfx942'"),
        ("xehcp", "did you mean 'xehp"),
    ],
)
def test_a_misspelt_target(target, message):
    with pytest.raises(gen.SpecError, match=message):
        gen.generate("f32", target=target)


def test_a_projects_own_chips(cli, monkeypatch):
    cli("init", "f64")
    write("specs/targets/families/ours.yaml", "extends: gfx1100", "target")
    write("specs/targets/mine.yaml", "extends: ours\ndoc: Our chip.", "target")
    write("specs/targets/rows.yaml", "doc: No chip.", "isa")
    assert cli("specs/f64.yaml", "-t", "mine:wave64").status == 0
    assert re.search(
        r"(?m)^ok f64 plain .* mine \(as gfx1100\)", cli("check", "specs/", "--strict").out
    )
    assert re.search("instructions on .* mine", cli("show", "specs/f64.yaml").out)
    assert re.search("mine +amdgpu +Our chip", cli("show").out)
    assert cli("show", "mine").out.startswith("mine: Our chip.")
    assert "did you mean 'mine'" in cli("f64", "-t", "mien").err

    write("specs/deep/child.yaml", "extends: f32\ntarget: mine")
    project = Path.cwd()
    monkeypatch.chdir("specs/deep")
    assert cli("f32", "-t", "mine").status == 0
    monkeypatch.chdir("/")
    assert "Target:       mine" in gen.generate(project / "specs/deep/child.yaml")


def test_a_broken_chip_of_the_project_stops_a_check_on_every_chip(cli):
    write("specs/targets/mine.yaml", "extends: gfx942\nlane: 64", "target")
    result = cli("check", "f64")
    assert (result.status, "mine.yaml:4:1: error: unknown key 'lane'" in result.err) == (2, True)


def test_chips_that_share_their_data_are_checked_once(cli):
    checks = json.loads(cli("check", "f16", "--json").out)["checks"]
    assert {c["target"]: c["stands_for"] for c in checks if c["stands_for"]} == {
        "gfx1100": ["gfx1101", "gfx1102", "gfx1103"],
        "gfx1150": ["gfx1151"],
        "gfx1200": ["gfx1201"],
    }
    head = "registers: {X: {file: v, clobbered: true}}"
    spec = block("- asm: v_mov_b32 {{ X }}, {{ target.simd.vgprs }}", head)
    checks = json.loads(cli("check", spec, "--json").out)["checks"]
    assert "gfx1102" in [c["target"] for c in checks]


@pytest.mark.parametrize("target", SIBLINGS)
def test_and_their_assemblers_agree(target):
    first = "gfx1200" if target == "gfx1201" else "gfx1100"
    texts = []
    for path in ROOT.glob("specs/[bfim]*[!e].yaml"):
        spec = gen.load(path)
        for pattern in spec.patterns:
            try:
                text = gen.generate(spec, target=target, pattern=pattern)
            except gen.SpecError:
                continue
            texts += re.findall(r"(?m)^ *\.set .*", text) + code(text)
    assert len(texts) > 500
    assert machine_code("\n".join(texts), target) == machine_code("\n".join(texts), first)


@pytest.mark.parametrize("target", ["gfx1100", *SIBLINGS[:-1]])
def test_who_waits_for_a_transcendental(target):
    wanted = compiled("kernel void k(global float *x) { *x = native_sqrt(*x) + 1; }", target)
    assert "v_sqrt" in wanted
    spec = block("- asm: v_sqrt_f32 v0, v1\n- asm: v_mov_b32 v2, v0", "waits: auto", target=target)
    assert ("depctr" in gen.generate(spec)) == ("depctr" in wanted) == (target < "gfx115")


def test_the_registers_of_gfx1250():
    assert machine_code(gen.generate("tdm", params={"tile_dim0": "s105"}), "gfx1250")
    with pytest.raises(gen.SpecError, match="s0 to s105"):
        gen.generate("tdm", params={"tile_dim0": "s106"})
    for too_much in {"params": {"tile_m": 16, "tile_n": 16}}, {"bases": {"C": 256}}:
        with pytest.raises(gen.SpecError, match=r"has 1,024.*does not yet switch"):
            gen.generate("f32", target="gfx1250", **too_much)
