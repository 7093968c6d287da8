"""What `gemm` does beyond C = A * B^T: against its contract, against numpy, and with faults."""

import math
import random
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16, float4_e2m1fn, float8_e4m3fn
from support import ROOT, code, messages

import gen

pytestmark = pytest.mark.usefixtures("llvm")
CHUNK = {"f16": 8, "bf16": 8, "i8": 16, "fp8": 16, "f32": 4, "f64": 2, "mxfp8": 32, "mxfp4": 32}
TYPES = {
    "gfx90a": "f64 bf16",
    "gfx942": "i8 f32",
    "gfx950": "bf16 mxfp8 mxfp4",
    "gfx1100": "f16 i8",
    "gfx1201": "bf16 fp8",
    "gfx1250": "f16 f32 mxfp8 mxfp4",
}
TILE = {"block_m": 16, "block_n": 16}
MANUAL = (ROOT / "docs/gemm.md").read_text()


def combination(target, kind, seed=0):
    """Options that this chip can do together, at ragged sizes."""
    chance, chunk = random.Random(f"{target} {kind} {seed}"), CHUNK[kind]
    outputs = {"f64": ["f64"], "i8": ["i32", "f32", "bf16"]}.get(kind, ["f32", "f16", "bf16"])
    type_c = chance.choice(outputs)
    smooth = ["silu", "gelu"] * (type_c not in ("f64", "i32"))
    tile = chance.choice([16, 32]) if len(target) == 6 and kind != "f64" else 16
    layout = "nt" if kind == "mxfp4" else chance.choice(["nt", "nn", "tn", "tt"])
    split = chance.choice([1, 2, 4])
    block_m, block_n = (chance.choice([tile, 32, 3 * tile if split == 1 else tile]) for _ in "mn")
    m, n = chance.randint(1, block_m + 9), block_n + chance.randint(1, 9)
    k = chunk * chance.randint(1, 14 * split)
    k -= chance.randrange(chunk) if layout == "tn" and "mx" not in kind else 0
    lines = [m if layout[0] == "t" else k, n if layout[1] == "n" else k]
    lda, ldb = (chunk * (math.ceil(line / chunk) + chance.randint(0, 1)) for line in lines)
    params = {"type": kind, "type_c": type_c, "layout": layout, "split_k": split}
    params |= {"scaled": type_c != "i32" and chance.random() < 0.5, "bias": chance.random() < 0.5}
    params |= {"activation": chance.choice(["none", "relu", *smooth]), "shape": f"{tile}x{tile}"}
    params |= {"block_m": block_m, "block_n": block_n, "M": m, "N": n, "K": k, "lda": lda}
    params |= {"ldb": ldb, "ldc": n + chance.randint(0, 3)}
    if chance.random() < 0.3:
        params |= {"batch": 2, "stride_c": params["ldc"] * m + chance.randint(0, 3)}
    return params


def assert_ok(target, params, spec="gemm"):
    report = gen.check(spec, target=target, params=params, strict=True)
    assert report.ok, f"{params}\n{messages(report)}"
    assert "results" in report.checked
    return report


def result(target, arrays, **params):
    report = gen.emulate("gemm", target=target, params=TILE | params, arrays=arrays)
    assert report.ok, messages(report)
    return report.arrays["C"]


def whole_numbers(seed, *shape, dtype=np.float16):
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(dtype)


@pytest.mark.parametrize(("target", "kind"), [(t, k) for t in TYPES for k in TYPES[t].split()])
def test_a_seeded_combination(target, kind):
    assert_ok(target, combination(target, kind))


@pytest.mark.parametrize(("target", "nan"), [("gfx942", 0x7FFFFFFF), ("gfx950", 0x7FC00000)])
@pytest.mark.parametrize(
    ("name", "dtype", "unit"), [("bf16", bfloat16, 7), ("f16", np.float16, 10)]
)
def test_c_is_rounded_to_even(target, nan, name, dtype, unit):
    half = 2.0 ** -(unit + 1)
    near_ties = [1 + n * half + off for n in (1, 3) for off in (-(2.0**-23), 0, 2.0**-23)]
    sums = np.float32([*near_ties, *(-x for x in near_ties), 65520, 3.4e38, -np.inf, 0, 0, 1e-6])
    sums.view(np.uint32)[-3:-1] = nan, nan | 1 << 31  # rounding by hand must not carry out of it
    a, b = np.float32([[1, 0, 0, 0]]), np.pad(sums[:, None], [(0, 0), (0, 3)])
    got = result(target, {"A": a, "B": b}, type="f32", type_c=name, K=4)[0]
    with np.errstate(over="ignore", invalid="ignore"):
        np.testing.assert_array_equal(got.astype(float), sums.astype(dtype).astype(float))


def test_a_long_integer_sum_is_rounded_once():
    """2^24 + 2^16 + 1 is just above a tie of bf16, and f32 would round it down to that tie."""
    a = np.int8([[-128] * 1028 + [1] + [0] * 11])
    got = result("gfx942", {"A": a, "B": a}, type="i8", type_c="bf16", K=1040)
    assert float(got[0, 0]) == 2**24 + 2**17


