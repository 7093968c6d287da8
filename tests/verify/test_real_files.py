"""Kernels as compilers ship them: with source lines, with metadata, and as code objects."""

import re
from pathlib import Path

import pytest
from compiling import KERNELS, compiled, source_of
from support import check_text, llvm_mc, messages, run, tool

import gen

pytestmark = pytest.mark.usefixtures("llvm")
SPEC = KERNELS / "tree_sum.yaml"


def changed(old, new):
    text = SPEC.read_text()
    assert old in text
    Path("t.yaml").write_text(text.replace(old, new))
    return "t.yaml"


def linked(text, target, name="k.hsaco"):
    assert llvm_mc(text, target, "-filetype=obj", "-o", "k.o").returncode == 0
    run(tool("ld.lld"), "-shared", "k.o", "-o", name)
    return name


def test_a_fault_has_its_line_of_assembly_and_of_source():
    source = source_of("tree_sum").replace("S[GX] =", "S[GX + 1] =")
    problem = check_text(SPEC, compiled(source, "gfx942", 2, "-g")).problems[0]
    assert (problem.loc.source.path.name, problem.loc.text.split()[0]) == (
        "hand.s",
        "global_store_dword",
    )
    line = next(n for n, text in enumerate(source.split("\n"), 1) if "S[GX + 1]" in text)
    assert [loc.line for note, loc in problem.related if note == "compiled from here"] == [line]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("threads: 128", "threads: 64", r"t.yaml:10:.*requires \[128, 1, 1\] threads"),
        ("M: {type: i32", "M: {type: i64", "t.yaml:8:.*M is 8 bytes at offset 16"),
    ],
)
def test_a_contract_is_held_to_the_metadata(old, new, message):
    found = messages(check_text(changed(old, new), compiled(source_of("tree_sum"), "gfx942")))
    assert re.search(message, found)
    assert "race" not in found


def test_lds_that_the_launch_adds():
    text = compiled(source_of("tree_sum"), "gfx942")
    text = re.sub(r"(group_segment_fixed_size:?) +512", r"\1 0", text)
    assert "declare it under 'kernel'" in messages(check_text(SPEC, text))
    declared = changed("  grid: M", "  grid: M\n  lds: {Shared: {type: u8, shape: {i: 512}}}")
    assert check_text(declared, text).ok


@pytest.mark.parametrize("target", ["gfx90a", "gfx950", "gfx1100", "gfx1201", "gfx1250"])
def test_a_code_object(target):
    source = source_of("tree_sum")
    assert gen.check(SPEC, target=target, asm=linked(compiled(source, target), target)).ok
    wrong = linked(compiled(source.replace("j < N", "j < N - 1"), target), target, "k.co")
    problem = gen.check(SPEC, target=target, asm=wrong).problems[0]
    assert "it lacks the term with j = 299" in problem.message
    assert "global_store" in problem.loc.text


def test_our_own_kernel_as_a_code_object():
    params = {"block_m": 32, "block_n": 16, "M": 5, "N": 3, "K": 8}
    asm = linked(gen.generate("gemm", params=params), "gfx942")
    assert gen.check("gemm", params=params, asm=asm).ok


def test_one_kernel_of_a_library():
    source = source_of("tree_sum")
    other = source.partition('.h"')[2].replace(" k(", " other(").replace("sum = 0", "sum = 1")
    asm = linked(compiled(source + other, "gfx942"), "gfx942")
    with pytest.raises(gen.SpecError, match="has 2 kernels, such as k, other"):
        gen.check(SPEC, asm=asm)
    for name, is_ok in ("k", True), ("other", False):
        assert gen.check(changed("kernel:", f"kernel:\n  name: {name}"), asm=asm).ok == is_ok


def test_a_code_object_that_cannot_be_used():
    data = Path(linked(compiled(source_of("tree_sum"), "gfx942"), "gfx942")).read_bytes()
    with pytest.raises(gen.SpecError, match="is for gfx942, and not for gfx1100"):
        gen.check(SPEC, target="gfx1100", asm="k.hsaco")
    for damaged, message in (data[:300], "is damaged"), (b"CCOB" + data, "--unbundle"):
        Path("k.hsaco").write_bytes(damaged)
        with pytest.raises(gen.SpecError, match=message):
            gen.check(SPEC, asm="k.hsaco")
