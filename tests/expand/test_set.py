"""The `set` step, against Python's integers."""

import re
from itertools import product
from pathlib import Path

import pytest
import random_sets
from emulating import emulate
from random_sets import Trial
from support import assert_passes, block, check_text, code, tool, write

import gen
from gen.analysis import Binder, Hazards, Scoreboard, build_cfg
from gen.analysis.syntax import read_listing, syntax_of
from gen.render import Renderer
from gen.verify.assemblers import assemble
from gen.verify.machine import Program, Runner, random_state
from gen.verify.pipeline import rendered


def mistakes(trial, target, is_vector=True, waves=48):
    """The code must assemble, lack no wait, and give Python's results on the emulator."""
    listing = random_sets.listing_of(trial, target, is_vector)
    tool("ptxas" if target == "sm_90" else "llvm-mc")
    text, origins = rendered(listing, Renderer(listing.library))
    assembly = assemble(text, listing, origins)
    assert not assembly.problems, assembly.problems[0]
    if target == "sm_90":
        assembly = read_listing(listing, syntax_of(listing))
    cfg = build_cfg(Binder(listing), assembly)
    (scoreboard := Scoreboard(cfg, False, guesses=True)).solve()
    missing = [problem for problem, _ in [*Hazards(cfg).problems(), *scoreboard.problems()]]
    assert not (wrong := [*cfg.problems, *cfg.unknown.values(), *missing]), wrong[0]
    program = Program(listing, cfg)
    before = random_state(program, 2, waves)
    random_sets.fill(listing, before)
    Runner(program, after := before.copy()).run()
    return list(random_sets.mistakes(trial, listing, before, after))


# One chip for each set of recipes and rules.
FAMILIES = [
    "gfx900",
    "gfx908",
    "gfx942",
    "gfx1030",
    "gfx1100:wave64",
    "gfx1200",
    "gfx1250",
    "sm_90",
]
KINDS = [(bits, signed) for bits in (32, 64) for signed in (False, True)]


@pytest.mark.parametrize("target", FAMILIES)
def test_random_expressions(target):
    is_ptx = target == "sm_90"
    for (bits, signed), is_vector in product(KINDS, [True] if is_ptx else [True, False]):
        trial = random_sets.trial(target, bits, signed, 12, is_vector, divides_by_registers=is_ptx)
        assert mistakes(trial, target, is_vector, waves=24) == []


@pytest.mark.parametrize(("bits", "signed"), KINDS)
def test_random_inputs_divided_by_each_kind_of_constant(bits, signed):
    """7 needs one bit more than the width; 14 loses it with a shift; 641 needs no shift."""
    divisors = [3, 7, 14, 641, 1000, 2**31 - 1, (1 << bits - signed) - 1, *[-1, -7, -8] * signed]
    x = "P" if bits == 64 else "A"
    forms = (f"{x} // {{}}", f"{x} % {{}}", f"ceil_div({x}, {{}})", f"({x} & 1023) // {{}}")
    trial = Trial([form.format(n) for n in divisors for form in forms], bits, signed)
    assert mistakes(trial, "gfx942", waves=100) == []


def test_the_oracle_sees_a_wrong_recipe():
    recipes = 'extends: amd_arithmetic\narithmetic: {v: {recipes: {b + a: "%s"}}}'
    write("own.yaml", recipes % "v_or_b32 {{ d }}, {{ a }}, {{ b }}", "isa")
    write("chip.yaml", "extends: gfx942\nisa: {arithmetic: own.yaml}", "target")
    (wrong,) = mistakes(Trial(["A + B", "A - B"], 32, False), str(Path("chip.yaml").absolute()))
    assert wrong.startswith("A + B is")


REGISTERS = """registers:
  A: {file: v}
  B: {file: v}
  P: {file: v, size: 2}
  S: {file: s, size: 2}
  U: {file: s}
  I: {file: s, signed: true}
"""


