"""The layout kind is general: other shapes, and the mistakes that it refuses."""

import re
from itertools import pairwise
from pathlib import Path

import pytest
from emulating import emulate
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CHANCE, ROOT, assert_passes, block, code, machine_code, run, tool, write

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
        (["a: {bits: [31:3, 3:0]}"], "a and a overlap in bit 3"),
        (["a: {word: 1, bits: 63:32}"], "beside 'word', bits count from 0 to 31"),
        (["a: {word: [1, 0], bits: 31:0}"], "one for each piece"),
        (["a: {bits: 31:0, min: -1}"], "write 'signed: true'"),
        (["a: {bits: 31:0, max: 1.5}"], "beside 'fraction_bits'"),
        (["a: {bits: 31:0, fraction_bits: 1, max: 1.25}"], "not a multiple of 0.5"),
        (["a: {bits: 31:0, fraction_bits: 1, encode: x, decode: x}"], "does not go with"),
        (["a: {bits: 31:0, signed: true, choices: {p: 1}}"], "the encoding already"),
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


def test_a_table_of_codes_at_run_time(llvm):
    fields = ["size: {bits: 1:0, default: 1, choices: {1: 0, 2: 1, 4: 2, 8: 3}}", "x: {bits: 31:2}"]
    spec = layout(fields, "target: gfx90a\ninto: {file: s}")
    assert emulate(gen.generate(spec, params={"size": "s1"}), "gfx90a", s=[9, 4])["s"][0] == 2
    assert_passes(gen.check(spec, params={"size": "s1"}))


def test_a_field_that_cannot_be_0_must_be_given(cli):
    spec = layout(["count: {bits: 31:0, encode: x - 1, decode: x + 1}"])
    assert "count must be given" in cli("encode", spec).err
    assert cli("encode", spec, "-Dcount=3").out == "0x00000002\n"


def test_two_numbers_in_a_list_may_be_a_range_or_two_bits(cli):
    result = cli("encode", layout(["a: {bits: [0, 2]}"], "unlisted: reserved"))
    assert (result.status, "write 2:0 for a range" in result.err) == (2, True)


def test_a_layout_that_differs_by_chip_needs_a_target(cli):
    assert "choose one with -t" in cli("encode", "buffer_resource").err
    assert cli("encode", "buffer_resource", "-t", "gfx1100").status == 0


def test_a_field_in_pieces_agrees_with_the_assembler(cli):
    fields = ["vmcnt: {bits: [15:14, 3:0]}", "expcnt: {bits: 6:4}", "lgkmcnt: {bits: 11:8}"]
    spec = gen.load(layout(fields, "unlisted: reserved"))
    for n in (0, 15, 16, 37, 62):
        word = machine_code(f"s_waitcnt vmcnt({n}) expcnt(2) lgkmcnt(9)", "gfx90a")[:2]
        assert encode(spec, {"vmcnt": n, "expcnt": 2, "lgkmcnt": 9}) == [
            int.from_bytes(word, "little")
        ]
    assert "reserved bits are set: 7" in cli("decode", "t.yaml", "80").err


def test_fixed_point(cli):
    fields = ["bias: {bits: 13:0, signed: true, fraction_bits: 8, default: -0.5, max: 15.5}"]
    fields += ["top: {bits: 27:16, fraction_bits: 4, value: bias + 16}"]
    head = "unlisted: reserved\ncases: {c: {params: {bias: 1.5}, words: [0x01180180]}}"
    spec = layout(fields, head)
    assert cli("encode", spec).out == "0x00f83f80\n"
    assert cli("check", spec, "--strict").status == 0
    assert cli("decode", spec, "00f83f80").out.split() == ["bias", "-0.5", "top", "15.5"]
    assert "-32 to 15.5, in steps of 0.00390625, not 0.1" in cli("encode", spec, "-Dbias=0.1").err
    steps = "- pack: {layout: t.yaml, into: D, set: {bias: 1.5}}"
    user = block(steps, "registers: {D: {file: s}}", name="user.yaml")
    assert code(gen.generate(user)) == ["s_mov_b32 s0, 0x1180180"]


def test_derived_fields_in_any_order(cli):
    fields = ["c: {bits: 0, value: b}", "b: {bits: 1, value: given('a')}", "a: {bits: 31:2}"]
    for order in (fields, fields[::-1]):
        assert cli("encode", layout(order), "-Da=1", "--strict").out == "0x00000007\n"
    cycle = layout(["a: {bits: 15:0, value: b}", "b: {bits: 31:16, value: a + 1}"])
    assert "in a cycle" in cli("encode", cycle).err


