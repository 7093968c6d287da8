"""Each limit is the one that the docs state, and input just past it is refused."""

import re
from pathlib import Path

import pytest
from support import ROOT, block, check_text, write

import gen
from gen import limits, work
from gen.analysis import Operand

ROW = re.compile(r"^\| .* \| ([\d,]+)( KiB)?[^|]* \| `(\w+)` \|$", re.MULTILINE)
STATED = {
    name: int(number.replace(",", "")) * (1024 if kib else 1)
    for number, kib, name in ROW.findall((ROOT / "docs/limits.md").read_text())
}


def test_the_docs_state_every_limit_exactly():
    assert {name: value for name, value in vars(limits).items() if name.isupper()} == STATED


def of_bytes(n):
    text = block("- asm: x").read_text()
    Path("t.yaml").write_text(text + "#" * (n - len(text)))


def of_nodes(n):
    others = 20  # the values of the file around the list
    block("- asm: x", f"tables: {{t: [{'0,' * (n - others)}]}}")


def of_parents(n):
    block("- asm: x", name="p1.yaml")
    for link in range(2, n + 1):
        write("t.yaml" if link == n else f"p{link}.yaml", f"extends: p{link - 1}.yaml")


def of_snippets(n):
    uses = "".join(f"  s{level}: [use: s{level + 1}]\n" for level in range(2, n))
    block("- use: s2", f"snippets:\n{uses}  s{n}: [asm: x]")


def of_steps(n):
    hundreds, rest = divmod(n, 100)  # each `use` is a step too
    steps = "- use: s\n" * hundreds + "- asm: x\n" * rest
    block(steps, f"snippets: {{s: [{'asm: x,' * 99}]}}")


def of_modes(n):
    fields = "".join(f", f{m}: {{bits: 31, when: op == {m}}}" for m in range(1, n))
    return write("t.yaml", f"unlisted: reserved\nfields: {{op: {{bits: 8:0}}{fields}}}", "layout")


def of_layout_bits(n):
    fields = [f"f{low}: {{bits: {min(n, low + 1024) - 1}:{low}}}" for low in range(0, n, 1024)]
    write("t.yaml", f"fields: {{{', '.join(fields)}}}", kind="layout")


SPECS = {
    "FILE_BYTES": of_bytes,
    "NODES": of_nodes,
    "NESTING": lambda n: block("- asm: x {{ " + "-" * n + "1 }}"),
    "EXTENDS": of_parents,
    "STEP_DEPTH": of_snippets,
    "STEPS": of_steps,
    "INTEGER_BITS": lambda n: block(f"- asm: x {{{{ 1 << {n - 1} }}}}"),
    "TEXT": lambda n: block("- asm: " + "x" * n),
    "ITEMS": lambda n: block(f"- asm: x {{{{ max(range({n})) }}}}"),
    "ITERATIONS": lambda n: block(f"- {{for: {{i: {n}}}, when: false, asm: x}}"),
    "REGISTERS": lambda n: block(
        "- asm: x", f"registers: {{A: {{file: b32, symbol: A, size: {n}}}}}", target="sm_90"
    ),
    "LAYOUT_BITS": of_layout_bits,
    "MODES": of_modes,
}


