"""Small hand-written kernels: each kind of access against a contract, and each way to go wrong."""

# ruff: noqa: E501
# One kernel a line, however long.

import re
from pathlib import Path

import pytest
from emulating import chip
from support import check_text, messages, write

import gen

pytestmark = pytest.mark.usefixtures("llvm")


def check(
    target,
    code,
    formula="y = x",
    at="X[i]",
    types="u32 u32",
    size="W",
    lds=4096,
    head="",
    **options,
):
    """X is at s[4:5] and Y at s[6:7]; v0 is the thread, v1 four times that, and W the threads."""
    x, y = types.split()
    threads = options.pop("waves", 1) * chip(target).lanes
    spec = f"""
        target: {target}
        let: {{W: {threads}}}
        kernel:
          args:
            X: {{type: {x}, shape: {{n: 4096}}}}
            Y: {{type: {y}, shape: {{i: {size}}}}}
            N: {{type: u32, default: 1}}
          threads: W
          grid: N
        computes:
          for: {{i: {size}}}
          formula: {formula}
          values: {{x: {{at: "{at}"}}, y: {{at: "Y[i]"}}}}
        {head}"""
    is_new = target.startswith("gfx12")
    wait = "s_wait_loadcnt_dscnt 0; s_wait_kmcnt 0" if is_new else "s_waitcnt 0"
    lines = f"k: s_load_dwordx4 s[4:7], s[0:1], 0; v_lshlrev_b32 v1, 2, v0; WAIT; {code}; s_endpgm"
    settings = {"user_sgpr_kernarg_segment_ptr": 1, "next_free_vgpr": 32, "next_free_sgpr": 48}
    settings |= {"group_segment_fixed_size": lds} | options.pop("settings", {})
    settings |= {"accum_offset": 32} if target.startswith("gfx9") else {}
    descriptor = "".join(f".amdhsa_{key} {value}\n" for key, value in settings.items())
    text = lines.replace("WAIT", wait).replace("; ", "\n")
    text += f"\n.rodata\n.amdhsa_kernel k\n{descriptor}.end_amdhsa_kernel\n"
    return check_text(write("t.yaml", spec), text, strict=True, **options)


def assert_ok(report):
    assert report.ok, "\n".join(map(str, report.problems + report.partial + report.warnings))


LOAD = "global_load_dword v2, v1, s[4:5]; WAIT; "
STORE = "; WAIT; global_store_dword v1, v2, s[6:7]"
RAW = "s_mov_b64 s[8:9], s[4:5]; s_mov_b32 s10, 100; s_mov_b32 s11, 0x20000; "
BY_16 = "v_lshlrev_b32 v3, 4, v0; "