KINDS = """unlisted: reserved
params: {kind: {default: f16, choices: types}}
tables: {types: {f16: {f16: 0, bf16: 1}, f8: {e4m3: 0, e5m2: 1}}}"""
BY_KIND = ["a: {bits: 9:7, choices: 'types[kind]'}", "scale: {bits: 0, when: kind == 'f8'}"]


def test_one_code_means_two_things_by_a_parameter(cli):
    spec = layout(BY_KIND, KINDS)
    assert cli("encode", spec, "-Da=bf16").out == cli("encode", spec, "-Dkind=f8", "-Da=e5m2").out
    assert cli("decode", spec, "80").out.split() == ["a", "bf16"]
    assert cli("decode", spec, "81", "-Dkind=f8").out.split() == ["a", "e5m2", "scale", "1"]
    assert "unknown a 'e5m2'" in cli("encode", spec, "-Da=e5m2").err
    assert "only when kind == 'f8'" in cli("encode", spec, "-Dscale=1").err
    for template in ("c", "sv", "rdl", "json", "csv", "markdown"):
        text = gen.generate(spec, params={"kind": "f8"}, template=template).lower()
        assert ("e5m2" in text, "bf16" in text, "scale" in text) == (True, False, True)
    steps = """
    - pack: {layout: t.yaml, into: D, set: {kind: ('f8'), scale: 1}}
    - pack: {layout: t.yaml, into: D, update: {a: ('e5m2')}}"""
    assert "0x80" in gen.generate(block(steps, "registers: {D: {file: s}}", name="user.yaml"))


def test_check_and_snapshot_try_every_parameter(cli):
    assert cli("snapshot", "--update", layout(BY_KIND, KINDS)).status == 0
    table = Path("tests/snapshots/t.fields.txt").read_text()
    assert "a [9:7]: codes {e4m3: 0, e5m2: 1}" in table
    result = cli("check", layout([*BY_KIND, "b: {bits: 0}"], KINDS))
    assert "overlap in bit 0" in result.err
    assert "with kind = f8" in result.err


def test_a_case_with_words_from_outside(cli):
    fields = ["a: {bits: 15:0}", "b: {bits: 31:16}"]
    case = "cases: {{c: {{params: {{a: 1, b: 2}}, words: [{}]}}}}"
    assert "words: encode gives" in cli("check", layout(fields, case.format("0x20001"))).out
    result = cli("check", layout(fields, case.format("0x10002")))
    assert result.status == 1
    assert (
        "t.yaml:3:42: error: word 0 should be 0x00010002, and encode gives 0x00020001" in result.out
    )
    assert "a = 2, not 1" in result.out


def test_an_overlay_is_not_held_to_the_shipped_words(cli, llvm):
    overlay = "extends: buffer_resource\nfields: {type: {value: 1}}"
    assert cli("check", write("t.yaml", overlay, kind="layout"), "--strict").status == 0


@pytest.mark.parametrize(
    "change",
    [
        ("x >> 3, decode: x << 3", "x >> 2, decode: x << 2"),
        ("32: 1", "64: 1"),
        ("max: 256", "max: 255"),
    ],
)
def test_any_change_to_a_layout_shows_in_review(cli, change):
    cli("init", "tdm")
    cli("snapshot", "--update")
    Path("specs/tdm.yaml").write_text((ROOT / "specs/tdm.yaml").read_text().replace(*change))
    assert "tdm.fields code" in " ".join(cli("snapshot").out.split())


def test_a_layout_for_other_chips(cli):
    assert "tdm does not suit gfx90a" in cli("tdm", "-t", "gfx90a").err
    assert cli("encode", "tdm", "-t", "sm_90").status == 2
    cli("init", "tdm", "f32")
    layout(["a: {bits: 31:0}"]).rename("specs/t.yaml")
    result = cli("specs/", "-t", "gfx90a", "--strict")
    assert (result.status, result.err.count("skipped t")) == (0, 2)


