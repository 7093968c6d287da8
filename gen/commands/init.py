"""`tilegen init`"""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from gen import library
from gen.errors import SpecError, unknown
from gen.output import write
from gen.schema import SHIPPED
from gen.terminal import tell


def run(args: Namespace) -> int:
    shipped = library.shipped("specs")
    copies = {
        Path("schema", path.name): path for path in sorted((SHIPPED / "schema").glob("*.json"))
    }
    for name in args.specs:
        if name not in shipped:
            raise SpecError(unknown("spec", name, shipped))
        copies[Path("specs", shipped[name].name)] = shipped[name]
    for copy, original in copies.items():
        if copy.suffix == ".yaml" and copy.exists() and copy.read_bytes() != original.read_bytes():
            raise SpecError(f"{copy} is there already, and differs; move it away first")
    for copy, original in copies.items():
        if write(copy, original.read_text(encoding="utf-8")):
            tell(f"wrote {copy}")
    return 0