@pytest.mark.parametrize(
    ("target", "code", "contract"),
    [
        ("gfx942", "global_load_sbyte v2, v0, s[4:5] offset:3" + STORE, {"at": "X[i + 3]", "types": "i8 i32"}),
        ("gfx942", "global_load_ushort v2, v1, s[4:5]" + STORE, {"at": "X[2 * i]", "types": "u16 u32"}),
        ("gfx1100", "global_load_i16 v2, v1, s[4:5]" + STORE, {"at": "X[2 * i]", "types": "i16 i32"}),
        ("gfx942", BY_16 + "global_load_dwordx3 v[4:6], v3, s[4:5]; WAIT; v_mov_b32 v2, v6" + STORE, {"at": "X[4 * i + 2]"}),
        ("gfx1250", "global_load_b32 v2, v0, s[4:5] offset:8 scale_offset" + STORE, {"at": "X[i + 2]"}),
        (
            "gfx1100",  # the other half stays
            "v_mov_b32 v2, 7; global_load_d16_hi_i8 v2, v0, s[4:5]" + STORE,
            {"formula": "y = x << 16 | 7", "types": "i8 u32"},
        ),
        (
            "gfx942",  # with ECC, it does not
            "v_mov_b32 v2, 7; global_load_ubyte_d16_hi v2, v0, s[4:5]" + STORE,
            {"formula": "y = x << 16", "types": "u8 u32"},
        ),
        ("gfx942", LOAD + "global_store_byte_d16_hi v0, v2, s[6:7]", {"formula": "y = x >> 16", "types": "u32 u8"}),
        (
            "gfx942",
            "v_mov_b32 v3, 0; v_mov_b32 v2, v1; v_lshl_add_u64 v[2:3], v[2:3], 0, s[4:5]; flat_load_dword v2, v[2:3]" + STORE,
            {},
        ),
        ("gfx942", "s_mov_b32 s8, 12; s_load_dword s8, s[4:5], s8 offset:8; WAIT; v_mov_b32 v2, s8" + STORE, {"at": "X[5]"}),
        (
            "gfx942",  # the range is checked for each dword
            RAW + "buffer_load_dwordx2 v[4:5], v1, s[8:11], 0 offen offset:4; WAIT; v_mov_b32 v2, v5" + STORE,
            {"formula": "y = x if i + 2 < 25 else 0", "at": "X[i + 2]"},
        ),
        (
            "gfx942",
            LOAD + "ds_write2st64_b32 v1, v0, v2 offset0:1 offset1:3; ds_read2_b32 v[2:3], v1 offset0:192 offset1:64; WAIT; v_sub_u32 v2, v2, v3" + STORE,
            {"formula": "y = x - i"},
        ),
        (
            "gfx942",
            LOAD + "s_mov_b32 m0, 16; s_nop 0; ds_write_addtid_b32 v2 offset:4; ds_read_i8 v2, v1 offset:23" + STORE,
            {"formula": "y = x >> 24", "types": "i32 i32"},
        ),
        (
            "gfx942",
            "s_mov_b32 m0, 16; s_nop 0; global_load_lds_dword v1, s[4:5] offset:8; WAIT; ds_read_b32 v2, v1 offset:24" + STORE,
            {"at": "X[i + 2]"},
        ),
        (
            "gfx950",
            RAW + BY_16 + "s_mov_b32 m0, 0; s_nop 0; buffer_load_dwordx4 v3, s[8:11], 0 offen lds; WAIT; ds_read_b32 v2, v1" + STORE,
            {"formula": "y = x if i < 25 else 0"},
        ),
        (
            "gfx1250",
            "v_xor_b32 v2, 4, v1; global_load_async_to_lds_b32 v2, v1, s[4:5]; s_wait_asynccnt 0; "
            "global_store_async_from_lds_b32 v1, v1, s[6:7]",
            {"at": "X[i ^ 1]"},
        ),
    ],
)  # fmt: skip
def test_an_access(target, code, contract):
    assert_ok(check(target, code, **contract))
    shifted = contract | {"at": contract.get("at", "X[i]").replace("]", " + 1]")}
    assert "wanted" in messages(check(target, code, **shifted))


def transfer(op, pointer, **fields):
    words = re.findall(r"(?m)^\s*s_mov_b32 \S+, (\w+)", gen.generate("tdm", params=fields))
    moves = "".join(f"s_mov_b32 s{12 + n}, {word}; " for n, word in enumerate(words))
    groups = "s[12:15], s[16:23]" + ", s[24:27], s[28:31]" * (len(words) > 12)
    address = f"s_mov_b32 s14, s{pointer}; s_or_b32 s15, s15, s{pointer + 1}; "
    return f"{moves}{address}tensor_{op}_lds {groups}; s_wait_tensorcnt 0; "


TILE = {"element_bytes": 4, "tile_dim0": 8, "tile_dim1": 4, "tensor_dim0_stride": 50}
TILE |= {"tensor_dim0": 8, "tensor_dim1": 4}
READ = "ds_load_b32 v2, v1"


