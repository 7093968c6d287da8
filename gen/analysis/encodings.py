"""The machine words of instructions whose rows have an `encoding`."""

import re
from collections.abc import Iterator

from gen.analysis.binder import Binder
from gen.analysis.ops import Op
from gen.analysis.syntax import read_listing
from gen.bits import encode
from gen.errors import SpecError
from gen.expand import Line, Listing
from gen.model import layout_on, load_layout
from gen.model.row import Encoding


def write_words(listing: Listing) -> None:
    """Give each such line its words, with the instruction as their comment."""
    binder = Binder(listing, is_typed=True)
    mnemonics = {line.head.mnemonic for line in listing.lines}
    encoded = {name for name in mnemonics if any(row.encoding for row, _ in binder.rows(name))}
    if encoded and listing.target.assembler != "llvm-mc":
        raise SpecError("only a target for llvm-mc can have an 'encoding'", listing.target.loc)
    for instruction in read_listing(listing, binder.syntax).instructions or () if encoded else ():
        line = instruction.origin.line
        if line and line.head.mnemonic in encoded:
            try:
                if instruction.with_next:
                    raise SpecError("half of a dual issue has no words of its own")
                if (op := binder.bind(instruction)).row.encoding:
                    _write(line, words_of(op, listing), listing)
            except SpecError as error:
                raise SpecError([instruction.origin.problem(error.reason)]) from None


def _write(line: Line, words: list[int], listing: Listing) -> None:
    numbers = ", ".join(f"0x{word:08x}" for word in words)
    remark = f"{listing.target.comment} {line.head.mnemonic}{line.operands}"
    line.encoded = f"{line.head.lead}.long {numbers}  {remark}"
    named = set(re.findall(r"\w+", line.operands))
    listing.pinned.update({name: at for name, at in listing.symbols.items() if name in named})


def words_of(op: Op, listing: Listing) -> list[int]:
    """The words of one instruction. Raises SpecError where they would leave out part of it."""
    encoding = op.row.encoding
    assert encoding
    for part in _left_out(op, encoding, next(iter(listing.target.files))):
        raise SpecError(f"the 'encoding' of {op.label} does not read {part}, so it would be lost")
    layout = load_layout(listing.library, encoding.layout, listing.spec.path)
    given = {name: value(op.scope) for name, value in encoding.fields.items()}
    given = {name: value for name, value in given.items() if value is not None}
    return encode(layout_on(listing.library, listing.target, layout), given)


def _left_out(op: Op, encoding: Encoding, usual_file: str) -> Iterator[str]:
    exprs = [*encoding.fields.values(), *op.row.lets.values(), op.row.when]
    names = {name for expr in exprs for name in expr.names}
    read = {(n.args[0].value, n.value) for expr in exprs for n in expr.nodes if n.op == "."}
    yield from (name for name in op.instruction.modifiers if name not in names)
    for name, operand in zip(op.row.operands, op.instruction.operands, strict=False):
        needed = {"negated": operand.negated, "absolute": operand.absolute}
        needed |= {"extends_sign": operand.extends_sign, "offset": bool(operand.offset)}
        needed |= {"file": operand.file != usual_file, "number": bool(operand.file)}
        needed |= {"constant": not operand.file}
        for attribute in (key for key in needed if needed[key] and (name, key) not in read):
            yield f"{name}.{attribute}, for {operand.text}"
