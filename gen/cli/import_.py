"""`tilegen import`"""

from argparse import Namespace
from pathlib import Path

from gen.cli.output import write
from gen.cli.terminal import say
from gen.errors import SpecError, plural
from gen.importers import read_rdl, read_table
from gen.source import Library

SPREADSHEETS = (".xls", ".xlsx", ".ods")


def run(args: Namespace, library: Library) -> int:
    """Write the layout of a register table, or of a file of SystemRDL."""
    path, output = Path(args.file).absolute(), Path(args.output)
    if path.suffix.lower() in SPREADSHEETS:
        raise SpecError(f"save the sheet of {path.name} as CSV UTF-8, and import that")
    read = read_rdl if path.suffix.lower() == ".rdl" else read_table
    text = (draft := read(library.read(path))).text()
    if args.output == "-":
        print(text, end="")
        return 0
    if output.is_file() and output.read_bytes() != text.encode():
        fix = "import to another file, and compare the two with `tilegen diff`"
        raise SpecError(f"{output} is there already, and differs; {fix}")
    write(output, text)
    say(f"{output}: {plural(len(draft.fields), 'field')}")
    return 0
