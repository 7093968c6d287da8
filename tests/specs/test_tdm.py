"""The TDM descriptor: its words, its fields, and the code that builds it."""

import json
from pathlib import Path

import pytest
from emulating import emulate
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_passes, block, code, messages, reference, write

import gen
from gen.bits.decode import decode
from gen.bits.encode import encode
from gen.lang.values import show

VECTORS = reference("tdm_vectors")["vectors"]
each_vector = pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["name"])


def defines(fields):
    return [f"-D{name}={show(value)}" for name, value in fields.items()]


def words_of(vector):
    return [int(word, 16) for word in vector["words"]]


@each_vector
def test_encode_and_decode(cli, vector):
    assert json.loads(cli("encode", "tdm", "--json", *defines(vector["fields"])).out) == {
        "words": words_of(vector)
    }
    decoded = json.loads(cli("decode", "tdm", "--json", *vector["words"]).out)
    assert vector["fields"].items() <= decoded["fields"].items()
    assert not decoded["problems"]


@each_vector
def test_constants_are_one_move_a_word(llvm, vector):
    text = gen.generate("tdm", params=vector["fields"])
    assert [line.split()[0] for line in code(text)] == ["s_mov_b32"] * len(vector["words"])
    assert emulate(text, "gfx1250")["s"][: len(vector["words"])] == words_of(vector)


@each_vector
def test_every_field_from_a_register(llvm, vector):
    registers = [0xDEADBEEF] * 24

    def in_register(value):
        first = len(registers)
        registers.extend([value % 2**32, value >> 32][: 1 + (value >= 2**32)])
        return f"s[{first}:{len(registers) - 1}]"

    params = {
        name: value
        if name == "gather_index_bits"
        else [*map(in_register, value)]
        if isinstance(value, list)
        else in_register(int(value))
        for name, value in vector["fields"].items()
    }
    after = emulate(gen.generate("tdm", params=params), "gfx1250", s=registers)["s"]
    assert after[: len(vector["words"])] == words_of(vector)
    assert after[24 : len(registers)] == registers[24:]
    assert_passes(gen.check("tdm", params=params))


def test_a_run_time_value_is_masked(llvm):
    params = {
        "global_address": "s[20:21]",
        "tensor_dim0_stride": "s[20:21]",
        "workgroup_mask": "s21",
    }
    after = emulate(gen.generate("tdm", params=params), "gfx1250", s=[0xFFFFFFFF] * 22)["s"]
    assert after[:12] == [1, 0, 0xFFFFFFFF, 0x81FFFFFF, 0xFFFF, 0, 0, 0, 0, 0xFFFFFFFF, 0xFFFF, 0]


@pytest.mark.parametrize(
    ("params", "instructions", "scratch", "flags"),
    [
        ({"global_address": "s[20:21]"}, 13, "none", "scc"),
        ({"tensor_dim0_stride": "s[20:21]", "tensor_dim1_stride": "s[22:23]"}, 12, "none", "none"),
        ({"workgroup_mask": "s20", "early_timeout": "s21"}, 15, "s22", "scc"),
    ],
)
def test_how_long_the_code_is_and_what_it_uses(params, instructions, scratch, flags):
    text = gen.generate("tdm", params=params)
    assert len(code(text)) == instructions
    assert f"Scratch:      {scratch}\n// Flags set:    {flags}\n" in text


def test_pad_intervals():
    words = [encode(gen.load("tdm"), {"pad_interval": 2 << n, "pad_amount": 1}) for n in range(8)]
    assert [word[4] >> 20 for word in words] == [1 | n << 2 for n in range(8)]


def bits(**widths):
    return {name: st.integers(0, 2**width - 1) for name, width in widths.items()}


