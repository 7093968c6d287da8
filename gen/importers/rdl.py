"""Reads SystemRDL, through systemrdl-compiler. Its last addrmap is the layout."""

import re
import tempfile
from collections import Counter
from fractions import Fraction
from pathlib import Path
from typing import Any

from gen import limits
from gen.errors import Loc, Problem, Source, SpecError
from gen.importers.draft import RESERVED, Draft
from gen.lang import show
from gen.model import WORD
from gen.model.field import ACCESS, unquoted
from gen.source import Fractional

REFUSED = {
    "<%": "this is Perl, for SystemRDL's preprocessor, and tilegen runs no program",
    "`include": "tilegen reads only the file that it is given",
}
PIECE = re.compile(r"(.+)_(\d+)_(\d+)")  # as our export names part of a field


def read_rdl(source: Source) -> Draft:
    """The layout of a file of SystemRDL. Each register lies at its address."""
    for number, line in enumerate(source.lines, 1):
        for mark in (mark for mark in REFUSED if mark in line):
            message = f"{REFUSED[mark]}; import what your own tools make of this file"
            raise SpecError(message, Loc(source, number, line.index(mark) + 1))
    with tempfile.TemporaryDirectory() as folder:  # so that it reads the very text that was tested
        (copy := Path(folder, "layout.rdl")).write_text(source.text, encoding="utf-8")
        return _drafted(source, _compiled(source, copy))


def _drafted(source: Source, top: Any) -> Draft:
    draft = Draft(source)
    if doc := top.get_property("desc"):
        draft.head["doc"] = _plain(doc)
    registers = [node for node in top.descendants() if node.component_type_name == "reg"]
    origin = draft.origin([8 * node.raw_absolute_address for node in registers])
    if (size := 8 * top.size - origin) > limits.LAYOUT_BITS:
        message = f"a layout is limited to {limits.LAYOUT_BITS:,} bits, and this has {size:,}"
        fix = "put the registers that you want in an addrmap of their own, at the end"
        raise SpecError(f"{message}; {fix}", _loc(source, top.inst.def_src_ref))
    draft.head["words"] = [-(-size // WORD)]
    fields = [node for node in top.descendants(unroll=True) if node.component_type_name == "field"]
    uses = Counter(field.inst_name for field in fields)
    starts = {piece[1] for name in uses if (piece := PIECE.fullmatch(name)) and piece[3] == "0"}
    for field in fields:
        loc, name = _loc(source, field.inst.inst_src_ref), field.inst_name
        base = 8 * field.parent.absolute_address - origin
        if field.msb < field.lsb:
            raise SpecError(f"the bits of {name} run the other way, which a layout cannot say", loc)
        keys, remark = _keys(field)
        piece = PIECE.fullmatch(name)
        if keys.get("access") == "ro" and (
            RESERVED.fullmatch(name) or keys.get("doc") == "reserved"
        ):
            name, keys = "", {"default": keys.get("default")}
        elif uses[name] > 1:
            name = re.sub(r"\W+", "_", field.get_rel_path(top))
        elif piece and piece[1] in starts and int(piece[2]) - int(piece[3]) + 1 == field.width:
            name = f"{piece[1]}[{piece[2]}:{piece[3]}]"
        draft.add(name, [(base + field.high, base + field.low)], loc, keys, remark)
    return draft


def _compiled(source: Source, copy: Path) -> Any:
    try:
        from systemrdl import RDLCompileError, RDLCompiler  # optional
        from systemrdl.messages import MessagePrinter, Severity
    except ImportError:
        raise SpecError("to import SystemRDL, pip install 'tilegen[rdl]'") from None
    problems = []

    class Printer(MessagePrinter):
        def print_message(self, severity: Any, text: str, src_ref: Any) -> None:
            if severity >= Severity.ERROR:
                problems.append(Problem(text, _loc(source, src_ref)))

    try:
        compiler = RDLCompiler(message_printer=Printer())
        compiler.compile_file(str(copy))
        return compiler.elaborate().top
    except RDLCompileError as error:
        raise SpecError(problems or [Problem(str(error), Loc(source, 1))]) from None


def _loc(source: Source, reference: Any) -> Loc:
    return Loc(source, getattr(reference, "line", 1)).first_word()


def _keys(field: Any) -> tuple[dict[str, Any], str]:
    """A field's keys, and a remark on what they cannot say."""
    own, keys, remarks = field.list_properties(), dict[str, Any](), []
    reset = field.get_property("reset")
    if not isinstance(reset, int | None):
        reset, remarks = None, ["its reset comes from a signal or another field"]
    if "is_signed" in own and field.get_property("is_signed"):
        keys["signed"], reset = True, reset and reset - (reset >> field.width - 1 << field.width)
    if "fracwidth" in own:
        keys["fraction_bits"] = field.get_property("fracwidth")
        reset = reset and Fractional(show(Fraction(reset, 1 << keys["fraction_bits"])))
    enum = field.get_property("encode")
    if enum and reset not in [None, *(entry.value for entry in enum)]:
        entries = ", ".join(f"{entry.name} = {entry.value}" for entry in enum)
        enum, remarks = None, [*remarks, f"its reset is not among {entries}"]
    if enum:
        keys["choices"] = {_choice(entry): entry.value for entry in enum}
        reset = {code: name for name, code in keys["choices"].items()}.get(reset, reset)
    if reset or (enum and reset is not None):
        keys["default"] = reset
    said = {key: it.name for key in ("sw", "onread", "onwrite") if (it := field.get_property(key))}
    if (access := next((name for name in ACCESS if ACCESS[name] == said), None)) is None:
        remarks.append(", ".join(f"{key} = {value}" for key, value in said.items()))
    elif access != "rw":
        keys["access"] = access
    if doc := field.get_property("desc"):
        keys["doc"] = _plain(doc)
    return keys, "; ".join(remarks)


def _choice(entry: Any) -> Any:
    """An enum's entries cannot be numbers, so our export gives those as their `name`."""
    number = unquoted(entry.rdl_name)
    return number if isinstance(number, int) else entry.name


def _plain(text: str) -> str:
    return " ".join(text.split()).replace("[lb]", "[").replace("[rb]", "]")
