"""A layout in other tools' languages, each read back by such a tool."""

import csv
import json
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from random_layouts import RandomLayout
from support import reference, run, tool, write
from systemrdl import RDLCompiler

import gen
from gen.bits import encode, joined


def simulated(layout, name, statements):
    Path("t.sv").write_text(
        gen.generate(layout, template="sv")
        + f"module top;\nimport {name}_pkg::*;\n{name}_t d;\ninitial begin\n"
        + "".join(f'{statement} $display("%h", d.bits);\n' for statement in statements)
        + "end\nendmodule\n"
    )
    run(tool("iverilog"), "-g2012", "t.sv", "-o", "t.out")
    return [int(line, 16) for line in run(tool("vvp"), "t.out").split()]


def elaborated(layout, top=None):
    Path("t.rdl").write_text(gen.generate(layout, template="rdl"))
    compiler = RDLCompiler()
    compiler.compile_file("t.rdl")
    return compiler.elaborate(top).top


def rdl_fields(top):
    """By name: the lowest bit in the descriptor, and the node."""
    return {
        field.inst_name: (8 * register.address_offset + field.low, field)
        for register in top.registers()
        for field in register.fields()
    }


def reset_of(top):
    return sum(field.get_property("reset") << low for low, field in rdl_fields(top).values())


def test_the_package_gives_the_reference_words_of_the_tdm():
    vectors = {v["name"]: v for v in reference("tdm_vectors")["vectors"]}
    plain = {"lds_address", "global_address", "workgroup_mask"}
    chosen = [
        vector
        for vector in vectors.values()
        if all(name in plain or name.startswith(("tensor_", "tile_")) for name in vector["fields"])
    ]
    mode = "d.gather_mode_0_iterate_enable_0"
    statements = [
        "d.bits = TDM_DEFAULT;"
        + "".join(f"{mode}.{n} = 64'd{v};" for n, v in vector["fields"].items())
        for vector in chosen
    ]
    assert len(chosen) > 3
    assert simulated("tdm", "tdm", statements) == [
        joined([int(word, 16) for word in vector["words"]]) for vector in chosen
    ]


@pytest.mark.parametrize("seed", range(8))
def test_a_random_layout_in_systemverilog_and_systemrdl(seed):
    made = RandomLayout(random.Random(seed))
    layout, statements, wanted = gen.load(made.path), [], []
    for values in (made.values() for _ in range(30)):
        try:
            words = encode(layout, values)
        except gen.SpecError:
            continue
        mode, lines = made.read("mode", words), ["d.bits = 0;"]
        for name in made.keys.keys() - {"first" if mode else "second"}:
            value = f"64'd{made.read(name, words)}"
            if name in values and isinstance(made.keys[name].get("choices"), dict):
                value = f"T_{name}_{values[name]}".upper()
            if len(layout.fields[name].spans) > 1:
                lines.append(f"d.bits = t_set_{name}(d.bits, {value});")
            elif value[0] == "T" or not layout.fields[name].codes:
                lines.append(f"d.mode_{mode}.{name} = {value};")
            else:
                lines.append(f"d.bits[{made.bits[name][-1]}:{made.bits[name][0]}] = {value};")
        statements.append("".join(lines))
        wanted.append(joined(words))
    assert simulated(layout, "t", statements) == wanted

    found = {}
    for name, (low, field) in rdl_fields(elaborated(layout)).items():
        name, *part = name.split("_")
        start = int(part[1]) if part else 0
        found.setdefault(name, {}).update({start + n: low + n for n in range(field.width)})
    absent = "first" if made.keys["mode"]["default"] else "second"
    del found["reserved"]
    assert found == {n: dict(enumerate(bits)) for n, bits in made.bits.items() if n != absent}


def test_the_tdm_and_its_modes_in_systemrdl():
    assert reset_of(elaborated("tdm")) == joined([1, 0, 0, 0x80000000])
    gather = elaborated("tdm", "tdm_gather_mode_1_iterate_enable_0")
    assert reset_of(gather) == joined([0x80000001, 0, 0, 0x80000000])
    assert rdl_fields(gather)["gather_rows_255_224"][0] == 608
    codes = rdl_fields(gather)["gather_index_bits"][1].get_property("encode")
    assert {member.rdl_name: member.value for member in codes} == {"16": 0, "32": 1}


HOSTILE = '=1+1 */ " \\" `include "x" <%open(F, ">MARK")%> [b] verilator lint_off, é\nendpackage\\'


