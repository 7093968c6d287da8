"""Blocks as inline assembly: clang compiles a kernel round each, and the emulator runs that."""

from pathlib import Path

import numpy as np
import pytest
from support import block, messages, run, tool, write

import gen

# Each thread loads its arrays, calls the block twice, and stores C. `keep` must outlive the calls.
KERNEL = """
#include "block.h"
#ifdef __HIP__
#define THREAD __builtin_amdgcn_workitem_id_x()
#else
#define THREAD __nvvm_read_ptx_sreg_tid_x()
#endif
template <int words> struct Of { unsigned at[words]; };
extern "C" __attribute__((global))
void k(Of<%(C)d> *C, Of<%(A)d> *A, Of<%(B)d> *B, unsigned *Kept) {
    auto c = C[THREAD];
    auto a = A[THREAD];
    auto b = B[THREAD];
    unsigned keep[12];
    for (int n = 0; n < 12; n++) keep[n] = ((volatile unsigned *)Kept)[12 * THREAD + n];
    %(function)s(c, a, b);
    %(function)s(c, a, b);
    for (int n = 0; n < 12; n++) ((volatile unsigned *)Kept)[12 * THREAD + n] = keep[n] + 1;
    C[THREAD] = c;
}
"""
CONTRACT = """
    kernel:
      args:
        C: {type: u32, shape: {n: %(C)d, thread: target.lanes}}
        A: {type: u32, shape: {n: %(A)d, thread: target.lanes}}
        B: {type: u32, shape: {n: %(B)d, thread: target.lanes}}
        Kept: {type: u32, shape: {n: 12, thread: target.lanes}}
      threads: target.lanes
"""


def lanes(target):
    return 64 if target.startswith("gfx9") else 32


def compiled(source, target):
    options = ["-x", "hip", "--offload-device-only", f"--offload-arch={target}"]
    if target.startswith("sm_"):
        options = ["-x", "cuda", "--cuda-device-only", f"--cuda-gpu-arch={target}"]
        options += ["--cuda-feature=+ptx80", "--cuda-path=none"]
    options += ["-nogpulib", "-nogpuinc", "-O2", "-Wall", "-Wextra", "-Werror", "-S", "-o", "k.s"]
    Path("k.cpp").write_text(source)
    run(tool("clang"), *options, "k.cpp")
    return Path("k.s")


def called_twice(header, function, target, **arrays):
    """The report of a run, and C afterwards. Each array has a row for each lane."""
    words = {name: it.reshape(lanes(target), -1).view(np.uint32) for name, it in arrays.items()}
    sizes = {name: it.shape[1] for name, it in words.items()}
    kept = np.arange(12 * lanes(target), dtype=np.uint32).reshape(-1, 12)
    Path("block.h").write_text(header)
    asm = compiled(KERNEL % (sizes | {"function": function}), target)
    contract = write("contract.yaml", CONTRACT % sizes)
    report = gen.emulate(contract, target=target, asm=asm, arrays=words | {"Kept": kept})
    if report.ok:
        np.testing.assert_array_equal(report.arrays["Kept"], kept + 1)
        return report, report.arrays["C"].view(arrays["C"].dtype).reshape(arrays["C"].shape)
    return report, None


def small_integers(dtype, **shapes):
    chance = np.random.default_rng(0)
    return {name: chance.integers(-4, 5, shape).astype(dtype) for name, shape in shapes.items()}


@pytest.mark.parametrize(
    ("spec", "target", "dtype"),
    [
        ("f32", "gfx90a", np.float32),
        ("f32", "gfx1100", np.float32),
        ("f32", "gfx1250", np.float32),
        ("f64", "gfx942", np.float64),
        ("f16", "gfx1201", np.float16),
        ("ptx_f64c", "sm_90", np.complex128),
    ],
)
def test_a_vector_block(spec, target, dtype):
    n = lanes(target)
    arrays = small_integers(dtype, C=(n, 4, 4), A=(n, 2, 4), B=(n, 2, 4))
    if dtype is np.complex128:
        arrays = {name: it + 1j * it[::-1] for name, it in arrays.items()}
    params = {"tile_m": 4, "tile_n": 4, "unroll": 2}
    header = gen.generate(spec, target=target, params=params, template="inline")
    function = f"{spec}_tile_m_4_tile_n_4_unroll_2_block"
    if spec.startswith("ptx"):  # it declares C last
        header += f"#define reordered(c, a, b) {function}(a, b, c)\n"
        function = "reordered"
    report, c = called_twice(header, function, target, **arrays)
    assert report.ok, messages(report)
    product = np.einsum("tki,tkj->tji", arrays["A"], arrays["B"])
    np.testing.assert_array_equal(c, arrays["C"] + 2 * product)


