import gc
import io
import os
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings
from support import tool

from gen.cli import main

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # there is a process on each core already
gc.set_threshold(200_000)  # as the command sets it

# The same examples on every run. Each writes its files anew, so they can share a folder.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


# `make quick` leaves these out: a folder, a file or a test. Most try many chips or random inputs.
SLOW = """
    specs/ cli/test_process.py cli/test_workflow.py test_limits.py bits/test_one_meaning.py
    verify/test_compiled.py verify/test_planted_faults.py verify/test_kernel_memory.py
    render/test_kernel_files.py render/test_c_header.py analysis/test_expert_mode.py
    random every_shipped damage_to_a_spec output_grows any_layout of_llc that_llc_adds
    no_text_makes calls_that_multiply verify/test_check.py analysis/test_waits.py test_chips.py
    test_exports.py test_mfma every_spec_has test_vectors.py test_unreleased.py comes_back
    gpu/test_run.py served_together same_code_before_and_after the_shipped no_shipped
    no_pair_of_marks test_between_workgroups.py test_real_ verify/test_contracts.py
    test_wrong_line.py test_ptx_kernels.py
""".split()  # noqa: SIM905


def pytest_collection_modifyitems(items):
    for item in items:
        if any(part in item.nodeid.partition("[")[0] for part in SLOW):
            item.add_marker("slow")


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
