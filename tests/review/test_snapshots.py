"""Review sees every change, and no snapshot is lost."""

from pathlib import Path

import pytest
from support import ROOT, block, run, tool, write


def test_the_shipped_snapshots_are_current(cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    result = cli("snapshot", "--strict")
    assert result.status == 0, result.out + result.err


@pytest.fixture
def project(cli):
    block("- asm: s_nop 0 // a", "cases: {one: {}, two: {}}", name="specs/t.yaml")
    block("- asm: s_nop 1", name="specs/other.yaml")
    assert "missing: tests/snapshots/t.one.s" in cli("snapshot").out
    assert cli("snapshot", "--update").status == 0
    assert cli("snapshot").status == 0


@pytest.mark.parametrize(
    ("asm", "row"),
    [("s_nop 0 // b", "t.one comments only 1 -> 1"), ('"s_nop 0\\ns_nop 2"', "t.one code 1 -> 2")],
)
def test_a_changed_snapshot(cli, project, asm, row):
    block(f"- asm: {asm}", "cases: {one: {}, two: {}}", name="specs/t.yaml")
    result = cli("snapshot")
    assert result.status == 1
    assert "\n-s_nop 0 // a\n" in result.out
    assert "snapshot --update" in result.out
    assert row in " ".join(result.out.split())
    markdown = cli("snapshot", "--markdown").out
    assert "| t.one | " in markdown
    assert "```diff\n--- a/tests/snapshots/t.one.s" in markdown


def test_update_removes_only_its_own_orphans(cli, project):
    folder = Path("tests/snapshots")
    (folder / "t.mine.s").write_text("by hand")
    (folder / "t.copy.s").write_text((folder / "t.two.s").read_text())
    block("- asm: s_nop 0 // a", "cases: {one: {}}", name="specs/t.yaml")
    assert "orphaned: tests/snapshots/t.two.s" in cli("snapshot", "specs/t.yaml").out
    cli("snapshot", "--update", "specs/t.yaml")
    assert {p.name for p in folder.iterdir()} == {
        "other.default.s",
        "t.one.s",
        "t.mine.s",
        "t.copy.s",
    }
    Path("specs/other.yaml").unlink()
    cli("snapshot", "--update")
    assert not (folder / "other.default.s").exists()


def test_a_folder_of_ones_own(cli):
    block("- asm: s_nop 0", name="mine/t.yaml")
    assert (
        "snapshot --update --dir 'my snaps' mine"
        in cli("snapshot", "--dir", "my snaps", "mine").out
    )
    cli("snapshot", "--update", "--dir", "my snaps", "mine")
    assert Path("my snaps/t.default.s").exists()


def names():
    return sorted(path.name for path in Path("tests/snapshots").iterdir())


def test_updating_one_folder_keeps_the_snapshots_of_another(cli):
    block("- asm: x", name="amd/a.yaml")
    block("- asm: y", name="intel/b.yaml")
    for folder in ("amd/", "intel/"):
        cli("snapshot", "--update", folder)
    assert names() == ["a.default.s", "b.default.s"]
    Path("amd/a.yaml").unlink()
    cli("snapshot", "--update", "intel/")
    assert names() == ["b.default.s"]


def test_two_specs_cannot_share_a_snapshot(cli):
    cli("snapshot", "--update", block("- asm: x", name="amd/a.yaml"))
    result = cli("snapshot", "--update", block("- asm: y", name="intel/a.yaml"))
    assert "is the snapshot of amd/a.yaml" in result.err
    assert Path("tests/snapshots/a.default.s").read_text().endswith("\nx\n")


def test_a_line_that_no_case_reaches(cli):
    steps, head = "- asm: x\n- {when: wide, use: s}", "params: {wide: {default: false}}\n"
    head += "snippets: {s: [asm: y]}\n"
    result = cli("snapshot", "--update", "--strict", block(steps, head))
    assert (result.status, result.err.count("no case reaches this line")) == (1, 1)
    assert result.err.startswith("t.yaml:10:")
    block(steps, head + "cases: {wide: {params: {wide: true}}}")
    assert cli("snapshot", "--update", "--strict", "t.yaml").status == 0


def test_a_child_that_refuses_a_shipped_case_goes_on(cli):
    write("t.yaml", "extends: f32\nrequire: [{that: tile_m != 3, message: not three}]")
    result = cli("snapshot", "--update", "t.yaml")
    assert (result.status, "case 'odd' is left out: not three" in result.err) == (0, True)


def test_a_child_that_narrows_a_parameter_goes_on(cli):
    write("t.yaml", "extends: f32\nparams: {tile_m: {min: 4}}")
    result = cli("snapshot", "--update", "t.yaml")
    assert (result.status, "case 'odd' is left out: tile_m must be" in result.err) == (0, True)


def test_against_a_commit(cli, project):
    git = [tool("git"), "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in ("init -q", "add .", "commit -qm base"):
        run(*git, *words.split())
    assert "3 snapshots as in HEAD" in cli("snapshot", "--against", "HEAD").out
    block("- asm: s_nop 5", "cases: {one: {}, three: {}}", name="specs/t.yaml")
    assert cli("snapshot", "--against", "HEAD").status == 1
    cli("snapshot", "--update")
    result = cli("snapshot", "--against", "HEAD", "--markdown")
    assert result.status == 0
    for text in ("| t.one | code |", "| t.three | added |", "| t.two | removed |", "\n+s_nop 5\n"):
        assert text in result.out
    for revision in ("nowhere", "--output=made"):
        assert "cannot find the commit" in cli("snapshot", f"--against={revision}").err
    assert not Path("made").exists()