def test_a_target_brings_its_packing_for_narrow_registers():
    write(
        "chip.yaml",
        """
        instruction_set: tiny
        files: {r: {bits: 16}}
        operand: {one: "r{{ number }}"}
        snippets:
          word:
            - asm: set {{ word }}, {{ hex(constant) }}
            - for: {p: pieces}
              asm: insert {{ word }}, {{ p.source }}, {{ p.start }}, {{ p.width }}, {{ p.to }}
        """,
        kind="target",
    )
    spec = layout(["a: {bits: 3:0}", "b: {bits: 31:4}"], "target: chip.yaml\ninto: {file: r}")
    assert code(gen.generate(spec, params={"a": 5, "b": "r[8:9]"})) == [
        *("set r0, 0x5", "insert r0, r8, 0, 12, 4"),
        *("set r1, 0x0", "insert r1, r8, 12, 4, 0", "insert r1, r9, 0, 12, 4"),
    ]


def run_ptx(lines, registers):
    """The few instructions that packing uses, from NVIDIA's description of them."""
    for line in (part for text in lines for part in text.strip("{} ").split(";") if "%" in part):
        op, bits, rest = re.match(r" *(\w+)\.\w(\d+)\S* (.*)", line).groups()
        out, *names = re.findall(r"[-%\w]+", rest)
        a, b, *more = (
            *(int(n, 0) if n[0] in "-0123456789" else registers.get(n, 0) for n in names),
            0,
        )
        if "{" in rest:
            out, a = (names[0], b >> 32) if out == "_" else (out, b)
            bits = 32
        field = (1 << more[1]) - 1 << more[0] if op == "bfi" else 0
        results = {"and": a & b, "or": a | b, "add": a + b, "bfind": a.bit_length() - 1}
        results |= {"shr": a >> b % 64, "bfi": b & ~field | a << more[0] & field if field else 0}
        registers[out] = results.get(op, a) % 2 ** int(bits)
    return registers


@pytest.mark.parametrize(("file", "size"), [("b64", 1), ("b32", 2)])
def test_packing_in_ptx(file, size):
    fields = ["address: {bits: 13:0, encode: x >> 4, decode: x << 4}", "wide: {bits: 55:16}"]
    fields += ["step: {bits: 58:56, encode: log2(x) - 1, decode: 2 << x}", "mode: {bits: 63:62}"]
    layout(fields, "unlisted: reserved")
    steps = """
    - pack: {layout: t.yaml, into: D, scratch: T, set: {wide: W, step: S, mode: 1}}
    - pack: {layout: t.yaml, into: D, scratch: T, update: {address: A, mode: 2}}"""
    arrays = {
        "D": f"{file}, size: {size}",
        "T": f"{file}, clobbered: true",
        "W": "b64",
        "S": "b32",
        "A": "b32",
    }
    head = ", ".join(f"{n}: {{file: {keys}, symbol: {n}}}" for n, keys in arrays.items())
    spec = block(steps, f"registers: {{{head}}}", name="user.yaml", target="sm_90")
    given = {"%W_0": 0xFFFFFF123456789A, "%S_0": 64, "%A_0": 0x12340}
    after = run_ptx(code(gen.generate(spec, template="plain")), given)
    assert after["%D_0"] | after.get("%D_1", 0) << 32 == 0x85123456789A1234
    tool("ptxas")
    assert gen.check(spec, strict=True).ok


@pytest.mark.parametrize(("high", "words"), [("value: 2 * a", [3, 6]), ("default: 6", [3])])
def test_the_size_holds_what_follows_from_the_fields_given(high, words):
    spec = gen.load(layout(["a: {bits: 31:0}", f"b: {{bits: 63:32, {high}}}"], "words: [1, 2]"))
    assert encode(spec, {"a": 3}) == words
    assert decode(spec, words).problems == []


def test_a_list_takes_no_range():
    with pytest.raises(gen.SpecError, match="'max' does not go with 'item_bits'"):
        gen.load(layout(["a: {bits: 31:0, item_bits: 8, max: 9}"]))


def test_an_update_cannot_leave_a_list_in_the_old_width():
    fields = ["wide: {bits: 0}", "items: {bits: 63:32, item_bits: 8 << wide}"]
    layout(fields, "unlisted: reserved")
    steps = """
    - pack: {layout: t.yaml, into: D, set: {items: [1, 2]}}
    - pack: {layout: t.yaml, into: D, update: {wide: 1%s}}"""
    head = "registers: {D: {file: s, size: 2}}"
    with pytest.raises(gen.SpecError, match="how wide the items of items are"):
        gen.generate(block(steps % "", head, "user.yaml"))
    assert "0x20001" in gen.generate(block(steps % ", items: [1, 2]", head, "user.yaml"))


