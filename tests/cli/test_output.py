"""Files and sweeps."""

import csv
import os
import sys
from pathlib import Path

import pytest
from support import ROOT, block, write

import gen


def test_the_default_output(cli):
    result = cli("i8_hpa")
    assert (
        result.err == "build/i8_hpa.gfx90a.s: pattern reference, 34 instructions, 24 v registers\n"
    )
    text = Path("build/i8_hpa.gfx90a.s").read_text()
    assert text == gen.generate("i8_hpa") == cli("i8_hpa", "-o", "-").out
    assert str(ROOT) not in text


def test_an_unchanged_file_is_left_alone(cli):
    cli("f32", "-o", "x.s")
    os.utime("x.s", (1, 1))
    assert "(unchanged)" in cli("f32", "-o", "x.s").err
    assert Path("x.s").stat().st_mtime == 1


def test_a_failed_write_keeps_the_old_file(cli, monkeypatch):
    def disk_full(path, content):
        with path.open("wb") as file:
            file.write(content[:10])
        raise OSError(28, "No space left on device")

    Path("x.s").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", disk_full)
    assert "No space left" in cli("f32", "-o", "x.s").err
    assert [(p.name, p.read_text()) for p in Path().iterdir()] == [("x.s", "old")]


def test_an_input_is_never_overwritten(cli):
    spec = block("- asm: x")
    assert "overwrite an input" in cli(spec, "-o", spec).err
    assert spec.read_text().startswith("version")


@pytest.mark.parametrize("option", ["-o", "--csv", "--depfile"])
@pytest.mark.parametrize("name", ["mine.yaml", "MINE.YML", "mine.s.j2", "link.s"])
def test_no_output_replaces_a_spec_or_a_template(cli, option, name):
    kept = write("mine.yaml" if name == "link.s" else name, "extends: f64")
    Path("link.s").symlink_to("mine.yaml")
    assert "would overwrite a" in cli("f32", option, name).err
    assert kept.read_text().endswith("extends: f64")


@pytest.mark.parametrize(
    "options",
    [
        "-o x.s --csv x.s",
        "-o x.s --depfile ./x.s",
        "--csv x --depfile x",
        "--csv build/f32.gfx90a.s",
    ],
)
def test_no_output_replaces_another(cli, options):
    assert "two outputs" in cli("f32", *options.split()).err
    assert not list(Path().iterdir())


def test_a_sweep_names_its_files_and_skips_what_is_refused(cli):
    result = cli(
        "f16", "-t", "gfx900,gfx942", "-D", "tile_m=1..2,200", "-D", "unroll=2", "--csv", "x.csv"
    )
    assert result.status == 0
    names = sorted(path.name for path in Path("build").iterdir())
    assert names == ["f16.gfx900.tile_m-2.s", "f16.gfx942.tile_m-2.s"]
    rows = list(csv.DictReader(Path("x.csv").read_text().splitlines()))
    assert [(r["tile_m"], r["instructions"], r["registers"]) for r in rows[:3]] == [
        ("1", "", ""), ("2", "10", "10"), ("200", "", ""),
    ]  # fmt: skip
    assert "must be even" in rows[0]["refused"]
    assert "needs 604" in rows[2]["refused"]


def test_a_sweep_fails_if_nothing_is_left(cli):
    assert cli("f16", "-D", "tile_m=1,3").status == 2


def test_a_list_is_one_value(cli):
    spec = block("- asm: x {{ rows }}", "params: {rows: {default: [0]}}")
    assert "x [1,2]" in cli(spec, "-D", "rows=[1, 2]", "-o", "-").out
    cli(spec, "-D", "rows=[1,2],[3]")
    assert sorted(os.listdir("build")) == ["t.gfx90a.rows-1_2.s", "t.gfx90a.rows-3.s"]  # noqa: PTH208


def test_csv_text_stays_text(cli):
    spec = block(
        "- asm: x", "params: {n: {default: 0}}\nrequire: [{that: n, message: '=1+1, \"a\"'}]"
    )
    cli(spec, "-D", "n=0,1", "--csv", "x.csv")
    assert next(csv.DictReader(Path("x.csv").read_text().splitlines()))["refused"] == '\'=1+1, "a"'


def test_annotate(cli):
    spec = block("- for: {i: 2}\n  asm: x {{ i }}")
    assert cli(spec, "--annotate", "-o", "-").out.endswith("x 1  // t.yaml:8 i = 1\n")


def test_colour_and_progress_only_on_a_terminal(cli, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b" not in cli("nowhere").err
    monkeypatch.setattr(type(sys.stderr), "isatty", lambda _: True, raising=False)
    assert "\x1b[1;31merror:" in cli("nowhere").err
    clock = iter(range(1000))
    monkeypatch.setattr("time.monotonic", lambda: next(clock))
    assert "generated 2 of 3" in cli("f32", "-D", "unroll=1..3").err
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[1;31m" not in cli("nowhere").err


def test_a_long_sweep_is_the_same_on_every_core(cli):
    cli("f32", "-D", "tile_m=1..15", "-D", "tile_n=1..15", "--csv", "x.csv", "--depfile", "x.d")
    rows = list(csv.DictReader(Path("x.csv").read_text().splitlines()))
    assert [(int(r["tile_m"]), int(r["tile_n"])) for r in rows] == [
        (m, n) for m in range(1, 16) for n in range(1, 16)
    ]
    assert len(list(Path("build").iterdir())) == 225
    assert Path("build", rows[200]["file"]).read_text() == gen.generate(
        "f32", params={"tile_m": 14, "tile_n": 6}
    )
    assert "overlap_guards.j2" in Path("x.d").read_text()


def test_a_mistake_late_in_a_long_sweep_is_named(cli):
    result = cli(
        block("- asm: x {{ 1 // (n - 250) }}", "params: {n: {default: 0}}"), "-D", "n=1..300"
    )
    assert result.status == 2
    assert result.err.startswith("t.yaml:7:")
    assert not list(Path("build").glob(".*"))
