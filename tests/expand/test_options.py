"""`options`, which lie over a spec, and `choose`, which picks a variant for a launch."""

import json

import pytest
from support import messages, tool, write

import gen
from gen.api import _open
from gen.chooser import Chooser

SPEC = """
target: gfx942
params: {twice: {default: false}, more: {default: 0}}
registers: {X: {file: v}}
computes: {formula: x = x + 1, values: {x: {type: u32, at: X}}}
snippets: {work: [set: {X: X + 1}]}
patterns: {p: {steps: [use: work]}}
options:
  twice:
    when: twice
    computes: {formula: super; x = 2 * x}
    snippets: {work: [use: super, set: {X: 2 * X}]}
  more:
    when: given('more')
    require: [{that: more < 9, message: too much}]
    computes: {formula: super; x = x + more}
    snippets: {work: [use: super, set: {X: X + more}]}
"""


@pytest.mark.parametrize(
    ("params", "formula"),
    [
        ({}, "x = x + 1\n"),
        ({"twice": True}, "x = x + 1; x = 2 * x\n"),
        ({"more": 0}, "x = x + 1; x = x + more\n"),
        ({"more": 5, "twice": True}, "x = x + 1; x = 2 * x; x = x + more\n"),
    ],
)
def test_options_apply_in_order(params, formula):
    tool("llvm-mc")
    assert formula in gen.generate(spec := write("s.yaml", SPEC), params=params)
    assert (report := gen.check(spec, params=params)).ok, messages(report)


def test_an_option_brings_its_rules():
    with pytest.raises(gen.SpecError, match="too much"):
        gen.generate(write("s.yaml", SPEC), params={"more": 9})


def test_a_child_adds_to_an_option_or_removes_it():
    write("s.yaml", SPEC)
    own = "{computes: {formula: super; x = x ^ 7}, snippets: {work: [use: super, set: {X: X ^ 7}]}}"
    child = write("c.yaml", f"extends: s.yaml\noptions: {{twice: {own}, more: null}}")
    text = gen.generate(child, params={"twice": True, "more": 20})
    assert "x = x + 1; x = 2 * x; x = x ^ 7\n" in text
    assert [line.split("// ")[1] for line in text.split("\n") if line[:2] == "v_"] == [
        "X = X + 1",
        "X = 2 * X",
        "X = X ^ 7",
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    when: twice\n", "", "option 'twice' needs 'when'"),
        ("when: twice", "when: twise", "unknown name 'twise'"),
        ("    when: twice\n", "    when: twice\n    params: {}\n", "unknown key 'params'"),
    ],
)
def test_a_mistake_in_an_option(old, new, message):
    with pytest.raises(gen.SpecError, match=message):
        gen.generate(write("s.yaml", SPEC.replace(old, new)))


KERNEL = """
target: sm_90
params: {a: {default: 1}, b: {default: 1}}
require: [{that: a * b <= 8, message: too large}]
kernel:
  args: {N: {type: u32, default: 1}}
  require: [{that: N % a == 0, message: ragged}]
  threads: 32
  grid: min(N, multiprocessors)
choose:
  - {when: N < 10, params: {a: 4, b: 2}}
  - {when: N < multiprocessors, params: {a: 2}}
patterns: {p: {steps: [asm: "ret;"]}}
"""


def chosen(spec, size, **params):
    listing, _ = Chooser(*_open(spec, params=params)).choose({"N": size})
    return listing.params["a"], listing.params["b"]


@pytest.mark.parametrize(
    ("size", "params", "wanted"),
    [
        (8, {}, (4, 2)),
        (130, {}, (2, 1)),
        (132, {}, (1, 1)),
        (8, {"b": 1}, (4, 1)),  # -D wins
        (8, {"b": 3}, (2, 3)),  # the spec refuses the first rule beside it
        (6, {}, (2, 1)),  # and here, its launch
    ],
)
def test_the_first_rule_that_holds_and_is_accepted(size, params, wanted):
    assert chosen(write("k.yaml", KERNEL), size, **params) == wanted