COMMON = bits(count=1, lds_address=32, global_address=57, workgroup_mask=16, tile_dim0=16)
COMMON |= bits(tensor_dim0=32, tensor_dim1=32, tensor_dim0_stride=48, tensor_dim1_stride=48)
COMMON |= {
    "element_bytes": st.sampled_from([1, 2, 4, 8]),
    "atomic_barrier_address": st.integers(0, 2**16 - 1).map(lambda n: 8 * n),
    "pad_interval": st.integers(0, 7).map(lambda n: 2 << n),
    "pad_amount": st.integers(1, 128),
    "early_timeout": st.booleans(),
}
RANK3 = bits(tile_dim1=16, tile_dim2=16, tensor_dim2=32)
RANK5 = RANK3 | bits(tensor_dim3=32, tensor_dim4=32, tile_dim3=16, tile_dim4=16)
MODES = [
    RANK5 | bits(tensor_dim2_stride=48, tensor_dim3_stride=48),
    RANK3 | bits(lds_increment=32, global_increment=48) | {"iterate_count": st.integers(1, 256)},
    *(
        {
            "gather_index_bits": st.just(width),
            "gather_rows": st.lists(
                st.integers(0, 2**width - 1), min_size=1, max_size=256 // width
            ),
        }
        for width in (16, 32)
    ),
]


@settings(max_examples=200)
@given(st.one_of(st.fixed_dictionaries(COMMON | mode) for mode in MODES))
def test_round_trip_over_each_range(fields):
    tdm = gen.load("tdm")
    words = encode(tdm, fields)
    decoded = decode(tdm, words)
    assert not decoded.problems
    assert fields == {name: decoded.fields.get(name, 0) for name in fields}  # 12 words lack some
    assert encode(tdm, decoded.fields) == words


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        *(
            (
                f"pad_interval={n} pad_amount=1",
                "pad_interval must be 2, 4, 8, 16, 32, 64, 128 or 256 dwords",
            )
            for n in (1, 48, 512)
        ),
        *(
            (f"pad_interval=2 pad_amount={n}", "pad_amount must be 1 to 128 dwords")
            for n in (0, 129)
        ),
        ("pad_amount=4", "go together"),
        ("pad_interval=4", "go together"),
        (f"tensor_dim0_stride={2**48}", "tensor_dim0_stride must be 0 to 2^48 - 1 elements"),
        (f"global_address={2**57}", "global_address must be 0 to 2^57 - 1 bytes"),
        ("tile_dim0=-1", "tile_dim0 must be 0 to 65535"),
        ("tile_dim0=true", "tile_dim0 must be 0 to 65535"),
        ("tile_dim0=[1]", "tile_dim0 must be 0 to 65535"),
        ("element_bytes=3", "element_bytes must be 1, 2, 4 or 8"),
        ("atomic_barrier_address=12", "in steps of 8"),
        ("gather_index_bits=32 gather_rows=[1,2,3,4,5,6,7,8,9]", "1 to 8 32-bit numbers"),
        ("gather_rows=[65536]", "0 to 65535"),
        ("gather_rows=[-1]", "0 to 65535"),
        ("gather_rows=5", "gather_rows must be a list"),
        ("gather_rows=[1] iterate_count=2", "one mode"),
        ("gather_rows=[1] tile_dim1=2", "tile_dim1 is not yours to set"),
        ("iterate_count=2 tile_dim3=1", "tile_dim3 does not go with"),
        ("lds_increment=2", "iterate_count must be given"),
        ("iterate_count=257", "1 to 256"),
        ("type=1", "not yours to set"),
        ("tile_dim5=1", "did you mean 'tile_dim"),
    ],
)
@pytest.mark.parametrize("command", ["encode", "generate"])
def test_a_bad_value(cli, command, fields, cause):
    result = cli(command, "tdm", *(f"-D{field}" for field in fields.split()))
    assert (result.status, result.out) == (2, "")
    assert cause in result.err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("tdm -D global_address=s[10:11]", "inside the descriptor being built"),
        ("tdm -D tile_dim0=v3", "registers such as s20"),
        ("tdm -D gather_index_bits=s20 -D gather_rows=[1]", "must be a constant"),
        ("tdm --base D=2", "multiple of 4"),
        ("tdm --base D=96", "s105"),
        ("tdm_store -D pad_interval=2 -D pad_amount=1", "loads only"),
        ("tdm_store -D workgroup_mask=1", "loads only"),
        ("tdm_load -D pad_interval=2 -D pad_amount=0", "1 to 128"),
        ("tdm_load -D tiles=21", "21 tiles reach byte 344064 of LDS, and gfx1250 has 327680"),
        ("tdm_load -D tiles=20 -D pad_interval=64 -D pad_amount=1", "of LDS"),
        ("tdm_store -D lds_address=311297", "reaches byte 327681 of LDS"),
        ("tdm_load -D atomic_barrier_address=327680", "past the 327680 bytes"),
        ("tdm_load -D tile_dim0=3 -D pad_interval=2 -D pad_amount=1", "whole dwords"),
        ("tdm_store -D gather_rows=[1024,3]", "never falls"),
        ("tdm_load -t gfx942", "It would on gfx1250"),
    ],
)
def test_code_that_cannot_be_built(cli, words, cause):
    result = cli(*words.split())
    assert result.status == 2
    assert cause in result.err


