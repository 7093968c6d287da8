"""Whole-process times of tilegen, each as a ratio to a yardstick from the same run."""

import compileall
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
IMPORTS = ["-c", "import ruamel.yaml, jinja2.sandbox, jsonschema"]
LARGE_BLOCK = ["-Dtype=bf16", "-Dblock_m=256", "-Dblock_n=256"]
ONE_SPEC = ["-m", "gen", "specs/i8_hpa.yaml", "-o", "OUT/"]


def sweep(buffers: int) -> list[str]:
    axes = ["tile_m=1..10", "tile_n=1..10", "unroll=1..5", f"buffer=0..{buffers - 1}"]
    return [*ONE_SPEC, *(f"-D{axis}" for axis in axes)]


def check_compiled(assembly: Path, rows: int) -> list[str]:
    sizes = [f"-DM={rows}", "-DN=256", "-DK=128"] if rows else []
    return ["-m", "gen", "check", "tests/kernels/matrix_gemm.yaml", "--asm", str(assembly), *sizes]


def compile_gemm(assembly: Path) -> None:
    options = ["-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-w"]
    source = ROOT / "tests/kernels/matrix_gemm.cl"
    subprocess.run(["clang-22", *options, "-O2", "-S", source, "-o", assembly], check=True)


def long_kernel(folder: Path, waits: str) -> Path:
    """The code of `gemm`, as plain lines without their waits."""
    command = [sys.executable, "-m", "gen", "gemm", *LARGE_BLOCK, "--template", "plain", "-o", "-"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    lines = [line for line in text.splitlines() if not re.match("//|s_wait|s_nop|$", line)]
    lines = ["v_mov_b32 v0, v0"] * (2000 - len(lines)) + lines
    code = "".join(f"          {line}\n" for line in lines)
    head = f"version: 2\nkind: block\ntarget: gfx942\n{waits}\nkernel: {{threads: 256}}\n"
    path = folder / f"kernel{len(waits)}.yaml"
    path.write_text(f"{head}patterns:\n  p:\n    steps:\n      - asm: |\n{code}")
    return path


def run(arguments: list[str], scratch: Path) -> tuple[float, float]:
    """Seconds and peak megabytes of one process. OUT stands for a folder that is not there yet."""
    out = Path(tempfile.mkdtemp(dir=scratch)) / "out"
    command = [sys.executable, *(word.replace("OUT", str(out)) for word in arguments)]
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    quiet = subprocess.DEVNULL
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return seconds, usage.ru_maxrss / 1024


def compare(what: str, ours: list[str], yardstick: list[str], goal: str, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pairs = [(run(ours, Path(scratch)), run(yardstick, Path(scratch))) for _ in range(rounds)]
    ratio = statistics.median(a[0] / b[0] for a, b in pairs)
    seconds, base = (statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
    peaks = "; ".join(f"{max(pair[side][1] for pair in pairs):.0f}" for side in (0, 1))
    print(f"| {what} | {seconds:.2f} s | {base:.2f} s | {ratio:.2f}× | {goal} | {peaks} MB |")


def watch_latency() -> float:
    text = (ROOT / "specs/i8_hpa.yaml").read_text()
    with tempfile.TemporaryDirectory() as scratch:
        spec, seconds = Path(scratch, "i8_hpa.yaml"), []
        spec.write_text(text)
        command = [sys.executable, "-m", "gen", str(spec), "-o", f"{scratch}/", "--watch"]
        with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
            for save in range(12):
                next(line for line in process.stderr if line.startswith("watching"))
                time.sleep(0.2)
                start = time.perf_counter()
                spec.write_text(text.replace("Signed", f"Signed {save}"))
                process.stderr.readline()
                seconds.append(time.perf_counter() - start)
            process.terminate()
    return statistics.median(seconds)


def main() -> None:
    compileall.compile_dir(ROOT / "gen", quiet=1)  # as an install does
    print("| Job, and its yardstick | Time | Yardstick | Ratio | Goal | Memory |")
    print("|---|---|---|---|---|---|")
    compare("One spec; importing the three libraries", ONE_SPEC, IMPORTS, "1.5×", 21)
    bare = ["benchmarks/bare_sweep.py", "OUT", "2"]
    compare("1,000 files; bare f-strings", sweep(2), bare, "5×", 9)
    check_one = ["-m", "gen", "check", "specs/i8_hpa.yaml", "-t", "gfx90a"]
    compare("Checking one block; generating it", check_one, ONE_SPEC, "3×", 21)
    check_all = ["-m", "gen", "check", "specs/"]
    compare("Checking specs/; generating one spec", check_all, ONE_SPEC, "60 s", 3)
    hopper = ["-m", "gen", "check", "ptx_gemm", "-DM=256", "-DN=512", "-DK=256"]
    compare("Checking `ptx_gemm` at 256×512×256; generating one spec", hopper, ONE_SPEC, "20×", 3)
    with tempfile.TemporaryDirectory() as scratch:
        compile_gemm(gemm := Path(scratch, "gemm.s"))
        compare(
            "Checking a compiled GEMM; generating one spec",
            check_compiled(gemm, 0),
            ONE_SPEC,
            "8×",
            9,
        )
        large, small = check_compiled(gemm, 2560), check_compiled(gemm, 256)
        compare("The same at 2,560×256×128; at 256×256×128", large, small, "10×", 3)
        by_hand, auto = (
            ["-m", "gen", str(long_kernel(Path(scratch), w)), "-o", "OUT/"]
            for w in ("", "waits: auto")
        )
        compare("A 2,000-line kernel with `waits: auto`; without", auto, by_hand, "1.5×", 9)
        block = [*LARGE_BLOCK, "-DM=256", "-DN=256", "-DK=384"]
        compare(
            "Checking `gemm` at 256×256×384; generating one spec",
            ["-m", "gen", "check", "gemm", *block],
            ONE_SPEC,
            "20×",
            3,
        )
    compare("10,000 files; 1,000 files", sweep(20), sweep(2), "10×", 3)
    print(f"\n--watch, from a save to the new file: {watch_latency():.3f} s (goal: 0.1 s)")


if __name__ == "__main__":
    main()
