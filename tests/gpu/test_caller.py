"""`gen.kernel`, against a stand-in for the driver. benchmarks/gemm_calls.py uses a real GPU."""

import struct
from types import SimpleNamespace

import numpy as np
import pytest
from standin_gpu import StandIn, view
from support import write

import gen
from gen import api

F16 = {"type": "f16", "block_m": 16, "block_n": 64, "stages": 2}  # quick to generate


class OnGpu:
    """numpy's own DLPack, with a claim to lie on the GPU."""

    def __init__(self, array):
        self.array, self.streams = array, []

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream):
        self.streams.append(stream)
        return self.array.__dlpack__()


@pytest.fixture
def gpu(monkeypatch):
    standin = StandIn(pytest.importorskip("cuda.bindings.driver"))
    standin.install(monkeypatch)
    monkeypatch.setattr(api, "_kernels", {})
    standin.multiprocessors = 132

    def multiply(argument):
        a, b, c = (standin.maps[argument(n)].array for n in (9, 10, 11))
        c[:] = a.astype(np.float32) @ b.astype(np.float32).swapaxes(-1, -2)
        standin.argument = argument

    standin.kernel = multiply
    return standin


def matrix(*shape, dtype=np.float16):
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(dtype)


def on_gpu(**arrays):
    return {name: OnGpu(array) for name, array in arrays.items()}


def test_sizes_and_leading_dimensions_come_from_the_arrays(gpu):
    a, b, c = matrix(37, 80)[:, :70], matrix(21, 96)[:, :70], matrix(37, 40)
    before = c.copy()
    gen.kernel("ptx_gemm", params=F16)(**on_gpu(A=a, B=b, C=c[:, 8:29]))
    assert [gpu.argument(n) for n in range(3, 9)] == [37, 21, 70, 80, 96, 40]
    before[:, 8:29] = a @ b.T
    np.testing.assert_array_equal(c, before)


def test_a_vector_is_one_row(gpu):
    a, b, c = matrix(64), matrix(24, 64), matrix(24)
    gen.kernel("ptx_gemm", params=F16)(**on_gpu(A=a, B=b, C=c))
    np.testing.assert_array_equal(c, b @ a)


def test_a_batch_may_share_one_matrix(gpu):
    a, b, c = matrix(3, 9, 16), matrix(8, 16), matrix(3, 10, 8)[:, :9]
    repeated = np.lib.stride_tricks.as_strided(b, (3, 8, 16), (0, *b.strides))
    call = gen.kernel("ptx_gemm", params=F16 | {"batched": True})
    call(**(arrays := on_gpu(A=a, B=repeated, C=c)))
    chosen = call.params(**arrays)
    assert [chosen[n] for n in ("batch", "stride_a", "stride_b", "stride_c")] == [3, 144, 0, 80]
    np.testing.assert_array_equal(c, a @ b.T)


def test_a_given_size_may_be_less_than_the_array_has(gpu):
    a, b, c = matrix(9, 32), matrix(8, 32), matrix(9, 8)
    gen.kernel("ptx_gemm", params=F16)(**on_gpu(A=a, B=b, C=c), K=np.int64(20))
    np.testing.assert_array_equal(c, a[:, :20] @ b[:, :20].T)


def test_a_size_in_params_counts_as_given(gpu):
    a, b, c = matrix(9, 32), matrix(8, 32), matrix(9, 8)
    gen.kernel("ptx_gemm", params=F16 | {"K": np.int64(20)})(**on_gpu(A=a, B=b, C=c))
    np.testing.assert_array_equal(c, a[:, :20] @ b[:, :20].T)


def test_parameters_that_suit_only_a_rule(gpu):
    a, b, c = matrix(9, 32), matrix(8, 32), matrix(9, 8)
    call = gen.kernel("ptx_gemm", params={"type": "f16", "stages": 9})  # too many for 128 x 256
    call(**on_gpu(A=a, B=b, C=c))
    np.testing.assert_array_equal(c, a @ b.T)


def test_a_fraction_is_passed_as_its_bits(gpu):
    arrays = on_gpu(A=matrix(9, 8), B=matrix(8, 8), C=matrix(9, 8))
    gen.kernel("ptx_gemm", params=F16 | {"scaled": True})(**arrays, alpha=0.3)
    assert struct.pack("<II", gpu.argument(12), gpu.argument(13)) == struct.pack("<ff", 0.3, 0)


