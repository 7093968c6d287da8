"""What an access makes of a buffer resource, and the limits of other descriptors."""

import json
import re
import struct

import pytest
from compiling import compiled
from emulating import chip
from support import AMD, SIBLINGS, block, code, llvm_mc, messages, write

import gen

pytestmark = pytest.mark.usefixtures("llvm")

# Word 3 of a raw buffer, as Composable Kernel has it. gfx1250's needs no bit set.
RAW = dict.fromkeys(["gfx900", "gfx908", "gfx90a", "gfx942", "gfx950"], 0x00020000)
RAW |= {"gfx1030": 0x31014000, "gfx1100": 0x31004000, "gfx1200": 0x31004000, "gfx1250": 0}
RDNA = ["gfx1030", "gfx1100", "gfx1200"]
OOB_SELECT, ADD_TID = 3 << 28, 1 << 23

COPY = """
waits: auto
kernel:
  args: {X: {type: u32, shape: {n: 512}}, Y: {type: u32, shape: {i: target.lanes}}}
  threads: target.lanes
  grid: 1
computes:
  for: {i: target.lanes}
  formula: y = x if i < %d else 0
  values: {x: {at: "X[%s]"}, y: {at: "Y[i]"}}
"""


def load(target, records, kept, word3=None, soffset=0, dwords=1, lanes=None):
    """Lane i loads its own `dwords`. The contract: the first `kept` get data, and the others 0."""
    size = records << (57 if target == "gfx1250" else 64)
    size |= (RAW[target] if word3 is None else word3) << 96
    _, high, third, fourth = struct.unpack("<4I", size.to_bytes(16, "little"))
    into = "x2 v[2:3]" if dwords == 2 else " v2"
    execute = "s_mov_b64 exec" if chip(target).lanes == 64 else "s_mov_b32 exec_lo"
    lines = f"""
        s_load_dwordx2 s[8:9], s[0:1], 0
        s_load_dwordx2 s[6:7], s[0:1], 8
        s_or_b32 s9, s9, {high}
        s_mov_b32 s10, {third}
        s_mov_b32 s11, {fourth}
        s_mov_b32 s12, {soffset}
        v_mul_u32_u24 v1, {4 * dwords}, v0
        v_mov_b32 v2, 0
        {execute}, {-1 if lanes is None else (1 << lanes) - 1}
        buffer_load_dword{into}, v1, s[8:11], s12 offen
        {execute}, -1
        v_lshlrev_b32 v4, 2, v0
        global_store_dword v4, v2, s[6:7]"""
    steps = "".join(f"- asm: '{line.strip()}'\n" for line in lines.strip().splitlines())
    head = COPY % (kept, f"{dwords} * i + {soffset // 4}")
    return gen.check(block(steps, head, target=target))


def assert_fails(report, reason):
    assert report.problems
    assert not report.partial
    assert re.search(reason, messages(report))


@pytest.mark.parametrize("target", RAW)
def test_a_scalar_offset_that_decides_nothing(target):
    assert load(target, 1000, 64, soffset=400).ok
    assert load(target, 441, 10, soffset=400, lanes=10).ok  # the other lanes would be past the end
    assert load(target, 0, 0, soffset=400).ok


@pytest.mark.parametrize("target", sorted(RAW.keys() - {"gfx908"}))
def test_a_scalar_offset_that_decides_the_range_fails_with_either_contract(target):
    for kept in (25, 15):
        assert_fails(load(target, 102, kept, soffset=40), "only its scalar offset")
    assert_fails(load(target, 441, 11, soffset=400, lanes=11), "only its scalar offset")


def test_gfx908_leaves_the_scalar_offset_out():
    assert load("gfx908", 100, 25, soffset=40).ok
    assert_fails(load("gfx908", 100, 15, soffset=40), "wanted")


@pytest.mark.parametrize(
    ("target", "word3"),
    [
        ("gfx908", 0),
        ("gfx942", 0x00007FAC),  # all of word 3 below the format
        ("gfx1030", 0x31000000),
        ("gfx1100", 0x31040000),  # bit 18 is past the format there
        ("gfx1200", 0x30000000),
    ],
)
def test_format_0_fails_with_either_contract(target, word3):
    for kept in (25, 0):
        assert_fails(load(target, 100, kept, word3), "format in word 3 .* is 0")


def test_the_format_of_gfx1030_has_seven_bits():
    assert load("gfx1030", 100, 25, 0x31040000).ok


@pytest.mark.parametrize("target", RDNA)
def test_oob_select(target):
    rest = RAW[target] & ~OOB_SELECT
    assert_fails(load(target, 100, 25, rest), "oob_select .* set it to 3")
    for unchecked in (rest | 1 << 28, rest | 2 << 28):
        assert load(target, 100, 64, unchecked, soffset=40).ok
        assert load(target, 0, 0, unchecked).ok
        assert_fails(load(target, 100, 25, unchecked), "wanted")


def test_oob_select_of_gfx1250():
    assert_fails(load("gfx1250", 101, 25, 1 << 29), "oob_select .* set it to 0")


@pytest.mark.parametrize(
    ("target", "word3"),
    [("gfx942", ADD_TID), *((t, RAW[t] | ADD_TID) for t in ["gfx942", *RDNA])],
)
def test_add_tid_enable_is_not_modelled(target, word3):
    report = load(target, 100, 25, word3, soffset=40)
    assert report.verdict == "partial"
    assert "add_tid_enable" in report.partial[0].message


def test_an_exact_fit_is_in_range():
    assert load("gfx1200", 100, 25).ok
    assert load("gfx1250", 100, 25).ok


