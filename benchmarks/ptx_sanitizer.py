"""The tests' planted faults: what `check` says, what a run gives, and what compute-sanitizer finds.

It needs a Hopper GPU. A fault that deadlocks is not run.
"""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import gen

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from ptx_faults import FAULTS, Fault

TOOLS = ("memcheck", "racecheck", "synccheck")
HANGS = ("deadlock", "wrong phase", "arrivals")
RUN = """import gen, json, sys
import gen.gpu.run as run
run._time = lambda *_: None
print("RIGHT" if gen.run(sys.argv[1], **json.loads(sys.argv[2])).ok else "WRONG")"""


def outcome(fault: Fault) -> tuple[bool, str, list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        spec, options = fault.planted(f"{folder}/faulty.ptx")
        is_found = bool(gen.check(spec, **options).problems)
        if any(word in fault.finding for word in HANGS):
            return is_found, "not run", []
        command = [sys.executable, "-c", RUN, str(spec), json.dumps(options)]
        said = subprocess.run(command, capture_output=True, text=True).stdout
        sanitizer = ["compute-sanitizer", "--error-exitcode=7", "--report-api-errors=no", "--tool"]
        runs = {
            tool: subprocess.run([*sanitizer, tool, *command], capture_output=True, text=True)
            for tool in TOOLS
        }
        assert all("SUMMARY" in run.stdout for run in runs.values()), runs
        finders = [
            tool for tool, run in runs.items() if run.returncode == 7 or "Warning: " in run.stdout
        ]
        return is_found, "right" if "RIGHT" in said else "wrong", finders


def main() -> None:
    kernels = dict.fromkeys(fault.kernel for fault in FAULTS)
    faults = [*(Fault(kernel, "None", r"\A", "", "") for kernel in kernels), *FAULTS]
    print("| Kernel | Fault | `check` | A run | compute-sanitizer |\n|---|---|---|---|---|")
    with ProcessPoolExecutor(8) as pool:
        for fault, (is_found, result, tools) in zip(faults, pool.map(outcome, faults), strict=True):
            found = ", ".join(tools) or ("not run" if result == "not run" else "nothing")
            verdict = "fails" if is_found else "ok"
            print(f"| {fault.kernel} | {fault.what} | {verdict} | {result} | {found} |", flush=True)


if __name__ == "__main__":
    main()