@pytest.mark.parametrize("stream", [77, SimpleNamespace(cuda_stream=77), SimpleNamespace(ptr=77)])
def test_the_stream(gpu, stream):
    arrays = on_gpu(A=matrix(9, 8), B=matrix(8, 8), C=matrix(9, 8))
    gen.kernel("ptx_gemm", params=F16)(**arrays)
    gen.kernel("ptx_gemm", params=F16)(**arrays, stream=stream)
    assert (int(gpu.config.hStream), arrays["A"].streams) == (77, [1, 77])


def test_a_repeated_call_loads_and_encodes_nothing(gpu):
    arrays = on_gpu(A=matrix(9, 8), B=matrix(8, 8), C=matrix(9, 8))
    for _ in range(3):
        gen.kernel("ptx_gemm", params=F16)(**arrays)
    assert (gpu.launches, gpu.loads, len(gpu.maps)) == (3, 1, 3)
    gen.kernel("ptx_gemm", params=F16)(**arrays | on_gpu(C=(other := matrix(9, 8))))
    np.testing.assert_array_equal(other, arrays["C"].array)
    assert gpu.loads == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (on_gpu(B=matrix(8, 24)), r"B\[N, K\] needs the shape \(8, 16\), .* has \(8, 24\)"),
        (on_gpu(C=matrix(8, 8)), r"C\[M, N\] needs the shape \(9, 8\)"),
        (on_gpu(B=matrix(16, 8).T), r"needs the strides \(16, 1\), .* has \(1, 8\)"),
        (on_gpu(B=matrix(8, 16)[::-1]), "needs the strides"),
        (on_gpu(A=matrix(2, 9, 16)), "A has 2 dimensions"),
        (on_gpu(A=matrix(9, 16, dtype=np.float32)), "A must be float16, .* is float32"),
        (on_gpu(A=matrix(9, 20)[:, :16]), "a multiple of 16 bytes, not 40"),
        (on_gpu(A=matrix(9, 24)[:, 1:17]), "A must start at a multiple of 16 bytes"),
        (on_gpu(A=matrix(0, 16)), "at least 1"),
        ({"A": matrix(9, 16)}, "A is not on an NVIDIA GPU"),
        ({"A": [1.0]}, "A takes an array on the GPU, not list"),
        ({"K": "9"}, "K takes a number"),
        ({"K": 17}, r"needs the shape \(9, 17\)|pass A's shape"),
        ({"C": None}, "C takes an array"),
        (on_gpu(D=matrix(8)), "unknown argument 'D'"),
        ({"block_m": 64}, "block_m is a parameter"),
        ({"stream": "mine"}, "'stream' takes"),
        ({"stream": -1}, "'stream' takes"),
        ({"alpha": 2}, "alpha depends on scaled, in `params`"),
        (on_gpu(C=matrix(2, 9, 8)), "C depends on batched"),
    ],
)
def test_what_does_not_suit_is_not_launched(gpu, change, message):
    arrays = on_gpu(A=matrix(9, 16), B=matrix(8, 16), C=matrix(9, 8))
    with pytest.raises(gen.SpecError, match=message):
        gen.kernel("ptx_gemm", params=F16)(**arrays | change)
    assert not gpu.launches


def test_an_absent_array_is_named(gpu):
    with pytest.raises(gen.SpecError, match="also needs C, Bias"):
        gen.kernel("ptx_gemm", params={"bias": True})(**on_gpu(A=matrix(8, 8), B=matrix(8, 8)))


@pytest.mark.parametrize(("spec", "why"), [("gemm", "is for gfx942"), ("ptx_mma", "no 'kernel'")])
def test_only_a_ptx_kernel_can_be_called(spec, why):
    with pytest.raises(gen.SpecError, match=why):
        gen.kernel(spec)


OWN = """
target: sm_90
params: {width: {default: 256}}
kernel:
  args:
    X: {type: i32, shape: {i: 256 * N}}
    N: {type: u32, default: 1000}
    step: {type: i32, default: 1}
  threads: width
  grid: min(N, multiprocessors)
choose: [{when: 2 * N < multiprocessors, params: {width: 64}}]
patterns: {p: {steps: [asm: "ret;"]}}
"""


