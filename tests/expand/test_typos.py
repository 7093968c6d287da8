"""A typo that changes the code is an error. Beside each is what was meant, which must pass."""

from pathlib import Path

import pytest
from support import ROOT, block, code, write

import gen

HEAD = """
params:
  mode: {default: fast, choices: [fast, slow]}
  n:    {default: 2, choices: [1, 2, 4]}
  f:    {default: false}
tables:
  t: [{kind: a, k: 1}, {kind: b, k: 2}]
let: {text: "{{ n }}", alias: mode}
snippets: {s: [asm: "x {{ n }}"]}
"""


@pytest.mark.parametrize(
    ("typo", "right", "message"),
    [
        ("when: mode == 'fsat'", "when: mode == 'fast'", "never fsat: unknown choice 'fsat'; did"),
        ("when: ('slwo' != mode)", "when: ('slow' != mode)", "mode is never slwo"),
        ("when: mode in ['fast', 'sloe']", "when: mode in ['fast', 'slow']", "never sloe"),
        ("when: alias == 'fsat'", "when: alias == 'fast'", "never fsat"),
        ("when: n == 3", "when: n == 4", "n is never 3"),
        ("when: text == 2", "when: text == '2'", "the text '2' never equals 2"),
        ("when: text in [1, 2]", "when: n in [1, 2]", "never equals 1"),
        ("when: text in range(4)", "when: n in range(4)", "never equals"),
        ("when: not text", "when: not n", "the text '2' is used as a flag"),
        ("when: text and true", "when: n and true", "used as a flag"),
        ("when: 1 if mode else 0", "when: 1 if f else 0", "used as a flag"),
        ("when: mode in 'fast, slow'", "when: mode[0] in 'fs'", "for a list, write it in [ ]"),
        ("when: mode in ('faster')", "when: ('fa' in mode)", "finds 'fast' in any part"),
        ("when: where(t, kk=1)", "when: where(t, k=1)", "unknown column 'kk'; did you mean 'k'"),
        ("when: where(t, k='1')", "when: where(where(t, k=9), k=1)", "never equals 1"),
        ("for: {n: 2}", "for: {i: 2}", "the index 'n' hides the parameter"),
    ],
)
def test_a_typo_in_a_step(cli, typo, right, message):
    result = cli(block(f"- {typo}\n  asm: x", HEAD), "-o", "-")
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert "t.yaml:7:" in result.err
    assert cli(block(f"- {right}\n  asm: x", HEAD), "--strict").status == 0


def test_a_name_that_a_snippet_never_reads(cli):
    assert "s never reads 'm'" in cli(block("- {use: s, with: {m: 7}}", HEAD)).err
    assert cli(block("- {use: s, with: {n: 7}}", HEAD)).status == 0


def test_with_binds_all_its_names_at_once():
    head = "let: {a: 1, b: 2}\nsnippets: {s: [asm: 'x {{ a }} {{ b }}']}"
    assert code(gen.generate(block("- {use: s, with: {a: b, b: a}}", head))) == ["x 2 1"]


def test_a_column_that_nothing_reads(cli):
    steps = "- {for: {r: 'where(t, chip=1)'}, asm: x}"
    result = cli(block(steps, "tables: {t: [{chip: 1}, {chpi: 1}]}"))
    assert "nothing reads the column 'chpi'; did you mean 'chip'" in result.err
    assert cli(block(steps, "tables: {t: [{chip: 1}, {remark: 1}]}"), "--strict").status == 0


def test_a_child_may_narrow_the_choices_that_its_parent_tests(cli):
    block("- {when: mode == 'slow', asm: x}", HEAD, name="parent.yaml")
    write("t.yaml", "extends: parent.yaml\nparams: {mode: {choices: [fast]}}")
    assert cli("t.yaml", "--strict").status == 0


def test_a_choice_of_a_layout(cli):
    fields = "k: {bits: 0, choices: {up: 0, down: 1}}, a: {bits: 31:1, only_if: k == 'dwon'}"
    result = cli("encode", write("t.yaml", f"fields: {{{fields}}}", kind="layout"), "-Dk=up")
    assert "k is never dwon" in result.err


@pytest.mark.parametrize("key", ["value: 1 if k else 0", "only_if: k"])
def test_a_choice_of_a_layout_is_no_flag(cli, key):
    fields = f"k: {{bits: 0, choices: {{up: 0, down: 1}}}}, a: {{bits: 31:1, {key}}}"
    result = cli("encode", write("t.yaml", f"fields: {{{fields}}}", kind="layout"))
    assert (result.status, "text" in result.err) == (2, True)


@pytest.mark.parametrize("copy", ["mac.yaml", "mac.yml", "common/mac.yaml"])
def test_a_copy_of_a_shipped_parent(copy):
    Path("specs/common").mkdir(parents=True)
    Path("specs", copy).write_text((ROOT / "specs/common/mac.yaml").read_text() + "\nnotes: [MINE]")
    assert "MINE" in gen.generate("f64")


RULE = "[{that: tile_m <= 8, message: small tiles}]"


