"""Chips before their tools: steppings, instructions that no assembler knows, and raw words."""

import random
import re
import struct
from pathlib import Path

import pytest
from support import assert_passes, block, check_text, code, llvm_mc, machine_code, messages, write

import gen

pytestmark = pytest.mark.usefixtures("llvm")
SOURCES = "vdst: D.number, src0: 256 + A.number, src1: 256 + B.number, src2: 256 + C.number"
DOT16 = """
registers:
  C: {file: v, symbol: c}
  A: {file: v, symbol: a, clobbered: true}
  B: {file: v, symbol: b}
computes:
  for: {n: 16}
  formula: c += a * b
  values: {a: {type: u2, at: A, slot: n}, b: {type: u2, at: B, slot: n}, c: {type: u32, at: C}}
"""
RIGHT = "- asm: v_dot16_u32_u2 {{ C }}, {{ A }}, {{ B }}, {{ C }}\n"


def next_chip(parent="gfx1200", encoding=False):
    row = "like: v_dot4_u32_u8, type: u2, for: {n: 16}, unreleased: true"
    row += f", encoding: {{layout: vop3p, set: {{op: 0x7e, {SOURCES}}}}}" * encoding
    body = f"extends: {parent}\ncpu: gfx1399\nstand_in: {parent}\n"
    return write("next.yaml", f"{body}instructions:\n  v_dot16_u32_u2: {{{row}}}", "target")


def dot16(steps, head="", **chip):
    return block(steps, DOT16 + head, target=next_chip(**chip))


@pytest.mark.parametrize("encoding", [False, True])
def test_it_is_run_and_the_report_says_what_no_assembler_saw(encoding):
    report = gen.check(dot16(f"- asm: s_nop 0\n{RIGHT}", encoding=encoding))
    assert_passes(report)
    assert "1 instruction that no assembler saw: t.yaml:8" in report.not_checked
    assert "that it assembles for gfx1399: gfx1200 stood in" in report.not_checked
    wrong = gen.check(dot16(RIGHT.replace("{{ B }}", "{{ A }}"), encoding=encoding))
    assert re.match(r"t.yaml:7:.*wanted", messages(wrong))


def test_it_has_hazards_and_gets_waits():
    steps = RIGHT + "- asm: v_mov_b32 {{ A }}, {{ C }}"
    assert "hazard on v0" in messages(gen.check(dot16(steps, parent="gfx942")))
    spec = dot16(steps, "waits: auto", parent="gfx942", encoding=True)
    assert code(gen.generate(spec))[-2] == "s_nop 2"
    assert_passes(gen.check(spec))


@pytest.mark.parametrize(
    ("operands", "fault"),
    [("v0, v1, v2", "has 4 operands"), ("v0, v1, w2, v0", "w2"), ("v0, v1, v300, v0", "past v255")],
)
def test_its_operands_are_still_checked(operands, fault):
    assert fault in messages(gen.check(dot16(f"- asm: v_dot16_u32_u2 {operands}")))


def test_a_symbol_has_the_value_of_its_own_line():
    spec, line = dot16(RIGHT), "v_dot16_u32_u2 v[x], v1, v[\\n], v[x]"
    macro = f".macro dot n\n{line}\n.endm\n.set x, {{}}\ndot 2\n.set x, {{}}"
    assert_passes(check_text(spec, macro.format(0, 5)))
    assert not check_text(spec, macro.format(5, 0)).ok


def test_an_opcode_is_not_inherited_and_a_taken_one_is_named():
    chip = next_chip(encoding=True)
    chip.write_text(
        chip.read_text().replace("0x7e", "0x17") + "\n  v_other: {like: v_dot16_u32_u2}"
    )
    report = gen.check(block(RIGHT, DOT16, target=chip))
    assert "llvm-mc reads its words as `v_dot4_u32_u8 v0, v1, v2, v0`" in " ".join(
        report.not_checked
    )
    assert code(gen.generate(block("- asm: v_other v0, v1, v2, v0", target=chip)))[-1][0] == "v"