def test_a_spec_of_ones_own(gpu):
    def add(argument):
        view(argument(0, np.uint64), np.int32, (256 * argument(1),))[:] += argument(2, np.int32)

    gpu.kernel, gpu.multiprocessors, spec = add, 10, write("own.yaml", OWN)
    for rows, launch in (3, (3, 64)), (12, (10, 256)):
        gen.kernel(spec)(X=OnGpu(x := np.zeros((rows, 256), np.int32)), step=-5)
        assert (gpu.config.gridDimX, gpu.config.blockDimX, *np.unique(x)) == (*launch, -5)
    with pytest.raises(gen.SpecError, match=r"needs the shape \(256,\)"):
        gen.kernel(spec)(X=OnGpu(np.zeros(300, np.int32)))
    write("own.yaml", OWN.replace("width: 64", "width: 128"))
    gen.kernel(spec)(X=OnGpu(np.zeros(256, np.int32)))
    assert gpu.config.blockDimX == 128


SHAPED = """
target: sm_90
kernel:
  args:
    X: {type: %s}
    M: {type: u32, default: 3}
    N: {type: u32, default: 20}
    ld: {type: u32, default: 64}
  threads: 32
computes: {for: {j: N, i: M}, formula: x = 2 * x, values: {x: {at: "X[%s]"}}}
patterns: {p: {steps: [asm: "ret;"]}}
"""


@pytest.mark.parametrize(
    ("declared", "at", "shape", "wanted"),
    [
        ("u8, shape: {j: ld, i: M}", "j, i", (5, 24), (5, 24, 24)),
        ("i4, shape: {j: ld, i: M}", "j, i", (5, 24), (5, 48, 48)),
        ("u8, shape: {j: N + 8, i: M}", "j, i", (5, 24), (5, 16, 64)),
        ("u8, shape: {j: N, i: M + 2}", "j, i", (5, 24), (3, 24, 64)),
        ("u8, shape: {j: ld, i: M}", "j, i", (1, 100), (1, 100, 100)),
        ("u8, shape: {j: ld}", "j", (24,), "tells M"),
        ("u8, shape: {j: ld, i: M}", "N - 1 - j, i", (5, 24), "tells N"),
        ("u8, shape: {j: ld, i: M}, clobbered: true", "j, i", (5, 24), "tells N"),
        ('u8, shape: {j: "16 * ceil_div(N, 16)", i: M}', "j, i", (5, 32), "tells N"),
    ],
)
def test_an_array_holds_all_that_its_shape_declares(gpu, declared, at, shape, wanted):
    call, array = gen.kernel(write("k.yaml", SHAPED % (declared, at))), np.zeros(shape, np.uint8)
    if isinstance(wanted, str):
        with pytest.raises(gen.SpecError, match=wanted):
            call(X=OnGpu(array))
    else:
        assert tuple(call.params(X=OnGpu(array))[n] for n in ("M", "N", "ld")) == wanted


@pytest.mark.parametrize(
    ("extent", "at", "message"),
    [
        ("ld", "N - 1 - j, i", r"X: j = 32 is out of range \(0 to 31\)"),
        ('"16 * ceil_div(N, 16)"', "j, i", r"needs the shape \(5, 48\)"),
    ],
)
def test_a_given_size_must_stay_inside(gpu, extent, at, message):
    call = gen.kernel(write("k.yaml", SHAPED % (f"u8, shape: {{j: {extent}, i: M}}", at)))
    x = OnGpu(np.zeros((5, 32), np.uint8))
    assert call.params(X=x, N=32)["N"] == 32
    with pytest.raises(gen.SpecError, match=message):
        call(X=x, N=33)


def test_a_number_is_found_for_the_chosen_variant(gpu):
    call = gen.kernel(write("own.yaml", OWN.replace("256 * N", "width * N")))
    params = call.params(X=OnGpu(np.zeros(1024, np.int32)))
    assert (params["width"], params["N"]) == (64, 16)


def test_a_rule_sees_a_fraction_as_the_kernel_does(gpu):
    text = OWN.replace("i32, default: 1}", "f32, default: 1}").replace(
        "2 * N < multiprocessors", "step > 1"
    )
    call, x = gen.kernel(write("own.yaml", text)), OnGpu(np.zeros(256, np.int32))
    assert [call.params(X=x, step=it)["width"] for it in (1 + 2**-25, 1 + 2**-23)] == [256, 64]
    with pytest.raises(gen.SpecError, match="step is f32, which cannot hold 1e"):
        call(X=x, step=1e60)


def test_no_argument_is_named_stream():
    with pytest.raises(gen.SpecError, match="rename this argument"):
        gen.kernel(write("k.yaml", OWN.replace("step:", "stream:")))
