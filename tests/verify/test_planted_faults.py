"""A planted fault is reported as a wrong element exactly if it changes a result.

Whether it does is decided by the small interpreter here, which shares nothing with the
checker: it reads the text itself, and runs on other inputs.
"""

import re
import struct

import pytest
from hypothesis import given, settings
from support import CHANCE, check_text, code, llvm_mc, messages

import gen


def signed(value, bits):
    return (value & (1 << bits) - 1) - ((value >> bits - 1 & 1) << bits)


def dot4(a, b):
    return sum(signed(a >> n, 8) * signed(b >> n, 8) for n in (0, 8, 16, 24))


def perm(a, b, selectors):
    source = (a << 32 | b).to_bytes(8, "little")
    signs = [255 * (source[n] >> 7) for n in (1, 3, 5, 7)]
    table = [*source, *signs, 0, *[255] * 243]
    return int.from_bytes(bytes(table[s] for s in selectors.to_bytes(4, "little")), "little")


INTEGER = {
    "s_mov_b32": lambda d, a: a,
    "v_and_b32": lambda d, a, b: a & b,
    "v_lshlrev_b32": lambda d, a, b: b << a % 32,
    "v_lshrrev_b32": lambda d, a, b: b >> a % 32,
    "v_ashrrev_i32": lambda d, a, b: signed(b, 32) >> a % 32,
    "v_bfe_u32": lambda d, a, b, c: a >> b % 32 & (1 << c % 32) - 1,
    "v_bfe_i32": lambda d, a, b, c: c % 32 and signed(signed(a, 32) >> b % 32, c % 32),
    "v_mad_i32_i24": lambda d, a, b, c: signed(a, 24) * signed(b, 24) + c,
    "v_mad_u32_u24": lambda d, a, b, c: a % 2**24 * (b % 2**24) + c,
    "v_dot4c_i32_i8": lambda d, a, b: d + dot4(a, b),
    "v_perm_b32": lambda d, a, b, c: perm(a, b, c),
}
UNSIGNED = {
    "v_ashrrev_i32": "v_lshrrev_b32",
    "v_bfe_i32": "v_bfe_u32",
    "v_mad_i32_i24": "v_mad_u32_u24",
}


def interpret(lines, memory):
    """`memory` holds v0 to v255, and then the scalar registers."""
    memory = bytearray(memory)

    def address(operand):
        return 4 * int(re.search(r"\d+", operand)[0]) + 1024 * ("s" in operand)

    def read(operand, kind):
        if "v" not in operand and "s" not in operand:
            return int(operand, 0) % 2**32
        value = struct.unpack_from(kind, memory, address(operand))[0]
        return -value if operand.startswith("-") else value

    for line in lines:
        name, *operands = line.replace(",", "").split()
        if name in INTEGER:
            kind, result = "I", INTEGER[name](*(read(o, "I") for o in operands)) % 2**32
        else:
            kind = "d" if name.endswith("f64") else "f"
            d, a, b, *c = (read(operand, kind) for operand in operands)
            result = a * b + (c[0] if c else d)
        struct.pack_into(kind, memory, address(operands[0]), result)
    return memory


def faults(lines, chance):
    n = chance.randrange(len(lines))
    name, rest = lines[n].split(" ", 1)
    operands = rest.split(", ")
    x, y = chance.sample(range(len(operands)), 2)
    swapped, repeated, negated = list(operands), list(operands), list(operands)
    swapped[x], swapped[y], repeated[x] = operands[y], operands[x], operands[y]
    negated[x] = operands[x][1:] if operands[x].startswith("-") else f"-{operands[x]}"
    nudged = [
        str(int(o, 0) ^ 1 << chance.randrange(32 if "x" in o else 5)) if o[0].isdigit() else o
        for o in operands
    ]
    changes = [[f"{name} {', '.join(new)}"] for new in (swapped, repeated, negated, nudged)]
    changes += [[], [lines[n]] * 2, [f"{UNSIGNED.get(name, name)} {rest}"]]
    return [[*lines[:n], *change, *lines[n + 1 :]] for change in changes if change != [lines[n]]]


@pytest.mark.parametrize(
    ("spec", "pattern", "inputs", "result_bytes"),
    [
        ("i8_hpa", "reference", None, 32),
        ("i8_hpa", "extract", None, 32),
        ("i8_hpa", "dot4", None, 32),
        ("i8_hpa", "transpose", None, 32),
        ("i8x4", "dot4", None, 32),
        ("bf16_hpa", "plain", "bf16", 32),
        ("f32c", "plain", "f", 64),
        ("f64c", "reference", "d", 128),
        ("f64c", "passes", "d", 128),
    ],
)
@settings(max_examples=1)
@given(chance=CHANCE)
def test_planted_faults(llvm, spec, pattern, inputs, result_bytes, chance):
    loaded = gen.load(spec)
    params = {
        "tile_m": 4,
        "tile_n": 2,
        "unroll": 4 if pattern == "transpose" else 1,
        "priority": False,
    }
    text = gen.generate(loaded, pattern=pattern, params=params)
    lines = [re.sub(r"_e(32|64)", "", line) for line in code(llvm_mc(text, "gfx90a").stdout)]

    def memory():
        if inputs is None:
            return chance.randbytes(2048)
        numbers = [chance.uniform(-9, 9) for _ in range(1024)]
        if inputs == "bf16":
            return b"".join(struct.pack("f", number)[2:] for number in numbers)
        return struct.pack(f"1024{inputs}", *numbers)

    starts = [memory() for _ in range(8)]
    right = [interpret(lines, start)[:result_bytes] for start in starts]
    caught = 0
    for mutant in (mutant for _ in range(8) for mutant in faults(lines, chance)):
        if llvm_mc("\n".join(mutant), "gfx90a").returncode:
            continue
        report = check_text(loaded, "\n".join(mutant), pattern=pattern, params=params)
        is_wrong = right != [interpret(mutant, start)[:result_bytes] for start in starts]
        # Only a wrong element counts: a stray register or a missing row would be luck.
        names_an_element = re.search(r"error: C\[\d,\d\].* wanted", messages(report))
        assert bool(names_an_element) == is_wrong, (set(mutant) ^ set(lines), messages(report))
        caught += is_wrong
    assert caught >= 15
