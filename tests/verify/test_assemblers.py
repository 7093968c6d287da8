"""Assemblers as people install them. A fault of one is never blamed on the spec."""

import shutil
from pathlib import Path

import pytest
from support import assert_passes

import gen


def script(name, body):
    path = Path(name).absolute()
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize("body", ["exit 1", "echo 'libcuda.so: not found' >&2; exit 127", "exit 0"])
@pytest.mark.parametrize(("name", "spec"), [("ptxas", "ptx_i8x4"), ("iga64", "xe_fma")])
def test_a_broken_assembler_is_named(cli, monkeypatch, name, spec, body):
    monkeypatch.setenv(f"TILEGEN_{name.upper()}", script(name, body))
    result = cli("check", spec, "-D", "tile_m=1")
    assert (result.status, result.out) == (2, "")
    assert f"this {name} does not work" in result.err


@pytest.mark.parametrize(("spec", "params"), [("f32", {}), ("gemm", {"M": 1, "N": 1, "K": 8})])
def test_llvm_mc_behind_a_script(llvm, monkeypatch, spec, params):
    monkeypatch.setenv("TILEGEN_LLVM_MC", script("wrapper", f'exec {llvm} "$@"'))
    report = gen.check(spec, target="gfx942", params=params)
    assert report.ok
    assert report.checked["assembled"].startswith("wrapper ")


def test_llvm_mc_under_its_name_on_windows(llvm, monkeypatch):
    Path("llvm-mc.exe").symlink_to(shutil.which(llvm))
    monkeypatch.setenv("PATH", str(Path.cwd()))
    report = gen.check("f32")
    assert_passes(report)
    assert report.checked["assembled"].startswith("llvm-mc.exe ")
