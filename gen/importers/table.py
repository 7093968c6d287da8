"""Reads a register table from CSV or TSV: finds its header, and takes a field from each row."""

import csv
import json
import re
from collections.abc import Iterator
from typing import Any

from gen.errors import Loc, Source, SpecError, located
from gen.importers import cells
from gen.importers.draft import Bits, Draft
from gen.model import WORD

# By what a column holds, its headings: in lower case, with only their letters.
HEADINGS = {
    "name": "name field fieldname bitfield bitname signal mnemonic",
    "bits": "bits bit range bitrange position bitposition",
    "high": "msb high highbit endbit",
    "low": "lsb low lowbit startbit offset bitoffset shift",
    "width": "width size bitwidth widthbits sizebits numbits",
    "word": "word dword dw wordindex",
    "address": "address addr byteoffset",
    "default": "default reset resetvalue defaultvalue init",
    "hex_default": "defaulthex resethex resetvaluehex",
    "access": "access accesstype rw sw swaccess",
    "doc": "doc description desc meaning",
    "choices": "choices enum enums",
}
FLAG_KEYS, NUMBER_KEYS = ("reserved", "signed"), ("fraction_bits", "min_words")
EXPRESSIONS = ("value", "encode", "decode", "when", "only_if", "item_bits", "length")
OWN = (*FLAG_KEYS, *NUMBER_KEYS, *EXPRESSIONS, "min", "max", "unit", "layout_words")
COLUMNS = {heading: key for key, headings in HEADINGS.items() for heading in headings.split()}
COLUMNS |= {key.replace("_", ""): key for key in (*OWN, "layout_require")}
Row = dict[str, str]


def read_table(source: Source) -> Draft:
    """The layout of a table, which may have a title above it."""
    draft, (title, header, rows) = Draft(source), _split(source)
    if title:
        draft.head["doc"] = title
    keys = _columns(header, rows[0][0])
    fields: list[tuple[Loc, Row, str]] = []
    for loc, row in rows[1:]:
        if any(row[len(header) :]):
            raise SpecError("this row has more cells than the header; quote any with a comma", loc)
        if row[: len(header)] == header or all(re.fullmatch(":?-{3,}:?|", cell) for cell in row):
            continue
        own = {key: cell for key, cell in zip(keys, row, strict=False) if key and cell}
        rest = [(h, cell) for key, h, cell in zip(keys, header, row, strict=False) if key is None]
        remark = "; ".join(f"{heading}: {cell}" for heading, cell in rest if cell)
        if own.keys() == {"doc"} and fields and not remark:  # a description goes on
            fields[-1][1]["doc"] = f"{fields[-1][1].get('doc', '')} {own['doc']}".strip()
        else:  # a spreadsheet gives merged cells once
            above = (
                {k: v for k, v in fields[-1][1].items() if k in ("word", "address")}
                if fields
                else {}
            )
            fields.append((loc, above | own, remark))
    if not fields:
        raise SpecError("this table has a header, and no field", rows[0][0])
    for (loc, row_, remark), bits in zip(fields, _places(fields), strict=True):
        with located(loc):
            draft.add(row_.get("name", ""), bits, loc, _keys(row_), remark)
            draft.head |= _of_layout(row_)
    return draft


def _rows(source: Source, delimiter: str) -> Iterator[tuple[Loc, list[str]]]:
    reader, line = csv.reader((f"{line}\n" for line in source.lines), delimiter=delimiter), 1
    try:
        for row in reader:
            if any(
                row := [
                    cell.strip().removeprefix("'") if not _is_verilog(cell) else cell.strip()
                    for cell in row
                ]
            ):
                yield Loc(source, line), row
            line = reader.line_num + 1
    except csv.Error as error:
        raise SpecError(f"cannot read this row: {error}", Loc(source, line)) from None


def _is_verilog(cell: str) -> bool:
    """Any other ' in front only keeps a spreadsheet from changing the cell."""
    return bool(cells.NUMBER.fullmatch(cell.strip()))


def _key(heading: str) -> str | None:
    return COLUMNS.get(re.sub("[^a-z]", "", heading.lower()))