@pytest.mark.parametrize(
    ("fields", "read", "formula", "at"),
    [
        ({}, READ, "y = x", "X[i % 8 + 50 * (i // 8)]"),
        ({"lds_address": 40}, READ + " offset:40", "y = x", "X[i % 8 + 50 * (i // 8)]"),
        ({"tensor_dim0": 5, "tensor_dim1": 3}, READ, "y = x if i % 8 < 5 and i < 24 else 0", "X[i % 8 + 50 * (i // 8)]"),
        (
            {"pad_interval": 4, "pad_amount": 3},
            "v_lshrrev_b32 v2, 2, v0; v_mad_u32_u24 v2, v2, 12, v1; ds_load_b32 v2, v2",
            "y = x", "X[i % 8 + 50 * (i // 8)]",
        ),
        (
            {"tile_dim1": 2, "tile_dim2": 2, "tensor_dim2": 2, "tensor_dim1_stride": 700},
            READ, "y = x", "X[i % 8 + 50 * (i // 8 % 2) + 700 * (i // 16)]",
        ),
        (
            {"gather_rows": [3, 0, 2, 9], "tile_dim1": 4},
            READ, "y = x if i < 24 else 0", "X[i % 8 + 50 * [3, 0, 2, 9][i // 8]]",
        ),
        (
            {"tile_dim1": 1, "iterate_count": 4, "lds_increment": 8, "global_increment": 30},
            READ, "y = x", "X[i % 8 + 30 * (i // 8)]",
        ),
    ],
)  # fmt: skip
def test_a_tensor_load(fields, read, formula, at):
    code = transfer("load_to", 4, **TILE | fields) + read + STORE
    assert_ok(check("gfx1250", code, formula, at))
    early = messages(check("gfx1250", code.replace("s_wait_tensorcnt 0", "s_nop 0"), formula, at))
    assert re.search(
        "race: .* its own unfinished access writes; wait with `s_wait_tensorcnt 0`", early
    )


def test_a_tensor_store_drops_what_is_outside():
    tile = TILE | {"tensor_dim0": 5, "tensor_dim1": 3, "tensor_dim0_stride": 5}
    code = LOAD + "ds_store_b32 v1, v2; WAIT; " + transfer("store_from", 6, **tile) + "s_nop 0"
    assert_ok(check("gfx1250", code, at="X[i % 5 + i // 5 * 8]", size=15))


def test_a_descriptor_that_is_illegal_or_not_modelled():
    code = transfer("load_to", 4, **TILE) + READ + STORE
    assert "its tdm is illegal: type" in messages(check("gfx1250", code.replace("0x80000000", "0")))
    report = check("gfx1250", transfer("load_to", 4, **TILE, workgroup_mask=3) + READ + STORE)
    assert (report.verdict, "multicast" in report.partial[0].message) == ("partial", True)


SWAP = LOAD + "ds_store_b32 v1, v2; WAIT; v_xor_b32 v3, 128, v1; {}; ds_load_b32 v2, v3; {}" + STORE
SIGNAL, WAIT = "s_barrier_signal -1", "s_barrier_wait -1"


@pytest.mark.parametrize(
    ("before", "after", "finding"),
    [
        (f"{SIGNAL}; {WAIT}", "s_nop 0", None),
        (SIGNAL, WAIT, "no barrier lies between"),
        (WAIT, "s_nop 0", "it has not signalled"),
        (f"{SIGNAL}; {SIGNAL}; {WAIT}", "s_nop 0", "arrives at a barrier again"),
    ],
)
def test_a_split_barrier(before, after, finding):
    report = check("gfx1200", SWAP.format(before, after), at="X[i ^ 32]", waves=2)
    assert finding in messages(report) if finding else report.ok


def test_a_count_completes_only_the_older_accesses():
    code = LOAD + "ds_write_b32 v1, v2; ds_write_b32 v1, v2 offset:512; s_waitcnt lgkmcnt(1); "
    code += "s_barrier; v_xor_b32 v3, 256, v1; ds_read_b32 v2, v3 offset:{}" + STORE
    assert_ok(check("gfx942", code.format(0), at="X[i ^ 64]", waves=2))
    assert "waits for no memory" in messages(
        check("gfx942", code.format(512), at="X[i ^ 64]", waves=2)
    )


@pytest.mark.parametrize(("target", "needs_wait"), [("gfx942", False), ("gfx1100", True)])
def test_a_store_that_another_wave_reads(target, needs_wait):
    other = 4 * chip(target).lanes
    code = LOAD + f"global_store_dword v1, v2, s[6:7]; s_barrier; v_xor_b32 v3, {other}, v1; "
    report = check(target, code + "global_load_dword v4, v3, s[6:7]", waves=2)
    assert (
        "put `s_waitcnt_vscnt null, 0` before it" in messages(report) if needs_wait else report.ok
    )


