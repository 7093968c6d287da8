"""However a run is stopped, it ends at once, with no traceback and nothing left behind."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from support import TILEGEN, block

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def until(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.01)
    pytest.fail("it never happened")


def workers(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def is_alive(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@contextmanager
def long_sweep():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")
    spec = block("- {for: {i: 2000}, asm: 'x {{ n }}'}", "params: {n: {default: 0}}")
    command = [*TILEGEN, spec, "-D", "n=1..90000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as process:
        try:
            until(lambda: len(workers(process)) > 1 and len(list(Path().glob("build/*"))) > 2)
            children = workers(process)
            yield process, children
            until(lambda: not any(map(is_alive, children)))
            assert "Traceback" not in process.stderr.read()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def assert_only_whole_files():
    assert {path.read_text().count("\nx ") for path in Path("build").iterdir()} == {2000}


@pytest.mark.parametrize("presses", [1, 2, 20])
def test_ctrl_c(presses):
    with long_sweep() as (process, _):
        for _ in range(presses):
            os.killpg(process.pid, signal.SIGINT)
            time.sleep(0.001)
        assert process.wait(60) in (130, -signal.SIGINT)
    assert_only_whole_files()


def test_sigterm_stops_the_workers_too():
    with long_sweep() as (process, _):
        process.terminate()
        assert process.wait(60) == 143
    assert_only_whole_files()


def test_workers_do_not_outlive_a_killed_parent():
    with long_sweep() as (process, _):
        process.kill()
    assert_only_whole_files()


def test_a_killed_worker():
    with long_sweep() as (process, children):
        os.kill(int(children[0]), signal.SIGKILL)
        assert process.wait(60) == 2
        assert "a worker process was killed" in process.stderr.read()


def shell(line, **environment):
    command = ["bash", "-o", "pipefail", "-c", f'tilegen() {{ "$0" -m gen "$@"; }}; {line}']
    options = {"capture_output": True, "text": True, "env": os.environ | environment}
    result = subprocess.run([*command, sys.executable], **options)
    assert "Traceback" not in result.stderr
    assert "Exception" not in result.stderr
    return result


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("output", ["-o - > x.s", "-o x.s"])
def test_a_short_write_fails(output, unbuffered):
    block("- {for: {i: 25000}, asm: s_nop 0}")
    settings = {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"}
    result = shell(f"ulimit -f 64; tilegen t.yaml {output}", **settings)
    assert (result.returncode, "File too large" in result.stderr) == (2, True)
    assert {path.name for path in Path().iterdir()} == {"t.yaml", *["x.s"] * (">" in output)}


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("tilegen f32 -o - >&-", 2),
        ("tilegen show >&-", 2),
        ("tilegen --help > /dev/full", 2),
        ("tilegen f32 -o x.s >&- 2>&- && test -s x.s", 0),
        ("tilegen nowhere 2>&-", 2),
        ("tilegen decode tdm <&-", 2),
        ("tilegen t.yaml -o - | head -1", 141),
    ],
)
def test_a_closed_or_full_stream(line, status):
    block("- {for: {i: 25000}, asm: s_nop 0}")
    assert shell(line).returncode == status