def test_its_words_assemble_and_cannot_be_moved_or_edited():
    text = gen.generate(spec := dot16(RIGHT, encoding=True))
    assert text.endswith(
        ".long 0xcc7e4000, 0x1c020501  // v_dot16_u32_u2 v[c+0], v[a+0], v[b+0], v[c+0]\n"
    )
    assert llvm_mc(text, "gfx1200").returncode == 0
    assert llvm_mc(".set c, 9\n" + text, "gfx1200").returncode == 1
    assert_passes(check_text(spec, text))
    edited = check_text(spec, text.replace("0x1c020501", "0x1c020301"))
    assert "not the instruction of their comment" in messages(edited)


@pytest.mark.parametrize(
    ("operands", "lost"), [("v0, s1, v2, v0", "A.file"), ("v0, v1, 2, v0", "B.file")]
)
def test_an_encoding_loses_nothing(operands, lost):
    with pytest.raises(gen.SpecError, match=f"t.yaml:7:.*does not read {lost}"):
        gen.generate(dot16(f"- asm: v_dot16_u32_u2 {operands}", encoding=True))


def test_a_whole_kernel_on_the_stand_in():
    write("unit.yaml", """
        extends: mac
        computes:
          for: {i: tile_m, j: tile_n, k: unroll, n: 16}
          values:
            a: {type: u2, at: "A[i, k]", slot: n}
            b: {type: u2, at: "B[j, k]", slot: n}
            c: {type: u32, at: "C[i, j]"}
        patterns:
          dot16:
            steps:
              - for: {k: unroll, j: tile_n, i: tile_m}
                asm: v_dot16_u32_u2 {{ C[i, j] }}, {{ A[i, k] }}, {{ B[j, k] }}, {{ C[i, j] }}
    """)  # fmt: skip
    choices = {"target": next_chip(encoding=True), "params": {"block": "unit.yaml", "K": 19}}
    report = gen.check("gemm_vector", **choices)
    assert (report.ok, "results" in report.checked) == (True, True), messages(report)
    assert llvm_mc(gen.generate("gemm_vector", **choices), "gfx1200").returncode == 0


def source(name):
    """The code of a VGPR, an SGPR or a small integer."""
    return (
        f"128 + {name}.constant if not {name}.file else {name}.number + 256 * ({name}.file == 'v')"
    )


def bits(modifier, count):
    return " + ".join(f"{modifier}[{n}] * {1 << n}" for n in range(count))


@pytest.mark.parametrize(
    ("target", "opcodes"), [("gfx942", (5, 0x1CB, 0x0E)), ("gfx1200", (8, 0x213, 0x0E))]
)
def test_the_shipped_formats_give_the_words_of_llvm_mc(target, opcodes):
    three = {f"src{n}": source(name) for n, name in enumerate("ABC")}
    signs = {
        key: " + ".join(f"{name}.{attribute} * {1 << n}" for n, name in enumerate("ABC"))
        for key, attribute in (("neg", "negated"), ("abs", "absolute"))
    }
    formats = {
        "v_mul_f32": ("vop2", {"src0": source("A"), "vsrc1": "B.number"}),
        "v_fma_f32": ("vop3", three | signs),
        "v_pk_fma_f16": ("vop3p", three | {k: bits(k, 3) for k in ("op_sel", "op_sel_hi")}),
    }
    rows = {
        name: {"encoding": {"layout": layout, "set": {"op": op, "vdst": "D.number", **fields}}}
        for (name, (layout, fields)), op in zip(formats.items(), opcodes, strict=True)
    }
    chance, lines = random.Random(target), []
    for _ in range(60):
        d, b, c = (f"v{chance.randrange(256)}" for _ in range(3))
        a = chance.choice([f"v{chance.randrange(256)}", f"s{chance.randrange(100)}", "7"])
        signed = [chance.choice(["{}", "-{}", "|{}|", "-|{}|"]).format(x) for x in (b, c)]
        picks = [[chance.randrange(2) for _ in range(3)] for _ in range(2)]
        lines += [f"v_mul_f32 {d}, {a}, {b}", f"v_fma_f32 {d}, {a}, {', '.join(signed)}"]
        lines.append(f"v_pk_fma_f16 {d}, {b}, {c}, {d} op_sel:{picks[0]} op_sel_hi:{picks[1]}")
    steps = "".join(f"- asm: '{line}'\n" for line in lines)
    text = gen.generate(block(steps, f"instructions: {rows}", target=target), template="plain")
    words = [int(word, 16) for word in re.findall(r"0x\w{8}", text)]
    assert struct.pack(f"<{len(words)}I", *words) == machine_code("\n".join(lines), target)