def lines(steps, target="gfx942"):
    return code(gen.generate(block(steps, REGISTERS, target=target)))


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ("A: B // 64 % 4", ["v_bfe_u32 v0, v1, 6, 2"]),
        ("A: 16 * B + U", ["v_lshl_add_u32 v0, v1, 4, s2"]),
        ("A: 2 * 3 + 1 if 4 > 5 else 9", ["v_mov_b32 v0, 9"]),
        ("A: A", []),
        ("A: B % 16, B: A * 48 + U", ["v_and_b32 v0, 15, v1", "v_mad_u32_u24 v1, v0, 48, s2"]),
        ("U: U + 1 + I + 2", ["s_add_u32 s4, s2, s3", "s_add_u32 s2, s4, 3"]),
        ("I: 'max(I, 0) >> 2'", ["s_max_i32 s4, s3, 0", "s_ashr_i32 s3, s4, 2"]),
        ("S: S + U", ["s_add_u32 s0, s0, s2", "s_addc_u32 s1, s1, 0"]),
        ("U: first_lane(A)", ["v_readfirstlane_b32 s2, v0"]),
        ("U: S >> 32", ["s_mov_b32 s2, s1"]),
    ],
)
def test_what_a_person_would_write(entries, expected):
    assert lines(f"- set: {{{entries}}}") == expected


@pytest.mark.parametrize(
    ("entries", "before", "after"),
    [
        ("S: S << 32 | S >> 32", [1, 2, 0, 0], [2, 1, 0, 0]),
        ("S: 'S[1] + (S[0] << 32)'", [1, 2, 0, 0], [2, 1, 0, 0]),
        ("S: 'S[0] * S[1]'", [1 << 31, 6, 0, 0], [0, 3, 0, 0]),
        ("U: S // 3", [1, 2, 0, 0], [1, 2, (2**33 + 1) // 3, 0]),  # at the wider width
        ("U: U % (1 << 32), I: U < 1 << 32", [0, 0, 77, 0], [0, 0, 77, 1]),
        ("S: I", [0, 0, 0, 2**32 - 2], [2**32 - 2, 2**32 - 1, 0, 2**32 - 2]),
        ("I: 'max(U - 5, 0)'", [0, 0, 3, 9], [0, 0, 3, 0]),  # a signed destination
        ("U: U // 2 + I // 2", [0, 0, 2**31, 2**32 - 3], [0, 0, 2**30 - 2, 2**32 - 3]),
    ],
)
def test_overlaps_widths_and_signs(entries, before, after, llvm):
    text = "\n".join(lines(f"- set: {{{entries}}}"))
    assert emulate(text, "gfx942", s=before)["s"][:4] == after


def test_each_line_leads_to_its_entry(cli):
    steps = "- set:\n    B: 7\n    A: B // 3 + U * A"
    text = cli(block(steps, REGISTERS), "--annotate", "-o", "-").out
    found = re.findall(r"(?m)^v_.*// (\w) = (.*?) +// t.yaml:(\d+)", text)
    assert set(found) == {("B", "7", "8"), ("A", "B // 3 + U * A", "9")}
    assert len(found) == len(code(text))
    assert re.search(r"// +v4\S* +Temp\.v +clobbered", text)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("U: A + 1", r"U is a scalar, and A has a value for each lane.*first_lane\(A\)"),
        ("A: A // B", "gfx942 has no recipe to divide by a register"),
        ("A: A // (2 - 2)", "divides by zero"),
        ("A: A / 2", "write //"),
        ("A: 4 / A", "write //"),
        ("A: 3 in [B + 1]", "at run time on a list"),
        ("A: A << -1", "at least 0"),
        ("A: P[B]", "only an LDS array takes an index at run time"),
        ("A: Bb + 1", "unknown name 'Bb'; did you mean 'B'"),
        ("A: ('text')", "must be an integer"),
        ("4: A", "a key of 'set' must be a register"),
        ("P: P < 1 << 70", "does not fit 64 bits"),
        ("A: 'min(A)'", "takes two values"),
    ],
)
def test_a_mistake_is_named_at_its_entry(entry, message):
    with pytest.raises(gen.SpecError, match=f"t.yaml:9:.*{message}"):
        lines(f"- set:\n    I: 0\n    {entry}")


def test_a_target_without_recipes():
    with pytest.raises(gen.SpecError, match="xe2 has no recipes for 'set'"):
        gen.generate(block("- set: {R: 1}", "registers: {R: {file: r}}", target="xe2"))


@pytest.mark.parametrize("step", ["{when: A == 0, asm: s_nop 0}", "asm: s_nop {{ A % 4 }}"])
def test_a_register_is_no_number_outside_set(step):
    with pytest.raises(gen.SpecError, match="only a 'set' step"):
        lines(f"- {step}")


