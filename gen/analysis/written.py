"""Reads a listing's own lines as instructions, where there is no assembler to ask."""

import ast
import operator
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from gen.analysis.instruction import Instruction, Origin
from gen.analysis.syntax import amdgpu, ptx, xe
from gen.expand import Line, Listing
from gen.model import Drain

COMMENT = re.compile(r"/\*.*?\*/|//.*|;(?![\d,]+>).*")  # a ; in a region of Intel's is none
ASSIGNMENT = re.compile(r"(?:\.(?:set|equ)\s+([\w.$]+)\s*,|([\w.$]+)\s*=)(.*)")
HARMLESS = re.compile(r"#|\.(p2align|align|balign)\s+\d+$")
BRACKETS = re.compile(r"(?<=[a-z])\[(?![1-9]\d*:[1-9]\d*\])([^\]]*)\]")  # with sums to work out
ARITHMETIC: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
}


@dataclass
class Written:
    instructions: list[Instruction] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # the number of each one's
    labels: dict[str, int] = field(default_factory=dict)


def read_listing(listing: Listing) -> Written:
    """A `drain` becomes an instruction with no mnemonic."""
    written, symbols = Written(), _symbols(listing)
    reader = ptx.Reader(listing) if listing.target.assembler == "ptxas" else None
    for number, line in enumerate(listing.lines):
        if line.head.label:
            written.labels[line.head.label] = len(written.instructions)
        if isinstance(line.source, Drain):
            found = [Instruction("", [], {}, Origin.of(line))]
        elif reader:
            found = list(reader.read_line(_without_label(line), Origin.of(line)))
        elif text := _statement(line, symbols):
            found = read_text(text, Origin.of(line), symbols, listing)
        else:
            continue
        written.instructions += found
        written.lines += [number] * len(found)
    _resolve_numbered_labels(written, listing.lines)
    return written


def read_text(
    text: str, origin: Origin, symbols: dict[str, int], listing: Listing
) -> list[Instruction]:
    if listing.target.assembler == "iga64":
        return [xe.read_instruction(text, origin)]
    return amdgpu.read_line(_folded(text, symbols), origin, symbols, listing.target)


def named_registers(listing: Listing, more: list[str]) -> dict[str, int]:
    """By file, one more than the last register that its code, or `more` lines, name."""
    ends, symbols, spans = dict[str, int](), _symbols(listing), []
    code = "\n".join(
        [*(_folded(_statement(line, symbols), symbols) for line in listing.lines), *map(str, more)]
    )
    for file, single, last in set(re.findall(r"\b([a-z])(?:(\d+)\b|\[(?:\d+:)?(\d+)\])", code)):
        spans += [(file, int(single or last) + 1)] if file in listing.target.files else []
    for name, meant in listing.target.named_registers.items():
        spans += (
            [(meant.partition("[")[0], 1)] if "[" in meant and re.search(rf"\b{name}", code) else []
        )
    for file, end in spans:
        ends[file] = max(end, ends.get(file, 0))
    return ends


def _symbols(listing: Listing) -> dict[str, int]:
    runs = (
        run for array in listing.arrays for run in zip(array.symbols, array.starts, strict=True)
    )
    return {symbol: start for symbol, start in runs if symbol}


def _without_label(line: Line) -> str:
    return line.text.partition(":")[2] if line.head.label else line.text


def _statement(line: Line, symbols: dict[str, int]) -> str:
    """Without its label and its comment. An assignment goes into `symbols`."""
    text = COMMENT.sub(" ", _without_label(line)).strip()
    if line.head.mnemonic:
        return text
    if assignment := ASSIGNMENT.fullmatch(text):
        if (value := _value(assignment[3], symbols)) is not None:
            symbols[assignment[1] or assignment[2]] = value
        return ""
    return "" if HARMLESS.match(text) else text


def _folded(text: str, symbols: dict[str, int]) -> str:
    """With numbers in the brackets of its registers."""

    def fold(brackets: re.Match[str]) -> str:
        values = [_value(part, symbols) for part in brackets[1].split(":")]
        return brackets[0] if None in values else f"[{':'.join(map(str, values))}]"

    return BRACKETS.sub(fold, text)


def _value(text: str, symbols: dict[str, int]) -> int | None:
    """Only + - and *, on which an assembler's precedence agrees with Python's."""
    name, plus, offset = text.partition("+")
    if text.isdecimal() or (name in symbols and offset.isdecimal()):  # nearly all
        return symbols[name] + int(offset) if plus else int(text)

    def of(node: ast.expr) -> int:
        match node:
            case ast.Constant(int(value)):
                return value
            case ast.Name(symbol):
                return symbols[symbol]
            case ast.BinOp(left, op, right):
                return ARITHMETIC[type(op)](of(left), of(right)) % (1 << 64)
        raise ValueError

    try:
        return of(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, KeyError, RecursionError):
        return None


def _resolve_numbered_labels(written: Written, lines: list[Line]) -> None:
    """`1b` is the last `1:` before, and `1f` the next."""
    places = [(n, line.head.label) for n, line in enumerate(lines) if line.head.label.isdecimal()]

    def candidates(text: str, here: int) -> Iterator[int]:
        ordered = reversed(places) if text[-1] == "b" else places
        return (
            n for n, label in ordered if label == text[:-1] and (n <= here) == (text[-1] == "b")
        )

    for instruction, here in (
        zip(written.instructions, written.lines, strict=True) if places else ()
    ):
        for operand in instruction.operands:
            if (
                re.fullmatch(r"\d+[bf]", operand.text)
                and (line := next(candidates(operand.text, here), None)) is not None
            ):
                operand.text = f"{operand.text} {line}"
                written.labels[operand.text] = bisect_left(written.lines, line)
