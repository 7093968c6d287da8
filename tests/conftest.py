import io
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings
from support import tool

from gen.cli import main

# The same examples on every run. Each writes its files anew, so they can share a folder.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def llvm():
    return tool("llvm-mc")


@pytest.fixture
def iga():
    return tool("iga64")


@pytest.fixture
def cli(capsys, monkeypatch):
    def run(*words, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = main([str(word) for word in words])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
