"""Reads the cells of a register table, as datasheets write them and spreadsheets spoil them."""

import re
from typing import Any

from gen.errors import SpecError, require_known
from gen.importers.draft import Bits
from gen.model.field import ACCESS, unquoted
from gen.source.data import FLAGS, FLOAT, Fractional, integer

RANGE = re.compile(r"(\d{1,6})(?: *(?::|\.\.+|[-\u2013\u2014\u2026]|to|downto) *(\d{1,6}))?")
TIME_OR_DATE = re.compile(
    r"(?i)\d+:\d\d:\d\d.*|\d+:\d\d *[ap]m|\d+:0\d|0\d:\d+|\d+[-/.]\d+[-/.]\d+.*"
    r"|\d+[- ][a-z]{3}\b.*|[a-z]{3}[- ]\d+|\d+[.,]\d+|\d{5}"
)
NUMBER = re.compile(
    r"(?i)(?:(?P<size>\d{0,4})'s?(?P<base>[hdob]) *|0(?P<prefix>[xob]))(?P<digits>[0-9a-f_]+)"
    r"|(?P<leading>[0-9a-f_]+)(?P<suffix>h)|(?P<bits>[01_]+)b"
)
PREFIXES = {"h": "0x", "x": "0x", "o": "0o", "b": "0b", "d": ""}
NOTHING = re.compile(r"(?i)[-\u2013\u2014]+|x|n/?a|none")
YES_OR_NO = {"yes": True, "y": True, "1": True, "no": False, "n": False, "0": False, **FLAGS}
OTHER_ACCESS = {"r": "ro", "w": "wo", "readwrite": "rw", "readonly": "ro", "writeonly": "wo"}
OTHER_ACCESS |= {"rw1c": "w1c", "rw1s": "w1s", "rw0c": "w0c", "rw1": "once", "wr": "rw"}


def bits(cell: str) -> list[Bits]:
    """The pieces of a field, from a cell such as [15:8] or 15..8."""
    if TIME_OR_DATE.fullmatch(cell):
        fix = "type the range in brackets, as in [15:8], or format the column as text"
        raise SpecError(f"a spreadsheet seems to have made '{cell}' a time or a date; {fix}")
    pieces = []
    for piece in re.sub(r"(?i)^bits? *|[\[\]<>()]", "", cell).split(","):
        if not (ends := RANGE.fullmatch(piece.strip())):
            raise SpecError(f"'{cell}' is no range of bits, such as [15:8]")
        first, last = int(ends[1]), int(ends[2] or ends[1])
        if first < last and ":" in piece:
            fix = f"if bit 0 is the lowest, write [{last}:{first}]"
            raise SpecError(f"'{cell}' rises, so its bits may count from either end; {fix}")
        pieces.append((max(first, last), min(first, last)))
    return pieces


def number(cell: str, is_hex: bool = False) -> int:
    """From decimal, or from any of C's, Verilog's and the assemblers' ways to give a base."""
    if is_hex and re.fullmatch(r"[0-9a-fA-F_]+", cell):
        return integer(f"0x{cell}")
    if found := NUMBER.fullmatch(cell):
        base = (found["base"] or found["prefix"] or found["suffix"] or "b").lower()
        digits = (found["digits"] or found["leading"] or found["bits"]).replace("_", "")
        read = integer(PREFIXES[base] + (digits.lstrip("0") or "0"))
        if found["size"] and read >> int(found["size"]):
            raise SpecError(f"{cell} does not fit its {found['size']} bits")
        return read
    if re.fullmatch(r"-?[1-9]\d*|0+", cell):
        return integer(cell.lstrip("0") or "0")
    if re.fullmatch(r"[0-9a-fA-F]+", cell):
        raise SpecError(f"the base of '{cell}' is in doubt; write it with 0x or 0b, or in decimal")
    raise SpecError(f"'{cell}' is no whole number, such as 31, 0x1F or 8'h1f")


def value(cell: str, keys: dict[str, Any], is_hex: bool = False) -> Any:
    """A default, or an end of the range, of a field with these other keys."""
    if cell in (keys.get("choices") or ()):
        return cell
    if cell.lower() in FLAGS:
        return FLAGS[cell.lower()]
    if "fraction_bits" in keys and FLOAT.fullmatch(cell):
        return Fractional(cell)
    return None if NOTHING.fullmatch(cell) else number(cell, is_hex)


def flag(cell: str) -> bool:
    """From yes or no, true or false, or 1 or 0. An empty cell is false."""
    return YES_OR_NO[require_known("answer", cell.lower(), YES_OR_NO)] if cell else False


def access(cell: str) -> str | None:
    """One of a field's kinds of `access`."""
    word = re.sub(r"[\W_]", "", cell.lower())
    return require_known("access", OTHER_ACCESS.get(word, word), ACCESS) if word else None


def choices(cell: str, is_ours: bool) -> Any:
    """A list such as [1,2,4]; or codes, as in `idle = 0, run = 1` or `0: idle; 1: run`."""
    items = [item.strip() for item in re.split(r"[,;\n]", cell.strip("[]")) if item.strip()]
    if not re.search("[=:]", cell):
        return [Fractional(item) if FLOAT.fullmatch(item) else number(item) for item in items]
    codes: dict[Any, int] = {}
    for item in items:
        if not (pair := re.fullmatch(r"(.+?) *([=:]) *(.+)", item)):
            raise SpecError(f"'{item}' is no choice, such as `idle = 0`")
        if pair[2] == "=" and (pair[1] + pair[3]).isdecimal() and not is_ours:
            raise SpecError(f"either side of '{item}' may be the code; write `code: value`")
        is_code_first = pair[1][0].isdigit() and not is_ours
        name, code = (pair[3], pair[1]) if is_code_first else (pair[1], pair[3])
        if (name := unquoted(re.sub(r"\s+", "_", name))) in codes:
            raise SpecError(f"the choice '{name}' is given twice")
        codes[name] = number(code)
    return codes
