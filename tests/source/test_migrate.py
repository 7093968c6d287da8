"""A file of format 1 gives the code that it gave, before and after `migrate` rewrites it."""

import hashlib
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import ROOT, code

import gen

FROZEN = ROOT / "tests/format1"
GAVE = json.loads((FROZEN / "gave.json").read_text())


def digests(cli):
    found = {}
    for command in GAVE:
        result = cli(*shlex.split(command), "-o", "-")
        assert result.status == 0, result.err
        lines = filter(None, (line.split("//")[0].strip() for line in result.out.splitlines()))
        found[command] = hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]
    return found


def old(body, name="t.yaml", kind="block"):
    Path(name).write_text(f"version: 1\nkind: {kind}\n{body}\n")
    return name


def test_the_same_code_before_and_after(cli):
    shutil.copytree(FROZEN, ".", dirs_exist_ok=True)
    assert digests(cli) == GAVE
    before = {path: path.read_text() for path in Path().rglob("*.yaml")}
    assert f"{len(before)} files migrated" in cli("migrate", ".").out
    assert digests(cli) == GAVE
    for path, text in before.items():
        now = path.read_text()
        assert "version: 2" in now
        assert not re.search(r"also_require:|\bhalves\[|warn: t|cure:", now)
        assert re.findall(r"(?m)(?:^| )(# .*)", now) == re.findall(r"(?m)(?:^| )(# .*)", text)
    assert "0 files migrated" in cli("migrate", ".").out


def test_only_what_must_change_does(cli):
    shutil.copy(FROZEN / "own_tdm_store.yaml", "t.yaml")
    text = Path("t.yaml").read_text()
    cli("migrate", "t.yaml")
    wanted = text.replace("version: 1", "version: 2").replace("also_require", "require")
    assert Path("t.yaml").read_text() == wanted


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_saved_as_it_was(cli, encoding):
    text = "version: 1\r\nkind: target\r\nextends: gfx942   # µ\r\ntables: {mine: 1}\r\n"
    Path("t.yaml").write_bytes(text.encode(encoding))
    assert cli("migrate", "t.yaml").status == 0
    wanted = text.replace("1\r", "2\r").replace("ext", "declares: {tables: [mine]}\r\next")
    assert Path("t.yaml").read_bytes() == wanted.encode(encoding)


def test_no_file_changes_if_one_has_a_mistake(cli):
    good = old("extends: f32", "good.yaml")
    bad = old("extends: gfx942\ntables: {lds_byte: 1}", "bad.yaml", "target")
    result = cli("migrate", good, bad)
    assert (result.status, "did you mean 'lds_bytes'" in result.err) == (2, True)
    assert "version: 1" in Path(good).read_text()


def test_a_target_with_no_triple_is_amds(cli, llvm):
    shutil.copy(FROZEN / "chips/own_root.yaml", ".")
    spec = old("target: own_root.yaml\npatterns: {p: {steps: [asm: s_nop 0]}}")
    assert "assembled" in gen.check(spec).checked
    text = Path("own_root.yaml").read_text()
    Path("own_root.yaml").write_text(text.replace("version: 1", "version: 2"))
    assert "needs 'triple'" in cli("check", spec, "-t", "own_root.yaml").err


RULE = "[{that: tile_m <= 8, message: small tiles}]"


@pytest.mark.parametrize("is_rewritten", [False, True])
@pytest.mark.parametrize(
    ("keys", "odd_is_refused"),
    [
        (f"require: {RULE}", True),
        (f"also_require: {RULE}", True),
        (f"require: []\nalso_require: {RULE}", False),
        (f"also_require: {RULE}\nrequire: null", False),
        (f"patterns: {{packed: {{require: [], also_require: {RULE}}}}}", False),
        (f"patterns: {{packed: {{also_require: {RULE}, require: []}}}}", False),
    ],
)
def test_a_childs_rules(cli, keys, odd_is_refused, is_rewritten):
    spec = old(f"extends: f16\n{keys}")
    assert not is_rewritten or cli("migrate", spec).status == 0
    assert ("must be even" in cli(spec, "-Dtile_m=3").err) == odd_is_refused
    assert "small tiles" in cli(spec, "-Dtile_m=10").err


def test_a_rule_that_a_child_once_dropped_says_how_to_drop_it(cli):
    assert (
        "start its list with null" in cli(old(f"extends: f16\nrequire: {RULE}"), "-Dtile_m=3").err
    )


def test_a_with_that_reads_its_own_entry():
    def lines(given, before=""):
        head = "target: gfx90a\nlet: {a: 1, b: 2}\nsnippets: {s: [asm: 'x {{ a }} {{ b }}']}"
        return code(
            gen.generate(
                old(f"{head}\npatterns: {{p: {{steps: [{before}{{use: s, with: {given}}}]}}}}")
            )
        )

    assert lines("{a: b, b: a}") == ["x 2 1"]
    assert lines("{c: 5, b: c + 1}") == ["x 1 6"]
    assert lines("{c: 5, b: c + 1}, when: a > 0, let: {d: 1}") == ["x 1 6"]
    assert lines("{i: 5, b: i + 1}", "{for: {i: 1}, asm: y}, ") == ["y", "x 1 6"]
    for doubt in ("{a: 5, b: a + 1}", "{a: b, b: 7, c: a}"):
        with pytest.raises(gen.SpecError, match=r"which 'a' does this read.*version: 2"):
            lines(doubt)


def test_a_new_name_that_is_two_slips_from_a_known_one():
    chip = old("extends: gfx942\nfeatures: {dma: true}", "chip.yaml", "target")
    assert gen.generate("f32", target=chip)


def test_an_error_shows_the_line_as_it_was_typed(cli):
    spec = old("extends: f32\nalso_require: [{that: tile_m < 2, message: tiny}]")
    assert "4 | also_require: [{that" in cli(spec).err


def test_what_is_gone_from_format_2(cli):
    for keys, cause in [
        (f"also_require: {RULE}", "unknown key 'also_require'"),
        ("tables: {instructions: {x: {k: 1}}}", "two meanings"),
        ("notes: ['{{ target.matrix }}']", "unknown fact"),
    ]:
        Path("t.yaml").write_text(f"version: 2\nkind: block\nextends: matrix\n{keys}")
        assert cause in cli("t.yaml").err
