"""The checker, held to clang: its kernels pass, and a fault planted in one is caught."""

import random
import re

import numpy as np
import pytest
from compiling import KERNELS, TARGETS, compiled, source_of
from support import check_text, messages, write

from gen import limits

pytestmark = pytest.mark.usefixtures("llvm")
NAMES = sorted(path.stem for path in KERNELS.glob("*.cl"))


def check(name, text, target, **params):
    return check_text(KERNELS / f"{name}.yaml", text, target=target, params=params, strict=True)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", NAMES)
def test_a_compiled_kernel_passes(name, target):
    if (name, target) == ("matrix_gemm", "gfx1030"):
        pytest.skip("it has no matrix unit")
    level = 1 + (NAMES.index(name) + TARGETS.index(target)) % 3
    report = check(name, compiled(source_of(name), target, level), target)
    assert report.ok, "\n".join(map(str, report.problems + report.partial + report.warnings))
    assert {"ran", "results", "memory", "races", "hazards"} <= report.checked.keys()


def test_the_report_says_what_ran():
    text = compiled(source_of("tiled_gemm"), "gfx942")
    report = check("tiled_gemm", text, "gfx942", M=33, K=1)
    assert report.checked["ran"].startswith("6 workgroups of 2 waves, with M = 33, N = 19, K = 1")
    unreached = re.search(r"never ran: hand.s:(\d+)", " ".join(report.caveats))
    assert text.split("\n")[int(unreached[1]) - 1].strip().startswith(("v_", "s_"))


def without_each(text, pattern):
    """The kernel without each such line in turn, and that line."""
    lines = text.split("\n")
    end = next(n for n, line in enumerate(lines) if ".amdhsa_kernel" in line)
    for n, line in enumerate(lines[:end]):
        if re.match(rf"\s+({pattern})", line):
            yield "\n".join([*lines[:n], "", *lines[n + 1 :]]), n + 1


@pytest.mark.parametrize("target", ["gfx90a", "gfx950", "gfx1100", "gfx1250"])
@pytest.mark.parametrize("name", ["matrix_gemm", "transpose"])
def test_without_a_barrier(name, target):
    faulty = list(without_each(compiled(source_of(name), target), "s_barrier"))
    assert faulty
    for text, _ in faulty:
        assert re.search(
            "race: .* no barrier lies between|barrier again|for ever",
            messages(check(name, text, target)),
        )


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("tiled_gemm", "gfx942"),
        ("matrix_gemm", "gfx950"),
        ("matrix_gemm", "gfx1250"),
        ("gather", "gfx1200"),
    ],
)
def test_without_a_wait(name, target):
    """Clang's fences wait for counters that are empty already. Any other wait is needed."""
    text, passed, failed = compiled(source_of(name), target), [], 0
    lines = text.split("\n")
    for faulty, line in without_each(text, "s_wait|s_nop|v_nop"):
        report = check(name, faulty, target)
        failed += not report.ok
        if report.ok:
            passed.append(line)
        else:
            assert re.search(
                "wait with|wait states? must|waits for no memory|XNACK",
                messages(report) + "".join(map(str, report.warnings)),
            )
    assert failed >= 5
    needless = [lines[n - 1].strip() for n in passed if not near_a_barrier(lines, n)]
    assert len(needless) <= failed // 4, needless


def near_a_barrier(lines, number):
    code = [(n, line) for n, line in enumerate(lines, 1) if re.match(r"\s+[a-z]", line)]
    index = [n for n, _ in code].index(number)
    return any("s_barrier" in line for _, line in code[max(0, index - 3) : index + 4])


def test_a_write_in_flight_at_a_barrier():
    text = compiled(source_of("transpose"), "gfx942")
    text, count = re.subn(r"s_waitcnt lgkmcnt\(0\)(?=\s+s_barrier)", "", text)
    problem = check("transpose", text, "gfx942").problems[0]
    assert count
    assert "it waits for no memory: put `s_waitcnt lgkmcnt(0)` before it" in problem.message
    assert "ds_read" in problem.loc.text
    assert "ds_write" in problem.related[0][1].text


