"""A name in a target or a row is known to a parent, or declared, or an error at its line."""

import pytest
from support import block, write

import gen

ROW = "instructions: {v_mine: {like: v_mov_b32, tags: {%s: true}}}"


@pytest.mark.parametrize(
    ("section", "entry", "name", "meant"),
    [
        ("tags", ROW % "vlau", "vlau", "valu"),
        ("tables", "tables: {lds_byte: 4}", "lds_byte", "lds_bytes"),
        ("features", "features: {dot_4: true}", "dot_4", "dot4"),
        ("isa", "isa: {matirx: amd_cdna3}", "matirx", "matrix"),
        ("snippets", "snippets: {wait_for_ld: [asm: s_nop 0]}", "wait_for_ld", "wait_for_lds"),
        ("files", "files: {V: {bits: 32}}", "V", "v"),
        ("rename", "rename: {ds_raed_b32: ds_load_b32}", "ds_raed_b32", "ds_read_b32"),
        ("costs", "costs: {vgpr: 500}", "vgpr", "vgprs"),
        ("instructions", "instructions: {v_mul_f23: {tags: {}}}", "v_mul_f23", "v_mul_f32"),
        ("layouts", "layouts: {tmd: tdm}", "tmd", "tdm"),
    ],
)
def test_a_new_name_in_a_target(cli, section, entry, name, meant):
    result = cli("f32", "-t", write("chip.yaml", f"extends: gfx942\n{entry}", "target"))
    assert (result.status, result.err.startswith("chip.yaml:4:")) == (2, True)
    assert f"'{name}'; did you mean '{meant}'?" in result.err
    write("chip.yaml", f"extends: gfx942\n{entry}\ndeclares: {{{section}: [{name}]}}", "target")
    assert cli("f32", "-t", "chip.yaml").status == 0


def test_a_new_tag_in_a_blocks_own_row():
    with pytest.raises(gen.SpecError, match="did you mean 'trans'"):
        gen.load(block("- asm: s_nop 0", ROW % "tran"))


@pytest.mark.parametrize(
    ("kind", "body", "message"),
    [
        ("block", "extends: f16\nrequire:\n  # - {that: x}", "drops the parent's 'require'"),
        ("block", "extends: f16\nrequire:\n  - # {that: x}", "this rule is empty"),
        ("block", "extends: f16\ncomputes:", "drops the parent's 'computes'"),
        ("target", "extends: gfx942\nisa:\n  hazards:", "drops the parent's 'hazards'"),
        ("target", "extends: gfx942\ntables: {xnack: of}", "xnack is on, off or any"),
        ("isa", "extends: amd_scalar_clauses\nhazards: {scalar_clase: null}", "'scalar_clause'"),
        (
            "isa",
            "extends: amd_cdna3\ntables: {products: {v_mfma_f32_16x16x8_xf23: null}}",
            "did you mean 'v_mfma_f32_16x16x8_xf32'",
        ),
        (
            "isa",
            "hazards: {h: {before: x, wait: 1, first: &a {is: [valu], operands: [a]}, then: *a}}",
            "unknown operand 'a'",
        ),
    ],
)
def test_what_would_quietly_drop_a_rule(cli, llvm, kind, body, message):
    write("mine.yaml", body, kind)
    write("chip.yaml", "extends: gfx942\nisa: {mine: mine.yaml}\ndeclares: {isa: [mine]}", "target")
    words = {
        "block": ["mine.yaml"],
        "target": ["f32", "-tmine.yaml"],
        "isa": ["f32", "-tchip.yaml"],
    }
    result = cli("check", *words[kind])
    assert (result.status, "mine.yaml:" in result.err, message in result.err) == (2, True, True)


def test_a_child_knows_what_its_parent_declared():
    write("a.yaml", "extends: gfx942\nfeatures: {fp3: true}\ndeclares: {features: [fp3]}", "target")
    write("b.yaml", "extends: a\nfeatures: {fp3: false}", "target")
    spec = block("- asm: x {{ has('fp3') }}")
    assert [gen.generate(spec, target=f"{chip}.yaml")[-2] for chip in "ab"] == ["1", "0"]


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("targets/mine", "extends: gfx942\nisa: {matrix: amd_cdna9}", "amd_cdna9"),
        ("targets/mine", "extends: gfx942\nlayouts: {tdm: gone.yaml}", "gone.yaml"),
        ("targets/mine", "extends: gfx942\ninstructions: {v_x: {like: v_mvo_b32}}", "v_mvo_b32"),
        ("isa/mine", "instructions: {v_x: {like: v_mvo_b32}}", "did you mean 'v_mov_b32'"),
        ("isa/mine", "hazards: {h: {first: {is: [valu]}}}", "needs 'before'"),
    ],
)
def test_a_check_of_a_folder_loads_what_no_spec_uses(cli, llvm, path, body, message):
    block("- asm: s_nop 0", name="specs/t.yaml")
    assert cli("check", "specs/", "-t", "gfx90a").status == 0
    write(f"specs/{path}.yaml", body, "target" if "targets" in path else "isa")
    result = cli("check", "specs/", "-t", "gfx90a")
    assert (result.status, "mine.yaml:" in result.err, message in result.err) == (2, True, True)
