"""What the tests share: outside tools, reference data, and small specs."""

import functools
import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import strategies as st

import gen
from gen.verify.assemblers import ptxas, tools

ROOT = Path(__file__).resolve().parent.parent
# For bulk data, such as whole register files, which is too large to shrink usefully.
CHANCE = st.randoms(use_true_random=True)
AMD = [
    "gfx900",
    "gfx906",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1030",
    "gfx1100",
    "gfx1200",
    "gfx1250",
]
SIBLINGS = ["gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1201"]
XE = ["xelp", "xehp", "xehpg", "xelpg", "xehpc", "xe2", "xe3"]
TILEGEN = [sys.executable, "-m", "gen"]  # as a process of its own
PACKAGES = {
    "ld.lld": "lld-22",
    "clang": "clang-22",
    "iga64": "libigc-tools",
    "gcc": "gcc",
    "make": "make",
    "ninja": "ninja-build",
    "iverilog": "iverilog",
    "vvp": "iverilog",
    "git": "git",
    "ptxas": "nvidia-cuda-nvcc-cu12 (from PyPI)",
}


def tool(name):
    """The program's path. Without it a test is skipped, except in CI, where it fails."""
    if name == "ptxas":
        try:
            return ptxas.find()
        except tools.OptionalToolMissing:
            found = []
    else:
        found = tools.candidates(name)
    if name.startswith(("ll", "clang")):  # older versions lack gfx1250, and insert other waits
        found = [path for path in found if _llvm_version(path) >= 22]
    if not found:
        message = f"needs {name}: install {PACKAGES.get(name, 'llvm-22')}"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(message)
    return found[0]


@functools.cache
def _llvm_version(path):
    return int(re.search(r"version (\d+)", run(path, "--version"))[1])


def run(*command, stdin="", cwd=None):
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=cwd)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def attributes(target):
    """The cpu, and LLVM's attributes for the modes of a name such as gfx942:xnack+."""
    cpu, *modes = target.split(":")
    names = ["+wavefrontsize64" if m == "wave64" else m[-1] + m[:-1] for m in modes]
    return cpu, [f"-mattr={name}" for name in names]


def llvm_mc(text, target, *options, timeout=120):
    cpu, more = attributes(target)
    command = [tool("llvm-mc"), "-triple=amdgcn-amd-amdhsa", f"-mcpu={cpu}", *more, *options]
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=timeout)


def machine_code(text, cpu):
    result = llvm_mc(text, cpu, "-show-encoding")
    assert result.returncode == 0, result.stderr
    encodings = re.findall(r"encoding: \[(.*)\]", result.stdout)
    return bytes(int(byte, 16) for encoding in encodings for byte in encoding.split(","))


@functools.cache
def reference(name):
    return json.loads((ROOT / "tests/reference" / f"{name}.json").read_text())


def code(text):
    """The lines of output that are neither comments nor directives."""
    lines = (line.split("//")[0].strip() for line in text.splitlines())
    return [line for line in lines if line and not line.startswith(".")]


def write(name, body, kind="block"):
    """A file in the test's folder. `body` starts at line 3."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"version: 2\nkind: {kind}\n{textwrap.dedent(body).lstrip()}")
    return path


def block(steps, head="", name="t.yaml", target="gfx90a"):
    """A spec with one pattern. With no `head`, its steps start at line 7."""
    steps = textwrap.indent(textwrap.dedent(steps).strip(), " " * 6)
    head = textwrap.dedent(head).strip()
    return write(name, f"target: {target}\npatterns:\n  p:\n    steps:\n{steps}\n{head}\n")


def check_text(spec, text, **selection):
    Path("hand.s").write_text(text)
    return gen.check(spec, asm="hand.s", **selection)


def messages(report):
    return "\n".join(map(str, report.problems))


def assert_passes(report):
    assert report.ok, f"{report.title} {report.params}\n{messages(report)}"
    assert {"assembled", "results", "registers", "hazards"} <= report.checked.keys()
