"""`waits: auto`: enough for `check` and for llc, and not one too many."""

import random
import re

import pytest
from asking_llc import added, instruction, with_waits
from compiling import TARGETS
from emulating import flows_of
from support import block, code, messages, write

import gen
from gen.analysis import Hazards, Scoreboard

pytestmark = pytest.mark.usefixtures("llvm")
WAIT = re.compile("s_wait|[sv]_nop")


def spec_of(lines, target, head="waits: auto"):
    return block("- asm: |\n" + "".join(f"    {line}\n" for line in lines), head, target=target)


def completed(lines, target, head="waits: auto"):
    return code(gen.generate(spec_of(lines, target, head), template="plain"))


def program(target, chance):
    """Blocks of a few instructions, each as assembly and as machine IR; some end in a branch."""
    count = chance.choice([1, 3, 4])
    lines = []
    for number in range(count):
        lines.append((f"b{number}:", f"bb.{number + 1}:"))
        lines += [instruction(target, chance) for _ in range(chance.randint(2, 5))]
        if number < count - 1 and chance.random() < 0.7:
            to = chance.randrange(count)
            lines.append((f"s_cbranch_scc1 b{to}", f"S_CBRANCH_SCC1 %bb.{to + 1}, implicit $scc"))
    return lines


def passes(programs, target):
    texts = [
        re.sub(r"\bb(\d)\b", rf"b{n}_\1", "\n".join(lines)) for n, lines in enumerate(programs)
    ]
    for cfg in flows_of(texts, target):
        queues = Scoreboard(cfg)
        queues.solve()
        yield not [*Hazards(cfg).problems(), *queues.problems()]


def weakened(wait):
    """Each way to ask for a little less."""
    yield ""
    for match in re.finditer(r"(?<=cnt[( ])\d+\b|(?<=s_nop )[1-9]\d*", wait):
        step = -1 if "nop" in wait else 1
        yield f"{wait[: match.start()]}{int(match[0]) + step}{wait[match.end() :]}"
    if " 0x" in wait:
        yield from (f"{wait.split()[0]} {int(wait.split()[1], 16) + step}" for step in (1, 256))
    elif wait.count("(") > 1:
        yield from (wait.replace(part, "") for part in wait.split()[1:])


def as_machine_ir(wait, target):
    name, _, operand = wait.partition(" ")
    counts = {key: int(n) for key, n in re.findall(r"(\w+)\((\d+)\)", wait)}
    if name == "s_waitcnt":
        vm, lgkm = counts.get("vmcnt", 63), counts.get("lgkmcnt", 15 if "gfx9" in target else 63)
        bits = (
            vm << 10 | lgkm << 4 | 7
            if target == "gfx1100"
            else vm & 15 | vm >> 4 << 14 | 0x70 | lgkm << 8
        )
        return f"S_WAITCNT {bits}"
    if operand.startswith("0x"):
        return f"{name.upper()} {int(operand, 16)}"
    if counts:
        masks = {
            "depctr_sa_sdst": 1,
            "depctr_va_vcc": 2,
            "depctr_va_sdst": 0xE00,
            "depctr_va_vdst": 0xF000,
        }
        return f"S_WAITCNT_DEPCTR {0xFF9F - sum(map(masks.get, counts))}"
    return "V_NOP_e32 implicit $exec" if name == "v_nop" else f"{name.upper()} {operand}"


def goes_on_with_a_sum_in_a_loop(lines, at):
    mnemonic, *_, addend = lines[at].split()
    labels = [line[:-1] for line in lines[:at] if line.endswith(":")]
    is_in_loop = any(f"s_cbranch_scc1 {label}" in lines[at:] for label in labels)
    return is_in_loop and any(line.startswith(f"{mnemonic} {addend},") for line in lines[:at])


def is_stricter_than_need_be(lines, at, waits):
    """See docs/evidence.md."""
    text = " ".join(lines)
    starts_loop = any(
        f"s_cbranch_scc1 {near[:-1]}" in lines[at:] for near in lines[at - 1 : at + 2]
    )
    return (
        starts_loop
        or lines[at].startswith(("ds_read", "ds_load"))
        or ("v_cmpx" in text and "vcc_lo" in lines[at])
        or (waits == ["S_WAIT_XCNT 0"] and re.search("_store.*s_wait_xcnt 0", " ".join(lines[:at])))
        or (lines[at].startswith("v_mfma") and goes_on_with_a_sum_in_a_loop(lines, at))
    )