def test_an_illegal_code_is_the_only_complaint():
    fields = ["kind: {bits: 1:0, choices: {p: 1, q: 2}}", "n: {bits: 31:2, only_if: kind == 'p'}"]
    assert decode(gen.load(layout(fields)), [0]).problems == [
        "kind (bits 1:0) is 0, which is illegal: it must be p or q"
    ]


def test_a_list_of_named_codes(cli):
    spec = layout(["pins: {bits: 7:0, item_bits: 2, choices: {a: 1, b: 2}}"], "unlisted: reserved")
    assert cli("encode", spec, "-Dpins=[a,b,b,a]").out == "0x00000069\n"
    assert "[a,b,b,a]" in cli("decode", spec, "69").out
    assert "has an item 3" in cli("decode", spec, "6b").err
    assert "among a (1), b (2), not the text 'c'" in cli("encode", spec, "-Dpins=[a,c,b,a]").err
    assert "all its 4 items" in cli("encode", spec, "-Dpins=[a]").err
    Path("t.h").write_text(gen.generate(spec, template="c"))
    Path("t.c").write_text(
        """#include <stdio.h>
        #include "t.h"
        int main(void) {
          uint64_t items[] = {T_PINS_A, T_PINS_B, T_PINS_B, T_PINS_A, 3};
          uint32_t d[] = {0x69}, bad[] = {0x6b};
          int set = t_set_pins(d, items, 4), few = t_set_pins(d, items, 1);
          int illegal = t_set_pins(d, items + 1, 4);
          printf("%x %d %d %d %d %d", d[0], set, few, illegal, t_check(d), t_check(bad));
        }"""
    )
    run(tool("gcc"), "t.c", "-o", "t")
    assert run("./t") == "69 0 -1 -1 0 -1"


def test_a_choice_in_quotes_is_its_number(cli):
    fields = ["sel: {bits: 31:0, default: '1', choices: {'0': 2, '1': 3, X: 4}}"]
    words = [cli("encode", layout(fields), *given).out for given in ([], ["-Dsel=0"], ["-Dsel=X"])]
    assert words == ["0x00000003\n", "0x00000002\n", "0x00000004\n"]


def test_a_rule_that_reads_a_missing_field(cli):
    spec = layout(["n: {bits: 31:0, min: 3}"], "require: [{that: n + 1 < 77, message: x}]")
    assert "n must be given here: 3 to" in cli("encode", spec).err


@pytest.mark.parametrize("template", ["c", "sv", "rdl", "csv", "json", "markdown"])
def test_every_export_keeps_access(template):
    text = gen.generate(layout(["a: {bits: 31:0, access: w1c}"]), template=template)
    assert ("onwrite = woclr" if template == "rdl" else "w1c") in text


def test_a_wide_switch_has_few_modes(cli):
    fields = ["op: {bits: 8:0}", "a: {bits: 31:9, when: op == 300}"]
    spec = layout([*fields, "b: {bits: 31:9, when: op != 300}"])
    assert "in 2 modes" in cli("check", spec).out
    assert cli("encode", spec, "-Dop=300", "-Da=1").out == "0x0000032c\n"
    assert "When op = 0 or 510 more settings" in gen.generate(spec, template="sv")
    overlapping = layout([*fields, "b: {bits: 31:9, when: op > 299}"])
    assert "a and b overlap in bits 31:9, when op = 300" in cli("check", overlapping).err


def test_independent_flags_add_their_modes(cli):
    fields = [f"on{n}: {{bits: {n}, default: false}}" for n in range(20)]
    fields += [f"x{n}: {{word: 1, bits: {n}, when: on{n}}}" for n in range(20)]
    spec = layout(fields, "unlisted: reserved")
    assert "in 21 modes" in cli("check", spec).out
    given = ["-Don3=1", "-Don19=1", "-Dx3=1", "-Dx19=1"]
    assert cli("encode", spec, *given).out == "0x00080008 0x00080008\n"
    assert "reserved bits are set: 36" in cli("decode", spec, "0x80008", "0x10").err
    clash = layout([*fields, "y: {word: 1, bits: 3, when: on7}"], "unlisted: reserved")
    assert "x3 and y overlap" in cli("check", clash).err