def on_the_matrix_unit(header, target):
    """For 16 x 16 x 16 in f16, with the lanes as the vendor's manual has them."""
    n, run_of = lanes(target), 256 // lanes(target)
    a, b = small_integers(np.float16, A=(16, 16), B=(16, 16)).values()
    lane, slot = np.ogrid[:n, :run_of]
    k = 4 * (lane // 16) + slot % 4 + 8 * (slot // 4)
    arrays = {"C": np.ones((n, run_of), np.float32), "A": a[lane % 16, k], "B": b[lane % 16, k]}
    report, c = called_twice(header, "matrix_tile_m_1_tile_n_1_block", target, **arrays)
    return report, c, (1 + 2 * a @ b.T)[run_of * (lane // 16) + slot, lane % 16]


def matrix_header(target):
    params = {"tile_m": 1, "tile_n": 1}
    return gen.generate("matrix", target=target, params=params, template="inline")


@pytest.mark.parametrize("target", ["gfx908", "gfx90a", "gfx942", "gfx1201"])
def test_a_matrix_block(target):
    report, c, wanted = on_the_matrix_unit(matrix_header(target), target)
    assert report.ok, messages(report)
    np.testing.assert_array_equal(c, wanted)


def test_without_its_wait_states_a_matrix_block_fails():
    lines = matrix_header("gfx942").splitlines()
    header = "\n".join(line for line in lines if "s_nop" not in line)
    report, _, _ = on_the_matrix_unit(header, "gfx942")
    assert "hazard" in messages(report)


ARRAYS = "registers:\n" + "".join(f"  {name}: {{file: FILE}}\n" for name in "CAB")
AMD_LOOP = """
    - asm: |
        s_mov_b32 {{ Left }}, 3
        again:
        v_max_f32 {{ Spare }}, |{{ A }}|, {{ B }}  // 100% "text" {a|b \\
        v_cmp_gt_f32 vcc, 4.0, {{ Spare }}
        s_nop 1
        v_cndmask_b32 v9, 0, {{ Spare }}, vcc
        v_add_f32 {{ C }}, {{ C }}, v9
        s_sub_u32 {{ Left }}, {{ Left }}, 1
        s_cmp_lg_u32 {{ Left }}, 0
        s_cbranch_scc1 again
"""
PTX_LOOP = """
    - asm: |
        mov.b32 {{ Left }}, 3;
        again:
        abs.f32 {{ Spare }}, {{ A }};  // 100% "text" {a|b} \\
        max.f32 {{ Spare }}, {{ Spare }}, {{ B }};
        setp.lt.f32 {{ More }}, {{ Spare }}, 4.0;
        @{{ More }} add.f32 {{ C }}, {{ C }}, {{ Spare }};
        sub.u32 {{ Left }}, {{ Left }}, 1;
        setp.ne.u32 {{ More }}, {{ Left }}, 0;
        @{{ More }} bra again;
"""


def looping(target):
    is_ptx = target.startswith("sm_")
    files = {"Spare": "v", "Left": "s"}
    files = {"Spare": "b32", "Left": "b32", "More": "pred"} if is_ptx else files
    head = ARRAYS.replace("FILE", files["Spare"])
    head += "".join(f"  {name}: {{file: {it}, clobbered: true}}\n" for name, it in files.items())
    return gen.generate(
        block(PTX_LOOP if is_ptx else AMD_LOOP, head, target=target), template="inline"
    )


def run_loop(header, target):
    n = lanes(target)
    arrays = small_integers(np.float32, C=n, A=n, B=n)
    report, c = called_twice(header, "t_block", target, **arrays)
    assert report.ok, messages(report)
    larger = np.maximum(abs(arrays["A"]), arrays["B"])
    np.testing.assert_array_equal(c, arrays["C"] + 6 * np.where(larger < 4, larger, 0))


@pytest.mark.parametrize("target", ["gfx942", "sm_80"])
def test_labels_temporaries_and_text(target):
    run_loop(looping(target), target)


def test_the_compiler_is_told_of_every_register_and_needs_to_be():
    header, clobbers = looping("gfx942"), ': "s0", "scc", "v3", "v9", "vcc");'
    assert clobbers in header
    with pytest.raises(AssertionError, match=r"not equal|hazard|outside"):
        run_loop(header.replace(clobbers, ");"), "gfx942")


def test_a_block_that_loads_waits_and_names_memory():
    head = "registers: {To: {file: v}, From: {file: v}}"
    header = gen.generate(block("- asm: ds_read_b32 {{ To }}, {{ From }}", head), template="inline")
    assert "t_block(Of_To &arg_To, const Of_From &arg_From)" in header
    assert header.index("ds_read_b32") < header.index("s_waitcnt lgkmcnt(0)")
    assert ': "memory");' in header


def test_ptxas_takes_the_tensor_core_blocks():
    Path("block.h").write_text(
        gen.generate("ptx_mma", template="inline") + gen.generate("ptx_wgmma", template="inline")
    )
    source = """
        #include "block.h"
        struct Data { unsigned a[16], b[8]; float c[64], d[128]; };
        extern "C" __attribute__((global)) void k(Data *data) {
            Data own = data[__nvvm_read_ptx_sreg_tid_x()];
            ptx_mma_block(own.a, own.b, own.c);
            ptx_wgmma_block(own.d, own.a[0], own.b[0]);
            data[__nvvm_read_ptx_sreg_tid_x()] = own;
        }
    """
    run(tool("ptxas"), "-arch=sm_90a", compiled(source, "sm_90a"), "-o", "k.cubin")


def test_an_object_of_the_wrong_size_does_not_compile():
    Path("block.h").write_text(gen.generate("f32", template="inline"))
    source = "__attribute__((device)) void f(float *c, float (&a)[4]) { f32_block(c, a, a); }"
    with pytest.raises(AssertionError, match="C must have 64 bytes"):
        compiled(f'#include "block.h"\n{source}', "gfx90a")


def test_what_cannot_be_written(cli):
    def refusal(spec):
        result = cli(spec, "--template", "inline")
        assert result.status == 2
        return result.err

    assert "is for blocks" in refusal("gemm")
    assert "for AMD and PTX targets" in refusal("xe_fma")
    assert "v_unheard_of has no row" in refusal(block("- asm: v_unheard_of v0"))
    flag = block(
        "- asm: not.pred {{ P }}, {{ P }};", "registers: {P: {file: pred}}", target="sm_90"
    )
    assert "cannot pass a predicate, as P is" in refusal(flag)