def test_an_access_across_the_end_on_gfx1250():
    assert load("gfx1200", 101, 13, dwords=2).ok
    assert load("gfx1250", 97, 12, dwords=2).ok
    for kept in (13, 12):
        assert_fails(load("gfx1250", 101, kept, dwords=2), "lies across num_records")


@pytest.mark.parametrize("spec", ["gemm", "gemm_vector"])
def test_the_shipped_kernels_are_right_if_gfx1250_drops_an_exact_fit(spec):
    rows = "instructions: {buffer: {values: {m: {valid: room > 0}}}}"
    chip = write("clamping.yaml", f"extends: gfx1250\n{rows}", "target")
    params = {"M": 16, "N": 16, "K": 8}
    assert gen.check(spec, target=chip, params=params).ok
    exact = write("t.yaml", f"extends: {spec}\nlet: {{spare: 0}}")
    assert not gen.check(exact, target=chip, params=params).ok


@pytest.mark.parametrize("target", ["gfx942", "gfx1200"])
@pytest.mark.parametrize("k", [8, 32, 40, 64, 104])
def test_gemm_keeps_clear_of_the_doubt_about_its_scalar_offset(target, k):
    for lda in (k, k + 8):
        sizes = {"block_m": 32, "block_n": 32, "M": 33, "N": 7, "K": k, "lda": lda}
        report = gen.check("gemm", target=target, params=sizes)
        assert report.ok, messages(report)


def on_gfx1250(lines, head=""):
    registers = "registers: {S: {file: s, size: 32, base: 0, clobbered: true, input: true}}\n"
    steps = "".join(f"- asm: '{line}'\n" for line in lines)
    return block(steps, registers + head, target="gfx1250")


FIRST, SECOND = "tensor_load_to_lds s[0:3], s[4:11]", "tensor_load_to_lds s[12:15], s[16:23]"
STORE = "tensor_store_from_lds s[0:3], s[4:11], s[12:15], s[16:19]"


@pytest.mark.parametrize(
    ("before", "change", "wait"),
    [
        ([FIRST], "s_mov_b32 s2, 0", "s_wait_xcnt 0"),
        ([STORE], "s_mov_b32 s19, 0", "s_wait_xcnt 0"),
        ([FIRST, SECOND], "s_mov_b32 s11, 0", "s_wait_xcnt 1"),
        ([FIRST, SECOND, "s_wait_tensorcnt 1"], "s_mov_b32 s12, 0", "s_wait_xcnt 0"),
        ([FIRST, "s_wait_loadcnt 0"], "s_mov_b32 s2, 0", "s_wait_xcnt 0"),
        ([FIRST, SECOND, "s_wait_tensorcnt 1"], "s_mov_b32 s2, 0", None),
        ([FIRST], "s_mov_b32 s12, s2", None),
    ],
)
def test_a_transfer_keeps_its_descriptor_until_it_cannot_be_replayed(before, change, wait):
    found = messages(gen.check(on_gfx1250([*before, change])))
    assert f"`{wait}`" in found if wait else not found
    written = code(gen.generate(on_gfx1250([*before, change], "waits: auto"), template="plain"))
    assert written == [*before, *[wait] * bool(wait), change]
    assert gen.check(on_gfx1250(written)).ok


@pytest.mark.parametrize("target", [*AMD, *SIBLINGS, "gfx1100:wave64"])
def test_the_padding_and_the_code_object_version_are_clangs(target):
    def directives(text):
        printed = llvm_mc(text, target).stdout
        names = r"\.p2alignl|\.fill|\.amdhsa_code_object_version|s_endpgm"
        return re.findall(rf"(?m)^\s*((?:{names})\b.*)", printed)

    ours = gen.generate(block("- asm: s_nop 0", "kernel: {threads: 64, grid: 1}", target=target))
    assert directives(ours) == directives(compiled("kernel void k() {}", target))
    assert ours.index(".amdhsa_code_object_version") < ours.index(".amdhsa_kernel")
    assert ours.rfind(".fill") < ours.index(".rodata")


def tensor_map(shape, bounds=None):
    """Of bytes, so that each stride is the product of the extents before it."""
    described = {"of": "X", "box": [16, *[1] * (len(shape) - 1)], "bounds": bounds or shape}
    array = {"type": "u8", "shape": dict(zip("ijklm", shape, strict=False))}
    kernel = {"threads": 32, "grid": 1, "args": {"X": array, "Map": {"tensor_map": described}}}
    spec = block("- asm: ret;", f"kernel: {json.dumps(kernel)}", target="sm_90")
    return json.loads(gen.generate(spec, template="launch"))["args"][1]


@pytest.mark.parametrize("index", range(5))
def test_each_dimension_of_a_tensor_map_is_at_most_2_to_the_32(index):
    shape = [16, 1, 1, 1, 1]
    shape[index] = 2**32
    assert tensor_map(shape)["bounds"] == shape
    longer = [*shape[:index], 2**32 + 16, *shape[index + 1 :]]
    assert tensor_map(longer, shape)["bounds"] == shape
    with pytest.raises(gen.SpecError, match=r"at most 2\^32 elements .* not 4294967312"):
        tensor_map(longer)


@pytest.mark.parametrize("index", range(4))
def test_each_stride_of_a_tensor_map_is_less_than_2_to_the_40(index):
    def strides(last):
        shape = [16, 1, 1, 1][: index + 1]
        shape[index] *= last // 16
        return tensor_map([*shape, 2], [16, *[1] * (index + 1)])["strides"]

    assert strides(2**40 - 16) == [*[16] * index, 2**40 - 16]
    with pytest.raises(gen.SpecError, match=r"less than 2\^40 bytes, not 1099511627776"):
        strides(2**40)


def test_a_tensor_map_of_one_dimension_has_no_stride():
    assert tensor_map([24])["strides"] == []