@pytest.mark.parametrize("target", ["gfx942", "gfx1200"])
@pytest.mark.parametrize(
    ("name", "right", "wrong", "finding", "at"),
    [
        (
            "tiled_gemm",
            "m0 + TY + 8 < M",
            "m0 + TY + 8 <= M",
            r"byte [\d,]+ of the 2,052 of C",
            "_store",
        ),
        (
            "tiled_gemm",
            "m0 + TY + 8 < M",
            "m0 + TY + 9 < M",
            r"C\[0,26\]: no store writes it",
            "formula",
        ),
        (
            "tiled_gemm",
            "k0 < K; k0",
            "k0 + 8 < K; k0",
            "lacks the terms with k = 16 and on",
            "_store",
        ),
        (
            "tiled_gemm",
            "n0 + TX < N && k0 + TY < K ?",
            "n0 + TX < N ?",
            "of the 1,596 of B",
            "_load",
        ),
        ("tiled_gemm", "a[TY + 8][k]", "a[TY + 7][k]", r"C\[0,8\] is \S+ wanted", "_store"),
        ("tiled_gemm", "(m0 + TY) * N", "(m0 + TY) * (N - 1)", "race: .* writes C", "_store"),
        ("int8_gemm", "k = 0; k < K", "k = 1; k < K", "lacks the term with k = 0", "_store"),
        ("transpose", "tile[TX][r]", "tile[TX + 1][r]", "of LDS, and the kernel has 544", "ds_"),
        (
            "gather",
            "- A[i / N]",
            "- A[i / N], ((global long *)A)[i % N] = 1",
            r"changes A\[0\]",
            "_store",
        ),
        ("tree_sum", "S[GX] =", "S[0] =", "workgroups have no barrier", "_store"),
        (
            "tree_sum",
            "    BARRIER();",
            "if (TX < 64) BARRIER();",
            "wave . never reaches it",
            "s_",
        ),
    ],
)
def test_a_fault_in_the_source(name, right, wrong, finding, at, target):
    source = source_of(name)
    assert source.count(right) == 1
    problem = check(name, compiled(source.replace(right, wrong), target), target).problems[0]
    assert re.search(finding, problem.message)
    assert at in problem.loc.text


def test_a_loop_that_never_ends_is_no_pass(monkeypatch):
    monkeypatch.setattr(limits, "RUN", 2000)
    source = source_of("axpy").replace("i += 128", "i += 128 * (N > 2000)")
    assert "never leaves" in messages(check("axpy", compiled(source, "gfx942"), "gfx942"))
    source = (
        source_of("axpy")
        .replace("i += 128", "i += n++ > 5000")
        .replace("for (", "int n = 0; for (")
    )
    report = check("axpy", compiled(source, "gfx942"), "gfx942")
    assert (report.ok, report.verdict) == (False, "partial")
    assert "branch" in report.partial[0].loc.text


def test_a_lost_carry():
    text = compiled(source_of("f64_gemm"), "gfx90a")
    carry = r"v_addc_co_u32_e32 (v\d+), vcc, (\w+), (\w+), vcc"
    (problem,) = check("f64_gemm", re.sub(carry, r"v_add_u32 \1, \2, \3", text), "gfx90a").problems
    assert re.search(
        r"lane \d+, global_load\w+ reaches address 0x\w+, 4 GiB below", problem.message
    )


TYPES = {"uint": np.uint32, "int": np.int32, "ulong": np.uint64, "long": np.int64}
TYPES |= {"ushort": np.uint16, "short": np.int16, "uchar": np.uint8, "char": np.int8}


