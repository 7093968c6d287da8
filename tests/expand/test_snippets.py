"""`use: super`, and the registers of a step."""

import pytest
from support import block, code, write

import gen

PARENT = "target: gfx942\nsnippets: {body: [asm: s_nop 1]}\npatterns: {p: {steps: [use: body]}}"


def nops(spec):
    return [int(line.split()[1]) for line in code(gen.generate(spec))]


def test_each_generation_adds_to_a_snippet():
    write("a.yaml", PARENT)
    write("b.yaml", "extends: a.yaml\nsnippets: {body: [use: super, asm: s_nop 2]}")
    twice = "snippets: {body: [asm: s_nop 3, {for: {n: 2}, use: super}]}"
    assert nops(write("c.yaml", f"extends: b.yaml\n{twice}")) == [3, 1, 2, 1, 2]
    assert nops(write("d.yaml", "extends: c.yaml\nsnippets: {body: [asm: s_nop 4]}")) == [4]


def test_a_pattern_adds_to_its_parents_and_to_the_specs():
    write("a.yaml", PARENT)
    added = "extends: %s\npatterns: {p: {snippets: {body: [use: super, asm: s_nop %d]}}}"
    write("b.yaml", added % ("a.yaml", 2))
    assert nops(write("c.yaml", added % ("b.yaml", 3))) == [1, 2, 3]


def test_a_spec_adds_to_its_targets():
    spec = block("- use: barrier", "snippets: {barrier: [asm: s_nop 0, use: super]}")
    assert code(gen.generate(spec)) == ["s_nop 0", "s_barrier"]


@pytest.mark.parametrize(
    ("steps", "message"),
    [("- use: super", "this is in none"), ("- use: own", "no parent has a snippet 'own'")],
)
def test_nothing_to_add_to(steps, message):
    with pytest.raises(gen.SpecError, match=message):
        gen.generate(block(steps, "snippets: {own: [use: super]}"))


OWN = """registers: {A: {file: v}}
snippets:
  inner:
    registers: {T: {file: v, size: 2}}
    asm: x {{ T }}
  outer:
    registers: {T: {file: v}}
    steps: [asm: "y {{ T }}", use: inner, asm: "y {{ T }}"]
"""


def test_a_steps_registers_last_as_long_as_it_does():
    lines = code(gen.generate(block("- use: outer\n- use: inner", OWN)))
    assert lines == ["y v2", "x v[4:5]", "y v2", "x v[2:3]"]
    with pytest.raises(gen.SpecError, match="unknown name 'T'"):
        gen.generate(block("- use: inner\n- asm: x {{ T }}", OWN))


def test_strands_share_none():
    lines = code(gen.generate(block("- interleave: [use: inner, use: inner]\n- use: inner", OWN)))
    assert lines == ["x v[2:3]", "x v[4:5]", "x v[2:3]"]


def test_nor_do_their_calls():
    arrays = "registers: {X: {file: v}, T: {file: v, clobbered: true}}"
    block("- asm: x {{ X }}, {{ T }}", arrays, name="unit.yaml")
    steps = "- interleave: [call: unit, call: unit]\n- call: unit"
    assert code(gen.generate(block(steps))) == ["x v0, v1", "x v0, v2", "x v0, v1"]


def test_they_count_against_the_budget():
    steps = "- {registers: {T: {file: v, size: 256}}, asm: 'x {{ T }}'}"
    with pytest.raises(gen.SpecError, match=r"needs 257 'v' registers \(A 1, Temp.v 256\)"):
        gen.generate(block(steps, OWN))
    with pytest.raises(gen.SpecError, match="no 'base' or 'symbol'"):
        gen.generate(block(steps.replace("size: 256", "base: 9"), OWN))


def test_an_including_kernel_can_place_them():
    text = gen.generate(
        block("- use: inner", OWN.replace("{file: v}}\ns", "{file: v, symbol: a}}\ns"))
    )
    assert ".ifndef Temp_v" in text
    assert code(text) == ["x v[Temp_v+0:Temp_v+1]"]


def test_pack_needs_no_scratch(llvm):
    head = "registers: {D: {file: s, size: 4}, P: {file: s, size: 2}, N: {file: s}}"
    steps = "- pack: {layout: buffer_resource, into: D, set: {base_address: P, stride: N}}"
    report = gen.check(spec := block(steps, head), strict=True)
    assert report.ok
    assert "Scratch:      s7" in gen.generate(spec)
