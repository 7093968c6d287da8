"""Atomics, cache controls, scratch, strided buffers and loads that transpose."""

import operator
import re
import struct

import ml_dtypes
import numpy as np
import pytest
from compiling import compiled
from emulating import bare_listing, chip, ops_of, program_of
from support import block, check_text, code, llvm_mc, messages, run, tool, write

import gen
from gen.analysis import Binder, Origin
from gen.analysis.binder import NoRow
from gen.verify.machine import Runner, State

pytestmark = [pytest.mark.usefixtures("llvm"), pytest.mark.filterwarnings("ignore::RuntimeWarning")]
TARGETS = ["gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250"]
WITHOUT_ROWS = re.compile(
    r"_format_|_bvh_|_block|cluster_|barrier_arrive|ordered_add|scratch_load_lds"
    r"|ds_(append|consume|nop|condxchg|wrxchg2|storexchg_2addr)"
)


def every_opcode(generation):
    """Machine words of the DS, FLAT and MUBUF formats, with and without each optional field."""
    for op in range(256):
        for registers in 0x08060402, 0x60402, 0x08000402, 0x402, 0x08000002, 0x08000000, 0x400, 0:
            swizzle = 0x1F * (op in (0x35, 0x3D))
            yield 0xD8000000 | op << (17 if generation == 9 else 18) | swizzle, registers
        for returns in 0, 1:
            for segment, base in np.ndindex(3, 3):
                if generation >= 12:
                    first = 0xEC000000 | segment << 24 | op << 14 | 0x7C * (base > 0)
                    yield first, *([8 | returns << 20 | 4 << 23, 2] if base < 2 else [0, 0])
                elif op < 128:
                    low, high = (returns, segment) if generation == 11 else (segment, returns)
                    none = {9: 0x7F, 10: 0x7D, 11: 0x7C}[generation]
                    first = 0xDC000000 | op << 18 | low << 14 | high << 16
                    yield first, 0x08000402 | none * (base > 0) << 16
            if generation >= 12:
                yield 0xC400007C | op << 14, 8 | 4 << 9 | returns << 20 | 1 << 23, 0
            else:
                yield 0xE0000000 | op << 18 | returns << 14, 0x80010400
        if generation < 12:
            yield 0xE0000000 | op << 18, 0


def disassembled(target):
    packed = (struct.pack(f"<{len(w)}I", *w) for w in every_opcode(generation_of(target)))
    text = "".join(f"[{' '.join(map(hex, each))}]\n" for each in packed)
    printed = llvm_mc(text, target, "-disassemble").stdout
    lines = re.findall(r"(?m)^\s*((?:ds|flat|global|scratch|buffer|cluster)_[^/\n]*)$", printed)
    return sorted({re.sub(r"\b\d+|(?<=[vs])\d+", "", line): line for line in lines}.values())


def generation_of(target):
    return 9 if target.startswith("gfx9") else int(target[3:5])


@pytest.mark.parametrize("target", TARGETS)
def test_every_opcode_of_memory_has_a_row(target):
    listing = bare_listing(target)
    binder, missing, names = Binder(listing), set(), set()
    for line in disassembled(target):
        (instruction,) = binder.syntax.read(line, Origin(listing.target.loc))
        names.add(name := instruction.mnemonic)
        try:
            op = binder.bind(instruction)
        except NoRow:
            missing.add(name)
            continue
        assert op.plan or not op.row.writes, line
        assert "atomic" in op.tags or not re.search("atomic|_rtn_", name), line
        used = {use.operand.text for use in op.uses}
        assert used >= set(re.findall(r"\b[vs](?:\d+|\[\d+:\d+\])", line)), line
    assert len(names) > 250
    assert not [name for name in missing if not WITHOUT_ROWS.search(name)]


class Bytes:
    """One memory for every kind of access, with no check of races."""

    def __init__(self, data):
        self.data = data.view(np.uint8)

    def _cells(self, request):
        return request.addresses[:, None] + np.arange(request.size)

    def load(self, request):
        return self.data[self._cells(request)].view(f"<u{request.size}")[:, 0]

    def store(self, request, bits):
        new = bits.astype(f"<u{request.size}")[:, None].view(np.uint8)
        self.data[self._cells(request)] = new


