"""Bad input gets exit 2, its place, its cause and no file."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, block, write

import gen

HEAD = (
    "params: {priority: {default: true}, n: {default: 4}}\nregisters: "
    "{A: {file: v, symbol: a, shape: {i: n}}}"
)


def refused(cli, *words):
    result = cli(*words)
    assert result.status == 2
    assert not Path("build").exists()
    return result.err


@pytest.mark.parametrize(
    ("steps", "line", "cause"),
    [
        ("- when: ! priority\n  asm: x", 7, "write 'not'"),
        ("- when: !priority\n  asm: x", 7, "write 'not'"),
        ("- for: {i: range(0, n, 2)}\n  asm: x", 7, "ends a value at a comma"),
        ("- asm: [v_mov_b32 v0, v1]", 7, "takes no list"),
        ("- asm: v_mov_b32 v0, v1\n    v_mov_b32 v2, v3", 7, "joins these lines"),
        ("- asm: >\n    a\n    b", 7, "joins these lines"),
        ("- asm: add r0, r0, #4", 7, "cuts this line at the '#'"),
        ("- asm: {{ op }} v0", 7, "starts with '{{'"),
        ("- asm: {{ op }}", 7, "starts with '{{'"),
        ("- asm: a v0 :: b v1", 7, "' :: '"),
        ("- let: {x: A[i, k]}\n  asm: x", 7, "a comma or a bracket"),
        ("- asm: x\n\t- asm: y", 8, "tab"),
        ('- let: {op: "dpas"}\n  asm: x', 7, "('dpas')"),
        ("- for: {i: 010}\n  asm: x", 7, "leading zero"),
        ("- for: {i: 4.0}\n  asm: x", 7, "no floats"),
        ("- for: {i: true}\n  asm: x", 7, "must be an integer"),
        ("- asm: x\n  asm: y", 8, "given twice"),
        ("- asm: x\n  whne: priority", 8, "did you mean 'when'"),
        ("- when: off\n  asm: x", 7, "unknown name 'off'"),
        ("- when: priority && n\n  asm: x", 7, "write 'and'"),
        ("- asm: |\n    a\n    b {{ priorty }}", 9, "did you mean 'priority'"),
        ("- asm: x {{ n", 7, "has no '}}'"),
        ("- asm: x {{ n / 3 }}", 7, "not a whole number"),
        ("- asm: x {{ [1][-1] }}", 7, "out of range"),
        ("- asm: x {{ A[-1] }}", 7, "out of range"),
        ("- asm: x {{ A[0, 0] }}", 7, "A is written A[i]"),
        ("- asm: x {{ n[0, 0] }}", 7, "only a register array"),
        ("- asm: x {{ A[1:3] }}", 7, "multiple of 2"),
        ("- asm: x {{ has('dot5') }}", 7, "did you mean 'dot4'"),
        ("- when: ~priority\n  asm: x", 7, "write 'not'"),
        ("- when: priority == 'true'\n  asm: x", 7, "quotes make text"),
        ("- for: {op: [v_add_f32]}\n  asm: x", 7, "('v_add_f32')"),
        ("- asm: |\n    {% for i in range(2) %}", 8, "use a step's 'for'"),
        ("- use: dot5", 7, "did you mean 'dot4'"),
        ("- {asm: x, use: y}", 7, "one action"),
    ],
)
def test_a_mistake_is_named_at_its_line(cli, steps, line, cause):
    error = refused(cli, block(steps, HEAD))
    assert error.startswith(f"t.yaml:{line}:")
    assert cause in error


def test_the_whole_form_of_a_message(cli):
    spec = block("- for: {i: 3, j: 2}\n  asm: x {{ A[2 * i + j] }} {{ A[i] }}", HEAD)
    assert refused(cli, spec) == (
        "t.yaml:8:14: error: A[4]: i index is out of range (0 to 3)\n"
        "    8 |         asm: x {{ A[2 * i + j] }} {{ A[i] }}\n"
        "      |              ^\n"
        "      with i = 2, j = 0\n"
    )


def test_all_schema_errors_come_at_once(cli):
    spec = block("- asm: x", "params: {n: {defualt: 1, min: true}}\nregisters: {'a b': {file: 3}}")
    assert refused(cli, spec).count("error:") == 4


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("i8_hap", "did you mean 'i8_hpa'"),
        ("chek i8_hpa", "did you mean 'check'"),
        ("nowhere.yaml", "cannot find nowhere.yaml"),
        ("specs/i8_hpa.yaml", "for the shipped one, write just 'i8_hpa'"),
        ("i8_hpa -t gfx942.yaml", "for the shipped one, write just 'gfx942'"),
        ("gfx942.yaml", "cannot find gfx942.yaml\n"),  # a target is no spec
        ("i8_hpa -D tilem=2", "did you mean 'tile_m'"),
        ("i8_hpa -t gfx90", "did you mean 'gfx90"),
        ("i8_hpa -t amdgpu", "is a family"),
        ("i8_hpa -t xehpc", "instruction set"),
        ("i8_hpa -p referense", "did you mean 'reference'"),
        ("i8_hpa -p transpose", "unroll = 1"),
        ("i8x4 -p dot4 -t gfx900", "It would on gfx906"),
        ("i8_hpa -D tile_m=0", "at least 1"),
        ("i8_hpa -D tile_m=2,0", "at least 1"),
        ("i8_hpa -D tile_m=4.0", "must be an integer"),
        ("i8_hpa -D tile_m=true", "must be an integer"),
        ("i8_hpa -D tile_m=010", "leading zero"),
        ("i8_hpa -D priority=no", "true or false"),
        ("i8_hpa -D vector_width=3", "1, 2, 4, 8"),
        ("i8_hpa -D tile_m", "name=value"),
        ("i8_hpa -D tile_m=1 -D tile_m=2", "given twice"),
        ("i8_hpa -D tile_m=4..1", "is empty"),
        ("i8_hpa -D tile_m=1..1000 -D tile_n=1..1000", "limited to 100,000"),
        ("i8_hpa -D tile_m=1000000000000", "needs"),
        ("i8_hpa --base Q=1", "unknown array"),
        ("i8_hpa --base C=0 --base A=15", "overlaps C"),
        ("i8_hpa --base C=250", "does not fit"),
        ("f64c --base C=151", "multiple of 2"),
        ("f16 -D tile_m=3", "must be even"),
        ("i8_hpa --template macor", "did you mean 'macro'"),
        ("i8_hpa -o y.s --csv y.s", "two outputs"),
        ("tdm --template c -D count=0", "-D has no effect"),
        ("f32 --template ptx", "is for PTX"),
        ("i8_hpa -D unroll=1,2 -o -", "must name a folder"),
    ],
)
def test_a_bad_command(cli, words, cause):
    assert cause in refused(cli, *words.split())


def test_a_pair_at_v151_is_legal_on_gfx908():
    assert ".set vgprValuC, 151" in gen.generate("f64c", target="gfx908", bases={"C": 151})


def test_256_registers_fit_and_257_do_not(cli):
    spec = block("- asm: x", HEAD + "\n")
    assert cli(spec, "-D", "n=256", "-o", "-").status == 0
    assert "needs 257 'v' registers (A 257), and gfx90a has 256" in refused(
        cli, spec, "-D", "n=257"
    )


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        ("registers: {A: {file: v, symbol: x}, B: {file: v, symbol: x}}", "share the symbol x"),
        ("registers: {A: {file: v, base: 1}, B: {file: v, base: 1}}", "overlaps A"),
        ("params: {n: {default: 1}}\nlet: {n: 2}", "two meanings"),
        ("params: {n: {default: no}}", "write true or false"),
        ("params: {n: {default: true, min: 1}}", "must be an integer"),
        ("extends: t.yaml", "cycle: t.yaml → t.yaml"),
        ("extends: gfx90a", "unknown spec"),
        ("---\nversion: 1", "second document"),
        ("params: {n: 8}", "{default: 8}"),
        ("extends: f32\nparams: {tile_k: null}", "did you mean 'tile_"),
        ("default_pattern: q", "unknown pattern 'q'"),
    ],
)
def test_a_bad_declaration(cli, head, cause):
    assert cause in refused(cli, block("- asm: x", head))


def test_a_cycle_of_snippets(cli):
    spec = block("- use: a", "snippets: {a: [use: b], b: [use: a]}")
    assert "cycle: a → b → a" in refused(cli, spec)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version: 3\nkind: block\nnew_key: 1", "is version 3"),
        (b"", "expected a mapping"),
        (b"version: 1\nkind: block\ndoc: caf\xe9", "t.yaml:3:1: error: this line is not UTF-8"),
        (b"version: 1\nkind: block\ndoc: \x01", "control character"),
    ],
)
def test_a_bad_file(cli, content, cause):
    Path("t.yaml").write_bytes(content)
    assert cause in refused(cli, "t.yaml")


JUNK = ["", "null", "[]", "{}", "-1", "true", "x", "[1]", "{a: 1}", "none", "'", "0", "A", "1:"]


@pytest.mark.parametrize("name", ["i8_hpa", "tdm", "xe_fma", "tdm_load", "matrix", "f32c"])
@settings(max_examples=40)
@given(data=st.data(), junk=st.sampled_from(JUNK))
def test_damage_to_a_spec_gives_code_or_a_message(cli, llvm, iga, name, data, junk):
    words = (ROOT / f"specs/{name}.yaml").read_text().split(" ")
    n = data.draw(st.sampled_from([n for n, word in enumerate(words) if word.strip()]))
    words[n] = junk + words[n][len(words[n].rstrip(",}\n")) :]
    Path("t.yaml").write_text(" ".join(words))
    result = cli("t.yaml", "-o", "-")
    assert (result.status, bool(result.out), "error:" in result.err) in [
        (0, True, False),
        (2, False, True),
    ]
    if result.status == 0:
        checked = cli("check", "t.yaml", "--base", "D=0" if "tdm" in name else "C=16")
        assert (checked.status == 0) == ("error:" not in checked.out + checked.err)


def test_a_wrong_kind_of_parent(cli):
    write("chip.yaml", "extends: gfx90a", kind="target")
    assert "of kind target, not block" in refused(cli, block("- asm: x", "extends: chip.yaml"))


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("extends: gfx90a\nfeatures: {dot_4: true}", "did you mean 'dot4'"),
        ("extends: gfx90a\nfeatures: {dto4: false}", "did you mean 'dot4'"),
        ("extends: gfx90a\noperand: {one: null, one_fixed: null}", "has no 'one_fixed'"),
    ],
)
def test_a_bad_target(cli, target, cause):
    write("chip.yaml", target, kind="target")
    assert cause in refused(
        cli, block("- asm: x {{ A }}", "registers: {A: {file: v}}"), "-t", "chip.yaml"
    )


GOOD = "version: 2\nkind: layout\nfields:\n  a:\n    bits: 31:0\n    default: 1\n"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f"```yaml\n{GOOD}```\n", 1, "Markdown fence"),
        (f"{GOOD}```\n", 7, "Markdown fence"),
        (GOOD.replace("2", '"2"'), 1, "write 'version: 2'"),
        (GOOD.replace("    bits", "\xa0\xa0\xa0\xa0bits"), 5, "indented with a no-break space"),
        (GOOD.replace("    def", "  \xa0 def"), 6, "indented with a no-break space"),
        (GOOD.replace("default", "reset"), 6, "did you mean 'default'"),
        (GOOD.replace("default", "description"), 6, "did you mean 'doc'"),
    ],
)
def test_what_a_paste_brings(cli, text, line, cause):
    Path("t.yaml").write_text(text)
    message = cli("encode", "t.yaml").err
    assert (message.startswith(f"t.yaml:{line}:"), cause in message) == (True, True)


@pytest.mark.parametrize(("typed", "ours"), [("int4", "i4"), ("uint8_t", "u8"), ("fp16", "f16")])
def test_a_type_as_other_tools_name_it(cli, llvm, typed, ours):
    spec = write("t.yaml", f"extends: i8x4\ncomputes: {{values: {{a: {{type: {typed}}}}}}}")
    assert f"did you mean '{ours}'" in cli("check", spec, "-tgfx942").err
