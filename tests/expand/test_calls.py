"""`call`: one block inside another."""

import re
from pathlib import Path

import pytest
from support import assert_passes, block, code, messages, write

import gen

ARRAYS = """
registers:
  Sum: {file: v, shape: {i: 2, j: 2}, align: 2}
  X:   {file: v, symbol: x, shape: {i: 2, buffer: 2}, align: 2}
  Y:   {file: v, shape: {j: 2, buffer: 2}, align: 2}
"""
PROMISE = """
computes:
  for: {i: 2, j: 2, k: 2}
  formula: c += a * b
  values:
    a: {type: f32, at: "X[i, k]"}
    b: {type: f32, at: "Y[j, k]"}
    c: {type: f32, at: "Sum[i, j]"}
"""
TWICE = """
- for: {half: 2}
  call: f32
  with: {tile_m: 2, tile_n: 2}
  bind: {C: Sum, A: "X[0:2, half]", B: "Y[0:2, half]"}
"""


@pytest.mark.parametrize("target", ["gfx900", "gfx90a", "gfx1100"])
def test_a_callee_works_on_parts_of_the_callers_arrays(llvm, target):
    spec = block(TWICE, ARRAYS + PROMISE, target=target)
    assert_passes(gen.check(spec, strict=True))
    assert code(gen.generate(spec)).count("s_setprio 1") == 2  # each call has its own `once`


def test_a_pattern_can_be_named_and_depends_on_the_callers_places():
    assert "v_pk_fma_f32 v[0:1], v[x+2:x+3], v[10:11]" in gen.generate(block(TWICE, ARRAYS))
    assert "v_fmac_f32 v0, v[x+2], v10" in gen.generate(block(TWICE + "  pattern: plain", ARRAYS))
    odd = ARRAYS.replace(", align: 2", "")
    assert "v_pk" not in gen.generate(block(TWICE, odd), bases={"Sum": 1})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tile_m: 2", "tile_m: 3", "f32's C is 3 x 2 of size 1, and Sum is 2 x 2 of size 1"),
        ("X[0:2, half]", "X", "f32's A is 2 x 1 of size 1, and X is 2 x 2 of size 1"),
        ("Sum: {file: v", "Sum: {file: a", "f32's C lies in file 'v', and Sum in 'a'"),
        ("call: f32", "call: f64", "f64's C is 2 x 2 of size 2, and Sum is 2 x 2 of size 1"),
    ],
)
def test_a_mismatch_names_both_declarations(old, new, message):
    with pytest.raises(gen.SpecError, match=message) as error:
        gen.generate(block(TWICE.replace(old, new), ARRAYS.replace(old, new)))
    (problem,) = error.value.problems
    assert [loc.source.path.stem for _, loc in problem.related[:2]] in (["mac", "t"], ["f64", "t"])
    assert "bind" in problem.loc.text


def test_a_misaligned_array():
    step = "- {call: f64, with: {tile_m: 1, tile_n: 1}, bind: {C: Sum}}"
    with pytest.raises(gen.SpecError, match="must start at a multiple of 2, and Sum starts at v1"):
        gen.generate(block(step, "registers: {Sum: {file: v, size: 2, base: 1, align: 1}}"))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("{call: f33}", "unknown spec 'f33'; did you mean 'f32'"),
        ("{call: tdm}", "is of kind layout, not block"),
        ("{call: f32, with: {tile: 2}}", "unknown parameter 'tile'"),
        ("{call: f32, pattern: plane}", "did you mean 'plain'"),
        ("{call: f32, bind: {D: Sum}}", "unknown array of f32: 'D'"),
        ("{call: f32, bind: {C: '3'}}", "takes an array, or a part of one, not 3"),
        ("{call: f16, with: {tile_m: 3}}", "the tile must be even"),
        ("{call: f32, with: {tile_m: 20, tile_n: 20}}", "gfx90a has 256"),
        ("{call: xe_fma}", "written for the xe instruction set"),
        ("{call: t.yaml}", "'call' goes round in a cycle: t → t"),
        ("{asm: s_nop 0, bind: {C: Sum}}", "'bind' goes with 'call'"),
        ("{asm: 's_nop {{ callee(\"f32\").tile }}'}", "unknown fact of f32: 'tile'"),
    ],
)
def test_a_mistake_shows_the_call(step, message):
    with pytest.raises(gen.SpecError, match=message) as error:
        gen.generate(block(f"- {step}", ARRAYS))
    assert "t.yaml:7:" in str(error.value)


