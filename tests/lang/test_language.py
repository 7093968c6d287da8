"""The block language: expressions, steps, registers and `extends`."""

from pathlib import Path

import pytest
from support import ROOT, block, code, llvm_mc, write

import gen
from gen.source.reader import parse, read_source

ARRAYS = """
registers:
  C: {file: v, symbol: c, shape: {i: 2, j: 3}, parts: {re: 2, im: 2}}
  A: {file: v, symbol: "a{{ k }}", shape: {i: 4, k: 2}}
  Empty: {file: v, symbol: e, shape: {i: 0}}
  One: {file: s, symbol: one}
  Fixed: {file: s, size: 2}
tables:
  format: {fp6: {code: 0b010, n: 6}, fp4: {code: 0x4, n: 4}, bf6: {code: 3, n: 6}}
"""


@pytest.mark.parametrize(
    ("expression", "printed"),
    [
        ("1 + 2 * 3 << 1", "14"),
        ("0x10 | 0b11 ^ 1_000 & 1", "19"),
        ("-7 // 2", "-4"),
        ("~0", "-1"),
        ("8 / 2", "4"),
        ("1 < 2 <= 2", "1"),
        ("not true", "0"),
        ("3 not in [1, 2]", "1"),
        ("1 if true else 1 / 0", "1"),
        ("min(3, 4) + max([1, 9]) + abs(-2) + len(range(2, 9, 3))", "17"),
        ("log2(256) + ceil_div(7, 2)", "12"),
        ("hex(255) + bin(5)", "0xff0b101"),
        ("reversed(3)", "[2,1,0]"),
        ("target.lanes", "64"),
        ("has('dot4')", "1"),
        ("format['fp6'].code", "0b010"),
        ("format.fp6.code + 0", "2"),
        ("join(distinct(where(format, n=6), 'name'), '+')", "fp6+bf6"),
        ("C.shape[1]", "3"),
        ("C[1, 2]", "v[c+20:c+23]"),
        ("C[1, 0].im", "v[c+6:c+7]"),
        ("C[1, 0][3]", "v[c+7]"),
        ("A[3, 1]", "v[a1+3]"),
        ("A[2:4, 1]", "v[a1+2:a1+3]"),
        ("A[3, 1].number", "31"),
        ("One", "s[one+0]"),
        ("Fixed", "s[2:3]"),
        ("Fixed[1]", "s3"),
        ("Fixed[1:2]", "s3"),
        ("target.isa.numbers.bits.f64c", "128"),
    ],
)
def test_expression(expression, printed):
    spec = block(f"- asm: |\n    x {{{{ {expression} }}}}", ARRAYS)
    assert code(gen.generate(spec)) == [f"x {printed}"]


@pytest.mark.parametrize(
    ("steps", "lines"),
    [
        ("- {for: {a: 2, b: [5, 7]}, asm: 'x {{ a }}{{ b }}'}", "x 05,x 07,x 15,x 17"),
        ("- {for: {a: 3, b: a}, asm: 'x {{ a }}{{ b }}'}", "x 10,x 20,x 21"),
        ("- {for: {a: 4}, let: {b: a * a}, when: b > 0, once: true, asm: 'x {{ b }}'}", "x 1"),
        ("- {for: {m: [3]}, asm: 'x {${{ m }}} {a} %d'}", "x {$3} {a} %d"),
        ("- {let: {op: 'v_{{ 1 + 1 }}'}, asm: '{{ op }} y'}", "v_2 y"),
        (
            "- {let: {n: 1}, steps: [{let: {n: n + 1}, asm: 'x {{ n }}'}, {asm: 'x {{ n }}'}]}",
            "x 2,x 1",
        ),
        ("- {for: {n: 2}, use: s, with: {m: n + 5}}", "first,x 0 5,x 1 6"),
        ("- {use: s, with: {n: 0, m: 0}}\n- {use: s, with: {n: 1, m: 1}}", "first,x 0 0,x 1 1"),
        (
            "- interleave:\n  - {for: {n: 4}, asm: 'a{{ n }}'}\n  - "
            '{for: {n: 2}, asm: "b{{ n }}\\nc"}',
            "a0,b0,c,a1,a2,b1,c,a3",
        ),
    ],
)
def test_steps(steps, lines):
    spec = block(steps, "snippets:\n  s: [{once: true, asm: first}, {asm: 'x {{ n }} {{ m }}'}]")
    assert ",".join(code(gen.generate(spec))) == lines


def test_comments_stay_and_are_not_counted():
    text = gen.generate(
        block("- asm: |\n    // why\n    s_nop 0 // how\n    here:\n    .p2align 2")
    )
    assert "// why\ns_nop 0 // how\n" in text
    assert "Instructions: 1\n" in text


def test_extends_merges_replaces_and_removes():
    block(
        "- asm: parent {{ a }} {{ b }} {{ X.shape }}",
        "params: {a: {default: 1, max: 5}, gone: {default: 0}}\nlet: {b: 2}\n"
        "registers: {X: {file: v, shape: {i: 2, j: 3}}}",
        name="lib/parent.yaml",
    )
    child = write(
        "child.yaml",
        """
        extends: lib/parent.yaml
        params: {a: {default: 3}, gone: null}
        registers: {X: {shape: {k: 4}}}
        patterns:
          new: {when: a == 4, let: {b: 9}, steps: [asm: "child {{ b }}"]}
        """,
    )
    assert code(gen.generate(child)) == ["parent 3 2 [4]"]
    assert code(gen.generate(child, params={"a": 4})) == ["child 9"]
    with pytest.raises(gen.SpecError, match="a must be at most 5"):
        gen.generate(child, params={"a": 6})
    with pytest.raises(gen.SpecError, match="unknown parameter 'gone'"):
        gen.generate(child, params={"gone": 1})


