"""PTX is only assembled here. benchmarks/ptx_on_gpu.py runs it."""

import pytest
from support import block, code, messages, tool

import gen


@pytest.mark.parametrize("spec", ["ptx_i8x4", "ptx_f64c", "ptx_mma"])
def test_ptxas_takes_the_module(spec):
    tool("ptxas")
    for pattern in gen.load(spec).patterns:
        report = gen.check(spec, pattern=pattern, params={"tile_m": 3, "tile_n": 5, "unroll": 2})
        assert report.ok, messages(report)
        assert list(report.checked) == ["assembled"]
        assert "only assembled" in report.not_checked[0]


def test_an_error_is_at_its_spec_line():
    tool("ptxas")
    spec = block("- asm: ret;\n- for: {n: 2}\n  asm: dp5a {{ n }};", target="sm_90")
    assert messages(gen.check(spec)).startswith("t.yaml:9:")


def test_operands_are_lists_of_names():
    text = gen.generate("ptx_mma", params={"tile_m": 1, "tile_n": 1}, template="plain")
    assert code(text)[0].endswith(
        "{%A_0, %A_1, %A_2, %A_3}, {%B_0, %B_1}, {%C_0, %C_1, %C_2, %C_3};"
    )


def test_registers_are_unlimited():
    assert "%C_<1600>" in gen.generate("ptx_i8x4", params={"tile_m": 40, "tile_n": 40})


@pytest.mark.parametrize("pattern", ["snake", "rows", "passes", "elements"])
@pytest.mark.parametrize(
    ("conj_a", "conj_b", "product"),
    [
        (False, False, (-5, 10)),
        (True, False, (11, -2)),
        (False, True, (11, 2)),
        (True, True, (-5, -10)),
    ],
)
def test_the_signs_of_f64c(pattern, conj_a, conj_b, product):
    params = {"tile_m": 1, "tile_n": 1, "conj_a": conj_a, "conj_b": conj_b}
    value = {"%A_0": 1, "%A_1": 2, "%B_0": 3, "%B_1": 4, "%C_0": 0, "%C_1": 0}
    for line in code(gen.generate("ptx_f64c", pattern=pattern, params=params, template="plain")):
        op, d, *sources = line.rstrip(";").replace(",", "").split()
        a, *rest = (value[source] for source in sources)
        value[d] = -a if op == "neg.f64" else a * rest[0] + rest[1]
    assert (value["%C_0"], value["%C_1"]) == product
