"""Seeded `set` steps, and what Python's integers say that they give."""

import ast
import operator
import random
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gen.expand import Selection
from gen.model import load_spec, load_target
from gen.passes import expand
from gen.source import Library, Ref

CONSTANTS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 14, 15, 16, 24, 31, 32, 33, 63, 64, 65, 100, 255, 641]
CONSTANTS += [1000, 1024, 4095, 65535, 65537, 1 << 23, 1 << 24, (1 << 31) - 1, 1 << 31, 2**32 - 1]
WIDE = [1 << 32, (1 << 32) + 1, 10**10, 0xFFFF_FFFF_0000, 3**39, (1 << 63) - 1]
BINARY = "+ + + - * * & | ^ << >> // // % % < <= > >= == != and or min max ceil_div".split()  # noqa: SIM905
FUNCTIONS = {"min": min, "max": max, "ceil_div": lambda a, b: -(-a // b), "abs": abs}
OPERATORS = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Mod: operator.mod,
    ast.FloorDiv: operator.floordiv, ast.BitAnd: operator.and_, ast.BitOr: operator.or_,
    ast.BitXor: operator.xor, ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt,
    ast.GtE: operator.ge, ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.USub: operator.neg,
    ast.Invert: operator.invert, ast.Not: operator.not_,
    ast.LShift: lambda a, n: a << min(n % 2**64, 64),
    ast.RShift: lambda a, n: a >> min(n % 2**64, 64),
}  # fmt: skip


class Trial(NamedTuple):
    """Expressions of one width and signedness, each with its own destination."""

    expressions: list[str]
    bits: int
    signed: bool


def sources(bits, is_vector):
    """A, B and P, Q may vary by lane; S and W never do. P, Q and W have 64 bits."""
    names = ["A", "B", "S"] + ["P", "Q", "W"] * (bits == 64)
    return names if is_vector else [name for name in names if name not in "BQ"]


def expression(chance, names, constants, depth, divides_by_registers):
    """Every operation has a register under it, so nothing is worked out at another width."""
    if not depth:
        return chance.choice(names)

    def part():
        return expression(chance, names, constants, chance.randrange(depth), divides_by_registers)

    op, a, number = chance.choice([*BINARY, "if", "unary"]), part(), chance.choice(constants)
    b = part() if chance.random() < 0.45 else str(number)
    if op in ("//", "%", "ceil_div"):
        b = (
            f"({part()} | 1)"
            if divides_by_registers and chance.random() < 0.3
            else str(number or 9)
        )
    elif op in ("<<", ">>"):
        b = chance.choice([part(), f"({part()} & 31)", *[str(chance.randrange(66))] * 4])
    elif op not in ("and", "or") and chance.random() < 0.2:
        a, b = b, a
    if op == "unary":
        return f"({chance.choice(['-', '~', 'not ', 'abs'])}({part()}))"
    if op == "if":
        return f"({a} if {part()} else {b})"
    return f"{op}({a}, {b})" if op in FUNCTIONS else f"({a} {op} {b})"


def trial(seed, bits, signed, count, is_vector=True, divides_by_registers=False):
    chance = random.Random(f"{seed} {bits} {signed}")
    constants = [n for n in CONSTANTS + WIDE if n < 1 << bits - signed]
    constants += [-1, -2, -3, -7, -16, -17, -1000, -(1 << bits - 1)] * signed
    names = sources(bits, is_vector)
    depths = (chance.randint(1, 4) for _ in range(count))
    texts = [expression(chance, names, constants, d, divides_by_registers) for d in depths]
    return Trial(texts, bits, signed)


def wrapped(value, bits, signed):
    value = int(value) % (1 << bits)
    return value - (value >> bits - 1 << bits) * signed


@cache
def parsed(text):
    return ast.parse(text, mode="eval").body


def evaluate(text, inputs, bits, signed):
    def value(node):
        match node:
            case ast.Constant(number):
                result = number
            case ast.Name(name):
                result = wrapped(inputs[name], 64 if name in "PQW" else 32, signed)
            case ast.BinOp(a, op, b) | ast.Compare(a, [op], [b]):
                result = OPERATORS[type(op)](value(a), value(b))
            case ast.UnaryOp(op, a):
                result = OPERATORS[type(op)](value(a))
            case ast.BoolOp(op, [a, b]):
                result = value(b) if bool(value(a)) == isinstance(op, ast.And) else value(a)
            case ast.IfExp(test, yes, no):
                result = value(yes if value(test) else no)
            case ast.Call(ast.Name(name), args):
                result = FUNCTIONS[name](*map(value, args))
        return wrapped(result, bits, signed)

    return value(parsed(text)) % (1 << bits)


def edge_values(chance, bits, count):
    """Small ones, those round each constant and its multiples, both ends, and any."""

    def one():
        near = chance.choice(CONSTANTS + WIDE) or 1
        far = chance.choice([2**bits, 2 ** (bits - 1), chance.getrandbits(bits)]) // near * near
        base = chance.choice([0, near, -near, far, 1 << bits - 1, chance.getrandbits(bits)])
        return (base + chance.choice([-1, 0, 0, 1])) % (1 << bits)

    return [one() for _ in range(count)]


def listing_of(trial, target, is_vector=True):
    """Result n is in R[n]."""
    if target.startswith("sm_"):
        narrow, wide = shared, shared_wide = "file: b32", "file: b64"
    else:
        shared, shared_wide = "file: s", "file: s, size: 2"
        narrow, wide = ("file: v", "file: v, size: 2") if is_vector else (shared, shared_wide)
    files = {"A": narrow, "B": narrow, "S": shared, "P": wide, "Q": wide, "W": shared_wide}
    files["R"] = f"{wide if trial.bits == 64 else narrow}, shape: {{n: {len(trial.expressions)}}}"
    lines = ["version: 2", "kind: block", f"target: {target}", "registers:"]
    lines += [
        f"  {n}: {{{file}, signed: {str(trial.signed).lower()}}}" for n, file in files.items()
    ]
    result = f'{{r: {{type: u{trial.bits}, at: "R[n]"}}}}'  # so that a GPU stores them
    lines += [f"computes: {{for: {{n: 'R.shape[0]'}}, formula: r = n, values: {result}}}"]
    lines += ["patterns:", "  p:", "    steps:"]
    lines += [f'      - set: {{"R[{n}]": "{text}"}}' for n, text in enumerate(trial.expressions)]
    Path("sets.yaml").write_text("\n".join(lines))
    library = Library()
    chip = load_target(library, Ref(target))
    return expand(library, load_spec(library, "sets.yaml"), Selection(chip))


def words_of(array, state):
    """A view: element, word of the element, lane, wave."""
    scale = array.file.bits // 32
    words = state.words[array.file.name][array.base * scale :][: array.length * scale]
    return words.reshape(-1, array.size * scale, *words.shape[1:])


def fill(listing, state, seed=0):
    chance = random.Random(seed)
    for name in "ABSPQW":
        (words,) = words_of(listing.scope[name], state)
        values = np.array(edge_values(chance, 32 * len(words), words[0].size), np.uint64)
        for n, word in enumerate(words):
            word[:] = (values >> np.uint64(32 * n)).astype(np.uint32).reshape(word.shape)


def numbers(array, state):
    words = words_of(array, state).astype(object)
    return sum(words[:, n] << 32 * n for n in range(words.shape[1]))


def mistakes(trial, listing, before, after):
    """A line for each expression that is wrong in some lane, and each input that changed."""
    given = {name: numbers(listing.scope[name], before)[0] for name in "ABSPQW"}
    for name, values in given.items():
        if (numbers(listing.scope[name], after)[0] != values).any():
            yield f"{name} changed"
    for text, results in zip(trial.expressions, numbers(listing.scope["R"], after), strict=True):
        for (lane, wave), got in np.ndenumerate(results):
            inputs = {name: values[lane % len(values), wave] for name, values in given.items()}
            if got != (wanted := evaluate(text, inputs, trial.bits, trial.signed)):
                yield f"{text} is {got:#x}, wanted {wanted:#x}, with {inputs}"
                break
