"""The commands and their options."""

import argparse
import sys
from pathlib import Path
from typing import Any

from gen.errors import SpecError, closest, unknown

COMMANDS = {
    "generate": "write assembly (the default: `tilegen SPEC` means `tilegen generate SPEC`)",
    "check": "assemble, run on an emulator and look for hazards",
    "run": "launch a PTX spec on an NVIDIA GPU, compare its results and time it",
    "snapshot": "compare every case with its snapshot, or rewrite the snapshots",
    "show": "list what is shipped, or describe one spec",
    "init": "start a project here: copy the schemas, and any shipped specs that you name",
    "encode": "print a layout's words, from its fields",
    "decode": "print a layout's fields, from its words",
}
EXAMPLES = [
    ("generate", "i8_hpa", "a shipped spec, into build/"),
    ("generate", "my.yaml -t gfx942 -D tile_m=8 -o -", "one variant, on stdout"),
    ("generate", "f32 -D unroll=1..4 -o out/ --csv f32.csv", "a sweep"),
    ("generate", "tdm --template c -o tdm.h", "a layout as a C header"),
    ("check", "check my.yaml --watch", "does it compute what it promises?"),
    ("check", "check f32 --asm tuned.s -t gfx942", "does this?"),
    ("check", "check --asm k.s -t gfx942 --from a --to b", "does this loop lack a wait?"),
    ("run", "run ptx_gemm -D stages=3,4 --csv t.csv", "which is faster?"),
    ("snapshot", "snapshot --update", "accept the changes to specs/"),
    ("show", "show matrix", "parameters, patterns and registers"),
    ("init", "init i8_hpa", "a copy to edit, in specs/"),
    ("encode", "encode tdm -D tile_dim0=64", "the words of a descriptor"),
    ("decode", "decode tdm < words.txt", "its fields"),
]
REPEATED: dict[str, Any] = {"action": "append", "default": []}
EXIT_STATUS = """exit status:
  0  fine
  1  a check or a run failed, or a snapshot differs; with --strict, also a warning or `partial`
  2  bad input, or a missing tool or GPU"""


def _examples(*commands: str) -> str:
    lines = [f"  tilegen {line:42}{doc}" for command, line, doc in EXAMPLES if command in commands]
    return "\n".join(["examples:", *lines])


def program() -> str:
    """How the user starts us, for the commands that we suggest."""
    return "tilegen" if Path(sys.argv[0]).stem == "tilegen" else "python -m gen"