def test_the_callees_other_arrays_are_placed_once_for_all_its_calls():
    steps = "- {for: {n: [1, 3, 2]}, call: scratch.yaml, with: {n: n}}"
    head = (
        "params: {n: {default: 1}}\nregisters: {T: {file: v, symbol: t, size: n, clobbered: true}}"
    )
    block("- asm: v_mov_b32 {{ T[n - 1] }}, {{ n }}", head, "scratch.yaml")
    text = gen.generate(block(steps, "registers: {A: {file: v}, B: {file: v, base: 3}}"))
    assert code(text) == ["v_mov_b32 v4, 1", "v_mov_b32 v6, 3", "v_mov_b32 v5, 2"]
    assert re.search(r"Registers: +5 v(?s:.*)v4-v6 +scratch.T clobbered", text)


def test_the_caller_reads_the_callees_facts():
    head = """
        let: {unit: "callee('matrix', type_a='i8', tile_m=1, tile_n=1)", bytes: "callee('i8x4')"}
        registers: {Sum: {file: "{{ unit.C.file }}", size: unit.C.size}}"""
    steps = """
        - asm: |
            x {{ unit.K }} {{ unit.A.size }} {{ unit.values.c.type }} {{ unit.values.a.bits }}
        - let: {p: "bytes.values.b.places[7]"}
          asm: x {{ p.j }} {{ p.term }} {{ p.index }} {{ p.word }} {{ p.bit }}
        - {call: unit, with: {priority: false}, bind: {C: Sum}}"""
    lines = code(gen.generate(block(steps, head, target="gfx942")))
    assert lines == [
        "x 32 2 i32 8",
        "x 1 3 [1,0] 0 24",
        "v_mfma_i32_16x16x32_i8 a[0:3], v[0:1], v[2:3], a[0:3]",
    ]


def test_labels_do_not_collide(llvm):
    loop = "- asm: 'top: s_sub_u32 s0, s0, 1'\n- asm: s_cbranch_scc0 top\n"
    block(loop, name="inner.yaml")
    snippet = "snippets:\n  spin: [{asm: 'top:'}, {asm: s_cbranch_scc0 top}, {asm: s_branch end}]"
    steps = "- {for: {n: 2}, use: spin}\n- call: inner.yaml\n" + loop + "- asm: 'end:'"
    spec = block(steps, snippet)
    assert code(gen.generate(spec)) == [
        *(
            "top_2:",
            "s_cbranch_scc0 top_2",
            "s_branch end",
            "top_3:",
            "s_cbranch_scc0 top_3",
            "s_branch end",
        ),
        *("top_4: s_sub_u32 s0, s0, 1", "s_cbranch_scc0 top_4"),
        *("top: s_sub_u32 s0, s0, 1", "s_cbranch_scc0 top", "end:"),
    ]


def test_annotations_reports_and_depfiles_show_the_call(cli, llvm):
    write("mine.yaml", "extends: f32\nsnippets: {widen: [asm: 'v_mov_b32 {{ A[0, 0] }}, 0']}")
    spec = block(TWICE.replace("f32", "mine.yaml"), ARRAYS + PROMISE)
    assert "// mine.yaml:4 from t.yaml:8 half = 1" in cli(spec, "--annotate", "-o", "-").out
    assert re.search(
        r"mine.yaml:4:.*changes(?s:.*?)t.yaml:8:.*called here", messages(gen.check(spec))
    )
    cli(spec, "-o", "t.s", "--depfile", "t.d")
    assert "mine.yaml" in Path("t.d").read_text()


def test_a_callee_brings_its_rows_and_its_waits(llvm):
    row = "waits: auto\ninstructions: {v_sin_f32: {like: 'v_rcp_f{n}', let: {n: 32}}}"
    block("- asm: v_sin_f32 v0, v0\n- asm: v_mov_b32 v1, v0", row, "inner.yaml")
    spec = block("- call: inner.yaml", target="gfx942")
    assert code(gen.generate(spec)) == ["v_sin_f32 v0, v0", "s_nop 0", "v_mov_b32 v1, v0"]
    assert gen.check(spec).verdict == "ok"


def test_calls_that_multiply_are_stopped():
    for depth in range(7):
        steps = f"- call: b{depth + 1}.yaml\n" * 20 if depth < 6 else "- steps: []"
        block(steps, name=f"b{depth}.yaml")
    with pytest.raises(gen.SpecError, match="a block is limited to 20,000,000 units of work"):
        gen.generate("b0.yaml")


def test_a_misspelt_parameter_comes_before_what_follows_from_it():
    steps = "- {call: f32, with: {tile_m: 1, tilen: 1}, bind: {C: Q, A: P, B: P}}"
    with pytest.raises(gen.SpecError, match="'tilen'; did you mean 'tile_n'"):
        gen.generate(block(steps, "registers: {P: {file: v}, Q: {file: v}}"))
