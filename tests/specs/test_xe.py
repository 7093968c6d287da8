"""Intel Xe: oneDNN's choices, the scoreboard, and what iga64 lets through."""

import random
import re
from pathlib import Path

import numpy as np
import pytest
from emulating import bare_listing, chip, emulate
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st
from support import XE, assert_passes, check_text, code, messages, reference, run

import gen
from gen.analysis import Assembly, Binder, Origin, Scoreboard, build_cfg
from gen.analysis.syntax.xe import read_instruction
from gen.errors import Refused

ROWS = reference("xe_selection")["rows"]


def needs_conversion(row):
    a, is_mad = row["a"], row["kind"] == "mad"
    return (
        a in ("bf8", "hf8", "f4_e2m1", "i32", "u32")
        or (is_mad and (a in ("i8", "u8") or "bf16" in (a, row["c"])))
        or (a == "f64" and row["target"] not in ("xehpc", "xe2", "xe3"))
    )


@pytest.mark.parametrize("target", XE)
def test_the_whole_table(iga, target):
    spec = gen.load("xe_fma")
    for row in (row for row in ROWS if row["target"] == target):
        selection = {"target": target, "params": {f"type_{x}": row[x] for x in "abc"}}
        if needs_conversion(row):
            with pytest.raises(gen.SpecError, match="conversion"):
                gen.generate(spec, **selection)
        else:
            first = code(gen.generate(spec, **selection))[0]
            assert re.match(rf"{row['kind']}(\.8x8)? \({row['simd']}\|", first)
            assert_passes(gen.check(spec, **selection))


LISTED = {(row["target"], row["a"], row["b"], row["c"]) for row in ROWS}
TYPE = st.sampled_from(sorted({row["c"] for row in ROWS}))


@settings(max_examples=400)
@given(target=st.sampled_from(XE), a=TYPE, b=st.none() | TYPE, c=TYPE)
def test_nothing_outside_the_table_generates(target, a, b, c):
    assume((target, a, b or a, c) not in LISTED)
    with pytest.raises(gen.SpecError, match=r"it has: .*f32 f32 f32"):
        gen.generate("xe_fma", target=target, params={"type_a": a, "type_b": b or a, "type_c": c})


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-D type_a=f32 -D simd=12", "power of two"),
        ("-D type_a=f32 -D simd=64", "at most 32"),
        ("-D type_a=f32 -D simd=32 -t xelp", "none may pass two"),
        ("-D simd=8", "is 16, not 8"),
        ("-D repeat=9", "1 to 8"),
        ("-p dpasw", "It would on xehp, xehpg"),
        ("-D tile_m=4 -D tile_n=4", "-D grfs=256"),
        ("-t xelp -D grfs=256", "one of 128"),
    ],
)
def test_a_refusal(cli, words, cause):
    result = cli("xe_fma", *words.split())
    assert result.status == 2
    assert cause in result.err


def test_a_whole_block_as_ngen_writes_it():
    lines = code(gen.generate("xe_fma", params={"type_a": "bf16", "unroll": 2}))
    assert lines[2:6] == [
        "dpas.8x8 (16|M0) r68:f r68:f r12:bf r36.0:bf {Atomic}",
        "dpas.8x8 (16|M0) r76:f r76:f r12:bf r40.0:bf {$1}",
        "(W) sync.nop null {$0.dst}",
        "dpas.8x8 (16|M0) r52:f r52:f r20:bf r44.0:bf {Atomic}",
    ]


def test_dpasw_has_half_of_src2():
    assert "src2 (B):   16 x 4 f16, 128 bytes" in gen.generate("xe_fma", target="xehpg")
    assert "src2 (B):   16 x 8 f16, 256 bytes" in gen.generate(
        "xe_fma", target="xehpg", pattern="dpas"
    )


TILES = st.fixed_dictionaries(
    {
        "tile_m": st.sampled_from([1, 2, 3, 5, 9]),
        "tile_n": st.sampled_from([1, 2, 3, 7, 18]),
        "unroll": st.integers(1, 3),
        "repeat": st.sampled_from([1, 2, 3, 8]),
        "type_a": st.sampled_from(["i8", "f16", "tf32", "f64", "i16"]),
    },
    optional={"simd": st.sampled_from([1, 4, 8, 16])},
)