@pytest.mark.parametrize(
    "text",
    [
        "00000001 0 0 80000000 0 0 0 00400000 0 0 0 0",
        "0x1,0x0,0x0,0x80000000,\r\n0x0, 0x0, 0x0, 0X00400000,\r\n0,0,0,0\r\n",
        "$1 = {0x1, 0, 0, 0x8000_0000, 0, 0, 0, 0x400000, 0, 0, 0, 0}",
        "0x10 <d>:\t00000001 0 0 80000000\n0x20 <d+16>:\t0 0 0 400000\n0x30 <d+32>:\t0 0 0 0",
        "0x7ff0: 00000001 0 0 80000000\n0x8000: 0 0 0 400000\n0x8010: 0 0 0 0",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_words_as_people_paste_them(cli, text, encoding):
    result = cli("decode", "tdm", stdin=text.encode(encoding))
    assert result.status == 0
    assert "tile_dim0 64 elements" in " ".join(result.out.split())


@pytest.mark.parametrize(
    ("word", "value", "status", "remark"),
    [
        (0, "9", 1, "reserved bits are set: 3"),
        (0, "2", 1, "count (bits 1:0) is 2, which is illegal"),
        (3, "0", 1, "type (bits 127:126) is 0, and must be 2"),
        (4, "2000000", 1, "counts only when pad_enable"),
        (4, "80000", 1, "more than these 12 words"),
        (5, "123456789", 2, "not a 32-bit word"),
        (5, "0 0", 2, "12 or 20 words, not 13"),
    ],
)
def test_decode_points_out_what_is_wrong(cli, word, value, status, remark):
    words = ["1", "0", "0", "80000000"] + ["0"] * 8
    words[word] = value
    result = cli("decode", "tdm", *words)
    assert result.status == status
    assert remark in result.err


@pytest.mark.parametrize(
    ("along", "step", "dims"), [(0, 256, (3968, 1024)), (1, 64 * 8192, (4096, 960))]
)
def test_the_load_advances(llvm, along, step, dims):
    text = gen.generate("tdm_load", params={"tiles": 2, "along": along})
    assert sum(line.startswith("tensor_load_to_lds") for line in code(text)) == 2
    after = emulate(text, "gfx1250", s=[0] * 12 + [0xFFFFFF80, 7])["s"]
    fields = decode(gen.load("tdm"), after[:12]).fields
    assert fields["global_address"] == 0x7FFFFFF80 + step
    assert (fields["tensor_dim0"], fields["tensor_dim1"], fields["lds_address"]) == (*dims, 16384)


@pytest.mark.parametrize("spec", ["tdm_load", "tdm_store"])
@pytest.mark.parametrize(
    ("params", "groups"),
    [({}, 2), ({"tile_dim2": 2}, 4), ({"iterate_count": 1}, 4), ({"gather_rows": [1]}, 4)],
)
def test_two_or_four_groups(llvm, spec, params, groups):
    *_, transfer, wait = code(gen.generate(spec, params=params))
    assert (transfer.count("s["), wait) == (groups, "s_wait_tensorcnt 0")
    assert_passes(gen.check(spec, params=params))


UPDATE = """
- pack:
    layout: tdm
    into: D
    {}
    update: {{pad_interval: X, pad_amount: 3, tensor_dim1: X}}
"""
ARRAYS = "registers: {D: {file: s, shape: {n: 12}}, X: {file: s}, T: {file: s, clobbered: true}}"


@pytest.mark.parametrize("scratch", ["scratch: T", ""])
def test_update_keeps_the_other_fields(llvm, scratch):
    spec = block(UPDATE.format(scratch), ARRAYS, target="gfx1250")
    after = emulate(gen.generate(spec), "gfx1250", s=[0xFFEFFFFF] * 12 + [16])["s"]
    assert after[3:9] == [0xFFEFFFFF, 0x04FFFFFF, 0xFFEFFFFF, 0x0010FFFF, 0xFFEF0000, 0xFFEFFFFF]
    assert_passes(gen.check(spec))


def test_check_catches_wrong_packing_code(llvm):
    write(
        "chip.yaml",
        "extends: gfx1250\nrename: {s_pack_hl_b32_b16: s_pack_hh_b32_b16}",
        kind="target",
    )
    report = gen.check(
        "tdm", target="chip.yaml", params={"tensor_dim0": "s20", "tensor_dim1": "s21"}
    )
    assert "word 6 is" in messages(report)
    assert "tensor_dim1 is wrong" in messages(report)


@pytest.mark.parametrize(
    ("first", "then"),
    [("gather_rows: [1]", "iterate_count: 2"), ("iterate_count: 4", "tile_dim3: 7")],
)
def test_an_update_keeps_to_the_mode(first, then):
    step = "- pack: {{layout: tdm, into: D, {}: {{{}}}}}\n"
    steps = step.format("set", first) + step.format("update", then)
    with pytest.raises(gen.SpecError, match=r"one mode|does not go with"):
        gen.generate(block(steps, ARRAYS.replace("12", "20"), target="gfx1250"))


def test_an_edited_copy_is_the_one_that_is_packed(cli):
    cli("init", "tdm", "tdm_load")
    Path("specs/tdm.yaml").write_text(
        Path("specs/tdm.yaml").read_text().replace("value: 2", "value: 3")
    )
    assert "0xc0000000" in gen.generate("specs/tdm_load.yaml")


def test_a_targets_overlay(cli):
    write("b0.yaml", "extends: tdm\nfields: {type: {value: 1}}", kind="layout")
    write("chip.yaml", "extends: gfx1250\nlayouts: {tdm: b0.yaml}", kind="target")
    assert "| type | 127:126 | = 1 |" in gen.generate(
        "tdm", target="chip.yaml", template="markdown"
    )
    write("chip.yaml", "extends: gfx1250\nlayouts: {tdn: b0.yaml}", kind="target")
    assert "did you mean 'tdm'" in cli("tdm_load", "-t", "chip.yaml").err


def test_a_sweep_skips_illegal_values(cli):
    cli("tdm", "-Dpad_amount=1", "-Dpad_interval=2..8", "-Dglobal_address=s[20:21],s[22:23]")
    assert len(list(Path("build").iterdir())) == 6


@pytest.mark.parametrize(
    "options", ["tiles=20", "lds_address=311296", "gather_rows=[3,1024]", "gather_rows=[1023,3]"]
)
def test_what_just_keeps_the_guides_rules(cli, options):
    assert cli("tdm_load", "-D", options, "--strict").status == 0


def test_an_empty_tile_gets_a_warning(cli):
    result = cli("tdm_store", "-Dtile_dim0=0")
    assert (result.status, "warning: with tile_dim0 = 0" in result.err) == (0, True)


def test_at_most_11_transfers_are_in_flight():
    in_flight = most = 0
    for line in code(gen.generate("tdm_load", params={"tiles": 20})):
        in_flight += line.startswith("tensor_load")
        if line.startswith("s_wait_tensorcnt"):
            in_flight = min(in_flight, int(line.split()[1]))
        most = max(most, in_flight)
    assert (most, in_flight) == (11, 0)
