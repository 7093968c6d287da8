"""A spec is not a program: it runs nothing, and reads only the YAML files that it names."""

import random
import subprocess
import sys
from pathlib import Path

import pytest
from emulating import chip
from support import ROOT, block, check_text, code, llvm_mc, messages, tool, write

import gen
from gen.verify import assemblers


@pytest.mark.parametrize(
    "expression",
    [
        "__import__('os')",
        "open('secret.txt')",
        "().__class__",
        "target.__class__",
        "target.path",
        "target.data",
        "'a'.upper()",
        "'{0.path}'.format(target)",
        "'%s' % target",
        "'x' * 99",
        "f'{target}'",
        "[n for n in [1]]",
        "(lambda: 1)()",
        "(n := 1)",
        "_run",
        "min",
        "max([1], key=abs)",
        "2 ** 8",
    ],
)
def test_an_expression_cannot_reach_python(expression):
    with pytest.raises(gen.SpecError):
        gen.generate(block(f"- asm: |\n    x {{{{ {expression} }}}}"))


@pytest.mark.parametrize(
    "head",
    [
        "doc: !!python/object/apply:os.getcwd []",
        "extends: secret.txt",
        "extends: link.yaml",
        "cases: {../escape: {}}",
        'registers: {A: {file: v, symbol: "a, 1; .include x"}}',
    ],
)
def test_a_spec_cannot_name_other_things(head):
    Path("secret.txt").write_text("hunter2")
    Path("link.yaml").symlink_to("secret.txt")
    with pytest.raises(gen.SpecError) as error:
        gen.generate(block("- asm: x", head))
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    "line",
    ["assembler: touch made", "cpu: gfx90a -o made", "template: ../secret", "template: secret"],
)
def test_a_target_cannot_give_a_command_or_a_file(line):
    Path("secret").write_text("hunter2")
    write("chip.yaml", f"extends: gfx90a\n{line}", kind="target")
    with pytest.raises(gen.SpecError):
        gen.generate("f32", target="chip.yaml")


def test_doc_text_stays_a_comment():
    doc = r'"one\ns_endpgm\rs_endpgm\u2028s_endpgm {{ 1 }}\\"'
    text = gen.generate(
        block("- asm: s_nop 0", f"doc: {doc}\nregisters: {{A: {{file: v, doc: {doc}}}}}")
    )
    assert code(text) == ["s_nop 0"]
    assert "{{ 1 }}" in text
    assert "\\\n" not in text


def test_a_parameter_cannot_add_a_line():
    spec = block("- asm: x {{ p }}", "params: {p: {default: a}}")
    with pytest.raises(gen.SpecError, match="one line"):
        gen.generate(spec, params={"p": "a\ns_endpgm"})


@pytest.mark.parametrize(
    "template",
    [
        "{{ name.__class__.__mro__ }}",
        "{{ outputs._compute }}",
        "{{ target.features.loc.source.path }}",
        "{{ target.files.v.loc.source.path }}",
        "{% include 'secret.txt' %}",
        "{% include '../up.j2' %}",
        "{{ target.clear() }}",
    ],
)
def test_a_template_runs_in_the_sandbox(template):
    Path("mine").mkdir()
    for name in ("mine/secret.txt", "up.j2"):
        Path(name).write_text("hunter2")
    Path("mine/t.j2").write_text(f"\n{template}")
    with pytest.raises(gen.SpecError, match=r"t\.j2:2"):
        gen.generate("f32", template="mine/t.j2")


@pytest.mark.parametrize(
    "text",
    ['.include "{}"', 'here: .INCBIN "{}"', '.macro m a, b\n\\a\\b "{}"\n.endm\nm .inc, lude'],
)
def test_check_reads_no_other_file(llvm, text):
    Path("secret.txt").write_text("hunter2")
    with pytest.raises(gen.SpecError, match="check refuses"):
        check_text("f32", text.format(Path("secret.txt").absolute()))


# Pieces that have upset lexers: quotes in characters and comments, and macros that spell words.
NOISE = ["'\"'", '"', "'", ";", "//", "/*", "*/", "#", "\\", "\\()", ",", " ", "\n", "x:", "\r"]
NOISE += [".altmacro\n", ".noaltmacro\n", ".if 1\n", ".endif\n", "<", ">", "!", "%"]
READERS = [
    '.include "FILE"',
    '.incbin "FILE"',
    '.macro M d, junk, rest:vararg\n.\\d\\()lude \\rest\n.endm\nM inc, @, "FILE"',
    '.irp d, include\n.\\d "FILE"\n.endr',
    '.irpc c, i\n.\\c\\()nclude "FILE"\n.endr',
    '.altmacro\n.macro M a, b\n.a&b "FILE"\n.endm\nM <inc>, <lude>',
    '.rept 1\n.InClUdE "FILE"\n.endr',
]


def test_no_text_makes_the_assembler_read_a_file(llvm):
    marker = Path("marker.inc").absolute()
    marker.write_text('.error "MARKER_123"\n')
    chance, unguarded = random.Random(13), 0
    for reader in READERS * 12:
        before, inside, after = (
            "".join(chance.choices(NOISE, k=chance.randrange(3))) for _ in "123"
        )
        text = f"{before}\n{reader.replace('@', inside)} {after}\n".replace("FILE", str(marker))
        try:
            plain = llvm_mc(text, "gfx90a", timeout=1)
        except subprocess.TimeoutExpired:  # a stray < under .altmacro hangs it
            continue
        unguarded += "MARKER_123" in plain.stdout + plain.stderr
        assert "MARKER_123" not in "".join(
            map(str, assemblers.llvm_mc._run(llvm, chip("gfx90a"), text))
        )
    assert unguarded > 20, "many of these should read the file, where nothing stops them"


def test_a_script_that_wraps_the_assembler_gets_no_file_name(llvm, monkeypatch):
    Path("wrapper").write_text(f'#!/bin/sh\nexec {llvm} "$@"\n')
    Path("wrapper").chmod(0o755)
    monkeypatch.setenv("TILEGEN_LLVM_MC", "./wrapper")
    assert gen.check("f32").ok
    with pytest.raises(gen.SpecError, match="cannot confine"):
        check_text("f32", '.include "x"')


@pytest.mark.parametrize(("spec", "program"), [("xe_fma", "iga64"), ("ptx_i8x4", "ptxas")])
@pytest.mark.parametrize("line", ['#include "{}"', '.include "{}"', '.file 1 "{}"\n.loc 1 1 1'])
def test_the_other_assemblers_read_no_file(spec, program, line):
    tool(program)
    Path("marker.inc").write_text("MARKER_123\n")
    text = line.format(Path("marker.inc").absolute()) + "\n" + gen.generate(spec)
    assert "MARKER_123" not in messages(check_text(spec, text))


def test_generating_imports_no_checker():
    script = "import gen, sys; gen.generate('tdm_store'); print(*sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True
    )
    modules = result.stdout.split()
    assert "gen.expand" in modules
    assert not {"numpy", "gen.verify.machine", "gen.analysis"} & set(modules)
