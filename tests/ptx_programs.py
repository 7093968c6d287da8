"""Seeded PTX kernels with no contract. benchmarks/ptx_oracle.py keeps a GPU's answers to them."""

# ruff: noqa: E501
import itertools
import json
import textwrap
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import ml_dtypes
import numpy as np

THREADS = 256
FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
FLOATS |= {"tf32": np.float32, "e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2}
DTYPES = FLOATS | {"s8": np.int8, "u8": np.uint8, "s32": np.int32}
START = """
.reg .b64 x, y, at, d64, e64; .reg .b32 t, s, n, d32, e32, r<16>, c<64>; .reg .b16 d16; .reg .pred d1, p;
ld.param.b64 x, [arg_X]; ld.param.b64 y, [arg_Y]; mov.u32 t, %tid.x; mov.u32 s, lds;
mov.u32 n, %ctaid.x; mad.lo.u32 n, n, THREADS, t; mad.wide.u32 y, n, 8, y;
"""


@dataclass
class Program:
    """Each of its `results` is a row of Y, with 8 bytes for each thread."""

    name: str
    x: np.ndarray
    threads: int = THREADS
    groups: int = 1
    kernel: dict = field(default_factory=dict)
    args: dict = field(default_factory=dict)
    lines: list = field(default_factory=list)
    results: list = field(default_factory=list)  # a name and a type
    is_approximate: bool = False
    target: str = "sm_90a"

    def add(self, text):
        self.lines += textwrap.dedent(text).strip().split("\n")

    def keep(self, name, register, kind="b32"):
        offset = 8 * self.threads * self.groups * len(self.results)
        if kind == "pred":
            self.add(f"selp.b32 d32, 1, 0, {register};")
        register, bits = ("d32", 32) if kind == "pred" else (register, bits_of(kind))
        self.add(f"st.global.b{bits} [y+{offset}], {register};")
        self.results.append((name, kind))

    def write(self, folder="."):
        args = {"X": {"type": "u8", "shape": {"i": self.x.nbytes}}}
        shape = {"thread": self.threads * self.groups, "row": len(self.results)}
        args |= {"Y": {"type": "u64", "shape": shape}} | self.args
        kernel = {"args": args, "threads": self.threads, "grid": self.groups} | self.kernel
        kernel["lds"] = {"Room": {"type": "u8", "shape": {"i": 32768 + 64}}}
        code = "\n".join([START.replace("THREADS", str(self.threads)).strip(), *self.lines])
        head = f"version: 2\nkind: block\ntarget: {self.target}\nkernel: {json.dumps(kernel)}\n"
        steps = "patterns:\n  p:\n    steps:\n      - asm: |\n" + textwrap.indent(code, " " * 10)
        (path := Path(folder, "program.yaml")).write_text(head + steps + "\n")
        return path

    def arrays(self):
        own = {"X": self.x.reshape(-1).view(np.uint8)}
        if "T" in self.args:
            shape, kind = list(self.args["T"]["shape"].values()), self.args["T"]["type"]
            numbers = np.arange(1, np.prod(shape) + 1) * 7
            own["T"] = numbers.astype(f"u{int(kind[1:]) // 8}").reshape(shape[::-1])
        return own

    def values(self, arrays):
        """By name. Floats are f64, with every NaN alike."""
        found = {"T": arrays["T"]} if "T" in arrays else {}
        for (name, kind), row in zip(self.results, arrays["Y"], strict=True):
            if dtype := FLOATS.get(kind.removesuffix("x2")):
                row = row.astype(f"u{bits_of(kind) // 8}").view(dtype).astype(np.float64)
                row[np.isnan(row)] = np.nan
            found[name] = np.concatenate([found[name], row]) if name in found else row
        return found

    def digests(self, arrays):
        return {name: zlib.crc32(it.tobytes()) for name, it in self.values(arrays).items()}


def bits_of(kind):
    if kind.endswith("x2"):
        return 2 * bits_of(kind[:-2])
    return {"pred": 1, "e4m3": 8, "e5m2": 8}.get(kind) or int(kind.lstrip("bfstu"))


def operands(kind, random):
    """A third are edge values."""
    part = kind.removesuffix("x2")
    count, bits = THREADS * (1 + (part != kind)), bits_of(part)
    if dtype := FLOATS.get(part):
        limits = ml_dtypes.finfo(dtype)
        edges = [0.0, 1, 0.5, 1.5, 2.5, np.inf, np.nan, 255.5, 2.0**31, 1 + 2.0**-8, 1 + 2.0**-11]
        edges += map(float, (limits.max, limits.tiny, limits.smallest_subnormal, limits.tiny / 4))
        usual = random.normal(size=count) * 2.0 ** random.integers(-12, 12, count)
        edges = random.choice(edges, count) * random.choice([1, -1], count)
        with np.errstate(all="ignore"):
            values = np.where(random.random(count) < 1 / 3, edges, usual).astype(dtype)
        return values.view(f"u{bits_of(kind) // 8}").astype(np.uint64)
    usual = random.integers(0, 1 << bits, count, np.uint64)
    usual >>= random.choice(np.array([0, 0, bits // 2, bits - 7], np.uint64), count)
    edges = [0, 1, 2, 31, 32, 33, 64, (1 << bits) - 1, 1 << bits - 1, (1 << bits - 1) - 1]
    return np.where(
        random.random(count) < 1 / 3, random.choice(np.array(edges, np.uint64), count), usual
    )


POOLS = ["b16", "b32", "b64", "f16", "bf16", "f32", "f64", "f16x2", "bf16x2", "e4m3x2", "e5m2x2"]


def arithmetic(name, forms, is_approximate=False):
    """A form is a mnemonic, and then the types of its result and its operands; or constants."""
    random = np.random.default_rng(zlib.crc32(name.encode()))
    pools = list(itertools.product(POOLS, "abc"))
    x = np.array([operands(kind, random) for kind, _ in pools])
    program = Program(name, x, is_approximate=is_approximate)
    program.add("mad.wide.u32 at, t, 8, x;")
    for row, (kind, which) in enumerate(pools):
        own = f"{which}_{kind}"
        program.add(
            f".reg .b{bits_of(kind)} {own}; ld.global.b{bits_of(kind)} {own}, [at+{8 * THREADS * row}];"
        )
    for which in "abc":
        program.add(f".reg .pred {which}_pred; setp.lt.u32 {which}_pred, {which}_b32, 99999;")
    for bits in (16, 32, 64):  # what PTX leaves undefined: a divisor of 0, and a float past 2^63
        program.add(f".reg .b{bits} b_odd{bits}; or.b{bits} b_odd{bits}, b_b{bits}, 1;")
    program.add(".reg .b32 a_tame; min.f32 a_tame, a_f32, 1.0e18; max.f32 a_tame, a_tame, -1.0e18;")
    for form in forms:
        mnemonic, result, *kinds = form.split()
        result_register = f"d{max(bits_of(result), 16 * (result != 'pred'))}"
        names = [operand_name(which, kind) for which, kind in zip("abcc", kinds, strict=False)]
        program.add(f"{mnemonic} {', '.join([result_register, *names])};")
        program.keep(form, result_register, result if bits_of(result) != 8 else "b16")
    return program


def operand_name(which, kind):
    if kind[0] in "0123456789-":
        return kind
    if kind[0] == "!":
        return f"!{which}_pred"
    is_integer = kind[0] in "bsu" and kind[1:].isdigit()
    return f"{which}_b{max(16, bits_of(kind))}" if is_integer else f"{which}_{kind}"


def each(template, **choices):
    """A form for every combination of the words in each choice. A `_` stands for nothing."""
    for values in itertools.product(*(words.split() for words in choices.values())):
        yield template.format(**dict(zip(choices, values, strict=True))).replace("._", "")


INTEGERS, WIDE, BITS = "s16 u16 s32 u32 s64 u64", "s32 u32 s64 u64", "b16 b32 b64"
ALL_INTEGERS, HALVES = f"s8 u8 {INTEGERS}", "f16 bf16 f16x2 bf16x2"
TESTS = "eq ne lt le gt ge"
CLASSES = "finite infinite number notanumber normal subnormal"


def arithmetic_programs():
    yield arithmetic(
        "integers",
        [
            *each("{op}.{t} {t} {t} {t}", op="add sub mul.lo mul.hi min max", t=INTEGERS),
            *each("mad.lo.{t} {t} {t} {t} {t}", t=INTEGERS),
            *each("mad.hi.{t} {t} {t} {t} {t}", t="s16 s32 u32"),
            *each("mul.wide.{s}32 {s}64 b32 b32", s="s u"),
            *each("mul.wide.{s}16 {s}32 b16 b16", s="s u"),
            *each("mad.wide.{s}32 {s}64 b32 b32 b64", s="s u"),
            *each("{op}.{s}{n} {s}{n} b{n} odd{n}", op="div rem", s="s u", n="16 32 64"),
            *each("{op}.{t} {t} {t}", op="neg abs", t="s16 s32 s64"),
            *each("dp4a.{a}.{b} b32 b32 b32 b32", a="s32 u32", b="s32 u32"),
            *each("dp2a.{p}.{a}.{b} b32 b32 b32 b32", p="lo hi", a="s32 u32", b="s32 u32"),
            *each("{op}.sat.s32 s32 s32 s32", op="add sub"),
            *each("{op}.{t} b32 b32 b32", op="add min max", t="s16x2 u16x2"),
            *each("sad.{t} {t} {t} {t} {t}", t=INTEGERS),
            *each("mul24.{p}.{t} {t} {t} {t}", p="lo hi", t="s32 u32"),
            *each("mad24.{p}.{t} {t} {t} {t} {t}", p="lo hi", t="s32 u32"),
            *each("{op}.{t} {t} {t} {t}", t=WIDE, op="add.cc addc.cc addc sub.cc subc.cc subc"),
            *each("{op}.u32 u32 u32 u32 u32", op="mad.lo.cc madc.hi.cc madc.lo mad.hi.cc madc.hi"),
        ],
    )
    yield arithmetic(
        "bits",
        [
            *each("{op}.{t} {t} {t} {t}", op="and or xor", t=f"{BITS} pred"),
            *each("not.{t} {t} {t}", t=f"{BITS} pred"),
            "and.pred pred pred !",
            *each("shl.{t} {t} {t} u32", t=BITS),
            *each("shr.{t} {t} {t} u32", t=INTEGERS),
            *each("{op}.{t} u32 {t}", op="popc clz", t="b32 b64"),
            *each("bfind.{how}.{t} u32 {t}", how="_ shiftamt", t=WIDE),
            *each("{op} b32 b32 b32", op="bmsk.clamp.b32 bmsk.wrap.b32"),
            *each("szext.{how}.{t} {t} {t} u32", how="clamp wrap", t="s32 u32"),
            *each("brev.{t} {t} {t}", t="b32 b64"),
            *each("bfe.{t} {t} {t} u32 u32", t="s32 u32"),
            *each("bfe.{t} {t} {t} {at} {n}", t=WIDE, at="0 5 31", n="0 9 32"),
            *each("bfi.{t} {t} {t} {t} {at} {n}", t="b32 b64", at="0 5 60", n="0 9 31"),
            *each("shf.{to}.{how}.b32 b32 b32 b32 b32", to="l r", how="wrap clamp"),
            *each("lop3.b32 b32 b32 b32 b32 {table}", table="0x96 0xe8 0x1b"),
            "prmt.b32 b32 b32 b32 b32",
            *each("selp.{t} {t} {t} {t} pred", t=f"{BITS} f32"),
        ],
    )
    yield arithmetic(
        "tests",
        [
            *each("setp.{test}.{t} pred {t} {t}", test=TESTS, t="s16 s32 u32 s64 u64"),
            *each("setp.{test}.u32 pred u32 u32", test="lo ls hi hs"),
            *each(
                "setp.{test}.{t} pred {t} {t}",
                test=f"{TESTS} equ neu ltu leu gtu geu num nan",
                t="f32 f64 f16",
            ),
            *each("setp.lt.{how}.s32 pred s32 s32 {c}", how="and or xor", c="pred !"),
            "setp.eq.ftz.f32 pred f32 f32",
            "setp.lt.bf16 pred bf16 bf16",
            *each("set.{test}.{to}.{t} {to} {t} {t}", test="lt ne", to="u32 f32", t="s32 u64 f32"),
            *each("set.gt.{t}.{t} {t} {t} {t}", t="f16 f16x2 bf16x2"),
            *each("set.leu.u32.{t} u32 {t} {t}", t=HALVES),
            *each("slct.{t}.{by} {t} {t} {t} {by}", t="b32 b64", by="s32 f32"),
            *each("testp.{kind}.{t} pred {t}", kind=CLASSES, t="f32 f64"),
        ],
    )
    yield arithmetic(
        "floats",
        [
            *each("{op}.{r}.{z}.f32 f32 f32 f32", op="add sub mul", r="rn rz rm rp", z="_ ftz sat"),
            *each("fma.{r}.{z}.f32 f32 f32 f32 f32", r="rn rz rm rp", z="_ ftz sat"),
            *each("{op}.{t} {t} {t} {t}", op="add.rn sub.rn mul.rn min max", t=f"f64 {HALVES}"),
            *each("fma.rn.{t} {t} {t} {t} {t}", t=f"f64 {HALVES}"),
            "fma.rn.relu.f16x2 f16x2 f16x2 f16x2 f16x2",
            *each("{op}.{t} {t} {t}", op="neg abs", t=f"f32 f64 {HALVES}"),
            *each("{op}.{z}.f32 f32 f32 f32", op="min max", z="_ ftz NaN"),
            *each("{op}.{t} {t} {t} {t}", op="div.rn copysign", t="f32 f64"),
            *each("{op}.rn.{t} {t} {t}", op="rcp sqrt", t="f32 f64"),
        ],
    )
    yield arithmetic(
        "conversions",
        [
            *each("cvt.{to}.{t} {to} {t}", to=ALL_INTEGERS, t=ALL_INTEGERS),
            *each("cvt.sat.{to}.{t} {to} {t}", to="s8 u8 s16 u16 u32", t="s32 s64"),
            *each(
                "cvt.{r}.{to}.{t} {to} {t}",
                r="rni rzi rmi rpi",
                to="u8 s16 s32 u32",
                t="f32 f64 f16",
            ),
            *each("cvt.rzi.{to}.f32 {to} tame", to="s64 u64"),
            *each("cvt.{r}.{t}.{t} {t} {t}", r="rni rzi rmi rpi", t="f32 f64"),
            *each("cvt.rn.{to}.{t} {to} {t}", to="f16 f32 f64", t=INTEGERS),
            "cvt.rz.f32.s32 f32 s32",
            *each("cvt.{r}.{to}.f32 {to} f32", r="rn rz rn.relu", to="f16 bf16"),
            *each("cvt.{r}.{to}.f64 {to} f64", r="rn rz rm rp", to="f32"),
            *each("cvt.f32.{t} f32 {t}", t="f16 bf16"),
            "cvt.f64.f32 f64 f32",
            "cvt.sat.f32.f32 f32 f32",
            *each("cvt.{r}.{to}.f32 {to} f32 f32", r="rn rz rn.relu", to="f16x2 bf16x2"),
            *each("cvt.rn.satfinite.{to}.f32 {to} f32 f32", to="e4m3x2 e5m2x2"),
            *each("cvt.rn.f16x2.{t} f16x2 {t}", t="e4m3x2 e5m2x2"),
            "cvt.rna.tf32.f32 f32 f32",
        ],
    )
    yield arithmetic(
        "lanes",
        [
            *each(
                "shfl.sync.{mode}.b32 b32 b32 {b} {c} -1",
                mode="up down bfly idx",
                b="u32 5",
                c="0 31 0x181f 0x1000",
            ),
            *each("vote.sync.{how}.pred pred {p} -1", how="any all uni", p="pred !"),
            *each("vote.sync.ballot.b32 b32 {p} -1", p="pred !"),
            *each("match.{how}.sync.{t} b32 {t} -1", how="any all", t="b32 b64"),
            "match.all.sync.b32 b32 7 -1",
            "movmatrix.sync.aligned.m8n8.trans.b16 b32 b32",
            *each("redux.sync.{op}.b32 b32 {a} -1", op="and or xor", a="b32 f32"),
            *each("redux.sync.{op}.{t} {t} {t} -1", op="add min max", t="s32 u32"),
        ],
    )
    yield arithmetic("approximations", [
        *each("{op}.approx.{z}.f32 f32 f32", op="rcp sqrt rsqrt lg2 ex2 sin cos", z="_ ftz"),
        "tanh.approx.f32 f32 f32", "div.full.f32 f32 f32 f32", "ex2.approx.f16x2 f16x2 f16x2",
    ], is_approximate=True)  # fmt: skip


def listed(prefix, count, first=0):
    return "{" + ", ".join(f"{prefix}{n}" for n in range(first, first + count)) + "}"


def small(kind, count, random):
    """Values whose sums of products are exact."""
    return random.integers(0 if kind == "u8" else -2, 3, count).astype(DTYPES[kind])


def filled(name, x, **more):
    """Its first 32 KiB of LDS are those of X."""
    program = Program(name, x, **more)
    program.add(f"""
        mov.u32 n, t;
        fill:
        mad.wide.u32 at, n, 16, x; ld.global.v4.b32 {listed("r", 4)}, [at];
        mad.lo.u32 e32, n, 16, s; st.shared.v4.b32 [e32], {listed("r", 4)};
        add.u32 n, n, {program.threads}; setp.lt.u32 p, n, 2048; @p bra fill;
        fence.proxy.async; bar.sync 0;
    """)
    return program


def keep_lds(program, name, size):
    for start in range(0, size, 8 * program.threads):
        program.add(f"mad.lo.u32 e32, t, 8, s; ld.shared.b64 d64, [e32+{start}];")
        program.keep(name, "d64", "b64")


def parted_lanes():
    random = np.random.default_rng(1)
    program = filled("parted lanes", random.integers(0, 1 << 32, 8192, np.uint32), threads=96)
    program.add("""
        mad.lo.u32 e32, t, 4, s; ld.shared.u8 r0, [e32]; add.u32 r0, r0, 1; mov.u32 r1, 0;
        again:
        setp.eq.u32 p, r0, 1; @p bra over;
        add.u32 r1, r1, 1; and.b32 r2, r0, 1; setp.eq.u32 p, r2, 0; @p bra even;
        mad.lo.u32 r0, r0, 3, 1; bra again;
        even: shr.u32 r0, r0, 1; bra again;
        over:
        and.b32 r2, r1, 1; setp.eq.u32 p, r2, 0; vote.sync.ballot.b32 r3, p, -1;
        mov.u32 r4, 0; mov.u32 r5, 0; @!p bra odd;
        redux.sync.add.u32 r4, r1, r3; elect.sync r5|d1, r3; selp.u32 r2, 100, 0, d1; add.u32 r5, r5, r2;
        odd:
        shfl.sync.down.b32 r6|d1, r4, 3, 31, -1; selp.u32 r7, 1, 0, d1;
        bar.red.popc.u32 r8, 1, p; setp.lt.u32 p, r1, 200; bar.red.and.pred d1, 2, p; selp.u32 r9, 1, 0, d1;
    """)
    program.add("""
        setp.lt.u32 p|d1, r1, 20; selp.u32 r10, 1, 0, d1; barrier.red.or.aligned.pred d1, 3, 96, p; selp.u32 r11, 1, 0, d1;
        @p bra left; bar.warp.sync -1; bra both; left: bar.warp.sync -1; both:
    """)
    for n in (1, 3, 4, 5, 6, 7, 8, 9, 10, 11):
        program.keep(f"r{n}", f"r{n}")
    return program


def memory():
    random = np.random.default_rng(2)
    program = filled("memory", random.integers(0, 1 << 32, 8192, np.uint32), threads=64)
    program.add(
        "mad.lo.u32 n, t, 16, s; cvt.u64.u32 e64, n; cvta.shared.u64 e64, e64; mad.wide.u32 at, t, 16, x;"
    )
    for kind, where in itertools.product(("s8", "u8", "s16", "s32", "b64"), ("at", "e64")):
        program.add(f"ld.{kind} d64, [{where}+8];")
        program.keep(f"ld.{kind} {where}", "d64", "b64")
    for count, trans in itertools.product((1, 2, 4), ("", ".trans")):
        shape = f"sync.aligned.m8n8.x{count}{trans}.shared.b16"
        program.add(f"ldmatrix.{shape} {listed('r', count)}, [n+2048];")
        for n in range(count):
            program.keep(f"ldmatrix.{shape}", f"r{n}")
        program.add(f"bar.sync 0; stmatrix.{shape} [n], {listed('r', count)}; bar.sync 0;")
        keep_lds(program, f"stmatrix.{shape}", 1024)
    program.add("bar.sync 0; rem.u32 r0, t, 17; setp.lt.u32 p, t, 20; add.u64 e64, at, 4096;")
    for form in ("cg 16, r0", "ca 8", "ca 4, p"):
        program.add(
            f"cp.async.{form[:2]}.shared.global [n], [e64], {form[3:]}; cp.async.wait_all; bar.sync 0;"
        )
        keep_lds(program, f"cp.async.{form}", 1024)
        program.add("bar.sync 0; add.u64 e64, e64, 16;")
    program.add(
        "and.b32 r0, t, 7; mad.lo.u32 r0, r0, 8, s; ld.global.b32 r1, [at]; cvt.u64.u32 e64, r1;"
    )
    for n, op in enumerate(
        ["add.u32", "min.s32", "max.u32", "and.b32", "or.b32", "xor.b32", "add.u64", "min.s64"]
    ):
        program.add(f"red.shared.{op} [r0+{64 * n}], {'e64' if '64' in op else 'r1'};")
    program.add(
        "mad.lo.u32 r0, t, 4, s; ld.shared.b32 r2, [r0+512]; and.b32 r3, t, 1; add.u32 r2, r2, r3;"
    )
    for op in (
        "cas.b32 d32, [r0+512], r2",
        "exch.b32 d32, [r0+768]",
        "inc.u32 d32, [r0+1024]",
        "dec.u32 d32, [r0+1280]",
    ):
        program.add(f"atom.shared.{op}, r1;")
        program.keep(op, "d32")
    program.add("""
        cvt.u64.u32 e64, r0; cvta.shared.u64 e64, e64; atom.add.u32 d32, [e64+768], r1; red.max.s32 [e64+1024], d32;
    """)
    for space, where in itertools.product(("global", "shared", "local"), ("e64", "at")):
        program.add(f"isspacep.{space} d1, {where};")
        program.keep("isspacep", "d1", "pred")
    program.add("bar.sync 0;")
    keep_lds(program, "atomics", 1536)
    return program


MMA = """m16n8k16.f32.f16 m16n8k16.f16.f16 m16n8k8.f32.f16 m16n8k16.f32.bf16 m16n8k8.f32.tf32
    m16n8k4.f32.tf32 m16n8k32.s32.s8 m16n8k16.s32.u8 m8n8k16.s32.s8 m16n8k32.f32.e4m3 m16n8k32.f32.e5m2
    m8n8k4.f64.f64 m16n8k8.f64.f64""".split()  # noqa: SIM905


def mma(form):
    (shape, total, kind), random = form.split("."), np.random.default_rng(3)
    rows, _, depth = map(int, shape[1:].replace("n", "k").split("k"))
    bits, x = max(32, bits_of(kind)), small(kind, 32768 * 8 // bits_of(kind), random)
    counts = [
        n * bits_of(it) // (32 * bits)
        for n, it in ((rows * depth, kind), (8 * depth, kind), (rows * 8, total))
    ]
    program = Program(f"mma.{form}", x, threads=32, target="sm_89" if "e" in kind else "sm_90")
    program.add(f".reg .b{bits} a<8>, b<8>, z<8>; mad.wide.u32 at, t, 128, x;")
    for n in range(8):
        program.add(
            f"ld.global.b{bits} a{n}, [at+{8 * n}]; ld.global.b{bits} b{n}, [at+{64 + 8 * n}]; mov.b{bits} z{n}, 0;"
        )
    a, b, d = (listed(name, count) for name, count in zip("abz", counts, strict=True))
    for _ in range(2):
        program.add(
            f"mma.sync.aligned.{shape}.row.col.{total}.{kind}.{kind}.{total} {d}, {a}, {b}, {d};"
        )
    for n in range(counts[2]):
        program.keep("d", f"z{n}", "f16x2" if total == "f16" else total)
    return program


def wgmma(seed):
    random = np.random.default_rng([4, seed])
    kind = ["f16", "bf16", "f16", "bf16", "tf32", "e4m3", "s8"][seed % 7]
    total = "s32" if kind == "s8" else "f16" if seed % 14 == 2 else "f32"
    columns, has_a = int(random.choice([8, 16, 64, 96])), seed % 3 == 0
    x = small(kind, 32768 * 8 // bits_of(kind), random)
    program = filled(f"wgmma {seed}", x, threads=128 * (1 + seed % 2))
    count = columns * bits_of(total) // 64
    program.add(f"mad.wide.u32 at, t, 16, x; ld.global.v4.b32 {listed('r', 4)}, [at];")
    program.add("cvt.u64.u32 at, s; and.b64 at, at, 0x3ffff; shr.u64 at, at, 4;")
    for step in range(2):
        flips = random.integers(0, 2, 2) * (bits_of(kind) == 16)
        for register, is_flipped in zip(("d64", "e64"), flips, strict=True):
            code, (leading, stride) = int(random.integers(4)), random.integers(1, 3, 2).tolist()
            unit = [128, 1024, 512, 256][code]
            start = 1024 * int(random.integers(3)) + 32 * int(random.integers(unit // 256 or 1)) * (
                not is_flipped
            )
            fields = start >> 4 | leading * unit >> 4 << 16 | stride * unit >> 4 << 32 | code << 62
            program.add(f"add.u64 {register}, at, {fields:#x};")
        rest = [
            step,
            *random.choice([1, -1], 2)[: 2 * (kind != "s8")],
            *flips[has_a:][: 2 * (bits_of(kind) == 16)],
        ]
        op = f"wgmma.mma_async.sync.aligned.m64n{columns}k{256 // bits_of(kind)}.{total}.{kind}.{kind}"
        program.add("wgmma.fence.sync.aligned;")
        program.add(
            f"{op} {listed('c', count)}, {listed('r', 4) if has_a else 'd64'}, e64, {', '.join(map(str, rest))};"
        )
    program.add("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;")
    for n in range(count):
        program.keep("d", f"c{n}", "b32" if kind == "s8" else "f16x2" if total == "f16" else "f32")
    return program


def tensor_copy(seed):
    """A box comes in, past the edges, and for two workgroups if it is multicast; and one goes out."""
    random = np.random.default_rng([5, seed])
    rank, size, swizzle = 1 + seed % 5, int(random.choice([1, 2, 4, 8])), [0, 32, 64, 128][seed % 4]
    swizzle, is_multicast = swizzle * (rank > 1), seed % 3 == 0
    box = [(swizzle or 48) // size, *random.integers(1, [12, 4, 3, 3])[: rank - 1].tolist()]
    shape = [160 // size, *(n + 2 for n in box[1:])]
    bounds = [shape[0] - int(random.integers(16 // size)), *shape[1:]]
    args = {"T": {"type": f"u{8 * size}", "shape": dict(zip("ijklm", shape, strict=False))}}
    args["Map"] = {"tensor_map": {"of": "T", "box": box, "bounds": bounds, "swizzle": swizzle}}
    more = {"groups": 2, "kernel": {"cluster": 2}, "args": args}
    program = filled(f"tensor copy {seed}", random.integers(0, 256, 32768, np.uint8), **more)

    def corner(least):
        places = [
            int(random.integers(least, 10)) * 16 // size,
            *random.integers(least, 4, rank - 1),
        ]
        return "{" + ", ".join(map(str, places)) + "}"

    copy, place = f"cp.async.bulk.tensor.{rank}d", 128 * int(random.integers(8))
    load = f"{copy}.shared::cluster.global.mbarrier::complete_tx::bytes{'.multicast::cluster' * is_multicast}"
    program.add(f"""
        mov.b64 at, arg_Map; cvta.param.u64 at, at; mov.u32 n, %cluster_ctarank; mov.b16 d16, 3;
        setp.eq.u32 p, t, 0; setp.eq.and.u32 d1, n, 0, p;
        @p mbarrier.init.shared.b64 [s+32768], 1;
        @p mbarrier.arrive.expect_tx.shared.b64 _, [s+32768], {np.prod(box) * size};
        barrier.cluster.arrive; barrier.cluster.wait;
        @{"d1" if is_multicast else "p"} {load} [s+{place}], [at, {corner(-1)}], [s+32768]{", d16" * is_multicast};
        {{ .reg .pred over; wait: mbarrier.try_wait.parity.shared.b64 over, [s+32768], 0; @!over bra wait; }}
        barrier.cluster.arrive; barrier.cluster.wait;
        @d1 {copy}.global.shared::cta.bulk_group [at, {corner(0)}], [s+{16384 + place}];
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;
    """)
    keep_lds(program, "lds", 1024 + int(np.prod(box)) * size)
    return program


def programs():
    yield from arithmetic_programs()
    yield from (parted_lanes(), memory(), *map(mma, MMA))
    yield from (*map(wgmma, range(21)), *map(tensor_copy, range(20)))