def _add_selection(parser: argparse.ArgumentParser) -> None:
    def add(*flags: str, dest: str, metavar: str, doc: str) -> None:
        parser.add_argument(*flags, dest=dest, metavar=metavar, help=doc, **REPEATED)

    add("-t", "--target", dest="targets", metavar="TARGET", doc="a name or a file; a,b sweeps")
    add("-p", "--pattern", dest="patterns", metavar="PATTERN", doc="a pattern's name, or 'best'")
    add("-D", dest="defines", metavar="NAME=VALUE", doc="set a parameter; 2,4,8 and 1..4 sweep")
    add("--base", dest="bases", metavar="ARRAY=N", doc="start an array at register N")


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    style: Any = {"formatter_class": argparse.RawDescriptionHelpFormatter, "allow_abbrev": False}
    about = "Expand YAML specs into GPU assembly, and check it without a GPU."
    epilog = f"{_examples(*COMMANDS)}\n\n{EXIT_STATUS}"
    parser = argparse.ArgumentParser(program(), description=about, epilog=epilog, **style)
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    sub = {
        name: commands.add_parser(name, help=doc, description=doc, epilog=_examples(name), **style)
        for name, doc in COMMANDS.items()
    }

    add = sub["generate"].add_argument
    add("specs", nargs="+", metavar="SPEC", help="a file, a folder or a shipped name")
    _add_selection(sub["generate"])
    add("-o", "--output", default="build/", help="FILE, DIR/ or - for stdout (default: build/)")
    add("--template", metavar="NAME_OR_FILE", help="how to lay the file out")
    add("--annotate", action="store_true", help="end each line with its spec line and loop values")
    add("--depfile", metavar="FILE", help="list every file read, for Make, Ninja or CMake")
    add("--csv", metavar="FILE", help="write a row for each variant of a sweep")

    add = sub["check"].add_argument
    add("specs", nargs="*", metavar="SPEC_OR_DIR", help="with no selection: every case and pattern")
    _add_selection(sub["check"])
    add("--asm", metavar="FILE", help="check this against the spec; with no spec, only its waits")
    add("--from", dest="first", metavar="LABEL", help="check only the waits, starting here")
    add("--to", dest="last", metavar="LABEL", help="check only the waits, up to here")
    add("--json", action="store_true", help="print the results for a script")

    add = sub["run"].add_argument
    add("spec", metavar="SPEC", help="a file or a shipped name")
    _add_selection(sub["run"])
    add("--asm", metavar="FILE", help="run this PTX module in place of the spec's own")
    add("--rounds", type=int, default=7, metavar="N", help="of 50 ms, to time it (default: 7)")
    add("--csv", metavar="FILE", help="write a row for each variant, the fastest first")

    add = sub["snapshot"].add_argument
    add("specs", nargs="*", metavar="SPEC_OR_DIR", help="default: specs/")
    add("--update", action="store_true", help="rewrite the snapshots")
    add("--dir", default="tests/snapshots", help="where they are (default: tests/snapshots)")
    add("--markdown", action="store_true", help="print the table and diffs for a pull request")
    add("--against", metavar="GIT_REF", help="show what differs from the snapshots of that commit")
    for name in ("generate", "check"):
        sub[name].add_argument("--watch", action="store_true", help="run again on every save")

    sub["show"].add_argument("spec", nargs="?", metavar="SPEC", help="a file or a shipped name")
    _add_selection(sub["show"])
    sub["init"].add_argument("specs", nargs="*", metavar="SPEC", help="shipped specs to copy")

    for name, sets in {"encode": "a field or a parameter", "decode": "a parameter"}.items():
        sub[name].set_defaults(patterns=[], bases=[])
        add = sub[name].add_argument
        add("layout", metavar="LAYOUT", help="a file or a shipped name")
        add("-t", "--target", dest="targets", metavar="TARGET", help="whose version", **REPEATED)
        add("-D", dest="defines", metavar="NAME=VALUE", help=f"set {sets}", **REPEATED)
    forms = sub["encode"].add_mutually_exclusive_group()
    forms.add_argument("--number", action="store_true", help="print one number; word 0 is last")
    for parent in (forms, sub["decode"]):
        parent.add_argument("--json", action="store_true", help="print the result for a script")
    add = sub["decode"].add_argument
    add(
        "words", nargs="*", metavar="WORD", help="in hex, or as a tool printed them; default: stdin"
    )
    add("--radix", type=int, choices=[10, 16], help="of numbers that have no prefix")
    add("--order", choices=["low", "high"], help="which end of the descriptor comes first")
    add("--bits", type=int, choices=[8, 16, 32, 64, 128], help="in each number")
    for name in sub.keys() - {"init"}:
        doc = "exit with 1 on a warning" + (", or a partial check" if name == "check" else "")
        sub[name].add_argument("--strict", action="store_true", help=doc)
    return parser, sub


def parse(words: list[str]) -> argparse.Namespace:
    parser, commands = _parsers()
    if not words or words[0] in ("-h", "--help", "--version"):
        return parser.parse_args(words[:1] or ["--help"])
    name, rest = (words[0], words[1:]) if words[0] in commands else ("generate", words)
    may_be_a_command = rest is words and words[0].isalpha()
    if may_be_a_command and closest(words[0], COMMANDS) and not Path(words[0]).exists():
        raise SpecError(unknown("command", words[0], COMMANDS))
    return commands[name].parse_intermixed_args(rest, argparse.Namespace(command=name))
