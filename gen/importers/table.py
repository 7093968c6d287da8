"""Makes a field of each row of a register table."""

import json
import re
from collections.abc import Iterator
from typing import Any

from gen.errors import Loc, Source, SpecError, located
from gen.importers import cells
from gen.importers.draft import RESERVED, Bits, Draft
from gen.importers.sheet import Row, read_sheet
from gen.model import WORD
from gen.model.field import EXPRESSIONS, unquoted

Cells = dict[str, str]


def read_table(source: Source) -> Draft:
    """The layout of a table in CSV or TSV."""
    draft, sheet = Draft(source), read_sheet(source)
    if not sheet.rows:
        raise SpecError("this table has a header, and no field", Loc(source, 1))
    if sheet.title:
        draft.head["doc"] = sheet.title
    for row, bits in zip(sheet.rows, _places(sheet.rows, draft), strict=True):
        with located(row.loc):
            name, keys = row.cells.get("name", ""), _keys(row.cells, sheet.is_ours)
            if RESERVED.fullmatch(name) and not sheet.is_ours:
                name = ""
            draft.add(name, bits, row.loc, keys, row.remark)
            draft.head |= _of_layout(row.cells)
    return draft


def _places(rows: list[Row], draft: Draft) -> Iterator[list[Bits]]:
    """Bits count within their word; unless every row's lie in it as they stand."""
    found = []
    for loc, row, _ in rows:
        with located(loc):
            word = re.sub(r"(?i)^d?w(ord)? *", "", row.get("word", "0"))
            base = WORD * cells.number(word) + 8 * cells.number(row.get("address", "0"))
            found.append((loc, row, base, _bits(row)))
    origin = draft.origin([base for _, _, base, _ in found])
    is_absolute = all(bits[-1][1] // WORD * WORD == base for _, _, base, bits in found)
    for loc, row, base, bits in found:
        if not is_absolute and "word" in row and bits[-1][1] >= WORD:
            message = f"bit {bits[-1][1]} is past a word of {WORD} bits"
            raise SpecError(f"{message}; for wider ones, give a column 'address', in bytes", loc)
        start = 0 if is_absolute else base - origin
        yield [(start + high, start + low) for high, low in bits]


def _bits(row: Cells) -> list[Bits]:
    fix = "a column of words is headed Word, and one of bytes Address"
    if not row.get("low", "0").isdecimal():
        raise SpecError(f"{row['low']} seems to be an address, and its column is of bits; {fix}")
    given = {key: cells.number(row[key]) for key in ("high", "low", "width") if key in row}
    if "bytes" in row:
        given.setdefault("width", 8 * cells.number(row["bytes"]))
        if "bits" not in row:
            given.setdefault("low", 0)
    if "bits" in row:
        bits = cells.bits(row["bits"])
    elif len(given) < 2:
        raise SpecError("this row does not say where its field lies; if it is none, delete it")
    else:
        low = given["low"] if "low" in given else given["high"] - given["width"] + 1
        bits = [(given.get("high", low + given.get("width", 0) - 1), low)]
    meant = {"high": max(bits)[0], "low": min(bits)[1], "width": sum(h - n + 1 for h, n in bits)}
    if meant["low"] < 0 or meant["width"] < 1:
        raise SpecError(f"bits {meant['high']} down to {meant['low']} are no field")
    for key in (key for key in given if given[key] != meant[key]):
        message = f"by one column its {key} is {given[key]}, and by the others {meant[key]}"
        raise SpecError(f"{message}; {fix}")
    return bits


def _keys(row: Cells, is_ours: bool) -> dict[str, Any]:
    keys: dict[str, Any] = {key: cells.flag(row.get(key, "")) for key in ("reserved", "signed")}
    keys = {key: True for key in keys if keys[key]}
    keys |= {key: cells.number(row[key]) for key in ("fraction_bits", "min_words") if key in row}
    keys |= {"choices": cells.choices(row["choices"], is_ours)} if "choices" in row else {}
    for column in (column for column in ("default", "hex_default", "min", "max") if column in row):
        keys[column.removeprefix("hex_")] = cells.value(row[column], keys, "hex" in column)
    codes, default = keys.get("choices"), keys.get("default")
    if isinstance(codes, dict) and isinstance(default, int) and not is_ours:  # a reset is a code
        if default not in codes.values():
            raise SpecError(f"its reset, {default}, is none of its codes")
        keys["default"] = next(name for name in codes if codes[name] == default)
    elif default == 0 and default is not False and not codes:
        del keys["default"]
    keys |= {key: unquoted(row[key]) for key in EXPRESSIONS if key in row}
    keys |= {"access": cells.access(row.get("access", "")), "unit": row.get("unit")}
    keys["doc"] = " ".join(row.get("doc", "").split()) or None
    return {key: value for key, value in keys.items() if value is not None}


def _of_layout(row: Cells) -> dict[str, Any]:
    """What our own export puts in its first row."""
    try:
        return {key[7:]: json.loads(row[key]) for key in row if key.startswith("layout_")}
    except (ValueError, RecursionError):
        raise SpecError("layout_words and layout_require must hold JSON") from None
