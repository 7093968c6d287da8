"""The shipped templates, each put through the tool that would read its output."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import AMD, ROOT, block, code, llvm_mc, machine_code, reference, run, tool, write

import gen
from gen.expand.listing import Selection
from gen.passes import expand
from gen.render import variables
from gen.source.library import Library

HOSTILE = r'"*/ </text><script> | a\n#error b ]]> `c` ??/\n\\"'


def macro(spec, **params):
    text = gen.generate(spec, params=params, template="macro")
    return text, re.search(r"\.macro (\w+)", text)[1]


def test_macros_twice_and_beside_other_sizes():
    (small, use_small), (large, use_large) = (
        macro("i8_hpa", tile_m=1),
        macro("i8_hpa", tile_m=8, unroll=2),
    )
    kernel = "\n".join([small, large, small, use_small, use_large, use_small])
    alone = [
        machine_code(gen.generate("i8_hpa", params=p), "gfx90a")
        for p in ({"tile_m": 1}, {"tile_m": 8, "unroll": 2})
    ]
    assert machine_code(kernel, "gfx90a") == alone[0] + alone[1] + alone[0]


def test_a_kernel_places_a_macros_arrays():
    text, use = macro("f64", tile_m=1, tile_n=1, priority=False)
    lines = code(
        llvm_mc(f"{text}.set vgprValuC, 40\n{use}\n.set vgprValuC, 50\n{use}", "gfx90a").stdout
    )
    assert [line.split()[1] for line in lines] == ["v[40:41],", "v[50:51],"]
    assert "overlaps" in llvm_mc(f"{text}.set vgprValuC, 2\n{use}", "gfx90a").stderr


@pytest.mark.parametrize(
    ("spec", "target", "vgprs"),
    [
        *(("f32", target, 24) for target in AMD),
        ("matrix", "gfx908", 16),
        ("matrix", "gfx942", 24),
        ("tdm_load", "gfx1250", 1),
        ("tdm", "gfx1250", 1),
    ],
)
def test_a_kernel_links(spec, target, vgprs):
    text = gen.generate(spec, target=target, template="kernel")
    result = llvm_mc(text, target, "-filetype=obj", "-o", "k.o")
    assert (result.returncode, result.stderr) == (0, "")
    run(tool("ld.lld"), "-shared", "k.o", "-o", "k.hsaco")
    notes = run(tool("llvm-readelf"), "--notes", "--dyn-syms", "k.hsaco")
    assert f"tilegen_{spec}.kd" in notes
    assert re.search(rf"vgpr_count: +{vgprs}\b", notes)


def run_c(header, statements):
    Path("layout.h").write_text(header)
    body = "\n".join(statements)
    Path("main.c").write_text(
        f'#include <stdio.h>\n#include "layout.h"\nint main(void) {{\nuint32_t d[20];\n{body}\n}}\n'
    )
    run(tool("gcc"), "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "main.c", "-o", "main")
    return [int(word) for word in run("./main").split()]


def printed(expression):
    return f'printf("%lld ", (long long)({expression}));'


def test_the_c_header_gives_the_reference_words():
    statements, wanted = [], []
    for vector in reference("tdm_vectors")["vectors"]:
        statements.append("tdm_init(d);")
        for name, value in vector["fields"].items():
            if isinstance(value, list):
                items = ", ".join(map(str, value))
                statements += [
                    printed(f"tdm_set_{name}(d, (uint64_t[]){{{items}}}, {len(value)})"),
                    printed(f"tdm_get_{name}(d, 1)"),
                ]
                wanted += [0, value[1]]
            else:
                statements += [
                    printed(f"tdm_set_{name}(d, {int(value)}ull)"),
                    printed(f"tdm_get_{name}(d)"),
                ]
                wanted += [0, value]
        statements += [printed(f"d[{n}]") for n in range(len(vector["words"]))]
        wanted += [int(word, 16) for word in vector["words"]]
    bad = [
        "pad_interval(d, 48)",
        "pad_interval(d, 1)",
        "pad_amount(d, 0)",
        "atomic_barrier_address(d, 4)",
        "tile_dim0(d, 65536)",
        "iterate_count(d, 257)",
    ]
    statements += [printed(f"tdm_set_{call}") for call in bad]
    assert run_c(gen.generate("tdm", template="c"), statements) == wanted + [-1] * len(bad)


@pytest.fixture
def hostile():
    fields = (
        f"a: {{bits: 7:0, doc: {HOSTILE}, unit: {HOSTILE}}}, wide: {{bits: 92:8}}, k: "
        f"{{bits: 94:93, choices: {{{HOSTILE}: 2, up: 1}}}}"
    )
    return write(
        "my-layout.yaml",
        f"doc: {HOSTILE}\nfields: {{{fields}, odd: {{bits: 95, value: a & 1}}}}",
        kind="layout",
    )


def test_text_stays_text_in_c(hostile):
    calls = [
        "my_layout_init(d);",
        "my_layout_set_a(d, 7);",
        "my_layout_set_k(d, MY_LAYOUT_K_UP);",
        "my_layout_set_wide(d, (uint64_t[]){1, 2, 3}, 3);",
    ]
    words = run_c(
        gen.generate(hostile, template="c"), calls + [printed(f"d[{n}]") for n in range(3)]
    )
    assert words == [0x107, 0x200, 0xA0000300]


def test_text_stays_text_in_svg(hostile):
    picture = ElementTree.fromstring(gen.generate(hostile, template="svg"))
    assert {element.tag.split("}")[1] for element in picture.iter()} == {
        "svg",
        "title",
        "desc",
        "rect",
        "text",
    }
    assert "</text><script>" in picture[1].text


def test_text_stays_text_in_markdown(hostile):
    text = gen.generate(hostile, template="markdown")
    rows = [line for line in text.splitlines() if line.startswith("|")]
    assert [len(re.findall(r"(?<!\\)\|", row)) for row in rows] == [8] * 6
    assert not re.search(r"(?<!\\)[<`]", text)


@pytest.mark.parametrize("spec", sorted(path.stem for path in ROOT.glob("specs/*.yaml")))
def test_every_spec_has_a_picture(spec):
    target = "gfx942" if spec == "buffer_resource" else None
    picture = ElementTree.fromstring(gen.generate(spec, target=target, template="svg"))
    labels = [element.text for element in picture.iter()]
    wanted = {"tdm": "global_address[56:32]", "buffer_resource": "stride", "i8_hpa": "a(3,0)"}
    wanted |= {"gemm": "Sum[0,0]", "gemm_vector": "Sum", "ptx_gemm": "Sum[0]"}
    wanted |= {"ptx_wgmma": "C[0]", "wgmma_descriptor": "stride_offset"}
    assert wanted.get(spec, "D[0]" if "tdm" in spec else "C[0,0]") in labels


def test_the_picture_in_the_docs_is_current():
    assert (ROOT / "docs/tdm.svg").read_text() == gen.generate("tdm", template="svg")


@pytest.mark.parametrize(
    ("spec", "template"),
    [("f32", "c"), ("f32", "markdown"), ("xe_fma", "macro"), ("ptx_mma", "kernel")],
)
def test_a_template_for_something_else(spec, template):
    with pytest.raises(gen.SpecError, match=f"the {template} template is for"):
        gen.generate(spec, template=template)


def test_a_users_template(cli):
    Path("list.inc.j2").write_text("{{ name }} {{ params.tile_m }} {{ arrays[1].first }}\n")
    cli("f32", "--template", "list.inc.j2")
    assert Path("build/f32.gfx90a.inc").read_text() == "f32 4 16\n"
    Path("list.inc.j2").write_text("\n{{ instruction }}")
    assert (
        "list.inc.j2:2:1: error: unknown template variable 'instruction'; did you"
        in cli("f32", "--template", "list.inc.j2").err
    )
    Path("list.inc.j2").write_text("\n\n{% if %}")
    assert "list.inc.j2:3:" in cli("tdm", "--template", "list.inc.j2").err


def test_the_docs_name_every_variable():
    names = variables.of_listing(expand(Library(), gen.load("tdm"), Selection()), annotate=False)
    page = (ROOT / "docs/templates.md").read_text()
    nested = [*names["arrays"][0], *names["layout"], *names["layout"]["fields"][0]]
    assert [name for name in [*names, *nested] if f"`{name}" not in page] == []


def test_macro_names_tell_blocks_apart():
    (first, name), (_, other) = macro("tdm", tile_dim0=64), macro("tdm", tile_dim1=64)
    assert (name, other) == ("tdm_tile_dim0_64", "tdm_tile_dim1_64")
    edited = gen.generate(
        write("tdm.yaml", "extends: tdm\nfields: {type: {value: 1}}", kind="layout"),
        params={"tile_dim0": 64},
        template="macro",
    )
    assert "already the macro" in llvm_mc(first + edited, "gfx1250").stderr


def test_a_macro_with_a_label_can_be_used_twice():
    text, use = macro(block("- asm: |\n    again:\n    s_cbranch_scc1 again"))
    assert llvm_mc(f"{text}{use}\n{use}", "gfx90a").stderr == ""


def test_a_template_can_extend_the_one_it_is_named_after():
    Path("amdgpu.s.j2").write_text(
        '{% extends "amdgpu.s.j2" %}{% block header %}// mine{% endblock %}'
    )
    assert gen.generate("f32", template="amdgpu.s.j2").startswith("// mine\n.ifndef")
