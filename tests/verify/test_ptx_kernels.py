"""Whole PTX kernels on the emulator: held to a GPU's answers, and with faults planted."""

import re
from pathlib import Path

import numpy as np
import pytest
from ptx_faults import FAULTS, KERNELS
from ptx_programs import arithmetic, programs, tensor_copy
from support import block, messages, reference, tool, write

import gen

PROGRAMS = {program.name: program for program in programs()}


@pytest.fixture(autouse=True)
def ptxas():
    tool("ptxas")


def emulated(program):
    report = gen.emulate(program.write(), arrays=program.arrays())
    assert report.ok, "\n".join(map(str, report.problems + report.partial))
    return report.arrays


@pytest.mark.parametrize("name", [n for n, it in PROGRAMS.items() if not it.is_approximate])
def test_the_bits_are_those_of_a_gpu(name):
    program = PROGRAMS[name]
    assert program.digests(emulated(program)) == reference("ptx_on_gpu")["programs"][name]


@pytest.mark.parametrize(
    ("name", "function"),
    [("ex2", np.exp2), ("lg2", np.log2), ("sin", np.sin), ("cos", np.cos), ("tanh", np.tanh)],
)
def test_an_approximation_rounds_correctly(name, function):
    program = arithmetic(name, [f"{name}.approx.f32 f32 f32", "mov.f32 f32 f32"])
    got, x = program.values(emulated(program)).values()
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(got, function(x).astype(np.float32))


@pytest.mark.parametrize(
    ("copy", "corner", "finding"),
    [
        ("complete_tx", "{1, 0}", "multiple of 16 bytes"),
        ("bulk_group", "{1, 0}", "multiple of 16 bytes"),
        ("bulk_group", "{0, -1}", "cannot be negative"),
    ],
)
def test_a_corner_at_which_a_gpu_faults(copy, corner, finding):
    program = tensor_copy(16)
    program.lines = [
        re.sub(r"\{-?\d+, -?\d+\}", corner, it) if copy in it else it for it in program.lines
    ]
    assert finding in messages(gen.emulate(program.write(), arrays=program.arrays()))


def test_the_safe_twins(cli):
    result = cli("check", "--strict", KERNELS)
    assert result.status == 0, result.out + result.err
    assert (
        "ok tile tile (assembled, ran, results, memory, races, hazards): sm_80 sm_86" in result.out
    )
    assert re.search(r"ok stages .*: sm_90 sm_120 sm_90a", result.out)


@pytest.mark.parametrize("fault", FAULTS, ids=[fault.what for fault in FAULTS])
def test_a_planted_fault(fault):
    spec, options = fault.planted("faulty.ptx")
    report = gen.check(spec, **options)
    assert re.search(fault.finding, messages(report))
    assert report.problems[0].loc.source.path.name == "faulty.ptx"


HEAD = """
kernel:
  args: {X: {type: u32, shape: {i: 256}}}
  threads: 256
  lds: {Room: {type: u32, shape: {i: 256}}}
computes: {for: {i: 256}, formula: x = x + 1, values: {x: {at: "X[i]"}}}
"""
ADDS_ONE = """
- asm: |
    .reg .b64 x; .reg .b32 t, m, n, v; .reg .pred p, q;
    ld.param.b64 x, [arg_X]; mov.u32 t, %tid.x; mad.wide.u32 x, t, 4, x; ld.global.u32 v, [x];
    {}
    add.u32 v, v, 1; st.global.u32 [x], v;
"""


MINE = "mov.u32 m, lds; mad.lo.u32 m, t, 4, m;"
INIT = "setp.eq.u32 p, t, 0; @p mbarrier.init.shared.b64 [lds], 1; bar.sync 0;"
ARRIVE = "@p mbarrier.arrive.shared.b64 _, [lds];"
TEST = "mbarrier.try_wait.parity.shared.b64 q, [lds], 0;"
WAIT = f"{{ again: {TEST} @!q bra again; }}"
FETCH = (
    "@p mbarrier.arrive.expect_tx.shared.b64 _, [lds], 16; @p cp.async.bulk.shared::cluster.global"
    ".mbarrier::complete_tx::bytes [lds+16], [x], 16, [lds];"
)
READ = "ld.shared.u32 n, [lds+16]; bar.sync 0;"
COPY_OUT = (
    f"{MINE} cp.async.ca.shared.global [m], [x], 4; cp.async.wait_all; {{}} bar.sync 0; "
    "setp.eq.u32 p, t, 0; @p cp.async.bulk.global.shared::cta.bulk_group [x], [lds], 16; "
    "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; bar.sync 0;"
)
SWAP = (
    f"{MINE} mul.lo.u32 n, 4, {{0}}; xor.b32 n, m, n; st.volatile.shared.u32 [n], t; {{1}} "
    "ld.volatile.shared.u32 n, [m]; xor.b32 n, n, t; add.u32 v, v, n; sub.u32 v, v, {0};"
)
# All of warp 0 store, and one lane raises a flag. One lane of warp 1 sees it, and all of them load.
HAND_OVER = (
    f"{MINE} st.shared.u32 [m], 0; bar.sync 0; setp.ge.u32 p, t, 64; @p bra over; "
    "setp.ge.u32 p, t, 32; @p bra take; st.shared.u32 [m], 5; fence.acq_rel.cta; {} "
    "setp.eq.u32 p, t, 0; @p fence.acq_rel.cta; @p st.volatile.shared.u32 [lds+512], 1; bra over; "
    "take: setp.ne.u32 p, t, 32; @p bra told; "
    "poll: ld.volatile.shared.u32 n, [lds+512]; setp.eq.u32 p, n, 0; @p bra poll; "
    "fence.acq_rel.cta; told: {} fence.acq_rel.cta; ld.shared.u32 n, [m+-128]; over:"
)


