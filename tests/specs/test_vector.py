"""The vector specs: TensileLite's machine code, shorter code, and right results for any shape."""

import hashlib

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from support import AMD, assert_passes, check_text, code, machine_code, reference

import gen
from gen.errors import Refused

SPECS = [
    "i8_hpa",
    "f64c",
    "f32",
    "f64",
    "f32c",
    "f16",
    "f16_hpa",
    "bf16_hpa",
    "i8x4",
    "f16_dot2",
    "bf16_dot2",
]
CDNA2_ON = ["gfx90a", "gfx942", "gfx950"]
GFX11_ON = ["gfx1100", "gfx1200", "gfx1250"]


@pytest.mark.parametrize(
    "case", reference("mac_encodings")["blocks"], ids=lambda c: f"{c['spec']}-{c['target']}"
)
def test_the_reference_machine_code(case):
    placement = "".join(f".set {symbol}, {number}\n" for symbol, number in case["symbols"].items())
    text = gen.generate(case["spec"], target=case["target"], params=case["params"])
    assert (
        hashlib.sha256(machine_code(placement + text, case["target"])).hexdigest() == case["sha256"]
    )
    assert f"Instructions: {case['instructions']}\n" in text


def best(spec, target, **params):
    tile = 4 if spec == "f64c" else 8
    params = {"tile_m": tile, "tile_n": tile, "priority": False} | params
    return gen.generate(spec, target=target, pattern="best", params=params)


@pytest.mark.parametrize(
    ("spec", "unroll", "targets", "instructions", "size"),
    [
        ("i8_hpa", 1, AMD, 80, 624),
        ("i8_hpa", 4, ["gfx908", *CDNA2_ON], 100, 544),
        ("i8_hpa", 8, ["gfx908", *CDNA2_ON], 196, 1056),
        ("i8_hpa", 4, GFX11_ON, 96, 896),
        ("f32", 1, CDNA2_ON + GFX11_ON, 32, 256),
        ("f32c", 1, [*CDNA2_ON, "gfx1250"], 128, 1024),
        ("f64", 1, [*CDNA2_ON, "gfx1250"], 64, 256),
        ("f64c", 1, [*CDNA2_ON, "gfx1250"], 64, 320),
        ("bf16_hpa", 1, CDNA2_ON + GFX11_ON, 48, 352),
    ],
)
def test_shorter_than_tensile(spec, unroll, targets, instructions, size):
    for target in targets:
        text = best(spec, target, unroll=unroll)
        assert len(code(text)) <= instructions
        assert len(machine_code(text, target)) <= size


@pytest.mark.parametrize(
    ("spec", "tensile"),
    [
        ("i8_hpa", 96),
        ("f32", 64),
        ("f64", 64),
        ("f32c", 256),
        ("f64c", 64),
        ("f16", 32),
        ("f16_hpa", 64),
        ("bf16_hpa", 80),
    ],
)
def test_never_longer_than_tensile(spec, tensile):
    assert max(len(code(best(spec, target))) for target in AMD) <= tensile


@pytest.mark.parametrize("target", GFX11_ON)
def test_f64c_does_not_chain_dependent_fmas(target):
    results = [line.split()[1] for line in code(best("f64c", target, unroll=2))]
    assert all(len(set(results[n : n + 32])) == 32 for n in range(len(results) - 31))


@st.composite
def selections(draw, spec):
    shapes = [(2, 2), (1, 1), (2, 1), (5, 3), (4, 12), (6, 2), (3, 7), (4, 4)]
    params = dict(zip(("tile_m", "tile_n"), draw(st.sampled_from(shapes)), strict=True))
    choices = {"unroll": range(1, 9), "buffer": range(3), "vector_width": [1, 2, 4, 8]}
    choices |= dict.fromkeys(("priority", "conj_a", "conj_b"), (False, True))
    params |= {n: draw(st.sampled_from(c)) for n, c in choices.items() if n in spec.body.params}
    return {
        "target": draw(st.sampled_from(AMD)),
        "pattern": draw(st.sampled_from(["best", *spec.patterns])),
        "params": params,
        "bases": draw(st.dictionaries(st.sampled_from("ABC"), st.integers(0, 70), max_size=1)),
    }


@pytest.mark.parametrize("spec", SPECS)
@settings(max_examples=15)
@given(data=st.data())
def test_awkward_shapes(llvm, spec, data):
    loaded = gen.load(spec)
    try:
        assert_passes(gen.check(loaded, **data.draw(selections(loaded))))
    except Refused:
        reject()


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize("target", ["gfx942", "gfx950"])
def test_the_smallest_tile_has_no_hazard(llvm, spec, target):
    tile = 2 if spec in ("f16", "f16_hpa", "bf16_hpa") else 1
    params = {"tile_m": tile, "tile_n": tile, "unroll": 5, "priority": False}
    assert_passes(gen.check(spec, target=target, pattern="best", params=params))


@pytest.mark.parametrize(("target", "pattern"), [("gfx90a", "plain"), ("gfx1250", "dual")])
def test_an_odd_base_falls_to_another_pattern(target, pattern):
    assert f"Pattern:      {pattern}" in gen.generate("f32", target=target, bases={"C": 1})


@pytest.mark.parametrize(
    ("spec", "tile", "text"),
    [
        ("f32", 1, "v_mac_f32 v0, v1, v2"),
        ("f32", 1, "v_mad_f32 v0, v1, v2, v0"),
        (
            "f16_hpa",
            2,
            "\n".join(
                f"v_mad_mix_f32 v{i + 2 * j}, v4, v5, v{i + 2 * j} "
                f"op_sel:[{i},{j},0] op_sel_hi:[1,1,0]"
                for i in (0, 1)
                for j in (0, 1)
            ),
        ),
        (
            "f16",
            2,
            "v_mac_f16 v0, v2, v3\nv_fma_f16 v0, v2, v3, v0 op_sel:[1,0,1,1]\n"
            "v_pk_fma_f16 v1, v2, v3, v1 op_sel:[0,1,0] op_sel_hi:[1,1,1]",
        ),
    ],
)
def test_the_instructions_that_tensile_uses(llvm, spec, tile, text):
    assert_passes(check_text(spec, text, target="gfx900", params={"tile_m": tile, "tile_n": tile}))