COMPARED = "- asm: s_cmp_eq_u32 {{ U }}, 0\n"
BRANCH = "- asm: s_cbranch_scc1 end\n- asm: s_nop 0\n- asm: 'end:'\n"


@pytest.mark.parametrize(
    "steps",
    [
        COMPARED + "- set: {U: U + 1}\n" + BRANCH,
        COMPARED + "- asm: 'top:'\n" + BRANCH + "- set: {U: U + 1}\n- asm: s_branch top",
        COMPARED + "- set: {U: U + 1}\n- asm: s_unheard_of {{ I }}",
        "- interleave:\n  - set: {U: U + 1}\n  - asm: s_cselect_b32 {{ I }}, 1, 2",
    ],
)
def test_a_live_scc_is_not_overwritten(steps):
    with pytest.raises(gen.SpecError, match=r"(?s)this 'set' overwrites SCC.*SCC is read here"):
        lines(steps)


def test_a_vector_entry_leaves_the_flags_alone():
    entries = "- set: {A: 'U * I + 1000 if A < B else 3', P: P + S * B, U: U * 3}\n"
    written = lines(COMPARED + entries + BRANCH)
    assert [line for line in written[1:-3] if re.match("s_(?!nop|mul)|.*vcc", line)] == []
    assert lines("- set: {U: U + 1}\n" + COMPARED + BRANCH)


@pytest.mark.parametrize(
    "steps",
    [
        "- asm: v_mov_b32 v4, 1\n- set: {A: A // 3}",
        "- asm: v_mov_b32 v4, 1\n- {registers: {X: {file: v}}, asm: 'v_mov_b32 {{ X }}, 1'}",
        "- {registers: {X: {file: s}}, steps: [asm: 'x v[3:4]', set: {A: A // 3}]}",
    ],
)
def test_a_temporary_is_not_taken_from_under_a_line(steps):
    with pytest.raises(gen.SpecError, match="v4 is in no array"):
        lines(steps)


def test_nor_from_what_a_launch_sets():
    head = "kernel: {threads: 64}\nregisters: {A: {file: v}}"
    text = gen.generate(block("- set: {A: A // 3 if A < 5 else 0}", head, target="gfx900"))
    assert re.findall(r"// +(\w+)\S* +Temp", text) == ["s6", "v3"]


def test_the_count_of_a_wide_shift_is_never_a_waves_last_vgpr():
    """LLVM's Shift64HighRegBug: on gfx90a, the register after the count must be allocated."""
    assert lines("- set: {P: P << (B & 31)}", "gfx90a")[-1] == "v_lshlrev_b64 v[2:3], v6, v[2:3]"


def test_an_instruction_without_a_row_may_stand_beside_it():
    assert lines("- set: {A: A + 1}\n- asm: v_unheard_of {{ A }}")[1] == "v_unheard_of v0"


U64 = """registers: {P: {file: s, size: 2}, R: {file: s, size: 2%s}}
computes:
  formula: r = p // 7 + (p >> 60) + min(p, 5)
  values: {p: {type: u64, at: P}, r: {type: u64, at: R}}
"""


def test_a_contract_takes_u64_as_unsigned(llvm):
    steps = "- set: {R: 'P // 7 + (P >> 60) + min(P, 5)'}"
    assert_passes(gen.check(spec := block(steps, U64 % "")))
    assert_passes(check_text(spec, gen.generate(spec)))  # with its temporaries
    assert not gen.check(block(steps, U64 % ", signed: true")).ok


def test_predicates_and_halves_in_ptx():
    tool("ptxas")
    head = """registers:
      A: {file: b32}
      R: {file: b32}
      Odd: {file: pred, clobbered: true}
      Both: {file: pred, clobbered: true}
      Half: {file: b16, clobbered: true}
    computes:
      formula: r = a * 3 % 65536 + 1 if a % 2 and a < 1 << 31 else a % 2
      values: {a: {type: u32, at: A}, r: {type: u32, at: R}}""".replace("\n    ", "\n")
    entries = "{Odd: A % 2, Both: Odd and A < 1 << 31, Half: A * 3, R: Half + 1 if Both else Odd}"
    assert_passes(gen.check(block(f"- set: {entries}", head, target="sm_90")))