SQUARE = """
registers: {C: {file: v}, A: {file: v}}
computes: {formula: c += a * a, values: {a: {type: f32, at: A}, c: {type: f32, at: C}}}
"""


def words_of(line):
    data = machine_code(line, "gfx1200")
    return [hex(word) for word in struct.unpack(f"<{len(data) // 4}I", data)]


def test_raw_words_are_checked_at_their_own_line():
    def checked(*lines):
        steps = "".join(f"- asm: '{line}'\n" for line in lines)
        return gen.check(block(steps, SQUARE, target="gfx1200"))

    first, second = words_of("v_fma_f32 v0, v1, v1, v0")
    assert_passes(checked(f".long {first}, {second}"))
    assert_passes(checked(f".long {first}", f".long {second}  // its other half"))
    loop = ["s_cmp_eq_u32 0, 1", f"top: .long {first}, {second}", "s_cbranch_scc1 top"]
    assert_passes(checked(*loop))
    zeroed = checked("s_nop 0", f".long {words_of('v_mov_b32 v0, 0')[0]}")
    assert re.match("t.yaml:8:.*wanted", messages(zeroed))
    for bad in (first, "0xffffffff"):
        assert re.match("t.yaml:8:.*.long has no row", messages(checked("s_nop 0", f".long {bad}")))


def stepping():
    fields = """
        workgroup_mask: null
        early_timeout: {bits: 128}
        unused0: {bits: 143:129, reserved: true}
        unused1: {bits: 149, reserved: true}"""
    write("tdm_b0.yaml", f"extends: tdm\nfields:{fields}", "layout")
    return write("b0.yaml", "extends: gfx1250\nlayouts: {tdm: tdm_b0.yaml}", "target")


def test_a_kernel_for_the_old_layout_fails_on_a_stepping():
    params = {"M": 20, "N": 20, "K": 32}
    assert gen.check("gemm", target=stepping(), params=params).ok
    moved = "\n  lds_address: {bits: 127:96}\n  global_address: {bits: [57:32, 94:64]}"
    moved += "\n  reserved1: {bits: [95, 61:58]}\n  type: {bits: 63:62}"
    Path("tdm_b0.yaml").write_text(
        Path("tdm_b0.yaml").read_text() + moved.replace("\n  ", "\n        ")
    )
    assert gen.check("gemm", target="b0.yaml", params=params).ok
    old = gen.generate("gemm", target="gfx1250")
    assert "its tdm_b0 is illegal" in messages(
        check_text("gemm", old, target="b0.yaml", params=params)
    )


def test_a_kernel_that_leaves_out_a_steppings_new_field_is_no_pass():
    choices = {"target": stepping(), "params": {"M": 20, "N": 20, "K": 32}}
    fields = "{reserved1: {bits: 124:121}, valid: {bits: 125, default: 1}}"
    write("tdm_b0.yaml", f"extends: tdm\nfields: {fields}", "layout")
    assert check_text("gemm", gen.generate("gemm", **choices), **choices).ok
    report = check_text("gemm", gen.generate("gemm", target="gfx1250"), **choices)
    assert (report.ok, "valid is 0, where tdm_b0 has 1" in report.not_checked[-1]) == (False, True)


def test_a_block_for_the_old_layout_fails_on_a_stepping():
    choices = {"target": stepping(), "params": {"early_timeout": True, "tiles": 2}}
    assert_passes(check_text("tdm_load", gen.generate("tdm_load", **choices), **choices))
    old = gen.generate("tdm_load", params=choices["params"])
    fault = "word 4 of the tdm_b0 in D is 0x00210000, and the spec gives 0x00010001"
    assert fault in messages(check_text("tdm_load", old, **choices))