def _split(source: Source) -> tuple[str, list[str], list[tuple[Loc, list[str]]]]:
    """The title, the header, and the rows from the header on."""
    for delimiter in "\t;,|":
        rows = list(_rows(source, delimiter))
        for n, (_, row) in enumerate(rows):
            if "name" in (keys := set(map(_key, row))) and keys & {"bits", "high", "low"}:
                above = [cell for _, row in rows[:n] for cell in row if cell and cell[:4] != "sep="]
                return " ".join(above), row, rows[n:]
    needs = "one column for the name, and others for bits, for msb and lsb, or for offset and width"
    raise SpecError(f"no row is a header, which has {needs}", Loc(source, 1))


def _columns(header: list[str], loc: Loc) -> list[str | None]:
    """Each column's key: None for one that becomes a comment, and "" for one that says no more."""
    keys = list(map(_key, header))
    if "item_bits" not in keys:  # it is no export of ours, so these words mean something else
        keys = ["width" if key == "length" else None if key in EXPRESSIONS else key for key in keys]
    for n, key in enumerate(keys):
        if key and key in keys[:n]:
            raise SpecError(f"'{header[keys.index(key)]}' and '{header[n]}' mean the same", loc)
    return [
        "" if h == "values" and "item_bits" in keys else k
        for h, k in zip(header, keys, strict=True)
    ]


def _places(fields: list[tuple[Loc, Row, str]]) -> Iterator[list[Bits]]:
    """Bits count within their word; unless every row's lie in it as they stand."""
    found = []
    for loc, row, _ in fields:
        with located(loc):
            word = re.sub(r"(?i)^d?w(ord)? *", "", row.get("word", "0"))
            base = WORD * cells.number(word) + 8 * cells.number(row.get("address", "0"))
            found.append((loc, row, base, _bits(row)))
    is_absolute = all(bits[-1][1] // WORD * WORD == base for _, _, base, bits in found)
    for loc, row, base, bits in found:
        if not is_absolute and "word" in row and bits[-1][1] >= WORD:
            message = f"bit {bits[-1][1]} is past a word of {WORD} bits"
            raise SpecError(f"{message}; for wider ones, give a column 'address', in bytes", loc)
        yield bits if is_absolute else [(base + high, base + low) for high, low in bits]


def _bits(row: Row) -> list[Bits]:
    given = {key: cells.number(row[key]) for key in ("high", "low", "width") if key in row}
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
        fix = "a column of words is headed 'word', and one of bytes 'address'"
        raise SpecError(f"its columns disagree: {key} is {given[key]}, or {meant[key]}; {fix}")
    return bits


def _keys(row: Row) -> dict[str, Any]:
    keys: dict[str, Any] = {key: cells.value(row[key], {}) for key in FLAG_KEYS if key in row}
    keys |= {key: cells.number(row[key]) for key in NUMBER_KEYS if key in row}
    keys |= {"choices": cells.choices(row["choices"])} if "choices" in row else {}
    for column in ("default", "hex_default", "min", "max"):
        if column in row:
            keys[column.removeprefix("hex_")] = cells.value(row[column], keys, "hex" in column)
    if isinstance(codes := keys.get("choices"), dict) and keys.get("default") not in codes:
        keys["default"] = {code: name for name, code in codes.items()}.get(
            keys.get("default"), keys.get("default")
        )
    keys |= {key: cells.unquoted(row[key]) for key in EXPRESSIONS if key in row}
    keys |= {"access": cells.access(row.get("access", "")), "unit": row.get("unit")}
    keys["doc"] = " ".join(row.get("doc", "").split()) or None
    if keys.get("default") is not False and keys.get("default") == 0 and not codes:
        del keys["default"]
    return {key: value for key, value in keys.items() if value is not None}


def _of_layout(row: Row) -> dict[str, Any]:
    """What our own export puts in its first row."""
    try:
        return {key[7:]: json.loads(row[key]) for key in row if key.startswith("layout_")}
    except (ValueError, RecursionError):
        raise SpecError("layout_words and layout_require must hold JSON") from None