def test_a_childs_rules_and_defaults_come_first():
    write("k.yaml", KERNEL)
    child = "extends: k.yaml\nparams: {b: {default: 1}}\nchoose: [{when: N == 4, params: {b: 7}}]"
    assert [chosen(write("c.yaml", child), size) for size in (4, 8)] == [(1, 7), (4, 1)]


@pytest.mark.parametrize(
    ("change", "wanted"),
    [
        ("{doc: Just a remark}", (4, 2)),
        ("{max: 4}", (4, 2)),
        ("{max: 3}", (2, 2)),  # the second rule, beside the child's b
        ("{choices: [1]}", (1, 2)),
        ("{default: 2}", (2, 2)),
    ],
)
def test_only_a_childs_value_or_limit_overrules(change, wanted):
    write("k.yaml", KERNEL)
    child = f"extends: k.yaml\nparams: {{a: {change}, b: {{default: 2}}}}"
    assert chosen(write("c.yaml", child), 8) == wanted


def test_a_rule_serves_where_the_defaults_are_refused():
    spec = write("k.yaml", KERNEL.replace("a: {default: 1}", "a: {default: 8}"))
    assert chosen(spec, 4) == (4, 2)  # 4 is no multiple of 8
    assert chosen(spec, 20, b=3) == (2, 3)  # 8 * 3 is too large
    with pytest.raises(gen.SpecError, match="ragged"):
        chosen(spec, 5)
    with pytest.raises(gen.SpecError, match="too large"):
        chosen(spec, 800, b=3)


def test_the_code_and_its_launch_stay_the_same_for_all_numbers():
    spec = write("k.yaml", KERNEL)
    assert "a = 1, b = 1" in gen.generate(spec, params={"N": 8})
    assert json.loads(gen.generate(spec, params={"N": 999}, template="launch"))["grid"][0] == 132


@pytest.mark.parametrize(
    ("rule", "status", "message"),
    [
        ("{a: 1, b: 2}", 0, "4 passed"),
        ("{c: 2}", 2, "unknown parameter 'c'"),
        ("{N: 2}", 2, "no rule can set N"),
        ("{a: 9}", 0, "the spec refuses this rule"),
    ],
)
def test_check_tries_each_rule(cli, rule, status, message):
    tool("ptxas")
    text = KERNEL.replace("{a: 2}", rule).replace("default: 1}}\n  req", "default: 4}}\n  req")
    result = cli("check", write("k.yaml", text.replace("sm_90", "sm_120") + "cases: {one: {}}"))
    assert (result.status, message in result.out + result.err) == (status, True), result


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("N < 10", "N < 0 and NN < 10", 2, "unknown name 'NN'"),
        ("N < 10", "N < 'a'", 2, "cannot work out"),
        ("N < 10", "N < 10", 0, "5 passed"),  # at sizes other than the default of 1
        ("N % a == 0", "a == 1 or N == 7777", 2, "add a case"),
    ],
)
def test_check_reads_each_when_and_finds_sizes(cli, old, new, status, message):
    tool("ptxas")
    text = KERNEL.replace(old, new).replace("sm_90", "sm_120") + "cases: {one: {}, two: {}}"
    result = cli("check", write("k.yaml", text))
    assert (result.status, message in result.out + result.err) == (status, True), result


def test_a_stride_and_shared_room():
    head = "target: sm_90\npatterns: {p: {steps: [asm: '// {{ Late[0] }} {{ Last[0] }}']}}\n"
    text = """kernel:
      threads: 32
      args: {X: {type: f32, shape: {i: 5, n: 3}, stride: 8}}
      lds:
        First: {type: u8, shape: {i: 32}}
        Early: {type: u8, shape: {i: 64}}
        Late: {type: u8, shape: {i: 16}, shares: Early}
        Last: {type: u8, shape: {i: 4}}
    """
    spec = write("k.yaml", head + text)
    launch = json.loads(gen.generate(spec, template="launch"))
    assert (launch["args"][0]["bytes"], launch["lds_bytes"]) == (4 * (2 * 8 + 5), 100)
    assert "// 32 96" in gen.generate(spec)
