"""`tilegen run`, against a stand-in for the driver. The scripts in benchmarks/ use a real GPU."""

import csv
import ctypes
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from standin_gpu import StandIn, view
from support import TILEGEN, messages, write

import gen
from gen import limits

RAGGED = {"M": 37, "N": 21, "K": 72}
WIDE = {"block_m": 128, "block_n": 256, "cluster_m": 2}


@pytest.fixture
def gpu(monkeypatch):
    standin = StandIn(pytest.importorskip("cuda.bindings.driver"))
    standin.install(monkeypatch)
    return standin


def gemm(gpu, fault=None):
    def kernel(argument):
        a, b, c = (gpu.maps[argument(n)].array for n in (9, 10, 11))
        assert (argument(3), argument(4), argument(5)) == (len(a), len(b), a.shape[1])
        c[:] = a.astype(np.float32) @ b.astype(np.float32).T
        if fault:
            fault(a, b, c)

    gpu.kernel = kernel


def poke(address):
    ctypes.c_uint8.from_address(address).value ^= 1


@pytest.mark.parametrize("kind", ["bf16", "f16"])
def test_a_kernel_gets_its_maps_and_its_launch(gpu, kind):
    gemm(gpu)
    report = gen.run("ptx_gemm", params=RAGGED | WIDE | {"type": kind, "lda": 80}, rounds=3)
    assert report.ok, messages(report)
    assert "at all 777 elements" in report.checked["results"]
    assert [(m.array.shape, m.array.strides[0], m.box) for m in gpu.maps] == [
        ((37, 72), 160, [64, 128]),
        ((21, 72), 144, [64, 128]),
        ((37, 21), 48, [64, 16]),
    ]
    assert (gpu.config.gridDimX, gpu.config.blockDimX, gpu.config.numAttrs) == (2, 384, 1)
    assert report.seconds == [0.06] * 3
    assert report.rate == pytest.approx(2 * 37 * 21 * 72 / 0.06)
    assert not gpu.memory


@pytest.mark.parametrize(("multiprocessors", "groups"), [(4, 4), (6, 6), (132, 12)])
def test_the_grid_suits_the_card(gpu, multiprocessors, groups):
    gemm(gpu)
    gpu.multiprocessors = multiprocessors
    assert gen.run("ptx_gemm", params=WIDE | {"M": 256, "N": 6 * 256, "K": 8}, rounds=1).ok
    assert gpu.config.gridDimX == groups


def test_an_old_driver_is_named(gpu, cli):
    gpu.version = 12040
    result = cli("run", "ptx_i8x4")
    assert (result.status, "CUDA 12.8 or later, and this one is for 12.4" in result.err) == (
        2,
        True,
    )


def without_the_last_term(a, b, c):
    c[:] = a[:, :-1].astype(np.float32) @ b[:, :-1].astype(np.float32).T


def with_a_bit_of_a_lost(a, b, c):
    c[:] = (a.view(np.uint16) & 0xFFFE).view(a.dtype).astype(np.float32) @ b.astype(np.float32).T


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda a, b, c: poke(c[36, 20:].ctypes.data), r"C\[20,36\] is .*, wanted"),
        (without_the_last_term, "it lacks the term with k = 71"),
        (with_a_bit_of_a_lost, "wanted"),
        (lambda a, b, c: poke(c.ctypes.data + 42), r"changes C\[21,0\], which is neither"),
        (lambda a, b, c: poke(b.ctypes.data), r"changes B\[0,0\], which is neither"),
        (lambda a, b, c: poke(c.ctypes.data + 37 * 48), "byte 1,776 of C, which has 1,776"),
        (lambda a, b, c: poke(c.ctypes.data - 1), "byte -1 of C"),
    ],
)
def test_a_wrong_kernel_is_not_timed(gpu, fault, message):
    gemm(gpu, fault)
    report = gen.run("ptx_gemm", params=RAGGED)
    assert re.search(message, messages(report))
    assert (report.ok, report.seconds, report.rate) == (False, [], 0)


@pytest.mark.parametrize("wrong", [np.s_[0:0], np.s_[-1, -1:], np.s_[640:672, 256:288]])
def test_a_sample_meets_every_block_and_the_corner(gpu, wrong):
    gemm(gpu, lambda a, b, c: c.__setitem__(wrong, 0.5))
    report = gen.run("ptx_gemm", params={"M": 1100, "N": 1000, "K": 512}, rounds=1)
    assert report.ok == (wrong == np.s_[0:0])
    assert not report.ok or "a sample of" in report.checked["results"]
    assert not report.ok or report.operations == 2 * 1100 * 1000 * 512