@pytest.mark.parametrize("target", XE)
@settings(max_examples=14)
@given(params=TILES, pattern=st.sampled_from(["best", "dpasw", "dpas", "dp4a", "mad"]))
def test_any_tile(iga, target, params, pattern):
    params = params | {"grfs": 128 if target == "xelp" else 256}
    try:
        assert_passes(gen.check("xe_fma", target=target, pattern=pattern, params=params))
    except Refused:
        reject()


@pytest.mark.parametrize(
    ("target", "params"),
    [
        ("xehpc", {"tile_m": 3, "tile_n": 2, "repeat": 2}),
        ("xehpg", {"tile_m": 5, "tile_n": 4, "repeat": 2}),  # 20 chains of one, 16 tokens
        ("xehpc", {"tile_m": 5, "tile_n": 1}),
        ("xehpc", {"tile_m": 3, "tile_n": 2, "type_a": "f32"}),
    ],
)
def test_no_wait_can_be_dropped(iga, target, params):
    selection = {"target": target, "params": params | {"unroll": 2, "drain": False, "grfs": 256}}
    text = gen.generate("xe_fma", **selection)
    assert_passes(check_text("xe_fma", text, **selection))
    for wait in re.finditer(r"(?m)^\(W\) sync.*| \{\w?@\d\}$", text):
        assert not check_text("xe_fma", text[: wait.start()] + text[wait.end() :], **selection).ok


def test_more_chains_than_tokens(iga):
    write_small = "version: 2\nkind: target\nextends: xehpc\nlet: {tokens: 3}"
    Path("few.yaml").write_text(write_small)
    selection = {
        "target": "few.yaml",
        "params": {"tile_m": 4, "unroll": 2, "repeat": 2, "drain": False},
    }
    assert_passes(gen.check("xe_fma", **selection))
    waits = [line for line in code(gen.generate("xe_fma", **selection)) if "sync" in line]
    assert waits == ["(W) sync.nop null {$1.dst}", "(W) sync.nop null {$2.dst}"]


def automatic(iga, lines, target):
    Path("a.asm").write_text(
        "\n".join(re.sub(r"\{.*", "", line) for line in lines if "sync" not in line)
    )
    platform = f"-p={chip(target).cpu}"
    run(iga, platform, "-a", "-Xauto-deps", "a.asm", "-o", "a.bin")
    return [
        " ".join(line.split())
        for line in run(iga, platform, "-d", "a.bin").splitlines()[1:]
        if line.strip()
    ]


def annotations(lines):
    return ["".join(re.findall(r"\{.*\}", line)) for line in lines]


@pytest.mark.parametrize(
    ("target", "pattern", "type_a"),
    [
        ("xelp", "mad", "f32"),
        ("xelp", "dp4a", "i8"),
        ("xehp", "mad", "f16"),
        ("xehpg", "dp4a", "u8"),
        ("xehpc", "mad", "f32"),
        ("xehpc", "mad", "i16"),
        ("xehpc", "mad", "f64"),
    ],
)
def test_distances_match_iga(iga, target, pattern, type_a):
    for tile in range(1, 17):
        params = {"type_a": type_a, "tile_m": 1, "tile_n": tile, "unroll": 3, "drain": False}
        ours = code(gen.generate("xe_fma", target=target, pattern=pattern, params=params))
        wanted = annotations(automatic(iga, ours, target))[: len(ours)]
        if type_a == "f64" and tile in (13, 14):  # as oneDNN and IGC have it
            wanted = [""] * tile + ["{L@7}"] * 2 * tile
        assert annotations(ours) == wanted, tile


@pytest.mark.parametrize("target", ["xehp", "xehpg"])
def test_chains_match_iga(iga, target):
    ours = code(
        gen.generate("xe_fma", target=target, pattern="dpas", params={"unroll": 2, "drain": False})
    )
    theirs = automatic(iga, ours, target)[: len(ours)]

    # iga takes a new token for each chain, where we take the same again.
    def shape(lines):
        return [re.sub(r"\$\d+\}", "$n}", text) for text in annotations(lines)]

    assert shape(ours) == shape(theirs)


MAD = "mad (16|M0) r40.0<1>:f r40.0<1;0>:f r10.0<1;0>:f r20.1<0>:f"
DPAS = "dpas.8x8 (16|M0) r40:f r40:f r10:bf r20.0:bf"
OTHER = MAD.replace("r40", "r50")


