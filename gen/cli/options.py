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
    "migrate": "rewrite specs, targets and rows in the current format, with their comments",
    "import": "make a layout of a register table (CSV or TSV), or of SystemRDL",
    "diff": "compare two layouts, or two targets, by what they mean",
    "vectors": "write code, inputs and results for a test bench, as $readmemh files",
    "encode": "print a layout's words, from its fields",
    "decode": "print a layout's fields, from its words",
}
EXAMPLES = [
    ("generate", "i8_hpa", "a shipped spec, into build/"),
    ("generate", "my.yaml -t gfx942 -D tile_m=8 -o -", "one variant, on stdout"),
    ("generate", "f32 -D unroll=1..4 -o out/ --csv f32.csv", "a sweep"),
    ("generate", "tdm --template c -o tdm.h", "a layout as a C header"),
    ("check", "check my.yaml --watch", "does it keep its contract?"),
    ("check", "check f32 --asm tuned.s -t gfx942", "does this?"),
    ("check", "check --asm k.s -t gfx942 --from a --to b", "does this loop lack a wait?"),
    ("run", "run ptx_gemm -D stages=3,4 --csv t.csv", "which is faster?"),
    ("run", "run my.yaml --tune -D M=1,64 -D n=2,4", "write the answers as rules"),
    ("snapshot", "snapshot --update", "accept the changes to specs/"),
    ("show", "show matrix", "parameters, patterns and registers"),
    ("show", "show gemm --banks TileA -o a.svg", "where are the bank conflicts?"),
    ("init", "init i8_hpa", "a copy to edit, in specs/"),
    ("migrate", "migrate specs/", "every file in format 2"),
    ("import", "import regs.csv -o specs/regs.yaml", "a spreadsheet as a layout"),
    ("diff", "diff tdm specs/tdm_b0.yaml", "what does the stepping change?"),
    ("diff", "diff specs/x.yaml --against main", "what does my branch change?"),
    ("vectors", "vectors f32 -t gfx942 -o bench/", "for an RTL simulator"),
    ("encode", "encode tdm -D tile_dim0=64", "the words of a descriptor"),
    ("decode", "decode tdm < words.txt", "its fields"),
]
SELECTING = [
    (["-t", "--target"], "targets", "TARGET", "a name or a file; a,b sweeps"),
    (["-D"], "defines", "NAME=VALUE", "set a parameter or a field; 2,4,8 and 1..4 sweep"),
    (["-p", "--pattern"], "patterns", "PATTERN", "a pattern's name, or 'best'"),
    (["--base"], "bases", "ARRAY=N", "start an array at register N"),
]
SELECTS = {"generate": 4, "check": 4, "run": 4, "show": 4, "vectors": 4, "encode": 2, "decode": 2}
FLAG: Any = {"action": "store_true"}
STYLE: Any = {"formatter_class": argparse.RawDescriptionHelpFormatter, "allow_abbrev": False}
EXIT_STATUS = """exit status:
  0  fine
  1  a check or a run failed or is partial, or files differ; with --strict, also a warning
  2  bad input, or a missing tool or GPU"""


def _examples(*commands: str) -> str:
    lines = [f"  tilegen {line:42}{doc}" for command, line, doc in EXAMPLES if command in commands]
    return "\n".join(["examples:", *lines])


def program() -> str:
    """How the user starts us, for the commands that we suggest."""
    return "tilegen" if Path(sys.argv[0]).stem == "tilegen" else "python -m gen"