@pytest.fixture
def hostile():
    text = json.dumps(HOSTILE)
    fields = f"""
      type:  {{bits: 7:0, doc: {text}, unit: {text}, signed: true, fraction_bits: 2}}
      field: {{bits: 9:8, default: reg, choices: {{{text}: 2, reg: 1}}, doc: 3/4}}"""
    return write("x.yaml", f"doc: {text}\nunlisted: reserved\nfields:{fields}", kind="layout")


def test_text_stays_text_in_systemverilog(hostile):
    assert simulated(hostile, "x", ["d.bits = X_DEFAULT; d.fields.type_ = -2;"]) == [0x1FE]
    assert not re.search(r"// *verilator", gen.generate(hostile, template="sv"))


def test_text_stays_text_in_systemrdl(hostile):
    field = rdl_fields(elaborated(hostile))["type"][1]
    assert field.get_property("desc").startswith('=1+1 */ " \\" \'include')
    assert (field.get_property("is_signed"), field.get_property("fracwidth")) == (True, 2)
    assert "<b>" not in field.get_html_desc()
    assert not Path("MARK").exists()


def test_the_table_in_json(hostile):
    table = json.loads(gen.generate(hostile, template="json"))
    first, second = table["fields"]
    assert (table["doc"], table["words"], first["doc"]) == (HOSTILE, [1], HOSTILE)
    assert (first["low"], first["width"], first["signed"], first["default"]) == (0, 8, True, 0)
    assert second["codes"] == [{"value": HOSTILE, "code": 2}, {"value": "reg", "code": 1}]


def test_the_table_in_a_spreadsheet(hostile):
    first, second = csv.DictReader(gen.generate(hostile, template="csv").splitlines(keepends=True))
    assert (first["bits"], first["doc"], second["doc"]) == ("[7:0]", f"'{HOSTILE}", "'3/4")
    assert not [
        cell for cell in [*first.values(), *second.values()] if cell.startswith(tuple("=+-@"))
    ]


@pytest.mark.parametrize(
    ("fields", "templates", "name"),
    [
        ("a: {bits: 0, choices: {b_c: 0}}, a_b: {bits: 1, choices: {c: 0}}", "c sv", "T_A_B_C"),
        ("a: {bits: 0, choices: {up: 0, UP: 1}}", "c sv", "T_A_UP"),
        ("a: {bits: 0, choices: {x-y: 0, x+y: 1}}", "c sv rdl", "x_y"),
        ("layout: {bits: 0, choices: {h: 0}}", "c", "T_LAYOUT_H"),
        ("a: {bits: [3:3, 0:0]}, a_0_0: {bits: 1}", "sv rdl", "a_0_0"),
        ("type: {bits: 0}, type_: {bits: 1}", "sv", "type_"),
    ],
)
def test_generated_names_never_collide(fields, templates, name):
    layout = write("t.yaml", f"unlisted: reserved\nfields: {{{fields}}}", kind="layout")
    for template in templates.split():
        with pytest.raises(
            gen.SpecError, match=rf"(?i)t\.yaml:4:.*{name} would be generated twice"
        ):
            gen.generate(layout, template=template)


def test_the_picture_has_each_word_once_and_names_the_default_mode():
    fields = """
      m: {bits: 1:0, default: 2}
      even: {bits: 63:32, when: m % 2 == 0}
      odd:  {bits: 63:32, when: m % 2 == 1}
      low:  {bits: 95:64, when: m < 2}
      high: {bits: 95:64, when: m >= 2}"""
    picture = gen.generate(
        write("t.yaml", f"unlisted: reserved\nfields:{fields}", kind="layout"), template="svg"
    )
    texts = [
        e.text for e in ElementTree.fromstring(picture).iter() if e.text and e.text[0].isalpha()
    ]
    assert [text for text in texts[3:] if text != "reserved"] == [
        *("When m = 2 (the default)", "m", "even", "high"),
        *("When m = 0 or 1", "low", "When m = 1 or 3", "odd"),
    ]


@pytest.mark.parametrize("template", ["c", "markdown", "svg", "json", "csv"])
def test_output_grows_with_the_fields_and_not_with_the_modes(template):
    def length(count):
        fields = "".join(
            f"\n  f{n}: {{bits: {8 + n // 4}, when: m % 4 == {n % 4}}}" for n in range(count)
        )
        layout = write(
            "t.yaml", f"unlisted: reserved\nfields:\n  m: {{bits: 7:0}}{fields}", kind="layout"
        )
        return len(gen.generate(layout, template=template))

    assert length(1000) < 11 * length(100)