def expression(chance, depth, inputs):
    """Its text in OpenCL and its value by numpy, both as a ulong."""
    if not depth:
        if chance.random() < 0.25:
            number = chance.choice([1, 3, 8, 24, 255, 0xFFFF, chance.getrandbits(32)])
            return f"{number}ul", np.full(64, number, np.uint64)
        return chance.choice(list(inputs.items()))
    kind = chance.choice([*TYPES, "uint", "int", "uint"])
    (a, x), (b, y), (c, z) = (expression(chance, chance.randrange(depth), inputs) for _ in "abc")
    a, b, x, y = f"({kind}){a}", f"({kind}){b}", x.astype(TYPES[kind]), y.astype(TYPES[kind])
    wide_x, wide_y, count = x.astype(np.uint64), y.astype(np.uint64), z % (8 * x.itemsize)
    shift, divisor = f"({c} % {8 * x.itemsize})", (y & 0x7F | 1)
    text, value = chance.choice(
        [
            (f"(ulong){a} + {b}", wide_x + wide_y),
            (f"(ulong){a} - {b}", wide_x - wide_y),
            (f"(ulong){a} * {b} + {c}", wide_x * wide_y + z),
            (f"(ulong){a} * {b} >> 32", wide_x * wide_y >> 32),
            (f"{a} & ~{b}", x & ~y),
            (f"({a} | {b}) ^ {c}", (wide_x | wide_y) ^ z),
            (f"(ulong){a} << {shift}", wide_x << count),
            (f"{a} >> {shift}", x >> count.astype(x.dtype)),
            (f"{a} < {b} ? {a} : {b}", np.minimum(x, y)),
            (f"{a} >= {b} ? {c} : (ulong){b}", np.where(x >= y, z, wide_y)),
            (f"{a} % ({b} & 0x7f | 1)", np.fmod(x, divisor)),
            (f"(uint){a} / ((uint){b} | 1)", x.astype(np.uint32) // (y.astype(np.uint32) | 1)),
            (f"__builtin_popcountl((ulong){a})", np.bitwise_count(wide_x)),
        ]
    )
    return f"((ulong)({kind})({text}))", value.astype(TYPES[kind]).astype(np.uint64)


@pytest.mark.parametrize("target", TARGETS)
def test_random_integer_expressions(target):
    """The kernel subtracts numpy's answers, and must leave zeros. S and T go to the scalar unit."""
    chance = random.Random(target)
    s, t, m, n = (chance.getrandbits(64) for _ in range(4))
    lanes = np.arange(1, 65, dtype=np.uint64)
    scalars = {"S": np.full(64, s, np.uint64), "T": np.full(64, t, np.uint64)}
    vectors = {"u": lanes * np.uint64(m), "v": lanes * np.uint64(n) ^ np.uint64(s)}
    cases = [expression(chance, 3, scalars if e % 3 == 0 else vectors | scalars) for e in range(24)]
    weights = lanes * np.uint64(2) + np.uint64(1)
    sums = {f"W{e}": int((value * weights).sum()) for e, (_, value) in enumerate(cases)}
    stores = [f"parts[{e}][TX] = {text} * (2 * TX + 3);" for e, (text, _) in enumerate(cases)]
    wanted = "".join(f", ulong {name}" for name in sums)
    source = f"""
        #include "common.h"
        THREADS(64, 1, 1) k(global ulong *R, ulong S, ulong T{wanted}) {{
          local ulong parts[24][64];
          ulong u = (TX + 1) * {m}ul, v = (TX + 1) * {n}ul ^ S;
          {"".join(stores)}
          BARRIER();
          if (TX >= 24) return;
          ulong sum = {"".join(f"TX == {e} ? -W{e} : " for e in range(24))} 0;
          for (int lane = 0; lane < 64; lane++) sum += parts[TX][lane];
          R[TX] = sum;
        }}"""
    numbers = {"S": s, "T": t, **sums}
    args = ", ".join(f"{name}: {{type: u64, default: {value}}}" for name, value in numbers.items())
    spec = f"""
        target: {target}
        kernel: {{threads: 64, args: {{R: {{type: u64, shape: {{e: 24}}}}, {args}}}}}
        computes: {{for: {{e: 24}}, formula: r = 0, values: {{r: {{at: "R[e]"}}}}}}"""
    report = check_text(write("t.yaml", spec), compiled(source, target), strict=True)
    assert report.ok, "\n".join(map(str, report.problems + report.partial + report.warnings))