def test_only_when_sees_the_unmerged_spec():
    head = "target: gfx90a\nlet: {n: 1}\npatterns:\n"
    spec = write("t.yaml", head + "  p: {when: n == 1, let: {n: 2}, steps: [asm: 'x {{ n }}']}")
    assert code(gen.generate(spec)) == ["x 2"]


def test_a_requirement_guards_the_lets_after_it():
    head = (
        "params: {n: {default: 0}}\nlet: {q: 8 / n}\nrequire: [{that: n, message: 'n is {{ n }}'}]"
    )
    with pytest.raises(gen.SpecError, match="n is 0"):
        gen.generate(block("- asm: x", head))


def test_sweep_variants_do_not_share_registers():
    for base, first in [(0, "r0"), (8, "r8")]:
        spec = block(
            "- asm: x {{ X[0, 0] }}",
            "registers: {X: {file: r, shape: {i: 1, j: 1}}}",
            target="xelp",
        )
        assert code(gen.generate(spec, bases={"X": base})) == [f"x {first}"]


@pytest.mark.parametrize(
    ("bases", "starts"),
    [
        ({}, (0, 16, 20)),
        ({"C": 32}, (32, 48, 52)),
        ({"C": 240}, (240, 0, 4)),
        ({"A": 0}, (4, 0, 20)),
    ],
)
def test_placement(bases, starts):
    text = gen.generate("i8_hpa", bases=bases)
    for symbol, start in zip(("C", "A_X0_I0", "B_X0_I0"), starts, strict=True):
        assert f".set vgprValu{symbol}, {start}\n" in text


@pytest.mark.parametrize(
    ("symbol", "start", "legal"),
    [
        ("C", 100, True),
        ("C", 1, False),
        ("A_X0_I1", 16, False),
        ("A_X0_I1", 19, False),
        ("B_X0_I1", 32, True),
        ("B_X0_I1", 15, False),
    ],
)
def test_a_kernel_can_place_arrays_but_not_overlap_them(symbol, start, legal):
    text = f".set vgprValu{symbol}, {start}\n" + gen.generate("i8_hpa", params={"unroll": 2})
    result = llvm_mc(text, "gfx90a")
    assert (result.returncode == 0, "overlaps" in result.stderr) == (legal, not legal)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f"---\n{text}...\n".encode(),
        lambda text: f"%YAML 1.1\n---\n{text}---\n".encode(),
        lambda text: text.rstrip().encode(),
    ],
)
@pytest.mark.parametrize("name", ["i8_hpa", "tdm", "matrix"])
def test_a_file_as_people_save_it(save, name):
    shipped = gen.generate(name)
    Path(f"{name}.yaml").write_bytes(save((ROOT / f"specs/{name}.yaml").read_text()))
    assert gen.generate(f"{name}.yaml") == shipped


def test_keys_keep_their_yaml_1_2_meaning():
    spec = block("- asm: x {{ t['Off'] }} {{ t['no'] }} {{ t['31:16'] }} {{ t[0] }} {{ t[1] }}",
                 "tables: {t: {Off: 1, no: 2, 31:16: 3, 0b0: 4, 0b1: 5}}")  # fmt: skip
    spec.write_text("%YAML 1.1\n---\n" + spec.read_text())
    assert code(gen.generate(spec)) == ["x 1 2 3 4 5"]


def test_rename_changes_only_the_mnemonic():
    write(
        "chip.yaml", "extends: gfx90a\nrename: {old: new}\ndeclares: {rename: [old]}", kind="target"
    )
    spec = block("- asm: |\n    old old // old\n    old: old v0\n    older\n    {{ 'ol' + 'd' }}")
    assert gen.generate(spec, target="chip.yaml").endswith(
        "new old // old\nold: new v0\nolder\nnew\n"
    )


def test_parameters_from_a_layout():
    fields = "{a: {bits: 31:0}, b: {bits: 47:32}, fixed: {bits: 55:48, value: 9}, c: {bits: 63:56}}"
    write("pair.yaml", f"words: [1, 2]\nfields: {fields}", kind="layout")
    spec = block(
        "- pack: {layout: pair, into: D, with_params: true, set: {}}",
        """
        params_from: {layout: pair, except: [c]}
        params: {a: {default: 5}}
        registers: {D: {file: s, size: words()}}
        """,
    )
    assert code(gen.generate(spec)) == ["s_mov_b32 s0, 0x5"]
    assert code(gen.generate(spec, params={"b": 2}))[1] == "s_mov_b32 s1, 0x90002"
    for name in ("c", "fixed"):
        with pytest.raises(gen.SpecError, match=f"unknown parameter '{name}'"):
            gen.generate(spec, params={name: 1})


def test_the_quick_parser_reads_the_shipped_rows_as_the_exact_one_does():
    def with_places(data):
        if isinstance(data, dict):
            return [(key, data.locs[key], with_places(value)) for key, value in data.items()]
        return list(map(with_places, data)) if isinstance(data, list) else (type(data), data)

    for path in (ROOT / "specs").rglob("*.yaml"):
        exact, quick = (with_places(parse(read_source(path), c)[0]) for c in (False, True))
        assert quick == exact, path
