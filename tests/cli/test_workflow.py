"""A user's working day, from an installed package in an empty folder."""

import json
import os
import queue
import re
import shlex
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from support import ROOT, block, run, tool, write

import gen


@pytest.fixture(scope="session")
def wheel_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        folder,
        ROOT,
    )
    return folder


@pytest.fixture
def installed(wheel_folder, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(wheel_folder))
    monkeypatch.setenv("PATH", f"{wheel_folder / 'bin'}{os.pathsep}{os.environ['PATH']}")


def test_the_wheel_holds_the_data(installed, wheel_folder):
    assert str(wheel_folder / "gen/_data/specs/i8_hpa.yaml") in run("tilegen", "show", "i8_hpa")
    run("tilegen", "i8_hpa")
    assert Path("build/i8_hpa.gfx90a.s").read_text() == gen.generate("i8_hpa")
    assert run("tilegen", "--version") == f"tilegen {gen.__version__}\n"
    assert "examples:" in run("tilegen", "check", "--help")


def test_the_tutorial(installed, llvm):
    page, output, commands = (ROOT / "docs/tutorial.md").read_text(), "", 0
    for prose, language, body in re.findall(r"(.*?)```(\w+)\n(.*?)```", page, re.DOTALL):
        if language in ("yaml", "csv", "diff"):
            path = Path(re.findall(r"`(\S+\.(?:yaml|csv))`", prose)[-1])
            path.parent.mkdir(exist_ok=True)
        if language in ("yaml", "csv"):
            path.write_text(body)
        elif language == "diff":
            old, new = ("".join(re.findall(rf"(?m)^[ {sign}](.*\n)", body)) for sign in "-+")
            assert path.read_text().count(old) == 1
            path.write_text(path.read_text().replace(old, new))
        elif language == "sh":
            output = ""
            for line in body.splitlines():
                result = subprocess.run(
                    shlex.split(line, comments=True), capture_output=True, text=True
                )
                output += result.stdout + result.stderr
                assert result.returncode == int(line.partition("exits with")[2] or 0), output
                commands += 1
        else:
            assert [line for line in body.splitlines() if line not in output] == [], output
    assert commands > 10


def test_make_rebuilds_only_what_changed(installed):
    make = tool("make")
    shutil.copy(ROOT / "examples/Makefile", "Makefile")
    parent = write("my lib/parent.yaml", "extends: f32")
    write("specs/a.yaml", "extends: ../my lib/parent.yaml")
    write("specs/b.yaml", "extends: f64")

    def built():
        return sorted(re.findall(r"-o (\S+)", run(make, "-j2")))

    assert len(built()) == 4
    assert built() == []
    parent.write_text(parent.read_text() + "\nparams: {tile_m: {default: 2}}")
    assert built() == ["build/gfx1100/a.s", "build/gfx90a/a.s"]
    read = {
        Path(line.strip(" \\:")).name
        for line in Path("build/gfx90a/b.s.d").read_text().splitlines()
    }
    assert {"b.yaml", "f64.yaml", "mac.yaml", "gfx90a.yaml", "amdgpu.yaml", "amdgpu.s.j2"} <= read


@contextmanager
def watching(*words):
    lines, options = queue.Queue(), {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}

    def wait_for(text):
        while text not in lines.get(timeout=60):
            pass

    with subprocess.Popen(["tilegen", *words, "--watch"], text=True, **options) as process:
        threading.Thread(target=lambda: list(map(lines.put, process.stdout)), daemon=True).start()
        try:
            wait_for("watching")
            yield wait_for
        finally:
            process.terminate()


def test_watch_sees_a_new_file_in_a_new_subfolder(installed):
    block("- asm: s_nop 1", name="specs/old.yaml")
    with watching("specs/") as wait_for:
        block("- asm: s_nop 2", name="specs/new/deep/new.yaml")
        wait_for("build/new.gfx90a.s")


@pytest.mark.parametrize("command", ["generate", "check"])
def test_watch_follows_a_parent_and_survives_a_broken_file(installed, llvm, command):
    block("- asm: s_nop 1", name="parent.yaml")
    write("child.yaml", "extends: parent.yaml")
    with watching(command, "child.yaml", "-t", "gfx90a") as wait_for:
        block("- asm: {{ broken", name="parent.yaml")
        wait_for("parent.yaml:7")
        block("- asm: s_nop 2", name="parent.yaml")
        wait_for("1 instruction" if command == "generate" else "ok child")
    assert command == "check" or "s_nop 2" in Path("build/child.gfx90a.s").read_text()


def test_show(cli):
    assert {"i8_hpa", "tdm", "gfx1250", "xe3", "macro"} <= set(cli("show").out.split())
    text = " ".join(cli("show", "f32").out.split())
    assert "tile_m 4 at least 1" in text
    assert "10 instructions on gfx90a gfx942 gfx950 gfx1250" in text
    assert "v16-v19 A[i, k]" in text
    assert re.search(
        r"\n 10 \| +tensor_dim1_stride\[15:0\] +\| +tensor_dim0_stride\[47:32\] +\|",
        cli("show", "tdm").out,
    )


@pytest.mark.parametrize("spec", sorted(path.stem for path in ROOT.glob("specs/*.yaml")))
def test_show_takes_every_spec(cli, spec):
    result = cli("show", spec)
    assert (result.status, result.err) == (0, "")


def test_init_keeps_a_users_edits(cli):
    cli("init", "f32")
    schema = re.search(r"\$schema=(.*)", Path("specs/f32.yaml").read_text())[1]
    assert Path("specs", schema).exists()
    Path("specs/f32.yaml").write_text("mine")
    assert cli("init", "f32").status == 2
    assert Path("specs/f32.yaml").read_text() == "mine"


@pytest.mark.parametrize("path", sorted(ROOT.glob("schema/*.json")), ids=lambda path: path.name)
def test_every_key_of_a_schema_is_described(path):
    def undescribed(node):
        if isinstance(node, dict):
            for key, value in node.get("properties", {}).items():
                if not {"description", "$ref"} & value.keys():
                    yield key
            for value in node.values():
                yield from undescribed(value)

    schema = json.loads(path.read_text())
    Draft202012Validator.check_schema(schema)
    assert list(undescribed(schema)) == []