def test_a_rival_takes_turns_on_normal_data(gpu):
    turns, spreads = [], []
    gemm(gpu, lambda *_: turns.append("ours"))

    def rival(addresses, stream):
        assert addresses["A"] == gpu.maps[0].array.ctypes.data
        spreads.append(gpu.maps[0].array.astype(float).std())
        turns.clear()
        return lambda: turns.append("theirs")

    report = gen.run("ptx_gemm", params=RAGGED, rounds=2, beside=rival)
    assert turns == ["theirs", "ours", "ours", "theirs", "theirs", "ours"]
    assert (len(report.beside_seconds), spreads) == (2, [pytest.approx(1, abs=0.1)])


def test_a_sweep_is_ranked(gpu, cli):
    gemm(gpu, lambda a, b, c: "in 2 stages" in gpu.ptx and c.fill(0.5))
    gpu.milliseconds = lambda: 50 if "in 4 stages" in gpu.ptx else 100
    sizes = [f"-D{name}={size}" for name, size in RAGGED.items()]
    result = cli("run", "ptx_gemm", *sizes, "-D", "stages=2..4,40", "--csv", "t.csv")
    assert result.status == 1
    assert [line.split()[:2] for line in result.out.splitlines()[1:3]] == [["1", "4"], ["2", "3"]]
    assert "3 runs on Stand-in: 2 passed, 1 failed" in result.out
    assert "skipped stages = 40: the kernel needs" in result.err
    rows = list(csv.DictReader(Path("t.csv").read_text().splitlines()))
    assert [(r["stages"], r["verdict"], r["microseconds"]) for r in rows] == [
        ("4", "ok", "50000.0"),
        ("3", "ok", "100000.0"),
        ("2", "FAILED", ""),
        ("40", "refused", ""),
    ]


@pytest.mark.parametrize(
    ("status", "message"),
    [
        ("CUDA_ERROR_ILLEGAL_ADDRESS", "ILLEGAL_ADDRESS"),
        ("CUDA_ERROR_NOT_READY", "a launch is limited"),
    ],
)
def test_a_fault_ends_a_sweep_and_keeps_its_results(gpu, cli, monkeypatch, status, message):
    monkeypatch.setattr(limits, "LAUNCH_SECONDS", 0.01)
    gemm(gpu)

    def query(_):
        return (getattr(gpu.driver.CUresult, status) if "in 3 stages" in gpu.ptx else gpu.status,)

    def elapsed(*_):
        status = query(None)[0]
        return status, 60

    monkeypatch.setattr(gpu.driver, "cuEventQuery", query)
    monkeypatch.setattr(gpu.driver, "cuStreamQuery", query)
    monkeypatch.setattr(gpu.driver, "cuEventElapsedTime", elapsed)
    result = cli("run", "ptx_gemm", "-DM=1", "-DN=1", "-DK=1", "-Dstages=2..4", "--csv", "t.csv")
    assert (result.status, message in result.out) == (1, True)
    assert "1 variant did not run" in result.err
    assert len(Path("t.csv").read_text().splitlines()) == 3


def test_the_drivers_complaint_is_at_its_line(gpu, monkeypatch):
    def refuse(ptx, count, options, values):
        line = 1 + ptx[: ptx.index(b"dp4a.s32")].count(b"\n")
        said = b"ptxas application ptx input, line %d; error   : Unknown thing" % line
        values[0][: len(said)] = said
        return gpu.driver.CUresult.CUDA_ERROR_INVALID_PTX, None

    monkeypatch.setattr(gpu.driver, "cuModuleLoadDataEx", refuse)
    assert re.search(r"ptx_i8x4.yaml:18:.*Unknown thing", messages(gen.run("ptx_i8x4")))


@pytest.mark.parametrize("signed", [np.int8, np.uint8])
def test_a_block_lies_in_memory_as_its_template_says(gpu, signed):
    def kernel(argument):
        threads = gpu.config.gridDimX * gpu.config.blockDimX
        a = view(argument(0, np.uint64), signed, (3, threads, 4)).astype(np.int32)
        b = view(argument(1, np.uint64), np.int8, (2, threads, 4)).astype(np.int32)
        c = view(argument(2, np.uint64), np.int32, (2, 3, threads))
        c += argument(3) * np.einsum("itn,jtn->jit", a, b)

    gpu.kernel = kernel
    report = gen.run("ptx_i8x4", params={"tile_m": 3, "tile_n": 2}, rounds=1)
    if signed is np.int8:
        assert report.ok, messages(report)
        assert report.operations == 2 * 3 * 2 * 4 * (24 * gpu.multiprocessors * 128) * 16
    else:
        assert re.search(r"C\[0,0\] is .*, wanted", messages(report))