def test_a_workgroup_reads_what_a_later_batch_writes():
    code = (
        "global_load_dword v4, v1, s[6:7]; s_cmp_eq_u32 s2, 69; s_cbranch_scc0 end; "
        + LOAD
        + "s_nop 0"
        + STORE
    )
    report = check("gfx942", code + "; end: s_nop 0", params={"N": 70})
    assert re.search(
        "in workgroup 69, .* writes Y.0., which workgroup 6. ?, wave 0 reads", messages(report)
    )


def test_a_value_that_nothing_set_shows():
    assert "wanted" in messages(check("gfx942", LOAD + "v_add_u32 v2, v2, v9" + STORE))
    assert "wanted 0" in messages(check("gfx942", "ds_read_b32 v2, v1" + STORE, "y = 0"))


@pytest.mark.parametrize(
    ("target", "code", "settings", "finding"),
    [
        ("gfx942", "v_mov_b32 v32, 0", {}, "v32 is past the 32 'v' registers"),
        ("gfx942", "v_accvgpr_write_b32 a0, 0", {}, "a0 is past the 0 'a' registers"),
        ("gfx942", "s_mov_b32 s48, 0", {}, "s48 is past the 48 's' registers"),
        ("gfx942", "s_nop 0", {"kernarg_size": 16}, "take 20 bytes"),
        ("gfx942", "s_nop 0", {"group_segment_fixed_size": 65540}, "gfx942 only 65,536"),
        ("gfx942", "s_nop 0", {"user_sgpr_dispatch_ptr": 1}, "near no argument"),
        ("gfx942", "s_load_dword s8, s[0:1], 64", {}, "byte 64 of the 64 of the arguments"),
        ("gfx942", "global_load_dword v2, v1, s[4:5] offset:-4", {}, "lane 0, .* 4 bytes before X"),
    ],
)
def test_a_kernel_that_disagrees_with_its_launch(target, code, settings, finding):
    assert re.search(finding, messages(check(target, code, settings=settings)))


def test_the_arguments_that_the_runtime_adds_and_preloads():
    code = "s_load_dword s8, s[0:1], 0x24; WAIT; v_mov_b32 v2, s8; v_add_u32 v2, s2, v2" + STORE
    preload = {"user_sgpr_kernarg_preload_length": 1, "user_sgpr_kernarg_preload_offset": 4}
    settings = {"kernarg_size": 280, "user_sgpr_count": 3, **preload}
    assert_ok(check("gfx942", code, "y = (W | 1 << 16) + N", settings=settings))


def test_a_kernel_must_end():
    check("gfx942", LOAD + "s_nop 0" + STORE)
    text = Path("hand.s").read_text().replace("s_endpgm", "")
    assert "nothing ends the kernel" in messages(check_text("t.yaml", text))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": "X[i + 4090]"}, "X: n = 4153 is out of range"),
        ({"at": "X[i, 0]"}, r"X is written X\[n\]"),
        ({"at": "X"}, "not a whole array"),
        ({"at": "N"}, "must be an element of an argument"),
        ({"params": {"N": -1}}, "N must be at least 0"),
        ({"params": {"M": 1}}, "unknown parameter 'M'"),
        ({"waves": 17}, "limited to 1,024 threads"),
    ],
)
def test_a_mistake_in_the_contract(options, message):
    with pytest.raises(gen.SpecError, match=message):
        check("gfx942", "s_nop 0", **options)


def test_too_much_work_makes_a_sample():
    loop = "s_mov_b32 s8, 300; top: s_sub_u32 s8, s8, 1; s_cbranch_scc0 top"
    check("gfx942", loop)
    Path("t.yaml").write_text(Path("t.yaml").read_text().partition("computes:")[0])
    report = gen.check("t.yaml", target="gfx942", asm="hand.s", params={"N": 20_000})
    assert report.sample == "64 of 20,000 workgroups ran"