def check(lines, **options):
    return gen.check(block(ADDS_ONE.format(lines), HEAD, target="sm_90a"), **options)


@pytest.mark.parametrize(
    ("lines", "finding"),
    [
        ("ld.global.u32 n, [x+2];", "no multiple of its 4 bytes"),
        ("ld.global.u32 n, [x+4];", "which is byte 1,024 of the 1,024 of X"),
        ("ld.shared.u32 n, [lds+1024];", "byte 1,024 of LDS, and the kernel has 1,024"),
        ("mapa.shared::cluster.u32 n, lds, 1; ld.shared::cluster.u32 n, [n];", "past the 1 work"),
        ("st.shared.u32 [lds], t;", "race: "),
        ("setp.eq.u32 p, t, 7; @p trap;", "the kernel traps"),
        ("shfl.sync.idx.b32 n, v, 0, 31, 1;", "not in its mask"),
        ("setp.lt.u32 p, t, 16; @p bra a; bar.sync 0; bra b; a: bar.sync 1; b:", "deadlock: "),
        ("mbarrier.arrive.shared.b64 _, [lds];", "not initialised"),
        ("mbarrier.init.shared.b64 [lds+4], 1;", "needs a multiple of 8"),
        ("setp.eq.u32 p, t, 0; @p mbarrier.init.shared.b64 [lds], 256; bar.sync 0; "
         "@p st.shared.u32 [lds], 0; bar.sync 0; mbarrier.arrive.shared.b64 _, [lds];", "overwr"),
        ("mov.u32 n, 0; a: add.u32 v, v, n; setp.eq.u32 p, n, 0; @p bra a;", "never leaves"),
        ("setmaxnreg.inc.sync.aligned.u32 256;", "deadlock: .* more register"),
        ("add.u32 v, v, t;", r"X\[1\] is \d+, wanted"),
        ("mov.u32 n, 20; bar.sync n;", "a barrier below 16"),
        ("st.global.u32 [x], v; ld.global.nc.u32 v, [x];", "as a constant"),
        ("setp.lt.u32 p, t, 16; @p shfl.sync.bfly.b32 v, v, 16, 31, 0xffff;", r"X\[0\] is"),
        (f"{INIT} {INIT}", "again; put `mbarrier.inval`"),
        (f"{MINE} st.shared.u32 [m], v; bar.sync 0; {INIT} ld.shared.u32 v, [m];", r"X\[0\] is"),
        (f"ld.shared.u32 n, [lds]; {INIT}", "race: .*mbarrier.init"),
        (f"{INIT} {FETCH} {TEST} {READ}", "race: .*wait for its barrier"),
        (f"{INIT} {FETCH} {TEST} @!q nanosleep.u32 9; {READ}", "race: .*wait for its barrier"),
        (f"{INIT} {ARRIVE} {WAIT} {ARRIVE}", "may still wait .* end the next phase"),
        (f"{INIT} {ARRIVE} {WAIT} @p mbarrier.inval.shared.b64 [lds];", "may still wait .* inval"),
        (COPY_OUT.format(""), "put `fence.proxy.async`"),
        (SWAP.format(32, ""), "right in another order"),
        (SWAP.format(16, ""), "right in another order"),
        (HAND_OVER.format("", "bar.warp.sync -1;"), "race: "),
        (HAND_OVER.format("bar.warp.sync -1;", ""), "race: "),
    ],
)  # fmt: skip
def test_a_mistake(lines, finding):
    assert re.search(finding, messages(check(lines)))