@pytest.mark.parametrize(
    ("target", "text", "finding"),
    [
        ("xehpc", f"{MAD}\n{MAD}", "`{F@1}`"),
        ("xehpc", f"{MAD}\n{OTHER}\n{MAD} {{F@3}}", "`{F@2}`"),
        ("xehpc", f"{MAD}\n{MAD} {{I@1}}", "`{F@1}`"),
        ("xehpc", f"{MAD}\nmov (16|M0) r10.0<1>:d 0:d", "`{F@1}`"),
        ("xehpc", f"{MAD} {{$1}}", "claims no token"),
        ("xehpc", MAD.replace(":f", ":df").replace("16|", "32|"), "two registers"),
        ("xehpc", MAD.replace(":f", ":d"), "src2 cannot be"),
        ("xehpc", MAD.replace("r10.0", "r10.1").replace("16|", "8|"), "same offset"),
        ("xehpg", MAD.replace(":f", ":df").replace("16|", "8|"), "f64"),
        ("xelp", MAD.replace(":f", ":df").replace("16|", "8|"), "iga64 warning"),
        ("xelp", MAD.replace("r10", "r127"), "runs past r127"),
        ("xehpc", f"{DPAS} {{$0}}\n{DPAS} {{$1}}", "{$0.dst}"),
        ("xehpc", f"{DPAS} {{$0}}\nsync.nop null {{$0.src}}\n{DPAS} {{$1}}", "{$0.dst}"),
        ("xehpc", f"{DPAS} {{$0}}\nmov (16|M0) r10.0<1>:d 0:d", "still in use"),
        ("xehpc", f"{DPAS} {{Atomic}}\n{DPAS} {{$0}}", "still in use"),
        ("xehpc", f"{DPAS} {{$0}}\nsync.allwr ()\n{DPAS} {{$1}}", "{$0.dst}"),
        ("xehpc", f"{DPAS} {{$0}}\nsync.allwr 0x2\n{DPAS} {{$1}}", "{$0.dst}"),
        ("xehpc", f"{DPAS} {{Atomic}}", "right after it"),
        ("xehpc", f"{DPAS} {{Atomic}}\n{MAD}", "right after it"),
        ("xehpc", DPAS, "claims a token"),
        ("xehpg", f"{DPAS} {{$0}}", "must be 8 on xehpg"),
        ("xehpc", f"{DPAS} {{$0}}".replace("8x8", "4x8"), "depth must be 8"),
        ("xehpc", f"{DPAS} {{$0}}".replace("r20.0", "r20.8"), "src2 a row"),
        ("xehpc", f"{DPAS} {{$0}}".replace("r10", "r36"), "overlaps"),
        ("xehpc", f"{DPAS} {{$0}}".replace("r10:bf", "r10:hf"), "of one type"),
        ("xehpc", f"{DPAS} {{$0}}".replace("r40", "r124"), "runs past r127"),
        ("xehpg", f"{DPAS} {{$16}}".replace("16|", "8|"), "silently"),
        ("xehpc", f"(f0.0) {DPAS} {{$0}}", "silently"),
        ("xehpc", f"{DPAS} {{$32}}", "iga64"),
        ("xe2", f"{DPAS} {{$16}}", "16 tokens"),
    ],
)
def test_what_iga64_lets_through(iga, target, text, finding):
    Path("bare.yaml").write_text("version: 2\nkind: block\ntarget: xehpc")
    assert finding in messages(check_text("bare.yaml", text, target=target))


def test_an_unknown_platform_is_reported_as_such(iga):
    report = gen.check("xe_fma", target="xe3")
    assert "as 12p72, not as xe3" in report.checked["assembled"]
    assert "that it assembles for xe3" in report.not_checked[0]


