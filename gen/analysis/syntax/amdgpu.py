"""Reads one instruction in the syntax of LLVM's AMDGPU assembler."""

import re
from collections.abc import Mapping
from typing import Any

from gen.analysis.instruction import Instruction, Operand, Origin
from gen.model import Target

ENCODING_SUFFIX = re.compile(r"_e(?:32|64)(?=$|_)")
REGISTER = re.compile(r"([a-z]+?)(?:(\d+)|\[(\d+)(?::(\d+))?\])(?:\.([lh]))?")
PLAIN = re.compile(r"([a-z])(?:(\d+)|\[(\d+)(?::(\d+))?\])")
MODIFIER = re.compile(
    r"(?<![^\s&|,])(?!(?:neg|abs|sext|lit|lit64)\()(\w+)(?::(\S+)|\(([^()]*)\))(?: ?[|&])?"
)
SPACED = re.compile(r"\[[^\]]* [^\]]*\]| *: +| +:")  # as people type, and an assembler does not
WRAPPED = re.compile(r"(neg|abs|sext|lit|lit64)\((.*)\)")


def read_line(
    text: str, origin: Origin, symbols: Mapping[str, int], target: Target
) -> list[Instruction]:
    """Two instructions, for a dual issue."""
    *first, last = (
        _instruction(half.strip(), origin, symbols, target) for half in text.split("::")
    )
    for half in first:
        half.with_next = True
    return [*first, last]


def _instruction(
    text: str, origin: Origin, symbols: Mapping[str, int], target: Target
) -> Instruction:
    mnemonic, _, rest = text.replace("\t", " ").partition(" ")
    rest = SPACED.sub(lambda spaced: spaced[0].replace(" ", ""), rest)
    modifiers = {m[1]: _modifier(m[2] or m[3]) for m in MODIFIER.finditer(rest)}
    *operands, last = (MODIFIER.sub("", rest) if modifiers else rest).split(",")
    operands = [*filter(None, map(str.strip, operands)), *last.split()[:1]]
    modifiers |= dict.fromkeys(last.split()[1:], True)
    # Where op_sel is printed, it repeats what .h and .l say.
    read = [read_operand(item, symbols, target, "op_sel" not in modifiers) for item in operands]
    return Instruction(ENCODING_SUFFIX.sub("", mnemonic), read, modifiers, origin)


def _modifier(text: str) -> Any:
    if "," in text or text[:1] == "[":
        return [_modifier(item.strip()) for item in re.split(r"[,(]", text.strip("[])"))]
    return (
        int(text, 0)
        if re.fullmatch(r"-?(0x[0-9a-fA-F]+|0b[01]+|0|[1-9]\d*)", text)
        else text.strip('"')
    )


def read_operand(
    text: str, symbols: Mapping[str, int], target: Target, halves: bool = True
) -> Operand:
    operand, core = Operand(text), text
    if (
        (plain := PLAIN.fullmatch(text)) and plain[1] in target.files and text not in symbols
    ):  # most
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
