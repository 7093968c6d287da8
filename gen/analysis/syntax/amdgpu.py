"""The syntax of LLVM's AMDGPU assembler."""

import operator
import re
from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

from gen.analysis.instruction import Assembly, Instruction, Operand, Origin
from gen.analysis.syntax.protocol import Syntax
from gen.errors import SpecError
from gen.expand import Listing
from gen.lang import Node, fold, parse
from gen.model import Target
from gen.model.reading import BUILT_IN

ENCODING_SUFFIX = re.compile(r"_e(?:32|64)(?=$|_)")
REGISTER = re.compile(r"([a-z]+?)(?:(\d+)|\[(\d+)(?::(\d+))?\])(?:\.([lh]))?")
PLAIN = re.compile(r"([a-z])(?:(\d+)|\[(\d+)(?::(\d+))?\])")
NAMED = re.compile(r"\b([a-z])(?:(\d+)\b|\[(\d+)(?::(\d+))?\])")
MODIFIER = re.compile(
    r"(?<![^\s&|,])(?!(?:neg|abs|sext|lit|lit64)\()(\w+)(?::(\S+)|\(([^()]*)\))(?: ?[|&])?"
)
SPACED = re.compile(r"\[[^\]]* [^\]]*\]| *: +| +:")  # as people type, and an assembler does not
WRAPPED = re.compile(r"(neg|abs|sext|lit|lit64)\((.*)\)")
Symbols = Mapping[str, int]
COMMENT = re.compile(r"/\*.*?\*/|//.*|;.*")
ASSIGNMENT = re.compile(r"(?:\.(?:set|equ)\s+([\w.$]+)\s*,|([\w.$]+)\s*=)(.*)")
HARMLESS = re.compile(r"#|\.(p2align|align|balign)\s+\d+$")
BRACKETS = re.compile(r"(?<=[a-z])\[(?![1-9]\d*:[1-9]\d*\])([^\]]*)\]")  # with sums to work out
# Only on these does an assembler's precedence agree with ours.
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class Amdgpu(Syntax):
    """Knows the symbols of the listing's arrays, and those that its lines set."""

    def __init__(self, listing: Listing) -> None:
        self.listing, self.symbols = listing, listing.symbols

    def read(self, text: str, origin: Origin) -> list[Instruction]:
        text = self._statement(text)
        return read_line(text, origin, self.symbols, self.listing.target) if text else []

    def link(self, code: Assembly) -> None:
        """`1b` is the last `1:` before, and `1f` the next."""
        numbered = [(label, at) for label, at in code.definitions if label.isdecimal()]
        for here, instruction in enumerate(code.instructions or () if numbered else ()):
            for operand in instruction.operands:
                places = [at for label, at in numbered if label == operand.text[:-1]]
                n = bisect_right(places, here) - operand.text.endswith("b")
                if operand.text[-1:] in ("b", "f") and 0 <= n < len(places):
                    operand.text += f" {places[n]}"
                    code.labels[operand.text] = places[n]

    def operand(self, text: str) -> Operand:
        return _operand(text, {}, self.listing.target)

    def combined(self, first: str, second: str) -> str | None:
        """Waits that name their counters, as in `s_waitcnt vmcnt(0) lgkmcnt(0)`."""
        mnemonic, _, counter = second.partition(" ")
        is_named = re.fullmatch(r"\w+\(\d+\)", counter) and first.endswith(")")
        fits = is_named and first.startswith(f"{mnemonic} ") and counter.split("(")[0] not in first
        return f"{first} {counter}" if fits else None

    def registers_in(self, line: str) -> set[tuple[str, int]]:
        target, code, found = self.listing.target, self._statement(line), set()
        for file, one, first, last in NAMED.findall(code):
            numbers = range(int(one or first), int(one or last or first) + 1)
            found |= {(file, n) for n in {*numbers[:1024], *numbers[-1:]} if file in target.files}
        pairs = ((name, meant) for name, meant in target.named_registers.items() if name in code)
        named = (meant for name, meant in pairs if "[" in meant and re.search(rf"\b{name}", code))
        return found | {(meant.partition("[")[0], 0) for meant in named}

    def _statement(self, text: str) -> str:
        """Without its comment, and with numbers in the brackets of its registers."""
        text = COMMENT.sub(" ", text).strip()
        if assignment := ASSIGNMENT.fullmatch(text):
            if (value := self._value(assignment[3])) is not None:
                self.symbols[assignment[1] or assignment[2]] = value
            return ""
        return "" if HARMLESS.match(text) else BRACKETS.sub(self._folded, text)

    def _folded(self, brackets: re.Match[str]) -> str:
        values = [self._value(part) for part in brackets[1].split(":")]
        return brackets[0] if None in values else f"[{':'.join(map(str, values))}]"

    def _value(self, text: str) -> int | None:
        name, plus, offset = text.partition("+")
        if text.isdecimal() or (name in self.symbols and offset.isdecimal()):  # nearly all
            return self.symbols[name] + int(offset) if plus else int(text)

        def apply(node: Node, *args: int) -> int:
            if node.op == "name":
                return self.symbols[node.value[1:]]
            if node.op == "constant":
                return operator.index(node.value)
            return int(ARITHMETIC[node.op](*args)) % (1 << 64)

        try:  # a symbol may be spelt as no name of ours is, so each gets a prefix
            return fold(parse(re.sub(r"\b(?=[A-Za-z_])", "s", text), BUILT_IN), apply)
        except (SpecError, KeyError, TypeError):
            return None


