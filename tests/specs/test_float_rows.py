"""Float rows against numpy, on zeros, infinities, NaNs, denormals and seeded values."""

# ruff: noqa: E501
# One row a line, however long.

import re

import ml_dtypes
import numpy as np
import pytest
import support
from emulating import chip, emulate

pytestmark = [pytest.mark.usefixtures("llvm"), pytest.mark.filterwarnings("ignore::RuntimeWarning")]
F16, F32, F64, BF16 = np.float16, np.float32, np.float64, ml_dtypes.bfloat16
FP8, BF8, FP4 = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, ml_dtypes.float4_e2m1fn


def samples(kind, count, seed):
    """Edges, everyday values, and any bits at all, a third of each."""
    random, info = np.random.default_rng(seed), ml_dtypes.finfo(kind)
    edges = np.array(
        [0, 1, 0.5, 2.5, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal], F64
    )
    edges = random.choice(edges, count) * random.choice([-1, 1], count)
    anything = np.frombuffer(random.bytes(count * np.dtype(kind).itemsize), kind).astype(F64)
    choices = [edges, random.normal(0, 3, count), anything]
    return np.choose(random.integers(0, 3, count), choices).astype(kind)


def as_words(values):
    """One register for each value, or two for a double."""
    bits = values.view(f"u{values.itemsize}").astype(np.uint64)
    return [bits & 0xFFFFFFFF, bits >> 32]


