"""Finds the header of a table in CSV or TSV, and gives each row's cells by what they hold."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from gen.errors import Loc, Source, SpecError
from gen.importers import cells
from gen.model.field import EXPRESSIONS

# By what a column holds, its headings: in lower case, with only their letters.
HEADINGS = {
    "name": "name field fieldname bitfield bitname signal mnemonic",
    "bits": "bits bit range bitrange position bitposition",
    "high": "msb high highbit endbit",
    "low": "lsb low lowbit startbit offset bitoffset offsetbits shift",
    "width": "width size bitwidth widthbits sizebits numbits",
    "word": "word dword dw wordindex wordoffset dwordoffset",
    "address": "address addr byteoffset offsetbytes",
    "bytes": "bytes sizebytes widthbytes",
    "default": "default reset resetvalue resetval defaultvalue init por porvalue",
    "hex_default": "defaulthex resethex resetvaluehex",
    "access": "access accesstype rw sw swaccess",
    "doc": "doc description desc meaning",
    "choices": "choices enum enums",
}
OWN = ("reserved", "signed", "fraction_bits", "min_words", "min", "max", "unit", *EXPRESSIONS)
COLUMNS = {heading: key for key, headings in HEADINGS.items() for heading in headings.split()}
COLUMNS |= {key.replace("_", ""): key for key in (*OWN, "layout_words", "layout_require")}
BEARS_ON_BITS = re.compile(r"(?i)\b(d?word|offset|addr|reset|default|init|bit|byte|width|size)")


class Row(NamedTuple):
    """One field of a table."""

    loc: Loc
    cells: dict[str, str]  # those that are filled, by the key of their column
    remark: str  # the cells of the other columns


class Sheet(NamedTuple):
    """A table. One that `is_ours` is an export of a layout, and spells everything as that does."""

    title: str
    rows: list[Row]
    is_ours: bool


def read_sheet(source: Source) -> Sheet:
    """The table of a file, in which a title may stand above the header."""
    for delimiter in "\t;,|":
        lines = list(_lines(source, delimiter))
        for n, (loc, header) in enumerate(lines):
            keys = set(map(_key, header))
            if "name" in keys and keys & {"bits", "high", "low", "bytes"}:
                above = [cell for _, row in lines[:n] for cell in row if cell[:4] != "sep="]
                rows = _rows(header, _columns(header, loc), lines[n + 1 :], delimiter)
                return Sheet(" ".join(filter(None, above)), rows, "item_bits" in keys)
    needs = "a column for the name, and others for bits, for msb and lsb, or for offset and width"
    message = f"no row is a header, which has {needs}, with a tab, ';', ',' or '|' between them"
    raise SpecError(message, Loc(source, 1))


def _lines(source: Source, delimiter: str) -> Iterator[tuple[Loc, list[str]]]:
    reader, number = csv.reader((f"{line}\n" for line in source.lines), delimiter=delimiter), 1
    try:
        for row in reader:
            if any(row := list(map(_plain, row))):
                yield Loc(source, number), row
            number = reader.line_num + 1
    except csv.Error as error:
        raise SpecError(f"cannot read this row: {error}", Loc(source, number)) from None


def _plain(cell: str) -> str:
    """A ' in front only keeps a spreadsheet from changing the cell, unless it is Verilog's."""
    cell = cell.strip()
    return cell if cells.NUMBER.fullmatch(cell) else cell.removeprefix("'")


def _key(heading: str) -> str | None:
    return COLUMNS.get(re.sub("[^a-z]", "", heading.lower()))


def _columns(header: list[str], loc: Loc) -> list[str | None]:
    """Each column's key: None for one that becomes a comment, and "" for one that says no more."""
    keys = list(map(_key, header))
    if "item_bits" in keys:
        return ["" if h == "values" else key for h, key in zip(header, keys, strict=True)]
    keys = ["width" if key == "length" else None if key in EXPRESSIONS else key for key in keys]
    for n, (heading, key) in enumerate(zip(header, keys, strict=True)):
        if key and key in keys[:n]:
            raise SpecError(f"'{header[keys.index(key)]}' and '{heading}' mean the same", loc)
        if not key and BEARS_ON_BITS.search(heading):
            fix = "head it Word, Address, Offset, Width or Reset; or Note, if it is none of these"
            raise SpecError(f"the column '{heading}' may bear on the bits; {fix}", loc)
    return keys


def _rows(
    header: list[str], keys: list[str | None], lines: list[tuple[Loc, list[str]]], delimiter: str
) -> list[Row]:
    rows: list[Row] = []
    for loc, line in lines:
        if any(line[len(header) :]):
            raise SpecError("this row has more cells than the header; quote any with a comma", loc)
        if any(_is_a_row(part, delimiter) for cell in line for part in cell.split("\n")[1:]):
            raise SpecError('a " in this row opens a cell that takes in the next rows', loc)
        if line[: len(header)] == header or all(re.fullmatch(":?-{3,}:?|", cell) for cell in line):
            continue
        filled = [cell for cell in zip(keys, header, line, strict=False) if cell[2]]
        own = {key: cell for key, _, cell in filled if key}
        remark = "; ".join(f"{heading}: {cell}" for key, heading, cell in filled if key is None)
        above = rows[-1].cells if rows else {}
        if own.keys() == {"doc"} and rows and not remark:  # a description goes on
            above["doc"] = f"{above.get('doc', '')} {own['doc']}"
        else:  # a spreadsheet gives merged cells once
            merged = {key: above[key] for key in ("word", "address") if key in above}
            rows.append(Row(loc, merged | own, remark))
    return rows


def _is_a_row(line: str, delimiter: str) -> bool:
    parts = [part.strip(' "[]') for part in line.split(delimiter)]
    return len(parts) > 1 and any(map(cells.RANGE.fullmatch, parts))