def run_on(data, text, target, v, s=()):
    """The VGPRs afterwards. `data` changes in place."""
    lanes = chip(target).lanes
    words = {"v": np.zeros((32, lanes, 1), np.uint32), "s": np.zeros((32, 1, 1), np.uint32)}
    words["exec"] = np.full((3, 1, 1), 2**32 - 1, np.uint32)
    words["v"][: len(v), :, 0], words["s"][: len(s), 0, 0] = v, s
    Runner(program_of(text, target), State(words), Bytes(data)).run()
    return words["v"][..., 0]


def registers(values):
    return list(values.reshape(len(values), -1).view(np.uint32).T)


def compare(old, new, expected):
    return new if old == expected else old


U32, U64, I32, I64 = np.uint32, np.uint64, np.int32, np.int64
RETURN = "th:TH_ATOMIC_RETURN"
# The address is v0, the data start at v2, and the result goes to v8.
ATOMICS = [
    ("gfx942", "global_atomic_add v8, v0, v2, s[0:1] sc0", U32, operator.add),
    ("gfx90a", "flat_atomic_sub_x2 v[8:9], v[0:1], v[2:3] glc", U64, operator.sub),
    ("gfx942", "global_atomic_smin v0, v2, s[0:1]", I32, min),
    ("gfx942", "global_atomic_umin_x2 v0, v[2:3], s[0:1]", U64, min),
    ("gfx942", "global_atomic_add_f64 v[0:1], v[2:3], off", np.float64, operator.add),
    ("gfx942", "global_atomic_pk_add_bf16 v0, v2, s[0:1]", ml_dtypes.bfloat16, operator.add),
    ("gfx942", "global_atomic_cmpswap v8, v0, v[2:3], s[0:1] sc0", U32, compare),
    ("gfx942", "buffer_atomic_pk_add_f16 v2, v0, s[4:7], 0 offen", np.float16, operator.add),
    ("gfx942", "ds_cmpst_rtn_b32 v8, v0, v3, v2", U32, compare),
    ("gfx942", "ds_wrxchg_rtn_b64 v[8:9], v0, v[2:3]", U64, lambda _, new: new),
    ("gfx942", "ds_rsub_u32 v0, v2", U32, lambda old, new: new - old),
    ("gfx942", "ds_mskor_b32 v0, v2, v3", U32, lambda old, mask, new: old & ~mask | new),
    ("gfx1100", "ds_cmpstore_b64 v0, v[2:3], v[4:5]", U64, compare),
    ("gfx1100", "ds_add_rtn_f32 v8, v0, v2", np.float32, operator.add),
    ("gfx1100", "ds_xor_b32 v0, v2", U32, operator.xor),
    ("gfx1100", "global_atomic_inc_u32 v0, v2, s[0:1]", U32, lambda a, b: 0 if a >= b else a + 1),
    ("gfx1100", "ds_dec_u64 v0, v[2:3]", U64, lambda a, b: a - 1 if 0 < a <= b else b),
    ("gfx1201", f"global_atomic_max_i64 v[8:9], v0, v[2:3], s[0:1] {RETURN}", I64, max),
    ("gfx1201", "global_atomic_max_u64 v0, v[2:3], s[0:1]", U64, max),
    ("gfx1201", "global_atomic_max_num_f32 v0, v2, s[0:1]", np.float32, max),
    ("gfx1201", "global_atomic_sub_clamp_u32 v0, v2, s[0:1]", U32, lambda a, b: a - min(a, b)),
    ("gfx1201", "ds_cond_sub_u32 v0, v2", U32, lambda a, b: a - b if a >= b else a),
    ("gfx1250", f"flat_atomic_and_b32 v8, v0, v2, s[0:1] {RETURN}", U32, operator.and_),
    ("gfx1250", "global_atomic_or_b64 v0, v[2:3], s[0:1]", U64, operator.or_),
    (
        "gfx942",
        "buffer_atomic_cmpswap_x2 v[2:5], v0, s[4:7], 0 offen sc0\nv_mov_b64 v[8:9], v[2:3]",
        U64,
        compare,
    ),
]


