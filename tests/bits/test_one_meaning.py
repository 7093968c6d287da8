"""encode, decode, the emulated `pack` and the compiled C header agree on random layouts."""

import random
from fractions import Fraction

import pytest
from compiled_c import Header, damaged, encoded, shuffled
from emulating import emulate
from random_layouts import RandomLayout
from support import assert_passes

import gen
from gen.bits import decode

CHOSEN_BY = {"first": "mode", "second": "mode", "list": "item"}


@pytest.mark.parametrize("seed", range(24))
def test_encode_decode_and_the_c_header(seed):
    made = RandomLayout(chance := random.Random(seed), asking=seed % 3 > 0)
    header = Header(layout := gen.load(made.path))
    trials = [shuffled(chance, made.values()) for _ in range(150)]
    for values, refused in zip(trials, header.compare(trials), strict=True):
        if refused:  # a setter sees one value at a time, so only these may be refused on the way
            later = list(values)[list(values).index(refused) + 1 :]
            assert refused[0] in "nd" or CHOSEN_BY.get(refused) in later, (refused, values)

    answers = [(values, words) for values in trials if (words := encoded(layout, values))]
    for values, words in answers:
        numbers = {name: value for name, value in values.items() if name not in ("list", "item")}
        assert {name: made.read(name, words) for name in numbers} == {
            name: made.stored(name, value) for name, value in numbers.items()
        }
        decoded = decode(layout, words)
        assert decoded.problems == []
        assert {name: decoded.fields[name] for name in numbers} == {
            name: Fraction(v) if "fraction_bits" in made.keys[name] else v
            for name, v in numbers.items()
        }
    header.compare_with_decode([damaged(chance, words) for _, words in answers * 3])


@pytest.mark.parametrize(("asking", "least"), [(False, 0.25), (True, 0.1)])
def test_the_random_values_are_both_taken_and_refused(asking, least):
    taken = []
    for seed in range(24):
        made = RandomLayout(random.Random(seed), asking=asking)
        layout = gen.load(made.path)
        taken += [bool(encoded(layout, made.values())) for _ in range(40)]
    assert least < sum(taken) / len(taken) < 0.75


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
