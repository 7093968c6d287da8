"""The syntax of PTX. What it does not understand is an instruction with no row."""

import re
import struct
from collections import ChainMap, Counter
from dataclasses import replace
from typing import Any, NamedTuple

from gen import limits
from gen.analysis.instruction import Assembly, Instruction, Operand, Origin
from gen.analysis.syntax.protocol import Syntax
from gen.expand import Listing
from gen.model import WORD

NAME = r"[A-Za-z_$%][\w$]*"
COMMENT = re.compile(r"//.*|/\*.*?\*/|(/\*).*")
OPENING = re.compile(rf"\s*(?:([{{}}])|({NAME})\s*:(?!:))")
REGISTERS = re.compile(r"\.reg\s*\.(pred|[a-z]+\d+(?:x2)?)\s+(.*)")
VARIABLE = re.compile(
    r"(?P<extern>\.extern\s+)?\.(?P<space>shared|local|param)\s+(?P<type>(?:\.[\w:]+\s*\d*\s*)+?)"
    rf"\s(?P<name>{NAME})\s*(?P<extents>(?:\[\s*\d*\s*\]\s*)*)"
)
OPERANDS = re.compile(r"\{[^{}]*\}|[^,\s][^,]*")
DISPLACED = re.compile(r"(.+?)\s*(?:\+\s*(-?\s*\w+)|(-\s*\w+))")
INTEGER = re.compile(r"(-?)(0[xX][0-9a-fA-F]+|0[bB][01]+|0[0-7]*|[1-9]\d*)U?")
FLOAT_BITS = re.compile(r"0[fF]([0-9a-fA-F]{8})|0[dD]([0-9a-fA-F]{16})")
LOCAL = "local"  # the file of the registers that a block declares; each has room for 64 bits


class Variable(NamedTuple):
    """A parameter, or an array in shared or local memory."""

    space: str
    size: int
    align: int
    is_dynamic: bool  # the launch gives its size
    is_pointer: bool