@pytest.mark.parametrize(
    "lines",
    [
        "st.shared.u32 [lds], 7;",
        "setp.lt.u32 p, t, 40; @p bra a; xor.b32 v, v, 0; a: bar.sync 0;",
        "{ .reg .pred p; setp.eq.u32 p, t, t; @p bra a; trap; a: } { bra a; trap; a: }",
        ".local .align 4 .b8 w[8]; st.local.u32 [w+4], v; mov.u32 v, 0; ld.local.u32 v, [w+4];",
        f"{INIT} {FETCH} {TEST} @q bra c; {WAIT} c: {READ}",
        f"{INIT} {ARRIVE} {WAIT} bar.sync 0; {ARRIVE}",
        f"{INIT} {ARRIVE} {WAIT} bar.sync 0; @p mbarrier.inval.shared.b64 [lds]; {INIT}",
        COPY_OUT.format("fence.proxy.async;"),
        SWAP.format(32, "bar.sync 0;"),
        HAND_OVER.format("bar.warp.sync -1;", "bar.warp.sync -1;"),
        "setp.lt.u32 p, t, 7; @p bra a; bar.warp.sync -1; bra b; a: bar.warp.sync -1; b:",
        "mov.u32 m, %clock; a: mov.u32 n, %clock; sub.u32 n, n, m; setp.lt.u32 p, n, 99; @p bra a;",
        "setp.gt.u32 p, t, 999; @!p bra a; mov.u32 n, %smid; a:",
        # A test outside a loop gives up, though the phase never ends.
        "setp.eq.u32 p, t, 0; @p mbarrier.init.shared.b64 [lds], 1; bar.sync 0; "
        "mbarrier.test_wait.parity.shared.b64 p, [lds], 0; @p trap;",
    ],
)
def test_what_is_allowed(lines):
    report = check(lines)
    assert report.ok, "\n".join(map(str, report.problems + report.partial))


@pytest.mark.parametrize(
    "lines",
    [
        "mov.u32 n, %smid;",
        "fns.b32 n, t, 0, 1;",
        "setp.lt.u32 p, t, 7; @p bra a; barrier.sync 0; bra b; a: barrier.sync 0; b:",
    ],
)
def test_what_has_no_row_is_partial(lines):
    assert check(lines).verdict == "partial"


def changed_module(old, new, lines=""):
    spec = block(ADDS_ONE.format(lines), HEAD, target="sm_90a")
    text = gen.generate(spec)
    assert old in text
    Path("k.ptx").write_text(text.replace(old, new))
    return gen.check(spec, asm="k.ptx")


def test_an_ignored_setmaxnreg_fails():
    lines = "setmaxnreg.dec.sync.aligned.u32 40;"
    assert check(lines).ok
    problem = changed_module(".minnctapersm 1", "", lines).problems[0]
    assert "C7508" in problem.message
    assert "setmaxnreg" in problem.loc.text


def test_a_spill_is_a_warning():
    loads = " ".join(f"ld.volatile.shared.u32 r{n}, [lds+{4 * n}];" for n in range(40))
    stores = " ".join(f"st.volatile.shared.u32 [lds+{4 * n}], r{39 - n};" for n in range(40))
    report = changed_module(
        ".minnctapersm 1", ".maxnreg 24", f".reg .b32 r<40>; {loads}\n    {stores}"
    )
    assert report.ok
    assert "spill stores" in report.warnings[0].message


def test_a_contract_is_held_to_the_module():
    assert "requires [128, 1, 1]" in messages(changed_module(".reqntid 256", ".reqntid 128"))
    report = changed_module(".minnctapersm 1", ".reqnctapercluster 2")
    assert "requires clusters of [2, 1, 1]" in messages(report)


def test_a_wrong_address_leads_to_its_line():
    spec = write("t.yaml", (KERNELS / "tile.yaml").read_text().partition("block\n")[2])
    spec.write_text(spec.read_text().replace("16 + Lane % 8]", "16 + Lane % 4]"))
    found = messages(gen.check(spec))
    assert "B[0,0] arrived in place of B[0,4]" in found
    assert re.search(r"note: the address of ldmatrix\S* is set here.*\n.*16 \+ Lane % 4", found)


def test_a_wait_must_acquire_as_far_as_the_signal_comes_from():
    def verdict(scope):
        text = gen.generate(KERNELS / "neighbours.yaml").replace(
            "barrier.cluster.arrive.relaxed;",
            ".shared .b64 landed; .reg .pred p; setp.eq.u32 p, t, 0; "
            "@p mbarrier.init.shared.b64 [landed], 64; barrier.cluster.arrive;",
        )
        signal = (
            "mapa.shared::cluster.u32 n, landed, n; "
            "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [n]; "
            f"again: mbarrier.try_wait.parity.acquire.{scope}.shared.b64 p, [landed], 0; "
            "@!p bra again; mov.u32 n, lds; mad.lo.u32 n, t, 4, n; ld.shared.u32 n, [n]; "
        )
        last = "barrier.cluster.arrive.release;"
        Path("k.ptx").write_text(text.replace(last, signal + last))
        return gen.check(KERNELS / "neighbours.yaml", asm="k.ptx").verdict

    assert (verdict("cluster"), verdict("cta")) == ("ok", "FAILED")


def test_a_tensor_map_may_be_aligned_further():
    program = tensor_copy(1)
    text = gen.generate(spec := program.write())
    Path("k.ptx").write_text(wider := text.replace(".align 64", ".align 128"))
    report = gen.emulate(spec, asm="k.ptx", arrays=program.arrays())
    assert wider != text
    assert program.digests(report.arrays) == reference("ptx_on_gpu")["programs"][program.name]
