"""The syntax of PTX. What it does not understand is an instruction with no row."""

import re
import struct
from collections import ChainMap
from typing import Any

from gen import limits
from gen.analysis.instruction import Instruction, Operand, Origin
from gen.analysis.syntax.protocol import Syntax
from gen.expand import Listing, Register

DECLARATION = re.compile(r"\.reg\s+\.(\w+)\s+([\w%$]+(?:\s*,\s*[\w%$]+)*)")
COMMENT = re.compile(r"//.*|/\*.*?\*/|(/\*).*")
OPERANDS = re.compile(r"\{[^{}]*\}|\[[^\[\]]*\]|[^,\s][^,]*")
INTEGER = re.compile(r"(-?)(0[xX][0-9a-fA-F]+|0[bB][01]+|0[0-7]*|[1-9]\d*)U?")
FLOAT_BITS = re.compile(r"0[fF]([0-9a-fA-F]{8})|0[dD]([0-9a-fA-F]{16})")
LOCAL = "local"  # the file of the registers that the code declares; each has room for 64 bits


class Ptx(Syntax):
    """Knows the registers of the listing's arrays, and those that its lines declare."""

    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self.registers = ChainMap[str, tuple[str, int]]()  # one map for each { that is open
        for array in listing.arrays:
            for position in range(array.length):
                one = Register(array, (), "", *divmod(position, array.run_length), 1)
                self.registers[one.text] = array.file.name, one.number
        self.locals = 0
        self.unfinished = ""  # a statement, or a comment, that goes on in the next line

    def read(self, text: str, origin: Origin) -> list[Instruction]:
        instructions = []
        text, opens, _ = COMMENT.sub(r" \1", f"{self.unfinished} {text}").partition("/*")
        *statements, rest = text.split(";")
        for statement in map(self._past_braces, statements):
            if declared := DECLARATION.fullmatch(statement):
                for name in declared[2].split(","):
                    file = LOCAL if declared[1][1:] in ("32", "64") else ""
                    self.registers[name.strip()] = file, 2 * self.locals
                    self.locals += 1
            elif statement:
                instructions.append(self._instruction(statement, origin))
        self.unfinished = self._past_braces(rest)[: limits.TEXT] + opens
        return instructions

    def operand(self, text: str) -> Operand:
        constant = _constant(text)
        return Operand(text, text) if constant is None else Operand(text, constant=constant)

    def _past_braces(self, text: str) -> str:
        statement = text.lstrip("{} \t")
        for brace in text[: len(text) - len(statement)]:
            if brace == "{":
                self.registers = self.registers.new_child()
            elif brace == "}":
                self.registers = self.registers.parents
        return statement.strip()

    def _instruction(self, statement: str, origin: Origin) -> Instruction:
        modifiers: dict[str, Any] = {}
        mnemonic, _, rest = " ".join(statement.split()).partition(" ")
        if mnemonic.startswith("@"):
            modifiers[mnemonic] = True
            mnemonic, _, rest = rest.partition(" ")
        operands = [self._operand(text.strip(), modifiers) for text in OPERANDS.findall(rest)]
        return Instruction(mnemonic, operands, modifiers, origin)

    def _operand(self, text: str, modifiers: dict[str, Any]) -> Operand:
        if (constant := _constant(text)) is not None:
            return Operand(text, constant=constant)
        names = [name.strip() for name in text.strip("{}").split(",")]
        if len(names) == 2 and names.count("_") == 1:
            names.pop(dropped := names.index("_"))
            modifiers["kept"] = 1 - dropped
        found = [self.registers.get(name, ("", 0)) for name in names]
        files, numbers = zip(*found, strict=True)
        if len(set(files)) > 1 or not files[0]:
            modifiers[text] = True
            return Operand(text)
        if len(numbers) == 1:
            return Operand(text, files[0], numbers[0], size=int(files[0] != LOCAL))
        return Operand(text, files[0], min(numbers), len(numbers), listed=numbers)


def _constant(text: str) -> int | float | None:
    if integer := INTEGER.fullmatch(text):
        sign, digits = integer.groups()
        return int(sign + digits, 8 if digits[0] == "0" and digits.isdecimal() else 0)
    if bits := FLOAT_BITS.fullmatch(text):
        return float(struct.unpack(">f" if bits[1] else ">d", bytes.fromhex(bits[1] or bits[2]))[0])
    return float(text) if re.fullmatch(r"-?\d+\.\d*([eE][-+]?\d+)?", text) else None
