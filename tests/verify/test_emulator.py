"""Whole blocks on the emulator, against values worked out by hand."""

import numpy as np
import pytest
from emulating import emulate, words

import gen
from gen.model import Format
from gen.verify.machine import numbers

pytestmark = pytest.mark.usefixtures("llvm")


@pytest.mark.parametrize(
    ("conj_a", "conj_b", "product"),
    [
        (False, False, (-5, 10)),
        (True, False, (11, -2)),
        (False, True, (11, 2)),
        (True, True, (-5, -10)),
    ],
)
@pytest.mark.parametrize(
    ("spec", "pattern", "kind"),
    [
        ("f64c", "reference", "d"),
        ("f64c", "passes", "d"),
        ("f32c", "packed", "f"),
        ("f32c", "plain", "f"),
    ],
)
def test_conjugations(spec, pattern, kind, conj_a, conj_b, product):
    params = {"tile_m": 1, "tile_n": 1, "conj_a": conj_a, "conj_b": conj_b}
    text = gen.generate(spec, pattern=pattern, params=params)
    wanted = words(f"2{kind}", *product)
    assert (
        emulate(text, "gfx90a", v=words(f"6{kind}", 0, 0, 1, 2, 3, 4))["v"][: len(wanted)] == wanted
    )


@pytest.mark.parametrize("pattern", ["reference", "extract", "dot4"])
def test_the_most_negative_bytes(pattern):
    text = gen.generate("i8_hpa", pattern=pattern, params={"tile_m": 1, "tile_n": 1})
    assert emulate(text, "gfx90a", v=[0, 0x11223380, 0x55667780])["v"][0] == 16384


@pytest.mark.parametrize("bits", [0x7FFFFFFF, 0xFFFFFFFF, 0x7FC00000])
def test_a_nan_stays_one_in_bf16(bits):
    form = Format("bf16", 16, dtype="float32", shift=16)
    nan = np.array([bits], np.uint32).view(np.float32).astype(np.float64)
    assert np.isnan(numbers.decode(form, numbers.encode(form, nan))).all()