def read_line(text: str, origin: Origin, symbols: Symbols, target: Target) -> list[Instruction]:
    """The instruction of a line whose symbols are resolved; or both, for a dual issue."""
    halves = [_instruction(half.strip(), origin, symbols, target) for half in text.split("::")]
    halves[0].with_next = len(halves) > 1
    return halves


def _instruction(text: str, origin: Origin, symbols: Symbols, target: Target) -> Instruction:
    mnemonic, _, rest = text.replace("\t", " ").partition(" ")
    rest = SPACED.sub(lambda spaced: spaced[0].replace(" ", ""), rest)
    modifiers = {m[1]: _modifier(m[2] or m[3]) for m in MODIFIER.finditer(rest)}
    *operands, last = (MODIFIER.sub("", rest) if modifiers else rest).split(",")
    operands = [*filter(None, map(str.strip, operands)), *last.split()[:1]]
    modifiers |= dict.fromkeys(last.split()[1:], True)
    # Where op_sel is printed, it repeats what .h and .l say.
    read = [_operand(item, symbols, target, "op_sel" not in modifiers) for item in operands]
    return Instruction(ENCODING_SUFFIX.sub("", mnemonic), read, modifiers, origin)


def _modifier(text: str) -> Any:
    if "," in text or text[:1] == "[":
        return [_modifier(item.strip()) for item in re.split(r"[,(]", text.strip("[])"))]
    is_integer = re.fullmatch(r"-?(0x[0-9a-fA-F]+|0b[01]+|0|[1-9]\d*)", text)
    return int(text, 0) if is_integer else text.strip('"')


def _operand(text: str, symbols: Symbols, target: Target, halves: bool = True) -> Operand:
    operand, core, plain = Operand(text), text, PLAIN.fullmatch(text)
    if plain and plain[1] in target.files and text not in symbols:  # most
        start = int(plain[2] or plain[3])
        return Operand(text, plain[1], start, int(plain[4] or start) - start + 1)
    if re.match(r"-[^\d]", core):
        operand.negated, core = True, core[1:]
    while wrapped := WRAPPED.fullmatch(core):
        operand.negated |= wrapped[1] == "neg"
        operand.absolute |= wrapped[1] == "abs"
        operand.extends_sign |= wrapped[1] == "sext"
        core = wrapped[2]
    if core.startswith("|"):
        operand.absolute, core = True, core.strip("|")
    named = target.named_registers.get(core)
    if core in symbols:  # set after its use
        operand.constant = symbols[core]
    elif re.fullmatch(r"-?\d+\.\d+", core):
        operand.constant = float(core)
    elif isinstance(value := _modifier(core), int):
        operand.constant = value
    elif register := REGISTER.fullmatch(named or core):
        file, single, first, last, half = register.groups()
        operand.file, operand.number = file, int(single or first)
        operand.size = int(single or last or first) - operand.number + 1
        operand.offset = 16 if halves and half == "h" else 0
    else:  # a register with a name of its own, or a label
        operand.file = core
    return operand