def test_a_kernel_with_plain_pointers(gpu):
    spec = """
    target: sm_90
    kernel:
      args: {N: {type: u32, default: 5}, X: {type: f32, shape: {i: N}}, S: {type: i64, default: -3}}
      threads: 32
    computes: {for: {i: N}, formula: x = x * S, values: {x: {at: "X[i]"}}}
    patterns: {p: {steps: [asm: ret;]}}"""

    def kernel(argument):
        view(argument(1, np.uint64), np.float32, (argument(0),))[:] *= argument(2, np.int64)

    gpu.kernel = kernel
    assert gen.run(write("t.yaml", spec), rounds=1).ok


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("f32", "run takes PTX blocks and kernels, and f32 is for gfx90a"),
        ("tdm", "tdm is a layout"),
        ("ptx_gemm -D M=65536 -D N=65536", "limited to 4 GiB"),
        ("ptx_gemm -D lda=4097", "a row must be a multiple of 16 bytes, not 8194"),
        ("ptx_gemm --rounds 0", "at least 1"),
        ("ptx_gemm -t sm_90", "sm_90 has no wgmma; sm_90a has"),
    ],
)
def test_what_run_refuses(gpu, cli, words, message):
    result = cli("run", *words.split())
    assert (result.status, message in result.err) == (2, True), result.err


def test_without_a_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = subprocess.run([*TILEGEN, "run", "ptx_gemm"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("error: run needs an NVIDIA GPU")


def test_without_the_package(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "cuda.bindings", None)
    result = cli("run", "ptx_gemm")
    assert (result.status, "tilegen[gpu]" in result.err) == (2, True)


def test_a_run_follows_the_rules_unless_it_is_given_the_code(gpu):
    gemm(gpu)
    gpu.multiprocessors, thin = 132, {"M": 9, "N": 128, "K": 64}
    assert gen.run("ptx_gemm", params=thin, rounds=1).params["split_k"] == 4
    assert (gpu.config.gridDimX, ".reqnctapercluster 4" in gpu.ptx) == (8, True)
    Path("k.ptx").write_text(gen.generate("ptx_gemm"))
    assert gen.run("ptx_gemm", params=thin, asm="k.ptx", rounds=1).params["split_k"] == 1


TUNED = """
target: sm_90
params: {width: {default: 32}, other: {default: 0}}
kernel:
  args: {M: {type: u32, default: 1}, N: {type: u32, default: 1}}
  threads: width
patterns: {p: {steps: [asm: "ret;"]}}
"""


def test_tuning_writes_the_fastest_as_rules(gpu, cli):
    def kernel(argument):  # it is fastest with a thread for each of M * N
        took = 60 + abs(argument(0) * argument(1) - gpu.config.blockDimX)
        gpu.milliseconds = lambda: took

    gpu.kernel, shapes = kernel, ["--shape", "M=16,N=8", "--shape", "M=8,N=8", "--rounds", "1"]
    options = ["-D", "width=32,64,128", "-D", "other=5", "--tune", "-o", "out/t.yaml", *shapes]
    assert cli("run", write("k.yaml", TUNED), *options).status == 0
    for sizes, width in ({"M": 8, "N": 8}, 64), ({"M": 9, "N": 2}, 128), ({"M": 17}, 32):
        report = gen.run("out/t.yaml", params=sizes, rounds=1)
        assert (report.params["width"], report.params["other"]) == (width, 5)
    assert "would overwrite a spec" in cli("run", "k.yaml", *options).err


def test_a_tuned_spec_keeps_what_a_number_turned_on_and_its_parents_rules(gpu, cli):
    more = "choose: [{when: M > 8, params: {other: 9}}]\n"
    more += "options: {b: {when: batched, kernel: {args: {batch: {type: u32, default: 1}}}}}\n"
    spec = TUNED.replace("{width:", "{batched: {type: flag, auto: given('batch')}, width:") + more
    gpu.kernel, options = lambda _: None, ["-Dwidth=64..64", "-Dother=5", "--shape", "M=8,batch=3"]
    assert cli("run", write("k.yaml", spec), "--tune", "--rounds", "1", *options).status == 0
    for size, wanted in (8, (64, 5)), (9, (32, 9)):
        params = gen.run("k_tuned.yaml", params={"M": size}, rounds=1).params
        assert (params["batched"], params["width"], params["other"]) == (True, *wanted)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--tune", "-D", "M=1,2"], "needs a parameter to sweep"),
        (["--tune", "-D", "width=32,64", "--shape", "other=1"], "--shape takes M, N"),
        (["--shape", "M=1", "--shape", "N=1"], "must give the same numbers"),
        (["--tune", "-D", "width=32,64", "-o", "notes.txt"], "ends in .yaml"),
        (["-o", "t.yaml"], "-o is for the spec that --tune writes"),
    ],
)
def test_what_cannot_be_tuned(gpu, cli, options, message):
    result = cli("run", write("k.yaml", TUNED), *options)
    assert (result.status, message in result.err) == (2, True)
