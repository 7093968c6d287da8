"""An LDS array's `pad` and `swizzle`, its banks, and the pictures of `show`."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from emulating import emulate
from support import block, code, messages

import gen

HEAD = """kernel:
  threads: %d
  lds:
    Before: {type: u8, shape: {n: 32}}
    Tile: %s
registers: {Thread: {file: v, base: 0}, At: {file: v}, Data: {file: v, size: 4, align: 2}}
"""
TILE = "{type: f16, shape: {k: 32, row: 8, half: 2}, %s}"


def by_hand(k, row, half, pad, piece, rows, shift):
    number, within = divmod(2 * k, piece)
    return 32 + (8 * half + row) * (64 + pad) + (number ^ row % rows // 2**shift) * piece + within


@pytest.mark.parametrize("layout", [(0, 16, 4, 0), (6, 16, 1, 0), (16, 16, 8, 1), (0, 4, 16, 0)])
def test_one_layout_now_and_at_run_time(layout, llvm):
    tile = TILE % ("pad: %d, swizzle: {bytes: %d, rows: %d, shift: %d}" % layout)  # noqa: UP031
    steps = "- {for: {half: 2, row: 8, k: 32}, asm: 'x {{ Tile[k, row, half] }}'}"
    wanted = [by_hand(n % 32, n // 32 % 8, n // 256, *layout) for n in range(512)]
    assert code(gen.generate(block(steps, HEAD % (64, tile)), template="plain")) == [
        f"x {n}" for n in wanted
    ]
    steps = "- set: {At: 'Tile[Thread % 32, Thread // 32 % 8, Thread // 256]'}"
    text = gen.generate(block(steps, HEAD % (64, tile)), template="plain")
    assert emulate(text, "gfx90a", waves=512, v=[range(512)])["v"][1].tolist() == wanted


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ("pad: 3", "multiple of an element's 2"),
        ("swizzle: {bytes: 16, rows: 8}", "8 pieces of 16 bytes, and a row of Tile has 64"),
        ("swizzle: {bytes: 16, rows: 3}", "power of two"),
        ("swizzle: {bytes: 1, rows: 2}", "whole elements"),
        ("swizzle: {bytes: 16, rows: 4, shift: 9}", "shifts away all"),
        ("swizzle: {rows: 2}", "needs 'bytes'"),
        ("swizzle: {bytes: 16, rows: 4}", "repeats every 4 rows, so elements 2 apart"),
    ],
)
def test_a_layout_that_cannot_be(layout, message):
    with pytest.raises(gen.SpecError, match=message):
        gen.generate(block("- asm: x {{ Tile.down[2] }}", HEAD % (64, TILE % layout)))


def test_a_race_names_the_element_through_the_layout(llvm):
    steps = "- set: {At: 'Tile[8, 5, 1]'}\n- asm: ds_write_b32 {{ At }}, {{ Thread }}"
    spec = block(steps, HEAD % (128, TILE % "pad: 16, swizzle: {bytes: 16, rows: 4}"))
    assert "(Tile[8,5,1])" in messages(gen.check(spec))


def reading(address, bits, target):
    steps = f"- set: {{At: '{address}'}}\n"
    steps += f"- asm: ds_read_b{bits} {{{{ Data[0:{bits // 32}] }}}}, {{{{ At }}}}"
    lanes = 64 if target.startswith("gfx9") else 32
    return block(
        steps, "waits: auto\n" + HEAD % (lanes, "{type: u8, shape: {n: 32768}}"), target=target
    )


def drawn(cli, *arguments):
    result = cli("show", *arguments)
    assert result.status == 0, result.err
    return ElementTree.fromstring(result.out)


def spans(*runs):
    return [lane for first, last in runs for lane in range(first, last + 1)]


# As others measured on an MI300X, an MI350X, a W7900 and an RX 9070 XT, and published.
@pytest.mark.parametrize(
    ("target", "bits", "banks", "with_lane_0"),
    [
        ("gfx942", 128, 32, spans((0, 3), (20, 23))),
        ("gfx950", 32, 64, spans((0, 63))),
        ("gfx950", 64, 64, spans((0, 31))),
        ("gfx950", 128, 64, spans((0, 3), (12, 15), (20, 27))),
        ("gfx1100", 64, 32, spans((0, 15))),
        ("gfx1100", 128, 32, spans((0, 3), (20, 23))),
        ("gfx1201", 128, 32, spans((0, 7))),
    ],
)
def test_the_lanes_that_are_served_together(target, bits, banks, with_lane_0, cli, llvm):
    spec = reading(f"Tile[{4 * banks} * Thread]", bits, target)
    titles = [it.text for it in drawn(cli, spec, "--banks", "Tile").iterfind(".//{*}title")]
    in_bank = [int(t.split()[-1]) for t in titles if t.startswith("bank 8:")]  # Tile is at 32
    assert in_bank[: len(with_lane_0)] == with_lane_0
    phases = len(in_bank) // len(with_lane_0)
    assert gen.check(spec).counts == [f"t.yaml:8:14: {len(in_bank) - phases} LDS bank conflicts"]
    spec = reading(f"Tile[{bits // 8} * Thread]", bits, target)
    assert gen.check(spec).counts == ["no LDS bank conflict"]


def test_the_picture_of_a_fragment(cli):
    """32 x 32 sums on gfx942: four rows a lane, in runs of eight, as AMD's manual draws them."""
    picture = drawn(cli, "matrix", "-D", "shape=32x32", "--lanes")
    texts = [it.text for it in picture.iterfind(".//{*}text")]
    start = texts.index("c: f32 in C, with i down and j across") + 33
    for i in range(32):
        row = texts[start + 65 * i :][:65]
        assert row[1::2] == [str(j + 32 * (i // 4 % 2)) for j in range(32)]
        assert set(row[2::2]) == {f"r{i // 8 * 4 + i % 4}"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gemm --banks Tile", "unknown LDS array 'Tile'; did you mean"),
        ("gemm --banks TileA -t gfx1250", "banks of gfx1250 are not known"),
        ("f32 --lanes", "has a 'lane'"),
        ("--lanes", "give a spec"),
        ("matrix --lanes -o t.yaml", "would overwrite a spec"),
    ],
)
def test_a_picture_that_cannot_be_drawn(arguments, message, cli, llvm):
    Path("t.yaml").write_text("kind: block")
    result = cli("show", *arguments.split())
    assert (result.status, bool(re.search(message, result.err))) == (2, True)