@pytest.mark.parametrize(("op", "rows_a_thread"), [("dpas", 8), ("dpasw", 4)])
def test_a_systolic_product_against_numpy(iga, op, rows_a_thread):
    numbers = np.random.default_rng(3)
    w = numbers.integers(-128, 128, (2, 32, 8), np.int8)  # thread, k, channel
    x = numbers.integers(0, 256, (2, 8, 32), np.uint8)  # thread, row, k
    packed = w.reshape(2, 8, 4, 8).transpose(0, 1, 3, 2).reshape(2, -1)
    registers = (
        np.concatenate([packed.view(np.uint8), x.reshape(2, -1)], axis=1).copy().view(np.uint32)
    )
    after = emulate(
        f"{op}.8x8 (8|M0) r16:d null:d r0:b r8.0:ub {{$0}}", "xehpg", lanes=2, r=registers.T
    )["r"]
    rows = x if op == "dpas" else x[:, :rows_a_thread].reshape(1, 8, 32)
    assert np.array_equal(after[128:192].T.view(np.int32).reshape(2, 8, 8), rows.astype(int) @ w)


def test_mad_and_dp4a_by_hand(iga):
    text = (
        "mad (2|M0) r1.0<1>:d r0.0<1;0>:d r0.0<4;2>:w r0.6<0>:w\ndp4a "
        "(1|M0) r2.0<1>:d 5:w r0.2<1;0>:d r0.2<0>:ud"
    )
    after = emulate(text, "xelp", r=[10, 20, 0x02FF, 3])["r"]
    assert (after[8:10], after[16]) == ([40, 80], (5 - 255 + 4) % 2**32)


def test_two_halves_of_a_register_do_not_wait_for_each_other(iga):
    halves = [f"mad (8|M{n}) r6.{n}<1>:f r6.{n}<1;0>:f r4.{n}<1;0>:f r5.0<0>:f" for n in (0, 8)]
    text = "\n".join([*halves, "mov (16|M0) null<1>:f r6.0<1;1,0>:f {F@1}"])
    params = {"type_a": "f32", "simd": 16, "tile_m": 1, "tile_n": 1}
    assert_passes(check_text("xe_fma", text, params=params))


def mixed(chance, target):
    """Two instructions, often on one register, with others between. All of it assembles."""
    f64 = ["df"] * chip(target).features["f64"]
    integers, floats = ["w", "d", "ud", *["q", "uq"] * (target != "xelp")], ["hf", "f", *f64]

    def line(registers, types=None):
        mnemonic = chance.choice(["mov", "mov", "add", "mul"])
        types = types or (
            integers + floats if mnemonic == "mov" else chance.choice([integers, floats])
        )
        d, *sources = (f"r{chance.choice(registers)}.0<1>:{chance.choice(types)}" for _ in range(3))
        sources = [source.replace("<1>", "<1;1,0>") for source in sources]
        return f"{mnemonic} (4|M0) {d} {' '.join(sources[: 1 + (mnemonic != 'mov')])}"

    first, count = line([10, 12]), chance.choice([0, 1, 3, 6, 8, 9, 10, 11, 12, 13, 14, 15])
    same = re.sub(r"r\d+", "r100", first)
    between = [same if chance.random() < 0.85 else line([100]) for _ in range(count)]
    between = [text.replace("r100", f"r{20 + 2 * n}", 1) for n, text in enumerate(between)]
    return [first, *between, line([10, 12])]


def hazards_in(programs, target):
    for lines in programs:
        instructions = [read_instruction(line, Origin(chip(target).loc)) for line in lines]
        cfg = build_cfg(Binder(bare_listing(target)), Assembly("", [], instructions))
        scoreboard = Scoreboard(cfg)
        scoreboard.solve()
        yield [problem.message for problem, _ in scoreboard.problems()]


@pytest.mark.parametrize("target", ["xelp", "xehp", "xehpg", "xelpg", "xehpc"])
def test_random_sequences_of_mixed_types_match_iga(iga, target):
    """Its waits are enough for us. Without them, we ask for the very same."""
    chance, waits = random.Random(target), set()
    for _ in range(150):
        lines = mixed(chance, target)
        theirs = automatic(iga, lines, target)[: len(lines)]
        with_waits, without = hazards_in([theirs, lines], target)
        ours = [re.search(r"`(.*)`", message)[1] for message in without]
        wanted = list(filter(None, annotations(theirs)))
        is_beyond_igas_12 = target == "xehpc" and ours == ["{L@7}"] and len(lines) > 13
        assert is_beyond_igas_12 or (ours, with_waits) == (wanted, []), "\n".join(theirs)
        waits.update(wanted)
    assert len(waits) > (3 if target == "xelp" else 8)
