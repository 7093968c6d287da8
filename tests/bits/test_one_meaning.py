"""encode, decode, the emulated `pack` and the compiled C header agree on random layouts."""

import random
from fractions import Fraction
from pathlib import Path

import pytest
from emulating import emulate
from random_layouts import RandomLayout
from support import assert_passes, run, tool, write

import gen
from gen.bits import decode, encode

STRICT_C = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsanitize=undefined"]
STRICT_C += ["-fsanitize-undefined-trap-on-error"]


def encoded(layout, values):
    try:
        return encode(layout, values)
    except gen.SpecError:
        return None


def in_c(name, value):
    if isinstance(value, str):
        return f"T_{name}_{value}".upper() if value.isalpha() else value
    return f"({value + 1}ll - 1)" if value < 0 else f"{value}ull"


def compiled(layout, trials):
    """For each trial, the numbers that its statements `say`."""
    Path("t.h").write_text(gen.generate(layout, template="c", strict=True))
    body = "\n".join(f'{{ {trial} puts(""); }}' for trial in trials)
    Path("main.c").write_text(
        '#include <stdio.h>\n#include "t.h"\n#define say(x) printf("%.0Lf ", (long double)(x));\n'
        f"int main(void) {{\n{body}\n}}\n"
    )
    run(tool("gcc"), *STRICT_C, "main.c", "-o", "main")
    return [list(map(int, line.split())) for line in run("./main").splitlines()]


def test_clang_has_no_warning_for_a_lone_comparison(llvm):
    fields = """fields:
  m: {bits: "1:0"}
  a: {bits: "15:2", when: m == 1}
  b: {bits: "15:2", when: m != 1}
  l: {bits: "31:16", item_bits: 4, only_if: "m in [2]"}"""
    Path("t.h").write_text(gen.generate(write("t.yaml", fields, "layout"), template="c"))
    run(tool("clang"), *STRICT_C, "-fsyntax-only", "-x", "c", "-", stdin='#include "t.h"\n')


@pytest.mark.parametrize("seed", range(24))
def test_encode_decode_and_the_c_header(seed):
    made = RandomLayout(chance := random.Random(seed))
    layout = gen.load(made.path)
    size, trials = layout.sizes[0], [made.values() for _ in range(40)]
    answers = [encoded(layout, values) for values in trials]
    say_words = "".join(f"say(d[{n}])" for n in range(size))
    statements = [
        f"uint32_t d[{size}]; t_init(d);"
        + "".join(f"say(t_set_{name}(d, {in_c(name, v)}))" for name, v in values.items())
        + f"say(t_check(d)) {say_words}"
        for values in trials
    ]
    for n, (values, words, said) in enumerate(
        zip(trials, answers, compiled(layout, statements), strict=True)
    ):
        refused = [name for name, status in zip([*values, "check"], said, strict=False) if status]
        if words is None:
            assert refused, (n, values)
            continue
        # A setter sees one value at a time, so it may refuse a step on the way to a legal whole.
        steps = (dict(list(values.items())[:end]) for end in range(1, len(values)))
        if refused and not all(encoded(layout, step) for step in steps):
            continue
        assert (refused, said[-size:]) == ([], words), (n, values)
        assert {name: made.read(name, words) for name in values} == {
            name: made.stored(name, value) for name, value in values.items()
        }
        decoded = decode(layout, words)
        assert decoded.problems == []
        assert {name: decoded.fields[name] for name in values} == {
            name: Fraction(v) if "fraction_bits" in made.keys[name] else v
            for name, v in values.items()
        }

    damaged = [list(words) for words in answers if words for _ in range(3)]
    for words in damaged:
        words[chance.randrange(size)] ^= 1 << chance.randrange(32)
    numbers = [name for name in made.keys if name[0] in "fn" and name != "first"]
    numbers = [name for name in numbers if "up" not in made.keys[name].get("choices", ())]
    scale = {name: 2 ** made.keys[name].get("fraction_bits", 0) for name in numbers}
    reads = "".join(f"say(t_get_{name}(d) * {scale[name]})" for name in numbers)
    statements = [f"uint32_t d[] = {{{str(w)[1:-1]}}}; say(t_check(d)) {reads}" for w in damaged]
    for words, (status, *read) in zip(damaged, compiled(layout, statements), strict=True):
        decoded = decode(layout, words)
        assert bool(status) == bool(decoded.problems), (words, decoded.problems)
        assert read == [decoded.fields[name] * scale[name] for name in numbers]


def test_the_random_values_are_both_taken_and_refused():
    taken = []
    for seed in range(24):
        made = RandomLayout(random.Random(seed))
        layout = gen.load(made.path)
        taken += [bool(encoded(layout, made.values())) for _ in range(40)]
    assert 0.25 < sum(taken) / len(taken) < 0.75


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("target", "file"), [("gfx90a", "s"), ("gfx1250", "s"), ("xehpc", "r"), ("xelp", "r")]
)
def test_pack(llvm, iga, target, file, seed):
    made = RandomLayout(
        chance := random.Random(seed), head=f"target: {target}\ninto: {{file: {file}}}"
    )
    layout, stride = gen.load(made.path), {"xehpc": 16, "xelp": 8}.get(target, 2)
    for values in (made.values() for _ in range(8)):
        if not (words := encoded(layout, values)):
            with pytest.raises(gen.SpecError):
                gen.generate(layout, params=values)
            continue
        registers, params = [chance.getrandbits(32) for _ in range(16)], dict(values)
        for name, value in values.items():
            keys = made.keys[name]
            if name[0] in "fsg" and not str(value).isalpha():
                number = int(Fraction(value) * 2 ** keys.get("fraction_bits", 0))
                first, is_wide = len(registers), len(made.bits[name]) > 32
                params[name] = (
                    f"s[{first}:{first + is_wide}]" if file == "s" else f"r{first // stride}"
                )
                registers += [number >> 32 * n & 0xFFFFFFFF for n in range(stride)]
        after = emulate(gen.generate(layout, params=params), target, **{file: registers})[file]
        assert after[: len(words)] == words
        assert_passes(gen.check(layout, params=params))


def test_reserved_bits_that_must_be_set():
    fields = "fields: {a: {bits: 27:0}, ones: {bits: 31:28, reserved: true, value: 5}}"
    layout = gen.load(write("t.yaml", fields, "layout"))
    trial = "uint32_t d[1]; t_init(d); say(d[0]) say(t_check(d)) d[0] = 0; say(t_check(d))"
    assert compiled(layout, [trial]) == [[5 << 28, 0, -1]]


def test_a_rule_that_c_cannot_say():
    rule = "require: [{that: len(hex(a)) < 5, message: no}]\nfields: {a: {bits: 31:0}}"
    with pytest.warns(gen.SpecWarning, match="C cannot say this rule"):
        gen.generate(write("t.yaml", rule, "layout"), template="c")