@pytest.mark.parametrize("target", TARGETS)
def test_random_programs(target):
    chance = random.Random(target)
    programs = [program(target, chance) for _ in range(40)]
    results = [completed([asm for asm, _ in lines], target) for lines in programs]
    assert all(passes(results, target))

    weaker = [
        [*lines[:at], less, *lines[at + 1 :]]
        for lines in results
        for at, line in enumerate(lines)
        if WAIT.match(line)
        for less in weakened(line)
    ]
    assert len(weaker) > 60
    assert [lines for lines, ok in zip(weaker, passes(weaker, target), strict=True) if ok] == []

    machine = [
        [as_machine_ir(line, target) if WAIT.match(line) else next(own)[1] for line in lines]
        for lines, own in zip(results, map(iter, programs), strict=True)
    ]
    for lines, answer in zip(results, with_waits(target, machine), strict=True):
        extra = {
            at: waits
            for at, waits in added(answer).items()
            if not is_stricter_than_need_be(lines, at, waits)
        }
        assert not extra, "\n".join(lines)


def test_a_wait_for_loads_does_not_count_again_after_the_wait_that_follows_it():
    """With a store in flight, it says nothing of the load's address."""
    lines = [
        "b0:",
        "ds_load_b128 v[4:7], v0",
        "flat_load_dword v9, v[8:9]",
        "v_pk_fma_f16 v3, v2, v3, v9",
        "v_cndmask_b32 v9, v1, v10, s11",
        "b1:",
        "global_store_dword v[2:3], v10, off",
        "v_rcp_f32 v5, v0",
        "s_cbranch_scc1 b0",
    ]
    result = completed(lines, "gfx1250")
    assert result[result.index("v_cndmask_b32 v9, v1, v10, s11") - 1] == "s_wait_xcnt 0"
    assert all(passes([result], "gfx1250"))


def test_a_written_wait_ends_a_run_of_loads():
    first, second, third = (
        "s_load_dwordx2 s[6:7], s[8:9], 0",
        "s_load_dword s7, s[4:5], 0",
        "s_load_dword s9, s[2:3], 0",  # overwrites an input of the first
    )
    result = completed([first, second, third], "gfx950")
    assert result == [first, "s_waitcnt lgkmcnt(0)", second, third]


def test_padding_in_a_run_of_loads_counts_for_what_follows_the_loop():
    lines = [
        "b0:",
        "v_mfma_f32_16x16x16f16 a[4:7], v[0:1], v[2:3], a[4:7]",
        "global_load_dwordx2 v[8:9], v9, s[10:11]",
        "global_load_dwordx2 v[10:11], v7, s[4:5]",
        "s_cbranch_scc1 b0",
        "v_mfma_f64_16x16x4f64 a[0:7], v[0:1], v[2:3], a[0:7]",
    ]
    between = completed(lines, "gfx90a")[2:-1]
    # Nine states must pass between the two MFMAs, and five instructions give one each.
    assert between == ["s_waitcnt vmcnt(1)", lines[2], "s_nop 0", *lines[3:5], "s_nop 3"]


def xe_line(chance):
    d, a, b = (f"r{chance.randrange(10, 50, 8)}" for _ in range(3))
    if chance.random() < 0.3 and d not in (a, b):
        return f"dpas.8x8 (16|M0) {d}:f {d}:f {a}:hf {b}.0:hf"
    t = chance.choice(["f", "d", "df"])
    return f"add (8|M0) {d}.0<1>:{t} {a}.0<1;1,0>:{t} {b}.0<1;1,0>:{t}"


def test_random_programs_for_intel(iga):
    chance, loosened = random.Random(1), 0
    for _ in range(12):
        given = [xe_line(chance) for _ in range(8)]
        lines = completed(given, "xehpc")
        assert not gen.check(spec_of(lines, "xehpc", "")).problems
        for at, line in enumerate(lines):
            further = re.sub(r"@([1-6])", lambda m: f"@{int(m[1]) + 1}", line).replace(
                ".dst}", ".src}"
            )
            without = "" if "sync" in line else re.sub(r" \{\w@\d\}", "", line)
            for less in {further, without} - {line}:
                loosened += 1
                faulty = spec_of([*lines[:at], less, *lines[at + 1 :]], "xehpc", "")
                assert "still in use" in messages(gen.check(faulty)), (lines, less)
    assert loosened > 60


