"""The layout kind is general: other shapes, and the mistakes that it refuses."""

import re
from itertools import pairwise

import pytest
from emulating import emulate
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CHANCE, assert_passes, run, tool, write

import gen
from gen.bits.decode import decode
from gen.bits.encode import encode


def layout(fields, head=""):
    return write(
        "t.yaml", f"{head}\nfields:\n" + "".join(f"  {line}\n" for line in fields), kind="layout"
    )


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (["a: {bits: 17:0}", "b: {bits: 31:16}"], "a and b overlap in bits 17:16"),
        (["a: {bits: 13:0}", "b: {bits: 31:16}"], "a gap at bits 15:14, between a and b"),
        (["a: {bits: 30:0}"], "a gap at bit 31, after a"),
        (["a: {bits: 0:31}"], "high bit first: 31:0"),
        (["m: {bits: 0}", "a: {bits: 31:1, when: m}"], "a gap at bits 31:1"),
        (
            ["m: {bits: 0}", "a: {bits: 31:1}", "b: {bits: 3, when: m}"],
            "overlap in bit 3, when m = 1",
        ),
        (["a: {bits: 31:0, encode: x - 1, decode: x + 2}"], "'decode' does not undo 'encode'"),
        (["a: {bits: 2:0, encode: log2(x), decode: 2 << x}", "b: {bits: 31:3}"], "does not undo"),
        (["a: {bits: 31:0, encode: x - 1}"], "both 'encode' and 'decode'"),
        (["a: {bits: 31:0, choices: {p: 1, q: 1}}"], "is taken"),
        (["a: {bits: 0, choices: {p: 2}}", "b: {bits: 31:1}"], "does not fit"),
        (["a: {bits: 0, default: 2}", "b: {bits: 31:1}"], "a must be 0 or 1"),
        (["a: {bits: 0, max: 2}", "b: {bits: 31:1}"], "cannot hold"),
        (["a: {bits: 31:0, value: given('bb')}"], "unknown field 'bb'"),
        (["a: {bits: 99999:0}"], "limited to"),
    ],
)
def test_a_bad_layout(fields, cause):
    with pytest.raises(gen.SpecError, match=re.escape(cause)):
        gen.load(layout(fields))


def test_a_field_across_three_words_and_a_derived_one():
    spec = gen.load(
        layout(
            [
                "odd: {bits: 0, value: wide & 1}",
                "wide: {bits: 90:1}",
                "k: {bits: 95:91, choices: {up: 17, down: 3}}",
            ]
        )
    )
    words = encode(spec, {"wide": 2**90 - 1, "k": "up"})
    assert words == [0xFFFFFFFF, 0xFFFFFFFF, 0x8FFFFFFF]
    assert decode(spec, words).fields == {"odd": 1, "wide": 2**90 - 1, "k": "up"}
    assert "must be 1" in decode(spec, [0xFFFFFFFE, *words[1:]]).problems[0]
    with pytest.raises(gen.SpecError, match="k must be given"):
        encode(spec, {})


CUT = st.integers(0, 127) | st.integers(0, 15).map(lambda byte: 8 * byte)


@pytest.mark.parametrize("target", ["gfx1250", "gfx90a"])
@settings(max_examples=10)
@given(cuts=st.sets(CUT, min_size=3, max_size=9), chance=CHANCE)
def test_packing_any_layout(llvm, target, cuts, chance):
    registers = [chance.getrandbits(32) for _ in range(48)]
    fields, params, wanted = [], {}, 0
    for n, (low, end) in enumerate(pairwise(sorted({0, 128, *cuts}))):
        fields.append(f"f{n}: {{bits: {end - 1}:{low}}}")
        value = registers[8 + 2 * n] | registers[9 + 2 * n] << 32
        value %= 1 << end - low
        params[f"f{n}"] = f"s[{8 + 2 * n}:{9 + 2 * n}]" if chance.random() < 0.6 else value
        wanted |= value << low
    spec = layout(fields, f"target: {target}\ninto: {{file: s}}")
    after = emulate(gen.generate(spec, params=params), target, s=registers)["s"]
    assert sum(word << 32 * n for n, word in enumerate(after[:4])) == wanted
    assert_passes(gen.check(spec, params=params))


def test_the_buffer_resource_agrees_with_llvm():
    # 0x20000 is the word 3 that gfx9 kernels use for plain 32-bit access.
    ir = """
    define amdgpu_ps i32 @f() {
      %d = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(
          ptr addrspace(1) inttoptr (i64 20015998343868 to ptr addrspace(1)),
          i16 4660, i64 777, i32 131072)
      %x = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %d, i32 0, i32 0, i32 0)
      ret i32 %x
    }"""
    output = run(tool("llc"), "-mtriple=amdgcn", "-mcpu=gfx90a", "-o", "-", stdin=ir)
    moves = {
        int(n): int(value, 0) for n, value in re.findall(r"s_movk?_[bi]32 s(\d), (\w+)", output)
    }
    fields = {"base_address": 20015998343868, "stride": 4660, "num_records": 777}
    assert encode(gen.load("buffer_resource"), fields) == [moves[n] for n in range(4)]


def test_a_table_of_codes_at_run_time_and_a_field_left_out(llvm):
    fields = [
        "size: {bits: 1:0, default: 1, choices: {1: 0, 2: 1, 4: 2, 8: 3}}",
        "pad: {bits: 4:2, encode: log2(x) - 1, decode: 2 << x}",
        "rest: {bits: 31:5}",
    ]
    spec = layout(fields, "target: gfx90a\ninto: {file: s}")
    assert emulate(gen.generate(spec, params={"size": "s1"}), "gfx90a", s=[9, 4])["s"][0] == 2
    assert_passes(gen.check(spec, params={"size": "s1"}))