class Ptx(Syntax):
    """Knows the registers of the listing's arrays, and the names that its lines declare."""

    def __init__(self, listing: Listing) -> None:
        self.listing, self.isa = listing, listing.isa
        self.names = ChainMap[str, Any]()  # one map for each { that is open
        self.taken = Counter[str]()  # registers, by file
        self.own: dict[str, Operand] = {}
        for array in listing.arrays:
            file = array.file
            for one in array.singles():
                width = max(WORD, file.bits)
                self.own[one.text] = Operand(one.text, file.name, one.number, 1, width=width)
                self.taken[file.name] = max(self.taken[file.name], one.number + 1)
        self.variables: dict[str, Variable] = {}
        self.constants: dict[tuple[str, int], int | float] = {}  # of a list, each in a register
        self.sizes = Counter[str]()  # bytes, by space
        self.places: dict[str, int] = {}  # of each variable that is used
        self._unlinked: list[tuple[Operand, ChainMap[str, Any], Instruction]] = []
        self._labels, self._count = dict[str, int](), 0  # of instructions
        self._unfinished = ""  # a statement, or a comment, that goes on in the next line
        self._origin: Origin | None = None  # where that began

    def read(self, text: str, origin: Origin) -> list[Instruction]:
        instructions = []
        first = self._origin if self._unfinished.removesuffix("/*").strip() else None
        text, opens, _ = COMMENT.sub(r" \1", f"{self._unfinished} {text}").partition("/*")
        *statements, rest = text.split(";")
        for statement in map(self._past_braces, statements):
            if statement.startswith("."):
                self.declare(statement)
            elif statement:
                instructions.append(self._instruction(statement, first or origin))
                self._count += 1
            first = None
        self._unfinished = self._past_braces(rest)[: 10 * limits.TEXT] + opens
        self._origin = first or origin
        return instructions

    def declare(self, statement: str) -> None:
        """Registers or a variable. Any other directive changes nothing that runs."""
        if declared := REGISTERS.fullmatch(statement):
            bits = 1 if declared[1] == "pred" else _bits_of(f".{declared[1]}")
            names = re.sub(r"\s|(?<=<)[^,]*", "", declared[2]).split(",")  # a family ends with <
            self.names.update(dict.fromkeys(names, bits))
        elif found := VARIABLE.fullmatch(statement):
            size = _bits_of(found["type"]) // 8
            align = re.search(r"\.align\s+(\d+)", found["type"].partition(".ptr")[0])
            least = int(align[1]) if align else size
            for extent in re.findall(r"\[\s*(\d*)", found["extents"]):
                size *= int(extent or 0)
            kinds = bool(found["extern"]), ".ptr" in found["type"]
            self.variables[found["name"]] = Variable(found["space"], size, max(least, 1), *kinds)

    def link(self, code: Assembly) -> None:
        """Place the variables that are used, those of no size last; and find each label."""
        used = {operand.text for operand, _, _ in self._unlinked}
        for name, variable in sorted(self.variables.items(), key=lambda it: it[1].is_dynamic):
            if name in used or variable.space == "param":
                end = self.sizes[variable.space]
                self.places[name] = end + -end % variable.align
                self.sizes[variable.space] = self.places[name] + variable.size
        code.labels |= self._labels
        for operand, names, instruction in self._unlinked:
            if operand.text in self.places:
                operand.constant = self.places[operand.text]
            elif (label := names.get(f"{operand.text}:", operand.text)) in code.labels:
                operand.text = label
            else:
                instruction.modifiers[operand.text] = True

    def operand(self, text: str) -> Operand:
        constant = _constant(text)
        return Operand(text, text, size=2) if constant is None else Operand(text, constant=constant)

    def _past_braces(self, text: str) -> str:
        while opening := OPENING.match(text):
            brace, label = opening.groups()
            if label:
                is_taken = label in self._labels
                unique = self.names[f"{label}:"] = label + f"#{len(self._labels)}" * is_taken
                self._labels[unique] = self._count
            elif brace == "{":
                self.names = self.names.new_child()
            elif len(self.names.maps) > 1:
                self.names = self.names.parents
            text = text[opening.end() :]
        return " ".join(text.split())

    def _instruction(self, statement: str, origin: Origin) -> Instruction:
        guard, mnemonic, rest = re.findall(r"(?:@\s*(!?\s*\S+) )?([^ \[{]*) ?(.*)", statement)[0]
        instruction = Instruction(mnemonic, [], {}, origin)
        if not self.isa.rows_for(mnemonic):
            self._split_qualifiers(instruction)
        texts = [text.strip() for text in OPERANDS.findall(re.sub(r"[\[\]]", "", rest))]
        if texts and "|" in texts[0]:  # a second result, which rows have last
            texts[0], _, second = texts[0].partition("|")
            texts.append(second)
            instruction.modifiers["paired"] = True
        instruction.operands = [self._operand(text.strip(), instruction) for text in texts]
        instruction.guard = self._operand(guard, instruction) if guard else None
        return instruction

    def _split_qualifiers(self, instruction: Instruction) -> None:
        """They may come in any order, so each is a modifier. A second of one kind is numbered."""
        kinds, (first, *parts) = self.isa.qualifiers, instruction.mnemonic.split(".")
        seen = Counter[str]()
        for part in (part for part in parts if part in kinds):
            seen[kind := kinds[part]] += 1
            instruction.modifiers[kind + str(seen[kind]) * (seen[kind] > 1)] = part
        instruction.stem = ".".join([first, *(part for part in parts if part not in kinds)])

    def _operand(self, text: str, instruction: Instruction) -> Operand:
        if text.startswith("{"):
            return self._list(text, instruction)
        if (constant := _constant(text)) is not None:
            return Operand(text, constant=constant)
        name, displacement = text.lstrip("! "), 0
        if parts := DISPLACED.fullmatch(name):
            added = _constant((parts[2] or parts[3]).replace(" ", ""))
            name, displacement = (parts[1], added) if isinstance(added, int) else (text, 0)
        if register := self._register(name):
            return replace(register, negated=text.startswith("!"), displacement=displacement)
        operand = Operand(name, constant=_constant(name) or 0, displacement=displacement)
        if name == "WARP_SZ":
            operand.constant = self.listing.target.lanes
        elif name != "_" and _constant(name) is None:
            self._unlinked.append((operand, self.names, instruction))
        return operand

    def _list(self, text: str, instruction: Instruction) -> Operand:
        names = [name.strip() for name in text.strip("{}").split(",")]
        if len(names) == 2 and names.count("_") == 1 and not self.listing.memory:
            names.pop(dropped := names.index("_"))
            instruction.modifiers["kept"] = 1 - dropped
        found = [self._register(name) for name in names]
        if len(names) == 1 and found[0]:
            return replace(found[0])
        like = next(filter(None, found), None) or self._fresh(WORD)
        for n, name in enumerate(names if self.listing.memory else ()):
            if not found[n] and (name == "_" or _constant(name) is not None):
                spare = found[n] = self._fresh(self.listing.target.files[like.file or ""].bits)
                self.constants[spare.cells[0]] = _constant(name) or 0
        numbers = tuple(it.number for it in found if it and it.file == like.file)
        if len(numbers) < len(names) or (like.file == LOCAL and like.width > WORD):
            instruction.modifiers[text] = True
            return Operand(text)
        return replace(like, text=text, number=min(numbers), size=len(numbers), listed=numbers)

    def _register(self, name: str) -> Operand | None:
        """One that is declared gets its place when it is first named."""
        family = re.sub(r"\d+$", "<", name)
        for scope in self.names.maps:
            if isinstance(bits := scope.get(name, scope.get(family)), int):
                is_own = name in self.own and scope is self.names.maps[-1]
                scope[name] = self.own[name] if is_own else replace(self._fresh(bits), text=name)
            if name in scope:
                found: Operand = scope[name]
                return found
        if self.listing.memory and self.isa.launching and name in self.isa.launching.special:
            return Operand(name, name, size=1, width=WORD)
        return self.own.get(name)

    def _fresh(self, bits: int) -> Operand:
        """A kernel's lie after its arrays. A block's are apart, since it need not declare them."""
        files = self.listing.target.files.values() if self.listing.memory else ()
        fitting = [it for it in files if it.bits == bits] or [it for it in files if it.bits > bits]
        file = min(fitting, key=lambda it: it.bits).name if fitting else LOCAL
        number = self.taken[file]
        self.taken[file] += 1 if fitting else max(1, bits // WORD)
        return Operand("", file, number, self.taken[file] - number, width=max(WORD, bits))


def _bits_of(qualifiers: str) -> int:
    found = re.search(r"(?:\.v(\d)\s*)?\.(?:b|u|s|b?f)(\d+)(x2)?", qualifiers)
    return int(found[1] or 1) * int(found[2]) * (1 + bool(found[3])) if found else 8


def _constant(text: str) -> int | float | None:
    if integer := INTEGER.fullmatch(text):
        sign, digits = integer.groups()
        return int(sign + digits, 8 if digits[0] == "0" and digits.isdecimal() else 0)
    if bits := FLOAT_BITS.fullmatch(text):
        return float(struct.unpack(">f" if bits[1] else ">d", bytes.fromhex(bits[1] or bits[2]))[0])
    return float(text) if re.fullmatch(r"-?\d+\.\d*([eE][-+]?\d+)?", text) else None
