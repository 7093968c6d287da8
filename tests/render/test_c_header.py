"""The C header against `encode` and `decode`, where words alone do not tell what was given."""

import random
import subprocess
from itertools import permutations, product
from pathlib import Path

import pytest
from compiled_c import STRICT_C, Header, damaged, encoded, shuffled, subsets
from support import run, tool, write

import gen

LESS_ONE = "encode: x - 1, decode: x + 1"
# Fields that go together, and for each its legal values and then an illegal one.
TDM = [
    {"pad_interval": [2, 64, 256, 48], "pad_amount": [1, 4, 128, 0]},
    {
        "iterate_count": [1, 256, 257],
        "lds_increment": [0, 9, 2**32],
        "global_increment": [0, 2**48],
    },
    {
        "gather_rows": [[0], [7, 0], [1] * 9, [70000, 2], [2**32]],
        "gather_index_bits": [16, 32, 32, 8],
    },
    {"atomic_barrier_address": [0, 8, 4], "count": [0, 1, 2], "element_bytes": [1, 8, 3]},
    {"tile_dim1": [0, 1, 2, 2**16], "tile_dim2": [0, 5, 2**16]},
    {"tensor_dim2": [0, 3, 2**32], "tensor_dim3": [0, 3, 2**32], "tile_dim4": [0, 3, 2**16]},
]


def layout(fields, rule="", spare=True):
    head = "unlisted: reserved\n" * spare
    require = f'\nrequire: [{{that: "{rule}", message: broken}}]' if rule else ""
    return gen.load(write("t.yaml", f"{head}fields: {{{fields}}}{require}", "layout"))


def every_order(values):
    """Each subset of the fields, in each order, with each of their values."""
    orders = (order for names in subsets(list(values)) for order in permutations(names))
    return [dict(zip(o, v, strict=True)) for o in orders for v in product(*map(values.get, o))]


def tdm_values(chance):
    values = {}
    for group in chance.sample(TDM, chance.randint(1, 3)):
        for name, (*legal, illegal) in group.items():
            if chance.random() < 0.75:
                values[name] = illegal if chance.random() < 0.04 else chance.choice(legal)
    return shuffled(chance, values)


@pytest.mark.parametrize(("compiler", "level"), [("gcc", "-O2"), ("clang", "-O0")])
def test_tdm_in_any_order(compiler, level):
    chance, tdm = random.Random(compiler), gen.load("tdm")
    header = Header(tdm, level, "-fno-sanitize=all" if level == "-O2" else "-g0", compiler=compiler)
    trials = [tdm_values(chance) for _ in range(600)]
    for values, refused in zip(trials, header.compare(trials), strict=True):
        if refused:  # only rows that need 32 bits must wait for their width
            assert (refused, values[refused]) == ("gather_rows", [70000, 2])
            assert list(values).index(refused) < list(values).index("gather_index_bits")
    legal = list(filter(None, (encoded(tdm, values) for values in trials)))
    assert 150 < len(legal) < 450
    header.compare_with_decode(legal + [damaged(chance, words) for words in legal * 2])


WITH_SETTERS = {
    "a spare bit marks what is missing": (f"a: {{bits: 3:0, {LESS_ONE}}}, b: {{bits: 7:4}}", ""),
    "a rule asks": (
        "e: {bits: 8, value: given('a')}, a: {bits: 3:0}, f: {bits: 9, value: given('b')}, "
        "b: {bits: 7:4, default: 2}",
        "given('a') != given('b')",
    ),
    "a value asks": (
        "e: {bits: 8, value: given('a')}, a: {bits: 3:0}, b: {bits: 7:4}, "
        "c: {bits: 15:9, value: b + 1 if given('a') else 0}",
        "",
    ),
    "set before it is enabled": ("a: {bits: 3:0, only_if: b == 2}, b: {bits: 7:4}", ""),
    "none is not equal": (f"a: {{bits: 3:0, {LESS_ONE}, only_if: b}}, b: {{bits: 7:4}}", "a != 1"),
    "none is not less": (f"a: {{bits: 3:0, {LESS_ONE}, only_if: b}}, b: {{bits: 7:4}}", "a < 2"),
    "derived from what has just become missing": (
        "a: {bits: 3:0, min: 1, only_if: b}, b: {bits: 7:4}, "
        "c: {bits: 15:8, value: a * 2 if b else 0}",
        "",
    ),
    "derived from what is missing": (
        f"a: {{bits: 3:0, {LESS_ONE}}}, b: {{bits: 7:4, min: 1}}, c: {{bits: 9:8, value: a * b}}",
        "",
    ),
}