LOAD, USE = "global_load_dword v0, v[2:3], off", "v_mov_b32 v1, v0"


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ([LOAD, "s_waitcnt 0", USE], None),
        ([LOAD, "s_waitcnt vmcnt(0)&lgkmcnt(0) ; by hand", USE], None),
        ([LOAD, "s_waitcnt 0xc07f", USE], [LOAD, "s_waitcnt 0xc07f", "s_waitcnt vmcnt(0)", USE]),
        ([LOAD, f"here: {USE}"], [LOAD, "here:", "s_waitcnt vmcnt(0)", USE]),
        (
            [LOAD, "ds_read_b32 v4, v5", "v_add_f32_e32 v1,v0,v4"],
            [LOAD, "ds_read_b32 v4, v5", "s_waitcnt lgkmcnt(0) vmcnt(0)", "v_add_f32_e32 v1,v0,v4"],
        ),
        (
            ["1:", USE, LOAD, "s_cbranch_scc0 1b"],
            ["1:", "s_waitcnt vmcnt(0)", USE, LOAD, "s_cbranch_scc0 1b"],
        ),
        (
            ["n = 2", LOAD, "v_mov_b32 v1, v[2 * n - 4]"],
            ["n = 2", LOAD, "s_waitcnt vmcnt(0)", "v_mov_b32 v1, v[2 * n - 4]"],
        ),
        (
            ["v_mov_b32 v0, 0", "v_mov_b32 v1, v0 quad_perm: [0, 0, 1, 1]"],
            ["v_mov_b32 v0, 0", "s_nop 1", "v_mov_b32 v1, v0 quad_perm: [0, 0, 1, 1]"],
        ),
        (
            ["v_cmp_eq_u32 v0, v1", "v_cndmask_b32 v2, v0, v1"],
            ["v_cmp_eq_u32 v0, v1", "s_nop 1", "v_cndmask_b32 v2, v0, v1"],
        ),
    ],
)
def test_lines_as_people_write_them(given, wanted):
    assert completed(given, "gfx942") == (wanted or given)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("v_cvt_off_f32_i4 v0, v1", "v_cvt_off_f32_i4 has no row"),
        (".rept 2", ".rept has no row"),
        ("v_mov_b32 v[elsewhere], 0", r"'v\[elsewhere\]' is no register"),
        ("s_branch away", "must go to a label of this code"),
    ],
)
def test_what_cannot_be_followed_is_an_error(line, message):
    with pytest.raises(gen.SpecError, match=f"t.yaml:8:.*its waits cannot be written: .*{message}"):
        completed([line], "gfx942")


def test_no_assembler_is_needed_and_each_wait_says_why(monkeypatch):
    monkeypatch.setenv("PATH", "")
    text = gen.generate(spec_of([LOAD, USE], "gfx942"))
    assert "s_waitcnt vmcnt(0)  // v0 is still in use by an unfinished load\n" in text


def test_a_barrier_completes_only_the_accesses_that_it_orders():
    steps = """
        - {asm: "tensor_load_to_lds s[0:3], s[4:11]", touches: 0}
        - {asm: "tensor_load_to_lds s[12:15], s[4:11]", touches: 1}
        - use: barrier
        - {asm: "ds_load_b32 v0, v1", touches: 0}"""
    spec = block(steps, "waits: auto", target="gfx1250")
    assert code(gen.generate(spec))[2:4] == ["s_wait_tensorcnt 1", "s_barrier_signal -1"]
    assert not [w for w in gen.check(spec).warnings if "unfinished" in w.message]
    anywhere = block(re.sub(r", touches: \d", "", steps), "waits: auto", target="gfx1250")
    assert code(gen.generate(anywhere))[2] == "s_wait_tensorcnt 0"


def test_a_block_says_what_it_leaves_or_pays_it():
    options = {"target": "gfx942", "params": {"priority": False}}
    assert "Leaves:       7 wait states before" in gen.generate("matrix", **options)
    options["params"]["drain"] = True
    text = gen.generate("matrix", **options)
    assert ("Leaves:" in text, code(text)[-1]) == (False, "s_nop 6")
    assert gen.check("matrix", **options).afterwards == []
    assert completed([LOAD], "gfx942", "drain: true") == [LOAD, "s_waitcnt vmcnt(0)", "s_nop 0"]
    assert completed([LOAD], "gfx942", "drain: [('lds')]") == [LOAD]


def prefetching_with(line):
    head = "extends: matrix\nsnippets: {read_next: [asm: '%s']}"
    return code(gen.generate(write("t.yaml", head % line), params={"prefetch": True}))


def test_an_instruction_with_no_row_is_drained():
    assert prefetching_with("ds_add_rtn_u32 v100, v101, v102")[-1] == "s_waitcnt lgkmcnt(0)"


def test_an_instruction_with_no_row_may_not_feed_an_automatic_line():
    with pytest.raises(gen.SpecError, match=r"t\.yaml:4:.*its waits cannot be written.*no row"):
        prefetching_with("ds_append {{ A[0, 0][0] }}")


def test_a_drain_of_loads_stores_and_lds_forgets_none():
    steps = """
        - asm: global_load_b32 v0, v[2:3], off
        - asm: global_store_b32 v[2:3], v1, off
        - asm: ds_store_b32 v4, v5
        - drain: true"""
    lines = code(gen.generate(block(steps, target="gfx1200"), template="plain"))
    assert lines[3:] == ["s_wait_loadcnt_dscnt 0x0", "s_wait_storecnt 0"]
