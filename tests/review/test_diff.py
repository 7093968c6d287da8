"""`diff` and the snapshots of targets and rules show a change by what it means."""

from pathlib import Path

import pytest
from support import run, tool, write

FIELDS = "op: {bits: 3:0, choices: {get: 0, put: 1}}, tag: {bits: 15:8}"
STEPPING = """
extends: tdm
fields:
  workgroup_mask: null
  early_timeout: {bits: 128}
  unused0: {bits: 143:129, reserved: true}
  unused1: {bits: 149, reserved: true}
"""


def layout(name, fields, more=""):
    return write(name, f"unlisted: reserved\nfields: {{{fields}}}\n{more}", "layout")


@pytest.mark.parametrize(
    ("fields", "more", "lines"),
    [
        (
            "tag: {word: 0, bits: 15:8, doc: New}, op: {bits: 3:0, choices: {get: 0, put: 1}}",
            "",
            [],
        ),
        (FIELDS.replace("15:8", "23:16"), "", ["tag: moved from 15:8 to 23:16"]),
        (FIELDS.replace("15:8", "16:8"), "", ["tag: resized from 15:8 to 16:8"]),
        (
            FIELDS.replace("put: 1", "put: 2"),
            "",
            ["op.codes: recoded from {get: 0, put: 1} to {get: 0, put: 2}"],
        ),
        (FIELDS.replace("tag", "id"), "", ["id: added, bits 15:8", "tag: gone, bits 15:8"]),
        (FIELDS.replace("15:8", "15:8, default: 3"), "", ["tag.default: changed from 0 to 3"]),
        (FIELDS, "require: [{that: tag < 9, message: x}]", ["require tag < 9: added, a rule"]),
    ],
)
def test_two_layouts(cli, fields, more, lines):
    result = cli("diff", layout("a.yaml", FIELDS), layout("b.yaml", fields, more))
    assert (result.status, result.out.splitlines()[:-2]) == (bool(lines), lines)


def test_a_table_counts_and_spelling_does_not(cli):
    def version(name, codes, rule, bias):
        fields = f"op: {{bits: 3:0, choices: {{{codes}}}}}, n: {{bits: 7:4}}"
        return layout(
            name, fields, f"tables: {{t: [{bias}]}}\nrequire: [{{that: '{rule}', message: x}}]"
        )

    version("a.yaml", "get: 0, put: 1", "n <= t[0]", 1)
    assert cli("diff", "a.yaml", version("b.yaml", "put: 1, get: 0", "(n<=t[0])", 1)).status == 0
    result = cli("diff", "a.yaml", version("b.yaml", "get: 0, put: 1", "n <= t[0]", 2))
    assert result.out.startswith("tables.t: changed from [1] to [2]")


@pytest.mark.parametrize(("path", "old"), [("specs/t.yaml", "32"), ("chips/c.yaml", "64")])
def test_a_snapshot_follows_what_a_rule_reads_and_the_target_that_a_spec_names(cli, path, old):
    write("chips/c.yaml", "extends: gfx942\ntables: {lds_bytes: 64}", "target")
    rule = "let: {most: 32}\nrequire: [{that: tile_m < most, message: x}]"
    write("specs/t.yaml", f"extends: f64\ntarget: ../chips/c.yaml\n{rule}")
    assert cli("snapshot", "--update").status == 0
    Path(path).write_text(Path(path).read_text().replace(old, "3200"))
    result = cli("snapshot")
    assert (result.status, "3200" in result.out) == (1, True)


def test_two_targets(cli):
    write("tdm_b0.yaml", STEPPING, "layout")
    write(
        "rows.yaml",
        "extends: amd_hazards_gfx125\nhazards: {transcendental_to_vector: {wait: 9}}",
        "isa",
    )
    body = """
        extends: gfx1250
        doc: Other words
        features: {dot4: false}
        tables: {lds_bytes: 1024}
        layouts: {tdm: tdm_b0.yaml}
        isa: {hazards: rows.yaml}
        instructions: {v_mul_f32: {tags: {trans: true}}}"""
    result = cli("diff", "gfx1250", write("b0.yaml", body, "target"))
    changed = {line.partition(": ")[0] for line in result.out.splitlines()[:-2]}
    assert changed == {
        *("features.dot4", "tables.lds_bytes", "hazards.transcendental_to_vector.wait"),
        *("instructions.v_mul_f32.tags.trans", "layouts.tdm.early_timeout"),
        "layouts.tdm.workgroup_mask",
    }
    table = cli("diff", "gfx1250", "b0.yaml", "--markdown").out
    assert "| layouts.tdm.early_timeout | moved | 149 | 128 |" in table


def test_against_a_commit_takes_the_parents_as_they_were(cli):
    git = [tool("git"), "-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    layout("specs/base.yaml", FIELDS)
    write("specs/child.yaml", "extends: base", "layout")
    for words in (["init"], ["add", "."], ["commit", "-m", "First"]):
        run(*git, *words)
    assert cli("diff", "specs/child.yaml", "--against", "HEAD").status == 0
    layout("specs/base.yaml", FIELDS.replace("15:8", "23:16"))
    assert "tag: moved" in cli("diff", "specs/child.yaml", "--against", "HEAD").out
    assert (
        "HEAD has no new.yaml" in cli("diff", layout("new.yaml", FIELDS), "--against", "HEAD").err
    )


def test_unlike_files_are_refused(cli):
    assert "of kind layout and target" in cli("diff", "tdm", "gfx942").err


@pytest.mark.parametrize(
    ("path", "line", "shown"),
    [
        ("specs/targets/b0.yaml", "layouts: {tdm: ../tdm_b0.yaml}\n", "-layouts.tdm.early_timeout"),
        ("specs/mine.yaml", "require: [{that: tile_m < 9, message: x}]\n", "-require tile_m < 9"),
    ],
)
def test_a_snapshot_shows_what_changes_no_code(cli, path, line, shown):
    write("specs/tdm_b0.yaml", STEPPING, "layout")
    write("specs/targets/b0.yaml", "extends: gfx1250\nlayouts: {tdm: ../tdm_b0.yaml}\n", "target")
    write("specs/mine.yaml", "extends: f64\nrequire: [{that: tile_m < 9, message: x}]\n")
    assert (cli("snapshot", "--update").status, cli("snapshot").status) == (0, 0)
    Path(path).write_text(Path(path).read_text().replace(line, ""))
    result = cli("snapshot")
    assert (result.status, shown in result.out) == (1, True)
