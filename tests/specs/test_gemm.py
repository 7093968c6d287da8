"""The shipped kernels, over types, targets and sizes; and with faults planted in them."""

import random
import re
from pathlib import Path

import pytest
from support import AMD, ROOT, check_text, code, messages, write

import gen

pytestmark = pytest.mark.usefixtures("llvm")
BYTES = {"f16": 2, "bf16": 2, "i8": 1, "fp8": 1, "f32": 4, "f64": 8}
LACKING = {"gfx90a": "fp8", "gfx942": "", "gfx950": "", "gfx1100": "fp8 f32 f64"}
LACKING |= {"gfx1200": "f32 f64", "gfx1250": "f64"}
PAIRS = [
    (t, kind) for t, lacking in LACKING.items() for kind in BYTES if kind not in lacking.split()
]


OF_THE_DOCS = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/gemm.md").read_text())
KERNELS = ("gemm", "gemm_vector", "ptx_gemm")


def files_of(name):
    return gen.load(name).lineage


def assert_ok(spec, target, **params):
    report = gen.check(spec, target=target, params=params, strict=True)
    assert report.ok, f"{params}\n" + "\n".join(map(str, report.problems + report.warnings))
    assert "results" in report.checked
    return report


@pytest.mark.parametrize(("target", "kind"), PAIRS)
def test_gemm(target, kind):
    chance, unit = random.Random(target + kind), 16 // BYTES[kind]
    assert_ok("gemm", target, type=kind, M=1, N=1, K=unit)
    block = {"block_m": chance.choice([16, 48, 64, 96]), "block_n": chance.choice([32, 64])}
    k, n = unit * chance.randint(17, 30), chance.randint(65, 90)
    sizes = {"M": chance.randint(1, 130), "N": n, "K": k, "lda": k + unit, "ldb": k + 3 * unit}
    assert_ok("gemm", target, type=kind, block_k=8 * unit, ldc=n + 3, **block, **sizes)


def test_the_large_block_is_as_lean_as_the_vendors():
    block = {"type": "bf16", "block_m": 256, "block_n": 256}
    report = assert_ok("gemm", "gfx942", M=256, N=256, K=96, **block)
    assert report.counts[1:] == ["no LDS bank conflict in that loop"]
    lines = code(gen.generate("gemm", target="gfx942", params=block))
    loop = lines[lines.index("pass:") + 1 : lines.index("done:")]
    others = [line for line in loop if not line.startswith("v_mfma_f32_16x16x16_bf16")]
    assert len(others) / (len(loop) - len(others)) < 0.35
    assert not [line for line in others if line.startswith(("v_", "s_nop"))]
    for one_pass in "\n".join(loop).split("s_barrier")[1:]:
        issued = 0
        for left in re.findall(r"buffer_load|vmcnt\((\d+)\)", one_pass):
            assert not left or int(left) >= issued
            issued += not left


def test_a_transfer_stays_in_flight_for_a_whole_pass():
    lines = code(gen.generate("gemm", target="gfx1250"))
    loop = lines[lines.index("pass:") : lines.index("done:")]
    order = re.findall(r"s_wait_tensorcnt|s_barrier_signal|tensor_load", "\n".join(loop))
    assert order == ["s_wait_tensorcnt", "s_barrier_signal", "tensor_load", "tensor_load"] * 2


SMALL = {"block_m": 32, "block_n": 32, "M": 37, "N": 41, "K": 136, "lda": 144}


@pytest.mark.parametrize(
    ("target", "right", "wrong", "finding"),
    [
        (
            "gfx942",
            "+ skip >= Inside[axis]",
            "+ skip > Inside[axis]",
            "neither an output|wanted|race",
        ),
        ("gfx942", "(Inside[across[x]] - 1)", "Inside[across[x]]", r"which is byte .* of the"),
        ("gfx942", "16 * Column < Inside", "16 * Column <= Inside", "only its scalar offset"),
        ("gfx942", "buffer: (buffer + is_last) % 2", "buffer: buffer", "race: .*TileA"),
        ("gfx1100", "{{ To[side, buffer] }}", "{{ To[side, 1 - buffer] }}", "race|wanted"),
        ("gfx942", "        - {when: is_last, use: barrier}\n", "", "race"),
        ("gfx1250", "pad_amount: pad / 4", "pad_amount: pad / 8", "wanted"),
        ("gfx1250", "tensor_dim1: Rows", "tensor_dim1: 99", "tensor_load_to_lds reaches"),
        ("gfx1250", "// per_byte - Next", "// per_byte", "wanted|reaches"),
        (
            "gfx1250",
            "            - touches: buffer\n",
            "            - touches: 7\n",
            "s_wait_tensorcnt",
        ),
    ],
)
def test_a_planted_fault(target, right, wrong, finding):
    texts = {path.name: path.read_text() for path in files_of("gemm")}
    assert "".join(texts.values()).count(right) == 1
    for name, text in texts.items():
        Path(name).write_text(text.replace(right, wrong))
    assert re.search(finding, messages(gen.check("gemm.yaml", target=target, params=SMALL)))