@pytest.mark.parametrize(("target", "text", "kind", "model"), ATOMICS, ids=[a[1] for a in ATOMICS])
def test_an_atomic_takes_the_lanes_in_turn(target, text, kind, model):
    random, lanes = np.random.default_rng(0), chip(target).lanes
    size = np.dtype(kind).itemsize
    parts = max(4 // size, 1)
    data, first, second = (
        random.integers(-2, 3, (n, parts)).astype(kind) for n in (16, *[lanes] * 2)
    )
    places, wanted, seen = random.integers(0, 16, lanes), data.copy(), np.zeros_like(first)
    count = getattr(getattr(model, "__code__", None), "co_argcount", 2)
    for lane, part in np.ndindex(lanes, parts):
        old = seen[lane, part] = wanted[places[lane], part]
        wanted[places[lane], part] = model(*[old, first[lane, part], second[lane, part]][:count])
    v = [places * size * parts, 0 * places, *registers(first), *registers(second)]
    after = run_on(data.ravel(), text, target, v, [0] * 6 + [data.nbytes, 0x20000])
    assert data.tobytes() == wanted.tobytes()
    if re.search(r"v\[?8", text):
        assert np.array_equal(after[8 : 8 + size // 4], registers(seen))


SHARING = """
kernel void k(global const int *X, global int *Sum, global int *Twice, global int *Y) {
  int t = __builtin_amdgcn_workitem_id_x(), i = __builtin_amdgcn_workgroup_id_x() * 64 + t;
  volatile int own[8];
  for (int n = 0; n < 8; n++) own[n] = X[i] * n;
  Y[i] = own[t % 8];
  __scoped_atomic_fetch_add(Sum + t % 4, X[i], __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  __scoped_atomic_fetch_add(Twice, 2 * X[i], __ATOMIC_ACQ_REL, __MEMORY_SCOPE_DEVICE);
}
"""


@pytest.mark.parametrize("target", ["gfx942", "gfx1100", "gfx1250"])
def test_clangs_atomics_and_scratch(target):
    contract = """
        kernel:
          args:
            X: {type: i32, shape: {j: 4, i: 32}}
            Sum: {type: i32, shape: {j: 4}}
            Twice: {type: i32, shape: {j: 1}}
            Y: {type: i32, shape: {j: 4, i: 32}}
          threads: 64
          grid: 2
        computes:
          for: {j: 4, i: 32}
          formula: sum += x; twice += 2 * x; y = x * (i % 2 * 4 + j)
          values:
            {x: {at: "X[j, i]"}, sum: {at: "Sum[j]"}, twice: {at: "Twice[0]"}, y: {at: "Y[j, i]"}}
    """
    text = compiled(SHARING, target)
    assert "scratch_load" in text
    report = check_text(write("t.yaml", re.sub("(?m)^ {8}", "", contract)), text, target=target)
    assert report.ok, messages(report)


HANDING_OVER = """
define void @f(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  store atomic i32 1, ptr addrspace(1) %p syncscope("SCOPE") release, align 4
  %x = load atomic i32, ptr addrspace(1) %q syncscope("SCOPE") acquire, align 4
  ret void
}"""


@pytest.mark.parametrize("target", TARGETS)
def test_llcs_release_and_acquire_have_the_tags_only_at_the_scope_of_the_device(target):
    def tags(scope):
        options = "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}", "-mattr=+cumode"
        text = run(tool("llc"), *options, stdin=HANDING_OVER.replace("SCOPE", scope))
        ops = ops_of("\n".join(re.findall(r"(?m)^\t((?:global|buffer)_.*)", text)), target)
        assert all(op.joins for op in ops if "writes_back" in op.tags)
        found = {tag for op in ops for tag in op.tags & {"writes_back", "invalidates"}}
        return found | {op.label.split("_")[1] for op in ops if "coherent" in op.tags}

    has_several_l2s = target in ("gfx942", "gfx950", "gfx1250")
    assert tags("agent") == {"store", "load", "invalidates", *["writes_back"] * has_several_l2s}
    assert tags("workgroup") == (set() if has_several_l2s else {"store"})


def test_an_atomic_counts_as_a_load_only_if_it_returns():
    text = (
        f"global_atomic_add_u32 v0, v1, s[0:1]\nglobal_atomic_add_u32 v2, v0, v1, s[0:1] {RETURN}"
    )
    assert [next(iter(op.joins))[0] for op in ops_of(text, "gfx1201")] == ["store", "load"]


def test_gfx1250_must_not_replay_an_atomic():
    lines = ["global_load_b32 v3, v0, s[2:3]", *["global_atomic_add_u32 v0, v1, s[0:1]"] * 2]
    steps = "".join(f"- asm: '{line}'\n" for line in lines)
    head = """registers:
      V: {file: v, size: 4, base: 0, clobbered: true, input: true}
      S: {file: s, size: 4, base: 0, input: true}"""
    assert "`s_wait_xcnt 0`" in messages(gen.check(block(steps, head, target="gfx1250")))
    spec = block(steps, f"{head}\nwaits: auto", target="gfx1250")
    assert code(gen.generate(spec, template="plain")) == [lines[0], "s_wait_xcnt 0", *lines[1:]]


@pytest.mark.parametrize(
    ("target", "operands", "word"),
    [
        ("gfx942", "v0, off offset:4", lambda lane: lane + 1),
        ("gfx942", "off, s0", lambda _: 2),
        ("gfx1100", "v0, s0 offset:-4", lambda lane: lane + 1),
        ("gfx1100", "off, off offset:12", lambda _: 3),
        ("gfx1250", "v0, s0 scale_offset", lambda lane: 4 * lane + 2),
    ],
)
def test_the_address_of_scratch(target, operands, word):
    lanes, data = np.arange(chip(target).lanes), np.arange(256, dtype=U32)
    after = run_on(data, f"scratch_load_dword v8, {operands}", target, [4 * lanes], [8])
    assert after[8].tolist() == [word(lane) for lane in lanes]


@pytest.mark.parametrize(
    ("target", "records", "word3", "is_in_range"),
    [
        ("gfx942", 5, 0x20000, lambda index, _: index < 5),
        ("gfx1100", 5, 0x4000, lambda index, offset: index < 5 and offset < 12),
        ("gfx1030", 5, 0x4000, lambda index, offset: index < 5 and offset < 12),
        ("gfx1201", 5, 0x10004000, lambda index, _: index < 5),
        ("gfx1201", 5, 0x20004000, lambda *_: True),
        ("gfx1201", 8, 0x30004000, lambda _, offset: offset < 8),
        ("gfx1250", 60, 0, lambda index, offset: 12 * index + offset < 60),
        ("gfx1250", 60, 1 << 29, lambda index, offset: index < 5 and offset < 12),
    ],
)
def test_a_buffer_with_a_stride_of_12(target, records, word3, is_in_range):
    index, word = np.divmod(np.arange(chip(target).lanes), 4)
    fields = (
        records << 57 | 3 << 108 | 1 << 122 if target == "gfx1250" else records << 64 | 12 << 48
    )
    resource = struct.unpack("<4I", (fields | word3 << 96).to_bytes(16, "little"))
    text = "buffer_load_dword v8, v[0:1], s[0:3], s4 idxen offen"
    after = run_on(np.arange(1, 99, dtype=U32), text, target, [index, 4 * word], resource)
    wanted = [(3 * i + w + 1) * is_in_range(i, 4 * w) for i, w in zip(index, word, strict=True)]
    assert after[8].tolist() == wanted


# The lanes' elements, as an array of that shape, arrive with its axes in that order.
@pytest.mark.parametrize(
    ("target", "text", "bits", "shape", "order"),
    [
        ("gfx950", "ds_read_b64_tr_b16 v[8:9], v0", 16, (4, 4, 16), (0, 2, 1)),
        ("gfx950", "ds_read_b64_tr_b8 v[8:9], v0", 8, (4, 8, 16), (0, 2, 1)),
        ("gfx950", "ds_read_b64_tr_b4 v[8:9], v0", 4, (4, 16, 16), (0, 2, 1)),
        ("gfx950", "ds_read_b96_tr_b6 v[8:10], v0", 6, (2, 4, 2, 4, 16), (0, 2, 4, 1, 3)),
        ("gfx1201", "global_load_tr_b128 v[8:11], v0, s[0:1]", 16, (4, 8, 8), (0, 2, 1)),
        ("gfx1201", "global_load_tr_b64 v[8:9], v0, s[0:1]", 8, (4, 8, 8), (0, 2, 1)),
        ("gfx1250", "ds_load_tr16_b128 v[8:11], v0", 16, (4, 8, 8), (0, 2, 1)),
        ("gfx1250", "ds_load_tr8_b64 v[8:9], v0", 8, (2, 2, 2, 4, 8), (0, 2, 4, 1, 3)),
        ("gfx1250", "ds_load_tr4_b64 v[8:9], v0", 4, (2, 2, 8, 16), (1, 3, 0, 2)),
        ("gfx1250", "global_load_tr6_b96 v[8:10], v0, s[0:1]", 6, (4, 2, 4, 16), (1, 3, 0, 2)),
    ],
)
def test_a_load_that_transposes(target, text, bits, shape, order):
    random, lanes = np.random.default_rng(0), chip(target).lanes
    given = random.integers(0, 2, (*shape, bits), np.uint8)
    rows = np.packbits(given.reshape(lanes, -1), axis=1, bitorder="little")
    wanted = given.transpose(*order, len(order)).reshape(lanes, -1)
    wanted = registers(np.packbits(wanted, axis=1, bitorder="little"))
    data, places = np.zeros((lanes, 16), np.uint8), random.permutation(lanes)
    data[places, : rows.shape[1]] = rows
    after = run_on(data.ravel(), text, target, [16 * places])
    assert np.array_equal(after[8 : 8 + len(wanted)], wanted)


@pytest.mark.parametrize(
    ("pair", "is_hazard"),
    [
        ("v_dual_add_f32 v0, v4, v2 :: v_dual_add_f32 v1, v5, v4", True),
        ("v_dual_add_f32 v0, v2, v4 :: v_dual_add_f32 v1, v4, v5", True),
        ("v_dual_add_f32 v0, v4, v2 :: v_dual_add_f32 v1, v5, v3", False),
        ("v_dual_fmamk_f32 v0, v4, 3.0, v2 :: v_dual_add_f32 v1, v5, v4", False),
        ("v_dual_fmamk_f32 v0, v4, 3.0, v4 :: v_dual_add_f32 v1, v5, v2", False),
    ],
)
def test_a_dual_issue_with_sources_of_one_parity(pair, is_hazard):
    head = "registers: {V: {file: v, size: 6, base: 0, clobbered: true, input: true}}"
    spec = block(f"- asm: v_mov_b32 v2, 0\n- asm: '{pair}'", head, target="gfx1100")
    assert ("both even or both odd" in messages(gen.check(spec))) == is_hazard


@pytest.mark.parametrize(("between", "is_hazard"), [("buffer_gl0_inv", False), ("s_nop 0", True)])
def test_a_cache_control_waits_for_a_transcendental_on_gfx1100(between, is_hazard):
    head = "registers: {V: {file: v, size: 2, base: 0, clobbered: true, input: true}}"
    steps = f"- asm: v_log_f32 v0, v0\n- asm: {between}\n- asm: v_mov_b32 v1, v0"
    report = gen.check(block(steps, head, target="gfx1100"))
    assert ("transcendental" in messages(report)) == is_hazard
