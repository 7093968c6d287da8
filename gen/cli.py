"""The command line: its options, and what becomes of errors."""

from __future__ import annotations

import argparse
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from gen.errors import SpecError, unknown
from gen.output import say

COMMANDS = {
    "generate": "write assembly (the default: `tilegen SPEC` means `tilegen generate SPEC`)",
    "check": "assemble, run on an emulator and look for hazards",
    "snapshot": "compare every case with its snapshot, or rewrite the snapshots",
    "encode": "print a layout's words, from its fields",
    "decode": "print a layout's fields, from its words",
}
EXAMPLES = """examples:
  tilegen i8_hpa                              a shipped spec, into build/
  tilegen my.yaml -t gfx942 -D tile_m=8 -o -  a variant, on stdout
  tilegen i8_hpa -D unroll=1..4 -o out/       a sweep
  tilegen check my.yaml                       does it compute what it promises?
  tilegen check f32 --asm tuned.s -t gfx942   does this?
  tilegen encode tdm -D tile_dim0=64          the words of a descriptor
  tilegen snapshot --update                   accept the changes to specs/

exit status: 0 fine; 1 a check failed or a snapshot differs; 2 bad input, or a missing tool"""


def program() -> str:
    """How the user starts us, for the commands that we suggest."""
    return "tilegen" if Path(sys.argv[0]).stem == "tilegen" else "python -m gen"


def _add_selection(parser: argparse.ArgumentParser) -> None:
    def add(*flags: str, dest: str, metavar: str, doc: str) -> None:
        parser.add_argument(*flags, dest=dest, metavar=metavar, help=doc, action="append", default=[])

    add("-t", "--target", dest="targets", metavar="TARGET", doc="a name or a file; a,b sweeps")
    add("-p", "--pattern", dest="patterns", metavar="PATTERN", doc="a pattern's name, or 'best'")
    add("-D", dest="defines", metavar="NAME=VALUE", doc="set a parameter; 2,4,8 and 1..4 sweep")
    add("--base", dest="bases", metavar="ARRAY=N", doc="start an array at register N")


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = argparse.ArgumentParser(
        prog=program(),
        description="Expand YAML specs into GPU assembly, and check it without a GPU.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    sub = {
        name: commands.add_parser(name, help=doc, description=doc, allow_abbrev=False)
        for name, doc in COMMANDS.items()
    }

    add = sub["generate"].add_argument
    add("specs", nargs="+", metavar="SPEC", help="a file, a folder or a shipped name")
    _add_selection(sub["generate"])
    add("-o", "--output", default="build/", help="FILE, DIR/ or - for stdout (default: build/)")
    add("--template", metavar="NAME_OR_FILE", help="how to lay the file out")

    add = sub["check"].add_argument
    add("specs", nargs="+", metavar="SPEC_OR_DIR", help="with no selection: every case and pattern")
    _add_selection(sub["check"])
    add("--asm", metavar="FILE", help="check this assembly against the spec's contract")
    add("--json", action="store_true", help="print the results for a script")

    add = sub["snapshot"].add_argument
    add("specs", nargs="*", metavar="SPEC_OR_DIR", help="default: specs/")
    add("--update", action="store_true", help="rewrite the snapshots")
    add("--dir", default="tests/snapshots", help="where they are (default: tests/snapshots)")

    for name in ("encode", "decode"):
        sub[name].add_argument("layout", metavar="LAYOUT", help="a file or a shipped name")
        sub[name].add_argument("--json", action="store_true", help="print the result for a script")
    add = sub["encode"].add_argument
    add("-D", dest="defines", metavar="FIELD=VALUE", action="append", default=[], help="set a field")
    sub["decode"].add_argument("words", nargs="*", metavar="WORD", help="in hex; default: stdin")
    return parser, sub


def _with_command(words: list[str]) -> list[str]:
    if not words or words[0] in ("-h", "--help"):
        return ["--help"] if words else words
    if words[0] in COMMANDS:
        return words
    if "did you mean" in (message := unknown("command", words[0], COMMANDS)) and words[0].isalpha():
        raise SpecError(message)
    return ["generate", *words]


def _parse(words: list[str]) -> argparse.Namespace:
    parser, commands = _parsers()
    if words and words[0] in commands:  # so that options may stand among the other arguments
        return commands[words[0]].parse_intermixed_args(words[1:], argparse.Namespace(command=words[0]))
    return parser.parse_args(words)


def start() -> int:
    """The process's entry point."""
    gc.set_threshold(200_000)  # start-up makes many objects and no garbage
    status = main()
    gc.freeze()  # nor is there any point in collecting on the way out
    return status


def main(argv: Sequence[str] | None = None) -> int:
    try:
        args = _parse(_with_command(list(sys.argv[1:] if argv is None else argv)))
        status: int = importlib.import_module(f"gen.commands.{args.command}").run(args)
        sys.stdout.flush()
        return status
    except SpecError as error:
        say(error)
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        say(f"error: {error.filename or ''}: {error.strerror}")
    except KeyboardInterrupt:
        return 130
    return 2