@pytest.mark.parametrize("name", SPECS)
def test_a_spec_at_a_limit_and_one_past_it(name):
    limit = STATED[name]
    SPECS[name](limit)
    template = "markdown" if "fields" in Path("t.yaml").read_text() else "plain"
    assert gen.generate("t.yaml", template=template)
    SPECS[name](limit + 1)
    with pytest.raises(gen.SpecError) as raised:
        gen.generate("t.yaml", template=template)
    numbers = re.findall(r"\d+", raised.value.reason.replace(",", ""))
    assert str(limit // 1024 if name.endswith("BYTES") else limit) in numbers


def test_assembly_at_its_limit_and_one_byte_past_it(llvm):
    text = gen.generate("f32").ljust(STATED["ASSEMBLY_BYTES"])
    assert check_text("f32", text).ok
    with pytest.raises(gen.SpecError, match="limit of 4096 KiB"):
        check_text("f32", text + " ")


def test_a_check_of_too_many_instructions(llvm):
    with pytest.raises(gen.SpecError, match="limited to 250,000 instructions"):
        check_text("f32", ".rept 2000000\ns_nop 0\n.endr")


def test_unwaited_accesses_cost_the_same_each(llvm, monkeypatch):
    overlaps, compared = Operand.overlaps, []
    monkeypatch.setattr(Operand, "overlaps", lambda *two: compared.append(1) or overlaps(*two))
    check_text("f32", "ds_write_b32 v1, v2\nds_read_b32 v3, v1\n" * 750 + "v_mov_b32 v4, v3")
    assert 0 < len(compared) < 10 * 1500


def test_a_spelled_number_is_found_in_a_range_at_once():
    head = "params: {a: {default: 0x7f1200001000}}"
    assert gen.generate(block("- {when: a in range(1 << 57), asm: x}", head)).endswith("\nx\n")


def doubling(first, step, count=40):
    links = (f"  n{n + 1}: {step.replace('@', f'n{n}')}\n" for n in range(count))
    return f"\n  n0: {first}\n" + "".join(links)


ALIASES = "".join(f"  n{n + 1}: &n{n + 1} [*n{n}, *n{n}]\n" for n in range(30))
BLOW_UPS = [
    ("- asm: x", "tables: {t: " + "[" * 5000 + "]" * 5000 + "}"),
    ("- asm: x", "tables:\n  n0: &n0 [1]\n" + ALIASES),
    ("- asm: x", "tables: {t: " + "9" * 5000 + "}"),
    ("- asm: x {{ 1 << 1000000000000 }}", ""),
    ("- asm: x {{ max(range(1 << 100)) }}", ""),
    ("- asm: x", "let:" + doubling(3, "@ * @")),
    ("- asm: x", "let:" + doubling("('ab')", "@ + @")),
    ("- asm: x", "let:" + doubling("('ab')", '"{{ @ }}{{ @ }}"')),
    ("- asm: x", "let:" + doubling("[1]", "[@, @]")),
    ("- {for: {i: 1 << 200}, asm: x}", ""),
    ("- {for: {i: 1000, j: 1000, k: 1000}, when: false, asm: x}", ""),
    ("- {for: {i: 249000}, asm: " + "x" * 1900 + "}", ""),
    ("- {for: {i: 249000}, when: 'where(t, k=i)', asm: x}", f"tables: {{t: [{'{k: 1},' * 5000}]}}"),
    ("- use: n30", "snippets:" + doubling("[asm: x]", "[use: @, use: @]", 30)),
]


@pytest.mark.parametrize(("steps", "head"), BLOW_UPS, ids=range(len(BLOW_UPS)))
def test_a_small_spec_cannot_ask_for_something_huge(cli, steps, head):
    result = cli(block(steps, head))
    assert (result.status, "limited to" in result.err) == (2, True)


def test_work_is_counted_and_not_timed(cli, monkeypatch):
    monkeypatch.setattr(limits, "WORK", 50_000)
    spec = block("- {for: {i: 100, j: 100}, when: i * 7 + j == 1, asm: x}")
    first, second = cli(spec), cli(spec)
    assert (first.status, first.err) == (2, second.err)
    assert re.search(r"(?s)limited to 50,000 units of work; work out.*with i = \d+", first.err)


@pytest.mark.parametrize(
    "template",
    [
        "{% for i in range(100000) %}{% for j in range(100000) %}{% endfor %}{% endfor %}",
        "{% macro f(n) %}{{ f(n - 1) ~ f(n - 1) if n }}{% endmacro %}{{ f(60) }}",
        "{% set s = namespace(x=1) %}{% for i in range(60) %}{% set s.x = s.x~s.x %}{% endfor %}",
        "{% for i in range(9999) %}{{ range(100000) | sum }}{% endfor %}",
        "{{ 'x' * 10 ** 12 }}",
        "{{ 9 ** (9 ** 9) }}",
    ],
)
def test_a_template_cannot_run_for_ever(cli, monkeypatch, template):
    monkeypatch.setattr(limits, "WORK", 500_000)
    Path("t.s.j2").write_text(template)
    result = cli("f32", "--template", "t.s.j2")
    assert (result.status, "template t.s.j2 is limited to" in result.err) == (2, True)


def overlapping_loops(count):
    lines = """L{{ i }}:
    global_load_dword v{{ 2 + i % 12 }}, v0, s[0:1]
    s_cbranch_scc1 L{{ max(i - 1, 0) }}
    v_add_f32 v63, v{{ 2 + (i + 9) % 12 }}, v63"""
    return block(f"- for: {{i: {count}}}\n  asm: |\n    {lines}", "waits: auto", target="gfx942")


def test_the_work_of_overlapping_loops_grows_with_their_number(monkeypatch):
    spent = []
    monkeypatch.setattr(work, "spend", spent.append)
    gen.generate(overlapping_loops(30))
    few = sum(spent)
    spent.clear()
    gen.generate(overlapping_loops(90))
    assert sum(spent) < 4 * few


def test_writing_waits_is_bounded(cli, monkeypatch):
    monkeypatch.setattr(limits, "WORK", 20_000)
    assert "writing waits is limited to 20,000" in cli(overlapping_loops(90)).err


def test_a_loop_past_the_limit_is_no_fault(llvm, monkeypatch):
    monkeypatch.setattr(limits, "RUN", 500)
    report = gen.check("gemm_vector", params={"M": 4, "N": 4, "K": 64})
    assert (report.verdict, report.ok) == ("partial", False)
    assert re.search(
        r"limited to 500 instr.*goes on after 5\d\d; choose", report.partial[0].message
    )