def run(text, target, given, kind):
    """The inputs are in registers 2, 4 and 6, and the result in 0."""
    count, is_scalar = len(given[0]), " s0," in text
    lanes = 1 if is_scalar else chip(target).lanes
    words = [np.zeros(count)] * 2 + [word for values in given for word in as_words(values)]
    file = "s" if is_scalar else "v"
    after = emulate(text.replace("; ", "\n"), target, lanes, count // lanes, **{file: words})[file]
    bits = after[0].astype(np.uint64) | after[1].astype(np.uint64) << 32
    return bits.astype(f"u{np.dtype(kind).itemsize}").view(kind)


def assert_same(found, wanted, units=0):
    """Any NaN is as good as another."""
    info = ml_dtypes.finfo(found.dtype) if found.dtype.kind not in "iu" else None
    wanted = np.asarray(wanted).astype(found.dtype).astype(F64)
    rtol, atol = (
        (units * float(info.eps), units * float(info.smallest_subnormal)) if info else (0, 0)
    )
    np.testing.assert_allclose(found.astype(F64), wanted, rtol=rtol, atol=atol)


def whole(a, kind):
    return np.clip(np.nan_to_num(np.trunc(a)), np.iinfo(kind).min, np.iinfo(kind).max)


def toward_zero(a):
    nearest = a.astype(F16)
    return np.where(abs(nearest) > abs(a), np.nextafter(nearest, F16(0)), nearest)


def sine(a):
    return np.where(np.fmod(2 * a, 1) == 0, 0, np.sin(2 * np.pi * np.fmod(a, 1)))


def cosine(a):
    return np.where(abs(np.fmod(2 * a, 1)) == 0.5, 0, np.cos(2 * np.pi * np.fmod(a, 1)))


def clamped(a):
    return np.clip(np.nan_to_num(a), 0, 1)


def of_three(first, second=None):
    return lambda a, b, c: (second or first)(first(a, b), c)


ONE, TWO, THREE = "v0, v2", "v0, v2, v4", "v0, v2, v4, v6"
TRANSCENDENTAL = {
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
    "rsq": lambda a: 1 / np.sqrt(a),
    "exp": np.exp2,
    "log": np.log2,
    "tanh": np.tanh,
    "sin": sine,
    "cos": cosine,
}
ORDERS = {
    "min": np.fmin,
    "max": np.fmax,
    "min_num": np.fmin,
    "max_num": np.fmax,
    "minimum": np.minimum,
    "maximum": np.maximum,
}
ROUNDINGS = {"floor": np.floor, "ceil": np.ceil, "trunc": np.trunc, "rndne": np.rint}

# The target, the code, the types of the inputs and of the result, and the result from doubles
CASES = [
    *(("gfx1250", f"v_{name}_bf16 {ONE}", BF16, BF16, model) for name, model in TRANSCENDENTAL.items()),
    *(("gfx1250", f"v_{name}_f32 {ONE}", F32, F32, TRANSCENDENTAL[name]) for name in ["tanh", "sin", "cos"]),
    *(("gfx1200", f"v_s_{name}_f32 s0, s2", F32, F32, TRANSCENDENTAL[name]) for name in ["sqrt", "rsq", "exp", "log"]),
    *(("gfx1150" if len(name) == 3 else "gfx1200", f"s_{name}_f32 s0, s2, s4", F32, F32, model) for name, model in ORDERS.items()),
    *(("gfx1200", f"s_{name}_f16 s0, s2", F16, F16, model) for name, model in ROUNDINGS.items()),
    *(("gfx1200", f"v_pk_{name}_f16 {TWO}", F16, F16, model) for name, model in ORDERS.items()),
    *(("gfx1200", f"v_{name}_f32 {TWO}", F32, F32, model) for name, model in ORDERS.items()),
    *(
        (target, f"v_{form}{name}{suffix} {THREE}", kind, kind, of_three(ORDERS[name.replace("3", "")]))
        for target, form, suffix, kind in [("gfx1200", "", "_f32", F32), ("gfx1250", "pk_", "_f16", F16)]
        for name in ["min3_num", "max3_num", "minimum3", "maximum3"]
    ),
    ("gfx1200", f"v_minmax_num_f32 {THREE}", F32, F32, of_three(np.fmin, np.fmax)),
    ("gfx1200", f"v_maxmin_num_f32 {THREE}", F32, F32, of_three(np.fmax, np.fmin)),
    ("gfx1200", f"v_minimummaximum_f32 {THREE}", F32, F32, of_three(np.minimum, np.maximum)),
    ("gfx1200", f"v_maximumminimum_f32 {THREE}", F32, F32, of_three(np.maximum, np.minimum)),
    ("gfx942", f"v_sub_f32 {TWO} clamp", F32, F32, lambda a, b: clamped(a - b)),
    ("gfx1200", "v_max_num_f32 v0, v2, v2 clamp", F32, F32, clamped),
    ("gfx942", f"v_fma_f32 {THREE} clamp", F32, F32, lambda a, b, c: clamped(a * b + c)),
    ("gfx942", f"v_fract_f32 {ONE}", F32, F32, lambda a: np.minimum(a % 1, 1 - 2**-24)),
    ("gfx942", "v_frexp_mant_f64 v[0:1], v[2:3]", F64, F64, lambda a: np.frexp(a)[0]),
    ("gfx942", f"v_frexp_exp_i32_f32 {ONE}", F32, np.int32, lambda a: np.frexp(a)[1]),
    ("gfx942", f"v_subrev_f16 {TWO}", F16, F16, lambda a, b: b - a),
    ("gfx942", "v_ldexp_f16 v0, v2, -3", F16, F16, lambda a: a / 8),
    ("gfx1030", "v_mov_b32 v0, v6; v_pk_fmac_f16 v0, v2, v4", F16, F16, lambda a, b, c: a * b + c),
    ("gfx1250", f"v_pk_add_bf16 {TWO}", BF16, BF16, lambda a, b: a + b),
    ("gfx1250", f"v_pk_mul_bf16 {TWO}", BF16, BF16, lambda a, b: a * b),
    ("gfx1250", f"v_pk_fma_bf16 {THREE}", BF16, BF16, lambda a, b, c: a * b + c),
    ("gfx1250", f"v_fma_mixlo_bf16 {THREE}", F32, BF16, lambda a, b, c: a * b + c),
    ("gfx1250", f"v_fma_mixhi_bf16 {THREE}; v_lshrrev_b32 v0, 16, v0", F32, BF16, lambda a, b, c: a * b + c),
    ("gfx1200", "s_cvt_f16_f32 s0, s2", F32, F16, lambda a: a),
    ("gfx1200", "s_lshl_b32 s2, s2, 16; s_cvt_hi_f32_f16 s0, s2", F16, F32, lambda a: a),
    ("gfx1200", "s_cvt_pk_rtz_f16_f32 s0, s2, s4", F32, F16, toward_zero),
    ("gfx942", f"v_cvt_pkrtz_f16_f32 {TWO}", F32, F16, toward_zero),
    ("gfx1100", "v_cvt_pk_rtz_f16_f32 v0, v4, v2; v_lshrrev_b32 v0, 16, v0", F32, F16, toward_zero),
    ("gfx942", f"v_cvt_flr_i32_f32 {ONE}", F32, np.int32, lambda a: whole(np.floor(a), np.int32)),
    ("gfx1100", f"v_cvt_floor_i32_f32 {ONE}", F32, np.int32, lambda a: whole(np.floor(a), np.int32)),
    ("gfx942", f"v_cvt_rpi_i32_f32 {ONE}", F32, np.int32, lambda a: whole(np.floor(a + 0.5), np.int32)),
    ("gfx1100", f"v_cvt_nearest_i32_f32 {ONE}", F32, np.int32, lambda a: whole(np.floor(a + 0.5), np.int32)),
    ("gfx942", f"v_cvt_u16_f16 {ONE}; v_cvt_f16_u16 v0, v0", F16, F16, lambda a: whole(a, np.uint16)),
    ("gfx942", f"v_cvt_i16_f16 {ONE}; v_cvt_f16_i16 v0, v0", F16, F16, lambda a: whole(a, np.int16)),
    ("gfx1250", "v_cvt_pk_f16_bf8 v0, v2", BF8, F16, lambda a: a),
    ("gfx950", "v_lshlrev_b32 v2, 16, v2; v_cvt_scalef32_pk_f32_fp8 v[0:1], v2, 4.0 op_sel:[1,0,0]", FP8, F32, lambda a: 4 * a),
    ("gfx950", "v_lshlrev_b32 v2, 8, v2; v_cvt_scalef32_f32_bf8 v0, v2, 0.5 op_sel:[1,0,0]", BF8, F32, lambda a: a / 2),
    ("gfx950", "v_cvt_scalef32_pk_bf8_f32 v0, v2, v4, 2.0", F32, BF8, lambda a: a / 2),
    ("gfx950", "v_cvt_scalef32_pk_bf8_f16 v0, v2, 2.0 op_sel:[0,0,1]; v_lshrrev_b32 v0, 16, v0", F16, BF8, lambda a: a / 2),
    ("gfx950", "v_max_f32 v2, v2, 0; v_cvt_scalef32_pk_fp4_f32 v1, v2, v2, 2.0 op_sel:[0,0,0,1]; v_cvt_scalef32_pk_f16_fp4 v0, v1, 2.0 op_sel:[0,1,0]",
     F32, F16, lambda a: 2 * (np.fmax(a, 0) / 2).astype(FP4).astype(F64)),
]  # fmt: skip

CLASSES = [
    ("gfx942", "v_cmp_class_f32 vcc, v2, v4; v_cndmask_b32 v0, 0, 1, vcc", F32),
    ("gfx942", "v_cmpx_class_f64 vcc, v[2:3], v4; v_mov_b32 v0, 1", F64),
    ("gfx1030", "v_cmpx_class_f16 v2, v4; v_mov_b32 v0, 1", F16),
]


@pytest.mark.parametrize(
    ("target", "text", "kind", "result", "model"), CASES, ids=[case[1] for case in CASES]
)
def test_a_row(target, text, kind, result, model):
    given = [samples(kind, 256, seed) for seed in range(3)]
    count = getattr(model, "nin", None) or model.__code__.co_argcount
    wanted = model(*(values.astype(F64) for values in given[:count]))
    assert_same(
        run(text, target, given, result),
        wanted,
        units=model in TRANSCENDENTAL.values() or "pk_fma" in text,
    )


@pytest.mark.parametrize(("target", "text", "kind"), CLASSES)
def test_the_class_of_a_float(target, text, kind):
    info, unsigned = np.finfo(kind), f"u{np.dtype(kind).itemsize}"
    above = np.array([0, info.smallest_subnormal, info.tiny, np.inf], kind)
    signalling = (above[3:].view(unsigned) + 1).view(kind)
    one_of_each = np.concatenate([signalling, [kind(np.nan)], -above[::-1], above])
    classes, masks = np.arange(256) % 10, np.random.default_rng(0).integers(0, 1024, 256, np.uint32)
    assert_same(run(text, target, [one_of_each[classes], masks], np.int32), masks >> classes & 1)


@pytest.mark.parametrize("target", ["gfx942", "gfx1200"])
@pytest.mark.parametrize(("name", "kind"), [("float", F32), ("double", F64)])
def test_the_division_that_llc_writes(target, name, kind):
    source = (
        f"define {name} @f({name} %a, {name} %b) {{\n%q = fdiv {name} %a, %b\nret {name} %q\n}}"
    )
    text = support.run(
        support.tool("llc"), "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}", stdin=source
    )
    code = "\n".join(re.findall(r"(?m)^\t(v_.*)", text))
    assert "v_div_scale" in code
    a, b = (samples(kind, 4096, seed) for seed in range(2))
    lanes, size = chip(target).lanes, a.itemsize // 4
    after = emulate(
        code, target, lanes, 4096 // lanes, v=[*as_words(a)[:size], *as_words(b)[:size]]
    )["v"]
    found = np.ascontiguousarray(after[:size].T).view(kind)[:, 0]
    # Near the ends of a double's range, the emulator's FMA rounds twice.
    is_exact = (abs(np.log2(abs(np.array([a, b, a / b], F64)))) < 900).all(axis=0)
    assert_same(found[is_exact], (a / b)[is_exact])
    assert_same(found, a / b, units=1)
    assert (np.signbit(found) == np.signbit(a / b))[~np.isnan(found)].all()
