"""The examples in the docs are real. test_workflow.py runs the tutorial."""

import re
import textwrap
from pathlib import Path

import pytest
from support import ROOT, block, code, tool, write

import gen

LANGUAGE = (ROOT / "docs/language.md").read_text()
(WHOLE, WHOLE_OUTPUT), *ADDITIONS = re.findall(
    r"(?s)```yaml\n(.*?)```\n\n```asm\n(.*?)```", LANGUAGE
)


def test_the_manuals_first_page_shows_real_output(llvm):
    spec, output = re.findall(
        r"```(?:yaml|asm)\n(.*?)```", (ROOT / "docs/README.md").read_text(), re.DOTALL
    )
    Path("tiny.yaml").write_text(spec)
    assert gen.generate("tiny.yaml").endswith(output)
    assert gen.check("tiny.yaml", strict=True).ok


def test_the_docs_link_to_what_exists():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\(([\w./-]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_the_spec_that_opens_the_language(cli, llvm):
    Path("scale.yaml").write_text(WHOLE)
    assert gen.generate("scale.yaml").endswith(WHOLE_OUTPUT)
    assert cli("check", "scale.yaml").status == 0
    assert len(ADDITIONS) + 1 == LANGUAGE.count("```yaml")


@pytest.mark.parametrize(("addition", "output"), ADDITIONS, ids=range(len(ADDITIONS)))
def test_an_addition_to_it(addition, output):
    Path("scale.yaml").write_text(WHOLE)
    if addition.startswith("- "):
        addition = "patterns:\n  new:\n    steps:\n" + textwrap.indent(addition, " " * 6)
    text = gen.generate(write("t.yaml", f"extends: scale.yaml\n{addition}"), template="plain")
    assert text.endswith(f"\n{output}")
    assert len(code(text)) == len(code(output))


def test_the_layout_that_opens_its_page(cli):
    page = (ROOT / "docs/layouts.md").read_text()
    Path("t.yaml").write_text(re.search(r"(?s)```yaml\n(.*?)```", page)[1])
    result = cli("check", "t.yaml", "--strict")
    assert (result.status, "words: encode gives" in result.out) == (0, True)


def test_the_examples_of_set(llvm):
    blocks = re.findall(r"(?s)```(?:yaml|asm)\n(.*?)```", (ROOT / "docs/set.md").read_text())
    spec, output, recipe = blocks
    Path("t.yaml").write_text(spec)
    assert gen.generate("t.yaml").endswith(output)
    assert gen.check("t.yaml", strict=True).ok
    write("own.yaml", f"extends: amd_arithmetic\n{recipe}", "isa")
    write("chip.yaml", "extends: gfx1100\nisa: {arithmetic: own.yaml}", "target")
    spec = block(
        "- set: {'V[0]': 'V[0] ^ V[1] ^ V[2]'}", "registers: {V: {file: v, shape: {n: 3}}}"
    )
    assert code(gen.generate(spec, target="chip.yaml")) == ["v_xor3_b32 v0, v0, v1, v2"]


def test_the_sum_of_rows(llvm):
    spec = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/kernels.md").read_text())[1]
    Path("t.yaml").write_text(spec)
    for target in ("gfx900", "gfx942", "gfx1030", "gfx1201"):
        assert gen.check("t.yaml", target=target, strict=True).ok
    Path("t.yaml").write_text(spec.replace("Row < Size", "Row <= Size"))
    assert "which is byte" in gen.check("t.yaml").problems[0].message
    Path("t.yaml").write_text(re.sub(r"  Launch: .*\n", "", spec))
    with pytest.raises(
        gen.SpecError, match=r"t.yaml:32:.*overwrites s\[0:1\], which the launch set"
    ):
        gen.generate("t.yaml")


def test_the_table_of_functions():
    table = LANGUAGE.split("| Function |")[1].split("\n\n")[0]
    rows = re.findall(r"(?m)\| `([^`]*)` \| `([^`]*)` \|$", table)
    assert len(rows) == table.count("\n") - 1
    for example, value in rows:
        assert code(gen.generate(block(f"- asm: |\n    x {{{{ {example} }}}}"))) == [f"x {value}"]


def test_the_epilogue_of_ones_own():
    tool("ptxas")
    page = (ROOT / "docs/ptx-gemm.md").read_text()
    Path("t.yaml").write_text(re.search(r"(?s)```yaml\n(.*?)```", page)[1])
    for rows in (16, 64):
        params = {"block_m": rows, "block_n": 64, "cluster_m": 1, "M": 9, "N": 9, "K": 70}
        assert gen.check("t.yaml", params=params | {"bias": True}, strict=True).ok
