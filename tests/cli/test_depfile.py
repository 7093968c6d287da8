"""A depfile makes Make and Ninja rebuild when they should, and never runs anything."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from support import TILEGEN, run, tool, write

from gen.cli.depfile import dependencies
from gen.errors import SpecError
from gen.source import Library

AWKWARD = ["a b", "a#b", "a$b", "a$(b)c", "a:b", "a=b", "a%b", "a(b)c", "a[b]", "a,b", "a~b", "é名"]
ONLY_MAKE = ["a'b", 'a"b', "a&b", "a*b", "a?b", "a`b`", "a>b", "a^b"]
REFUSED = ["a;b", "b=;>MARK;", "a|b", "a\\b", "a\nb", "a\tb"]
# The recipe copies a depfile that was made before, so that a test starts Python only once.
BUILDS = {
    "make": ("Makefile", "x.s:\n\tcp made.d x.d && touch x.s && echo RAN\n-include x.d\n"),
    "ninja": (
        "build.ninja",
        "rule r\n  command = cp made.d x.d && touch x.s && echo RAN\n  depfile = x.d\n"
        "  description = building\nbuild x.s: r\n",
    ),
}


def project(name):
    parent = write(f"{name}/{name}.yaml", "extends: f64")
    Path("t.yaml").write_text(f"version: 2\nkind: block\nextends: {str(parent)!r}\n")
    return parent


def rebuilds(builder):
    return "RAN" in run(tool(builder)).split()


@pytest.mark.parametrize(
    ("builder", "name"),
    [*(("make", n) for n in AWKWARD + ONLY_MAKE), *(("ninja", n) for n in AWKWARD)],
)
def test_a_build_follows_a_parent_of_any_name(cli, builder, name):
    parent = project(name)
    result = cli("t.yaml", "-o", "x.s", "--depfile", "made.d")
    assert (result.status, "Ninja may not" in result.err) == (0, name in ONLY_MAKE)
    Path("x.s").unlink()
    Path(BUILDS[builder][0]).write_text(BUILDS[builder][1])
    assert [rebuilds(builder), rebuilds(builder)] == [True, False]
    later = Path("x.s").stat().st_mtime + 5
    os.utime(parent, (later, later))
    assert rebuilds(builder)


@pytest.mark.parametrize("name", REFUSED)
def test_a_name_that_would_be_syntax_is_refused_before_anything_is_written(cli, name):
    project(name)
    result = cli("t.yaml", "-o", "x.s", "--depfile", "x.d")
    assert result.status == 2
    assert not list(Path().glob("x.*"))


@pytest.mark.parametrize("output", ["a=b/x.s", "a%b.s", "x(y)"])
def test_an_output_that_make_cannot_name(cli, output):
    assert "cannot name" in cli("f64", "-o", output, "--depfile", "x.d").err


def test_no_pair_of_marks_makes_make_run_a_command():
    marks, tried = "=;|:$()`#%\\ <>&*", 0
    for name in (f"a{x}{y}>MARK{x}{y}.yaml" for x in marks for y in marks):
        library = Library()
        library.files = dict.fromkeys(map(Path, ["t.yaml", name, f"a$(shell touch MARK){name}"]))
        try:
            Path("x.d").write_text(dependencies([Path("x.s")], library))
        except SpecError:
            continue
        Path("Makefile").write_text("x.s:\n\t@true\ninclude x.d\n")
        subprocess.run([tool("make"), "-k"], capture_output=True)
        tried += 1
    assert tried > 100
    assert sorted(path.name for path in Path().iterdir()) == ["Makefile", "x.d"]


def test_make_goes_on_when_a_parent_is_deleted():
    parent = project("a b")
    command = shlex.join([*TILEGEN, "t.yaml", "-o", "x.s", "--depfile", "x.d"])
    Path("Makefile").write_text(f"x.s: t.yaml\n\t{command}\n-include x.d\n")
    run(tool("make"))
    shutil.rmtree(parent.parent)
    write("t.yaml", "extends: f32")
    run(tool("make"))
    assert "v_pk_fma_f32" in Path("x.s").read_text()