@pytest.mark.parametrize(
    ("keys", "odd_is_refused"),
    [
        (f"require: {RULE}", True),
        (f"patterns: {{packed: {{require: {RULE}}}}}", True),
        (f"require: [null, {RULE[1:]}", False),
    ],
)
def test_a_childs_rules_add_to_its_parents(cli, keys, odd_is_refused):
    write("t.yaml", f"extends: f16\n{keys}")
    assert ("must be even" in cli("t.yaml", "-Dtile_m=3").err) == odd_is_refused
    assert "small tiles" in cli("t.yaml", "-Dtile_m=10").err


def test_added_rules_pass_down_a_chain(cli):
    write("a.yaml", f"extends: f16\nrequire: {RULE}")
    write("b.yaml", "extends: a\nrequire: [{that: tile_n <= 8, message: narrow}]")
    reasons = [cli("b.yaml", option).err for option in ("-Dtile_m=3", "-Dtile_m=10", "-Dtile_n=10")]
    assert all(map(str.__contains__, reasons, ["must be even", "small tiles", "narrow"]))


def test_a_bare_name_means_the_projects_copy(cli):
    cli("init", "f32")
    Path("specs/f32.yaml").write_text(Path("specs/f32.yaml").read_text() + "notes: [MINE]")
    for spec in ("f32", write("specs/t.yaml", "extends: f32"), write("a/b/t.yaml", "extends: f32")):
        assert "MINE" in cli(spec, "-o", "-").out


def test_call_and_pack_use_the_projects_copies():
    block("- asm: s_nop 7", name="specs/f32.yaml")
    write("specs/buffer_resource.yaml", "fields: {mine: {bits: 31:0}}", kind="layout")
    steps = "- call: f32\n- pack: {layout: buffer_resource, into: D, set: {mine: 5}}"
    spec = block(steps, "registers: {D: {file: s}}", name="work/t.yaml")
    assert code(gen.generate(spec)) == ["s_nop 7", "s_mov_b32 s0, 0x5"]


def test_a_copy_outside_the_repository_is_not_the_projects(monkeypatch):
    write("specs/f32.yaml", "extends: f64\nnotes: [MINE]")
    Path("project/.git").mkdir(parents=True)
    write("project/t.yaml", "extends: f32")
    monkeypatch.chdir("project")
    assert "MINE" not in gen.generate("t.yaml")


@pytest.mark.parametrize(
    ("steps", "head", "character"),
    [
        ("- asm: x {{ 4 \u2013 1 }}", "", "U+2013, en dash: type -"),
        ("- asm: x {{ 4 \u00d7 1 }}", "", "U+00D7, multiplication sign: type *"),
        ("- asm: x {{ \u2018a\u2019 }}", "", "U+2018, left single quotation mark: type '"),
        ("- asm: x {{ n\u200b }}", "params: {n: {default: 1}}", "U+200B, zero width space"),
        ("- asm: x", "params: {n:\u00a0{default: 1}}", "no-break space"),
        ("- asm: x", "params: {n: {default: \u22121, min: -4}}", "U+2212, minus sign: type -"),
        ("- asm: x {{ \u0430 }}", "params: {a: {default: 1}}", "cyrillic small letter a"),
        ("- asm: s_nop \u20131", "", "U+2013"),
    ],
)
def test_a_pasted_character_is_named(cli, steps, head, character):
    assert character in cli(block(steps, head)).err


def test_such_characters_are_fine_in_prose(cli):
    spec = block("- asm: s_nop 0 // 1 \u2013 2", "doc: \u201cquoted\u201d")
    assert cli(spec, "--strict").status == 0
    assert "U+" not in cli(block("- asm: x {{ nothing }} // \u2013")).err


def test_a_pasted_option(cli):
    assert "U+2013" in cli("f32", "-D", "unroll=1\u20134").err


WARNED = "params: {n: {default: 0}}\nrequire: [{that: n < 250, message: slow, warn: true}]"


def test_warnings_in_python():
    spec = block("- asm: y", WARNED)
    with pytest.warns(gen.SpecWarning, match=r"t\.yaml:9:.*slow"):
        assert code(gen.generate(spec, params={"n": 250})) == ["y"]
    with pytest.raises(gen.SpecError, match="slow"):
        gen.generate(spec, params={"n": 250}, strict=True)


def test_a_sweep_warns_once_wherever_it_runs(cli):
    result = cli(block("- asm: x", WARNED), "-Dn=1..300", "--strict")
    assert (result.status, result.err.count("warning:")) == (1, 1)


@pytest.mark.parametrize("command", ["generate", "show", "snapshot --update", "check"])
def test_every_command_takes_strict(cli, llvm, command):
    spec = block("- asm: s_nop 0", WARNED.replace("default: 0", "default: 250"))
    statuses = [cli(*command.split(), spec, *strict).status for strict in ([], ["--strict"])]
    assert statuses == [0, 1]


def test_no_shipped_spec_warns(cli):
    assert cli(ROOT / "specs", "--strict").status == 0


def test_an_empty_file_has_no_pasted_character(cli):
    Path("t.yaml").touch()
    message = cli("t.yaml").err
    assert "expected a mapping" in message
    assert "U+" not in message