def _add_options(parser: argparse.ArgumentParser, command: str) -> None:
    add = parser.add_argument
    match command:
        case "generate":
            add("specs", nargs="+", metavar="SPEC", help="a file, a folder or a shipped name")
            add("-o", "--output", default="build/", help="FILE, DIR/ or - (default: build/)")
            add("--template", metavar="NAME_OR_FILE", help="how to lay the file out")
            add("--annotate", **FLAG, help="end each line with its spec line and loop values")
            add("--depfile", metavar="FILE", help="list every file read, for Make, Ninja or CMake")
            add("--csv", metavar="FILE", help="write a row for each variant of a sweep")
        case "check":
            add("specs", nargs="*", metavar="SPEC_OR_DIR", help="alone: every case and pattern")
            add("--asm", metavar="FILE", help="check this against the spec; with none, its waits")
            add("--from", dest="first", metavar="LABEL", help="check only the waits, starting here")
            add("--to", dest="last", metavar="LABEL", help="check only the waits, up to here")
            traced = "print each write to these registers"
            add("--trace", action="append", default=[], metavar="REGISTERS", help=traced)
            add("--lane", metavar="[GROUP:]THREAD", help="whose registers to trace (default: 0:0)")
            add("--allow-partial", **FLAG, help="exit with 0 though some steps could not run")
        case "run":
            add("spec", metavar="SPEC", help="a file or a shipped name")
            add("--asm", metavar="FILE", help="run this PTX module in place of the spec's own")
            add("--rounds", type=int, default=7, metavar="N", help="of 50 ms each (default: 7)")
            add("--csv", metavar="FILE", help="write a row for each variant, the fastest first")
            add("--tune", **FLAG, help="write each shape's fastest variant as a child spec's rule")
            shape = "numbers that go together, as in N=4096,K=14336; give it once for each"
            add("--shape", action="append", default=[], metavar="NUMBERS", help=shape)
            add("-o", "--output", metavar="FILE", help="that spec (default: NAME_tuned.yaml)")
        case "snapshot":
            add("specs", nargs="*", metavar="SPEC_OR_DIR", help="default: specs/")
            add("--update", **FLAG, help="rewrite the snapshots")
            add("--dir", default="tests/snapshots", help="where they are (default: %(default)s)")
            add("--markdown", **FLAG, help="print the table and diffs for a pull request")
            add("--against", metavar="GIT_REF", help="show what differs from that commit's")
        case "show":
            add("spec", nargs="?", metavar="SPEC", help="a file or a shipped name")
            add("--banks", metavar="ARRAY", help="draw which lane meets which bank of LDS, as SVG")
            add("--lanes", **FLAG, help="draw which lane and register hold each element, as SVG")
            add("-o", "--output", default="-", help="the picture's file (default: stdout)")
        case "init":
            add("specs", nargs="*", metavar="SPEC", help="shipped specs to copy")
        case "migrate":
            add("specs", nargs="+", metavar="PATH", help="a file or a folder")
        case "import":
            add("file", metavar="FILE", help="a table, or a file that ends in .rdl")
            add("-o", "--output", default="-", help="the layout's file (default: stdout)")
        case "diff":
            add(
                "specs",
                nargs="+",
                metavar="FILE",
                help="the old and the new; or one, with --against",
            )
            add("--against", metavar="GIT_REF", help="take the old one from that commit")
            add("--markdown", **FLAG, help="print a table for a pull request")
        case "vectors":
            add("spec", metavar="SPEC", help="a file or a shipped name")
            add("-o", "--output", default="build/vectors/", help="a folder (default: %(default)s)")
        case "encode":
            add("spec", metavar="LAYOUT", help="a file or a shipped name")
            add = parser.add_mutually_exclusive_group().add_argument
            add("--number", **FLAG, help="print one number; word 0 is last")
        case "decode":
            add("spec", metavar="LAYOUT", help="a file or a shipped name")
            add("words", nargs="*", metavar="WORD", help="as a tool prints them; default: stdin")
            add("--radix", type=int, choices=[10, 16], help="of numbers that have no prefix")
            add("--order", choices=["low", "high"], help="which end of the descriptor comes first")
            add("--bits", type=int, choices=[8, 16, 32, 64, 128], help="in each number")
    if command in ("check", "encode", "decode"):
        add("--json", **FLAG, help="print the result for a script")


def _parser(command: str) -> argparse.ArgumentParser:
    about: Any = {"description": COMMANDS[command], "epilog": _examples(command)}
    parser = argparse.ArgumentParser(f"{program()} {command}", **about, **STYLE)
    _add_options(parser, command)
    parser.set_defaults(command=command, patterns=[], bases=[])
    for flags, dest, metavar, doc in SELECTING[: SELECTS.get(command, 0)]:
        parser.add_argument(
            *flags, dest=dest, metavar=metavar, help=doc, action="append", default=[]
        )
    if command in ("generate", "check"):
        parser.add_argument("--watch", **FLAG, help="run again on every save")
    if command not in ("init", "migrate", "import"):
        parser.add_argument("--strict", **FLAG, help="exit with 1 on a warning")
    return parser


def _overview() -> argparse.ArgumentParser:
    about = "Expand YAML specs into GPU assembly, and check it without a GPU."
    epilog = f"{_examples(*COMMANDS)}\n\n{EXIT_STATUS}"
    parser = argparse.ArgumentParser(program(), description=about, epilog=epilog, **STYLE)
    parser.add_argument("--version", **FLAG, help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, doc in COMMANDS.items():
        commands.add_parser(name, help=doc)
    return parser


def parse(words: list[str]) -> argparse.Namespace:
    """The command and its options. A first word that is no command is a spec to generate."""
    if not words or words[0] in ("-h", "--help", "--version"):
        return _overview().parse_args(words[:1] or ["--help"])
    name, rest = (words[0], words[1:]) if words[0] in COMMANDS else ("generate", words)
    may_be_a_command = rest is words and words[0].isalpha()
    if may_be_a_command and closest(words[0], COMMANDS) and not Path(words[0]).exists():
        raise SpecError(unknown("command", words[0], COMMANDS))
    return _parser(name).parse_intermixed_args(rest)