@pytest.mark.parametrize(
    ("target", "layout", "has_conflicts"),
    [
        ("gfx942", "swizzle: null", True),
        ("gfx1201", "swizzle: null, pad: 16", False),
        ("gfx1250", "pad: 32", False),
    ],
)
def test_another_layout_is_one_line(target, layout, has_conflicts):
    write("t.yaml", f"extends: gemm\nkernel: {{lds: {{TileA: {{{layout}}}}}}}")
    counts = assert_ok("t.yaml", target, **SMALL).counts
    assert (
        any("conflicts a pass" in line and "gemm.yaml" in line for line in counts) == has_conflicts
    )


def test_the_layout_of_the_docs():
    Path("t.yaml").write_text(OF_THE_DOCS[0])
    assert assert_ok("t.yaml", None, M=9, N=9).counts[1:] == ["no LDS bank conflict in that loop"]
    assert "conflicts a pass" in assert_ok("gemm", "gfx950", block_k=128, M=9, N=9).counts[1]


def test_a_swizzle_cannot_split_what_one_lane_reads():
    write("t.yaml", "extends: gemm\nkernel: {lds: {TileA: {swizzle: {bytes: 8}}}}")
    with pytest.raises(gen.SpecError, match="whole elements of 16 bytes"):
        gen.generate("t.yaml")


def test_a_block_that_takes_every_vgpr():
    block = {"block_m": 192, "block_n": 96, "block_k": 16, "waves_m": 2, "waves_n": 2}
    assert ".amdhsa_next_free_vgpr 256" in gen.generate("gemm", target="gfx1200", params=block)


def test_they_stay_short():
    lines = {p: p.read_text().splitlines() for name in KERNELS for p in files_of(name)}
    assert max(map(len, lines.values())) <= 200
    assert max(len(line) for each in lines.values() for line in each) <= 110
    assert sum(len(each) for p, each in lines.items() if p.stem in ("gemm", "gemm_fetch")) <= 280


def test_release_2s_gemm_and_its_overlay_still_work():
    for path in (ROOT / "tests/release2_gemm").iterdir():
        Path(path.name).write_text(path.read_text())
    assert_ok("relu.yaml", "gfx942", **SMALL)
    Path("gemm.yaml").unlink()
    with pytest.raises(gen.SpecError, match="unknown name 'First'"):
        gen.generate("relu.yaml")


def test_a_lost_carry_in_the_pointers():
    assert check_text("gemm", gen.generate("gemm", params=SMALL), params=SMALL).ok
    text = gen.generate("gemm", params=SMALL).replace("s_addc_u32", "s_add_u32")
    assert "4 GiB below" in messages(check_text("gemm", text, params=SMALL))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"K": 20}, "K, lda and ldb must be multiples of 8"),
        ({"lda": 1 << 23}, "less than 1 GiB"),
        ({"block_k": 24}, "block_k must be a power of two, and at least 32"),
        ({"waves_m": 3}, "3 x 2 waves cannot share 128 x 128"),
        ({"waves_m": 8, "waves_n": 8}, "4096 threads"),
        ({"block_m": 100}, "multiples of 16"),
        ({"block_k": 128}, "needs 131,072 bytes of LDS"),
    ],
)
def test_what_gemm_refuses(params, message):
    with pytest.raises(gen.SpecError, match=message):
        gen.check("gemm", params=params)


@pytest.mark.parametrize("target", ["gfx942", "gfx1100", "gfx1250"])
def test_the_bias_and_relu_of_the_docs(target):
    overlay = OF_THE_DOCS[1]
    Path("relu.yaml").write_text(overlay)
    assert_ok("relu.yaml", target, **SMALL)
    Path("relu.yaml").write_text(overlay.replace("v_max_f32", "v_min_f32"))
    assert "wanted" in messages(gen.check("relu.yaml", target=target, params=SMALL))


BLOCKS = "f32 f64 f32c f64c f16 f16_hpa bf16_hpa i8_hpa i8x4 f16_dot2 bf16_dot2"


@pytest.mark.parametrize("block", BLOCKS.split())
def test_gemm_vector(block):
    chance = random.Random(block)
    for target in AMD:
        sizes = {"M": 4 * chance.randint(1, 12), "N": 4 * chance.randint(1, 12)}
        assert_ok("gemm_vector", target, block=block, K=chance.randint(1, 9), **sizes)


def test_gemm_vector_takes_a_path_from_where_it_was_typed():
    write("mine.yaml", "extends: f64")
    assert_ok("gemm_vector", "gfx90a", block="mine.yaml")
    write("deep/own.yaml", "extends: f64")
    assert_ok(
        write("deep/t.yaml", "extends: gemm_vector\nparams: {block: {default: own.yaml}}"), None
    )
