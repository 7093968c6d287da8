"""Lines that llvm-mc cannot read back: raw `.long` words, and instructions that it does not know.

Each becomes a `.quad` that holds its line number, which the assembler prints back in its place.
Afterwards the words are disassembled, and an unreleased instruction is read from its own text.
The numbers of its registers go into the `.quad` too, so that the assembler works them out there.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from gen.analysis import Assembly, Binder, Instruction, Origins
from gen.analysis.encodings import words_of
from gen.analysis.syntax.amdgpu import COMMENT, Amdgpu, read_line
from gen.errors import SpecError
from gen.expand import Listing
from gen.model import WORD, read_head
from gen.verify.assemblers import llvm_mc

LINE_MARK = 0x7469_6C65 << WORD
WORDS = re.compile(r"\.(?:long|int|4byte)\s+([^;/\n]*)(?:(?://|;|/\*)\s*(.*?)(?:\*/)?)?")
INDICES = re.compile(r"(?<=[a-z]\[)[^\]]*")


class _Hidden(NamedTuple):
    """A line in the listing: its number, the numbers of its registers, and then its words."""

    line: int
    words: list[int]


def assemble(text: str, listing: Listing, origins: Origins) -> Assembly:
    """As `llvm_mc.assemble`, for text that may have such lines."""
    binder, lines, unreleased = Binder(listing, is_typed=True), text.split("\n"), dict[int, str]()
    is_unreleased = cache(lambda name: any(row.unreleased for row, _ in binder.rows(name)))
    for number, line in enumerate(lines, 1):
        lead = read_head(line).lead
        words = WORDS.fullmatch(statement := line[len(lead) :].rstrip())
        statement = (words[2] or "") if words else statement
        if (mnemonic := read_head(statement).mnemonic) and is_unreleased(mnemonic):
            unreleased[number] = COMMENT.sub("", statement)
        if words or number in unreleased:
            values = [str(LINE_MARK + number), *_indices(unreleased.get(number, ""))]
            if words:
                values.append(words[1])
            lines[number - 1] = f"{lead}.quad {', '.join(values)}"
    assembly = llvm_mc.assemble("\n".join(lines), listing.target, origins)
    if any(each.mnemonic == ".quad" for each in assembly.instructions or ()):
        _restore(assembly, _Reader(binder, assembly, origins, unreleased))
    return assembly


def _indices(statement: str) -> list[str]:
    return [part for inside in INDICES.findall(statement) for part in inside.split(":")]


def _gathered(instructions: list[Instruction]) -> Iterator[tuple[int, Instruction | _Hidden]]:
    """The listing with each hidden line as one item, and the position where each item starts."""
    hidden = None
    for at, instruction in enumerate(instructions):
        first = instruction.operands[0] if instruction.mnemonic == ".quad" else None
        value = int(first.constant) if first and not first.file else None
        if value is not None and 0 < value - LINE_MARK < 1 << WORD:
            yield at, (hidden := _Hidden(value - LINE_MARK, []))
        elif hidden and value is not None and -1 << WORD - 1 <= value < 1 << WORD:
            hidden.words.append(value % (1 << WORD))
        else:
            hidden = None
            yield at, instruction


class _Reader:
    def __init__(
        self, binder: Binder, assembly: Assembly, origins: Origins, unreleased: dict[int, str]
    ) -> None:
        self.binder, self.assembly, self.origins = binder, assembly, origins
        self.unreleased, self.syntax = unreleased, Amdgpu(binder.listing)
        self.syntax.symbols = {}  # one may have been set again since its line
        self.items = list(_gathered(assembly.instructions or []))
        self.raw = [
            (word, item.line)
            for _, item in self.items
            if isinstance(item, _Hidden) and item.line not in unreleased
            for word in item.words
        ]
        words = [word for word, _ in self.raw]
        self.known = llvm_mc.disassembled(words, binder.target) if words else {}
        self.encoded: dict[str, list[int]] = {}  # the words of one of each unreleased instruction
        self.read = 0  # of the raw words

    def of_words(self, count: int) -> Iterator[Instruction]:
        """The next so many. A word that starts no instruction is a `.long`, which has no row."""
        end = self.read + count
        while self.read < end:
            text, size = self.known.get(self.read, (".long", 1))
            text, size = (text, size) if self.read + size <= end else (".long", 1)
            origin = self.origins(self.raw[self.read][1])
            for instruction in read_line(text, origin, {}, self.binder.target):
                instruction.size = 4 * size
                yield instruction
            self.read += size

    def of_text(self, hidden: _Hidden) -> list[Instruction]:
        origin, text = self.origins(hidden.line), self.unreleased[hidden.line]
        values = iter(map(str, hidden.words))
        words = hidden.words[len(_indices(text)) :]
        text = INDICES.sub(lambda it: ":".join(next(values, n) for n in it[0].split(":")), text)
        found = self.syntax.read(text, origin)
        self.assembly.unassembled.append(origin.loc)
        for instruction in found:
            instruction.size = 4 * len(words) or 8
            if fault := self._fault(instruction, words):
                self.assembly.problems.append(origin.problem(fault))
            elif words:
                self.encoded.setdefault(instruction.mnemonic, words)
        return found

    def collisions(self) -> Iterator[str]:
        """A new chip may give an old opcode another meaning, but more likely it is a mistake."""
        for mnemonic, words in self.encoded.items():
            if other := llvm_mc.disassembled(words, self.binder.target).get(0):
                yield f"that {mnemonic} has a free opcode: llvm-mc reads its words as `{other[0]}`"

    def _fault(self, instruction: Instruction, words: list[int]) -> str | None:
        """No assembler has looked at its operands, or at its words."""
        try:
            op, target = self.binder.bind(instruction), self.binder.target
            wanted = words_of(op, self.binder.listing) if words and op.row.encoding else []
        except SpecError as error:
            return error.reason
        for operand in (operand for operand in instruction.operands if operand.is_register):
            known = target.files.get(operand.file or "")
            if known and operand.number % (align := known.alignment(operand.size)):
                return f"{operand.text} must start at a multiple of {align}"
            if not (known or operand.file in [*target.named_registers, *op.isa.flags]):
                return f"'{operand.text}' is no register or number of {target.name}"
        if words != wanted:
            given = ", ".join(f"0x{word:08x}" for word in wanted) or "none"
            return f"these words are not the instruction of their comment, whose row gives {given}"
        return None


def _restore(assembly: Assembly, reader: _Reader) -> None:
    labelled, restored, moved = set(assembly.labels.values()), list[Instruction](), {}
    waiting = 0  # raw words that follow each other, with no label between, are read together
    for at, item in reader.items:
        is_raw = isinstance(item, _Hidden) and item.line not in reader.unreleased
        if at in labelled or not is_raw:
            restored += reader.of_words(waiting)
            moved[at], waiting = len(restored), 0
        if not isinstance(item, _Hidden):
            restored.append(item)
        elif is_raw:
            waiting += len(item.words)
        else:
            restored += reader.of_text(item)
    restored += reader.of_words(waiting)
    address = 0
    for instruction in restored:
        instruction.address = address
        address += 0 if instruction.with_next else instruction.size
    assembly.labels = {name: moved.get(at, len(restored)) for name, at in assembly.labels.items()}
    assembly.instructions = restored
    assembly.caveats += reader.collisions()
