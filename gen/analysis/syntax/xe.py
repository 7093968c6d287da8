"""The syntax of Intel's iga64, in which a wait is an annotation such as {$1.dst}."""

import re
from typing import Any

from gen.analysis.instruction import Assembly, Instruction, Operand, Origin
from gen.analysis.syntax.protocol import Syntax

LINE = re.compile(
    r"(?:\((?P<predicate>[^)]*)\)\s*)?(?P<mnemonic>[\w.]+)\s*"
    r"(?:\(\s*(?P<simd>\d+)\s*(?:\|\s*M(?P<channel>\d+)\s*)?\))?(?P<operands>[^{]*)(?:\{(?P<options>.*)\})?"
)
REGISTER = re.compile(r"(-?)(\(abs\))?([a-z]+?)(\d*)(?:\.(\d+))?(?:<([\d;,]+)>)?(?::(\w+))?")
CONSTANT = re.compile(r"(-?(?:0x[0-9a-fA-F]+|\d+))(\.\d*(?:e[-+]?\d+)?|e[-+]?\d+)?:(\w+)")
SYNONYMS = {"s8": "b", "u8": "ub"}
COMMENT = re.compile(r"/\*(?s:.*?)\*/|//.*")


class Xe(Syntax):
    """An instruction has room for one wait. Any other needs a line of its own."""

    def read(self, text: str, origin: Origin) -> list[Instruction]:
        text = COMMENT.sub(" ", text).strip()
        return [read_instruction(text, origin)] if text else []

    def link(self, code: Assembly) -> None:
        join_chains(code.instructions or [])

    def as_line(self, wait: str) -> str:
        rules = self.listing.isa.annotating
        return f"{rules.carrier} {wait}" if rules and wait.startswith("{") else wait

    def annotated(self, line: str, annotation: str) -> str | None:
        code, slashes, comment = (part.rstrip() for part in line.partition("//"))
        is_wait = not re.fullmatch(r"\{\$\d+\}", annotation)
        if not (code and annotation.startswith("{")) or (is_wait and "{" in code):
            return None
        code = f"{code[:-1]},{annotation[1:]}" if code.endswith("}") else f"{code} {annotation}"
        return f"{code}  {slashes}{comment}".rstrip()


def read_instruction(line: str, origin: Origin) -> Instruction:
    """The instruction of a line that has no label and no comment."""
    parts = LINE.fullmatch(line)
    if not parts:
        return Instruction(line, [], {}, origin)
    modifiers: dict[str, Any] = {"simd": int(parts["simd"])} if parts["simd"] else {}
    if predicate := (parts["predicate"] or "").replace(" ", "").removeprefix("W").strip("&"):
        modifiers["predicate"] = predicate
    for option in filter(None, re.split(r"[\s,]+", parts["options"] or "")):
        modifiers |= _option(option)
    text = parts["operands"]
    if parts["mnemonic"].startswith("sync.all") and "null" not in text:
        modifiers["listed"], text = _tokens(text), "null"
    if "(sat)" in text:
        modifiers["sat"], text = True, text.replace("(sat)", "")
    operands = [_operand(item, modifiers) for item in text.split()]
    if parts["mnemonic"].startswith("sync"):
        modifiers.pop("simd", None)  # the disassembly leaves it out
    return Instruction(parts["mnemonic"], operands, modifiers, origin)


def _tokens(text: str) -> list[int]:
    """From a list such as ($0,$1), or from a mask."""
    if mask := re.match(r"\s*(0x[0-9a-fA-F]+|[1-9]\d*)", text):
        return [n for n in range(32) if int(mask[1], 0) >> n & 1]
    return sorted(map(int, re.findall(r"\$(\d+)", text)))


def _option(option: str) -> dict[str, Any]:
    if distance := re.fullmatch(r"([A-Z]?)@(\d+)", option):
        return {"on_pipe": distance[1], "distance": int(distance[2])}
    if token := re.fullmatch(r"\$(\d+)(?:\.(dst|src))?", option):
        return {f"wait_{token[2]}" if token[2] else "token": int(token[1])}
    return {} if option == "Compacted" else {option.lower(): True}


def _operand(text: str, modifiers: dict[str, Any]) -> Operand:
    if constant := CONSTANT.fullmatch(text):
        whole, fraction, type_ = constant.groups()
        value = float(whole + fraction) if fraction else int(whole, 16 if "x" in whole else 10)
        return Operand(text, type=type_, constant=value, as_bits="x" in whole)
    if not (register := REGISTER.fullmatch(text)):
        return Operand(text, text)
    minus, absolute, file, number, element, region, type_ = register.groups()
    operand = Operand(text, file, int(number or 0), type=SYNONYMS.get(type_, type_ or ""))
    operand.element = int(element or 0)
    operand.negated, operand.absolute = bool(minus), bool(absolute)
    match [int(n) for n in re.findall(r"\d+", region or "1")]:
        case [stride] | [stride, 0] | [stride, 1, _]:
            operand.stride = stride
        case [vertical, stride] if vertical:
            operand.stride = stride
        case [vertical, width, stride] if vertical == width * stride:
            operand.stride = stride
        case _:
            modifiers["region"] = region  # not one even stride, so no row fits
    return operand


def join_chains(instructions: list[Instruction]) -> None:
    """An {Atomic} chain completes as one, under the token of its last instruction."""
    chain: list[Instruction] = []
    for instruction in instructions:
        if instruction.modifiers.get("atomic"):
            chain.append(instruction)
        elif chain:
            for position, link in enumerate([*chain, instruction]):
                link.modifiers["chain_position"] = position
                link.modifiers["chain_token"] = instruction.modifiers.get("token", -1)
            chain = []