@pytest.mark.parametrize(("target", "beta"), [("gfx942", 0.0), ("gfx1250", -0.0)])
def test_with_no_beta_the_old_c_is_not_read(target, beta):
    a, b = whole_numbers(1, 5, 8), whole_numbers(2, 19, 8)
    arrays = {"A": a, "B": b, "C": np.full((5, 19), np.nan, np.float32)}
    got = result(target, arrays, scaled=True, alpha=0.5, beta=beta, K=8)
    np.testing.assert_array_equal(got, 0.5 * a @ b.T)


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("silu", lambda x: x * (1 + math.tanh(x / 2)) / 2),
        ("gelu", lambda x: x * math.erfc(-x / math.sqrt(2)) / 2),
    ],
)
def test_an_activation_over_its_range(name, function):
    x = np.float32([*np.linspace(-9, 9, 361), -1e30, -200, 200, 1e30, np.inf, np.nan])
    got = result("gfx942", {"Bias": x}, bias=True, activation=name, M=1, K=8)[0]  # A and B are 0
    np.testing.assert_allclose(got, [function(float(it)) for it in x], rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(("kind", "dtype"), [("f32", np.float32), ("f64", np.float64)])
def test_relu_keeps_a_nan(kind, dtype):
    x = dtype([-np.inf, -3.3, -1e-30, 0, 1e-30, 3.3, np.inf, np.nan, -np.nan])
    got = result("gfx942", {"Bias": x}, type=kind, bias=True, activation="relu", M=1, K=8)[0]
    np.testing.assert_array_equal(got, np.maximum(x, 0))


def test_the_sizes_come_from_the_arrays_and_the_factors_are_plain():
    a, b = whole_numbers(1, 1, 40), whole_numbers(2, 19, 40)
    np.testing.assert_array_equal(result("gfx942", {"A": a, "B": b}, scaled=True), a @ b.T)
    with pytest.raises(gen.SpecError, match=r"B\[N, K\] needs the shape \(19, 32\)"):
        result("gfx942", {"A": a[:, :32], "B": b})


@pytest.mark.slow
def test_parts_that_lie_past_64_kib():
    params = {"shape": "32x32", "block_m": 96, "block_n": 32, "split_k": 8}
    assert_ok("gfx950", params | {"M": 90, "N": 9, "K": 256})


@pytest.mark.parametrize("layout", ["nn", "tn", "tt"])
def test_a_layout_is_numpys_and_its_padding_is_ignored(layout):
    a, b = whole_numbers(3, 13, 40), whole_numbers(4, 40, 21)
    stored = {"A": a.T if layout[0] == "t" else a, "B": b.T if layout[1] == "t" else b}
    for name, it in stored.items():
        stored[name] = np.pad(it, [(0, 0), (0, 8 - it.shape[1] % 8)], constant_values=np.nan)
    got = result("gfx942", stored, layout=layout, M=13, N=21, K=40)
    np.testing.assert_array_equal(got, a @ b)


def test_a_batch_may_share_one_b():
    a, b = whole_numbers(5, 3, 7, 8), whole_numbers(6, 9, 8)
    got = result("gfx1100", {"A": a, "B": b}, batch=3, stride_b=0, N=9, K=8, ldb=8)
    np.testing.assert_array_equal(got, a @ b.T)


def test_the_parts_of_k_are_added_in_order():
    a = np.zeros((1, 64), np.float32)
    a[0, ::16] = 2.0**24, 1, -(2.0**24), 0.5  # only from the left do these give 0.5
    got = result("gfx942", {"A": a, "B": np.ones_like(a)}, type="f32", split_k=4, K=64)
    assert got[0, 0] == 0.5


@pytest.mark.parametrize(("target", "kind"), [("gfx950", "mxfp4"), ("gfx1250", "mxfp8")])
def test_block_scales_are_numpys(target, kind):
    arrays, factors = {}, []
    for name, rows in {"A": 5, "B": 18}.items():
        values = whole_numbers(rows, rows, 160, dtype=float)
        powers = np.random.default_rng(rows).integers(-2, 3, (rows, 5))
        nibbles = values.astype(float4_e2m1fn).view(np.uint8)
        packed = nibbles[:, ::2] | nibbles[:, 1::2] << 4
        arrays[name] = packed if kind == "mxfp4" else values.astype(float8_e4m3fn)
        arrays[f"Scale{name}"] = (127 + powers).astype(np.uint8)
        factors.append(values * 2.0 ** powers.repeat(32, axis=1))
    got = result(target, arrays, type=kind)
    np.testing.assert_array_equal(got, factors[0] @ factors[1].T)


@pytest.mark.parametrize(
    ("kind", "shape", "instruction"),
    [
        ("bf16", "16x16", "v_mfma_f32_16x16x32_bf16"),
        ("f16", "32x32", "v_mfma_f32_32x32x16_f16"),
        ("i8", "16x16", "v_mfma_i32_16x16x64_i8"),
        ("fp8", "16x16", "v_mfma_f32_16x16x32_fp8_fp8"),
        ("mxfp4", "32x32", "v_mfma_scale_f32_32x32x64_f8f6f4"),
    ],
)
def test_gfx950_uses_its_wide_instructions(kind, shape, instruction):
    params = {"type": kind, "shape": shape, "block_m": 32, "block_n": 32}
    lines = code(gen.generate("gemm", target="gfx950", params=params))
    assert {line.split()[0] for line in lines if line.startswith("v_mfma")} == {instruction}


def test_32x32_meets_no_bank_conflict():
    params = {"shape": "32x32", "block_m": 64, "block_n": 64, "M": 9, "N": 9}
    assert assert_ok("gfx950", params).counts[1:] == ["no LDS bank conflict in that loop"]


def test_a_childs_finish_sees_the_whole_sums():
    Path("relu.yaml").write_text(re.findall(r"(?s)```yaml\n(.*?)```", MANUAL)[1])
    params = {"shape": "32x32", "block_m": 32, "block_n": 32, "M": 9, "N": 35}
    assert_ok("gfx942", params | {"split_k": 2, "type_c": "f16", "scaled": True}, "relu.yaml")


@pytest.mark.parametrize(
    ("params", "right", "wrong", "finding"),
    [
        ({"type_c": "bf16"}, "0x7fff + (x >> 16) % 2", "0x8000", "wanted"),
        ({"bias": True}, "Base + Corner[1]", "Base + Corner[0]", "wanted"),
        ({"batch": 2}, "stride_b, stride_c]", "stride_a, stride_c]", "wanted|reaches"),
        ({"layout": "tn", "K": 37}, "line < Remaining", "line <= Remaining", "reaches"),
        ({"split_k": 2}, "}}\n        - use: barrier\n", "}}\n", "race"),
        ({"type": "mxfp8"}, "Groups - 1 - first", "Groups - first", "reaches"),
    ],
)
def test_a_planted_fault(params, right, wrong, finding):
    texts = {path.name: path.read_text() for path in gen.load("gemm").lineage}
    assert "".join(texts.values()).count(right) == 1
    for name, text in texts.items():
        Path(name).write_text(text.replace(right, wrong))
    report = gen.check(
        "gemm.yaml",
        target="gfx950" if "type" in params else None,
        params=TILE | {"M": 9, "N": 20} | params,
    )
    assert re.search(finding, messages(report))


@pytest.mark.parametrize(
    ("target", "params", "message"),
    [
        ("gfx942", {"type_c": "i32"}, "sums of f16 are f32, and gemm does not convert"),
        ("gfx942", {"type": "f64", "type_c": "f32"}, "sums of f64 are f64"),
        ("gfx942", {"type": "i8", "scaled": True}, "alpha and beta are floats"),
        ("gfx942", {"type": "f64", "activation": "gelu"}, "gelu needs an exponential"),
        ("gfx942", {"split_k": 3}, "split_k must be a power of two"),
        ("gfx942", {"split_k": 4, "block_k": 64}, "at least 128"),
        ("gfx942", {"batch": 2, "stride_a": 4}, "stride_a and stride_b must be multiples of 8"),
        ("gfx942", {"batch": 1 << 16}, "at most 65,535"),
        ("gfx942", {"layout": "nn", "ldb": 128}, "a leading dimension at least its row"),
        ("gfx942", {"layout": "tn", "lda": 1 << 24}, "less than 1 GiB"),
        ("gfx942", {"type": "mxfp8"}, "gfx942 has no f8f6f4 instructions"),
        ("gfx950", {"type": "mxfp8", "K": 48}, "K must be a multiple of 32"),
        ("gfx950", {"type": "mxfp4", "layout": "nn"}, "a byte holds two steps of k"),
        ("gfx950", {"shape": "32x32"}, "multiples of 32"),
        ("gfx1201", {"shape": "32x32"}, "has no 32x32 instruction"),
        ("gfx1250", {"type": "fp8", "split_k": 16}, "the TDM pads rows of up to 1 KiB"),
    ],
)
def test_a_refusal_gives_its_reason(target, params, message):
    with pytest.raises(gen.SpecError, match=message):
        gen.check("gemm", target=target, params=TILE | params)


@pytest.mark.parametrize("name", ["layout", "batch", "scaled", "bias", "activation", "split_k"])
def test_gemm_vector_offers_none_of_them(name):
    with pytest.raises(gen.SpecError, match=f"unknown parameter '{name}'"):
        gen.generate("gemm_vector", params={name: 1})


@pytest.mark.parametrize("line", re.findall(r"(?m)^tilegen (gemm .*)", MANUAL))
def test_a_command_of_the_manual(cli, line):
    assert cli(*shlex.split(line), "-o", "k.s").status == 0