@pytest.mark.parametrize("name", WITH_SETTERS)
def test_setters_in_every_order(name):
    header = Header(layout(*WITH_SETTERS[name]))
    trials = every_order({"a": [0, 1, 2, 17], "b": [0, 1, 2]})
    refused = [t for t, field in zip(trials, header.compare(trials), strict=True) if field]
    assert header.has_init
    # Its bits would be zero, so this value cannot wait in them until it is enabled.
    assert refused == ([{"a": 1, "b": 1}, {"a": 1, "b": 2}] if name == "none is not less" else [])
    header.compare_with_decode([[word] for word in range(1024)])


@pytest.mark.parametrize(
    "fields",
    [
        "a: {bits: 3:0, min: 1}, b: {bits: 31:4}",
        f"b: {{bits: 26:0}}, e: {{bits: 27, value: given('a')}}, "
        f"a: {{bits: 31:28, {LESS_ONE}, only_if: e}}",
    ],
)
def test_setters_without_a_spare_bit(fields):
    header = Header(layout(fields, spare=False))
    assert header.has_init
    assert not any(header.compare(every_order({"a": [0, 1, 2], "b": [0, 2]})))


@pytest.mark.parametrize(
    ("fields", "rule", "reason"),
    [
        (f"a: {{bits: 3:0, {LESS_ONE}}}, b: {{bits: 31:4}}", "", "show that a is missing"),
        ("a: {bits: 3:0}, b: {bits: 31:4}", "given('a') == given('b')", "whether a was given"),
        ("a: {bits: 3:0, only_if: given('b')}, b: {bits: 31:4}", "", "whether b was given"),
        (
            "a: {bits: 3:0}, b: {bits: 30:4}, c: {bits: 31, value: given('a') != given('b')}",
            "",
            "whether a was given",
        ),
        (
            "a: {bits: 3:0}, b: {bits: 30:4}, c: {bits: 31, value: given('a')}",
            "given('a') or b",
            "show a broken rule",
        ),
    ],
)
def test_where_words_cannot_keep_track_there_is_only_encode(fields, rule, reason):
    header = Header(layout(fields, rule, spare=False))
    header.compare(every_order({"a": [0, 1, 17], "b": [0, 2]}))
    header.compare_with_decode([[word | top] for word in range(64) for top in (0, 1 << 31)])
    program = '#include "layout.h"\nvoid f(uint32_t *d) { t_init(d); }'
    command = [tool("gcc"), "-fsyntax-only", "-xc", "-"]
    result = subprocess.run(command, input=program, capture_output=True, text=True)
    assert result.returncode
    assert f"{reason}\n" in result.stderr


def test_a_wide_number_keeps_its_default():
    fields = f"a: {{bits: 69:0, default: {2**68 + 5}, only_if: b}}, b: {{bits: 70}}"
    header = Header(layout(fields))
    trials = every_order({"a": [1, 2**68 + 5, 2**70 - 1, 2**70], "b": [0, 1]})
    assert not any(header.compare(trials))


def test_reserved_bits_that_must_be_set():
    header = Header(layout("a: {bits: 27:0}, ones: {bits: 31:28, reserved: true, value: 5}"))
    assert header.compare([{}, {"a": 1}]) == [None, None]
    header.compare_with_decode([[0], [5 << 28]])


def test_clang_has_no_warning_for_a_lone_comparison():
    fields = """m: {bits: "1:0"}, a: {bits: "15:2", when: m == 1}, b: {bits: "15:2", when: m != 1},
      l: {bits: "30:16", item_bits: 4, only_if: "m in [2]"}"""
    Path("t.h").write_text(gen.generate(layout(fields, "a == b"), template="c"))
    for language in (["-xc", *STRICT_C], ["-xc++", "-Wall", "-Wextra", "-Werror"]):
        run(tool("clang"), *language, "-fsyntax-only", "-", stdin='#include "t.h"\n')


def test_a_rule_that_c_cannot_say_is_an_error_unless_it_only_warns():
    with pytest.raises(gen.SpecError, match=r"t\.yaml:5:.*C cannot say .*'warn: true'"):
        gen.generate(layout("a: {bits: 31:0}", "len(hex(a)) < 5"), template="c")
    mended = Path("t.yaml").read_text().replace("message:", "warn: true, message:")
    Path("u.yaml").write_text(mended)
    assert "u_init" in gen.generate("u.yaml", template="c", strict=True)
