"""A layout on its way in. Its keys know their places in the imported file, for any message."""

import re
from pathlib import Path
from typing import Any

from gen import limits
from gen.errors import Loc, Source, SpecError
from gen.model.layout import read_layout
from gen.render.escapes import printable
from gen.source import Document, Map, Seq
from gen.source.rewrite import flow
from gen.source.schema import VERSION, validate

RESERVED = re.compile(r"(?i)\W*(reserved|rsvd?|rfu|unused|mbz|)[\W_\d]*(\(.*\))?")
Bits = tuple[int, int]  # high, low


class Draft:
    """Collects fields, and writes them as YAML once they make a sound layout."""

    def __init__(self, source: Source) -> None:
        self.source, self.loc = source, Loc(source, 1)
        self.head: dict[str, Any] = {}  # keys of the layout itself
        self.fields, self.note = Map(self.loc), ""
        self.remarks: dict[str, str] = {}  # by field: what a layout has no key for
        self._pieces: dict[str, dict[int, Bits]] = {}  # by field, and the bit that each starts at

    def add(self, name: str, bits: list[Bits], loc: Loc, keys: dict[str, Any], remark: str) -> None:
        """With no name, it is reserved. `name[47:32]` is one piece of a field."""
        if not name:
            name, keys = f"reserved_{bits[0][0]}_{bits[-1][1]}", {"reserved": True} | keys
            if default := keys.pop("default", None):
                keys["value"] = default
        start, width = 0, sum(high - low + 1 for high, low in bits)
        if piece := re.fullmatch(r"(.*?) *\[(\d{1,4})(?::(\d{1,4}))?\]", name):
            start = int(piece[3] or piece[2])
            if int(piece[2]) - start + 1 != width or len(bits) > 1:
                raise SpecError(f"{name} does not have the {width} bits that it is given", loc)
        if not re.fullmatch(r"(?a)[A-Za-z]\w*", name := piece[1] if piece else name):
            name = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")
        name = name if name[:1].isalpha() else f"field_{name}"
        if name in self.fields and (not piece or start in self._pieces.get(name, [start])):
            error = SpecError(f"'{name}' is given twice; rename one", loc)
            raise error.noting("the first is here", self.fields.key_locs[name])
        if piece:
            self._pieces.setdefault(name, {})[start] = bits[0]
            bits = [part for _, part in sorted(self._pieces[name].items(), reverse=True)]
            earlier = self.fields.section(name)
            own, before = keys.get("default", 0), earlier.get("default", 0)
            if earlier and earlier.get("access", "rw") != keys.get("access", "rw"):
                raise SpecError(f"the pieces of {name} differ in access; give each a name", loc)
            keys = keys | earlier.without("bits")
            if not isinstance(own, int):
                raise SpecError(f"the default of a piece of {name} must be a number", loc)
            keys |= {"default": before | own << start} if before or own else {}
        self.fields.put(name, _placed({"bits": _spelled(bits)} | keys, loc), loc, loc)
        self.remarks[name] = remark or self.remarks.get(name, "")

    def origin(self, starts: list[int]) -> int:
        """Where bit 0 lies, given where the registers start: at 0, unless they are far off."""
        if max(starts) < limits.LAYOUT_BITS:
            return 0
        self.note = f" Bit 0 is at address {min(starts) // 8:#x}."
        return min(starts)

    def text(self) -> str:
        """The YAML. Raises SpecError, at the imported file's lines, if it is no sound layout."""
        for name, pieces in self._pieces.items():
            ends = [start + high - low + 1 for start, (high, low) in sorted(pieces.items())]
            for start, end in zip(sorted(pieces), [0, *ends], strict=False):
                if start != end:
                    fix = "add that piece, or take the brackets from its name and give an encoding"
                    message = f"no piece of {name} starts at its bit {end}; {fix}"
                    raise SpecError(message, self.fields.key_locs[name])
        head = {"version": VERSION, "kind": "layout", **self.head, "unlisted": "reserved"}
        data = _placed(head, self.loc)
        data.put("fields", self.fields, self.loc, self.loc)
        if problems := validate(data, "layout"):
            raise SpecError(problems)
        read_layout(Document(Path(self.source.path), (self.source,), data, data))
        lines = ["# yaml-language-server: $schema=../schema/layout.schema.json"]
        lines.append(f"# Imported from {printable(self.source.path.name)}.{self.note}")
        lines += [f"{key}: {flow(value)}" for key, value in head.items() if key != "require"]
        lines += ["", "fields:", *self._field_lines()]
        if rules := head.get("require"):
            lines += ["", "require:", *(f"  - {flow(rule)}" for rule in rules)]
        return "\n".join(lines) + "\n"

    def _field_lines(self) -> list[str]:
        width, lines = max(len(flow(name)) for name in self.fields) + 1, []
        for name, keys in self.fields.items():
            entry = flow(keys).replace(flow(keys["bits"]), flow(keys["bits"]).replace('"', ""), 1)
            remark = f"   # {printable(self.remarks[name])}" * bool(self.remarks[name])
            lines.append(f"  {flow(name) + ':':{width}} {entry}{remark}")
        return lines


def _placed(value: Any, loc: Loc) -> Any:
    """Plain data as if it were YAML, all written at one place."""
    if isinstance(value, dict):
        entries = Map(loc)
        for key, item in value.items():
            entries.put(key, _placed(item, loc), loc, loc)
        return entries
    return Seq(loc, [_placed(item, loc) for item in value]) if isinstance(value, list) else value


def _spelled(bits: list[Bits]) -> Any:
    (high, low), *others = bits
    if others:
        return [f"{high}:{low}" for high, low in bits]
    return high if high == low else f"{high}:{low}"
