"""`tilegen init`"""

from argparse import Namespace
from pathlib import Path

from gen.cli.output import write
from gen.cli.terminal import tell
from gen.errors import SpecError, require_known
from gen.source import SHIPPED, Library, shipped


def run(args: Namespace, library: Library) -> int:
    """Copy the schemas, and any shipped specs that are named, into the current folder."""
    specs = shipped("block")
    copies = {path.relative_to(SHIPPED): path for path in sorted(SHIPPED.glob("schema/*.json"))}
    for name in args.specs:
        original = specs[require_known("spec", name, specs)]
        copies[Path("specs", original.name)] = original
    for copy, original in copies.items():
        if copy.suffix == ".yaml" and copy.exists() and copy.read_bytes() != original.read_bytes():
            raise SpecError(f"{copy} is there already, and differs; move it away first")
    for copy, original in copies.items():
        if write(copy, original.read_text(encoding="utf-8")):
            tell(f"wrote {copy}")
    return 0
