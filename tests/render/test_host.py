"""The host header, compiled against the vendors' own headers and held to `Chooser`."""

import json
import os
import random
import struct
import sys
import zlib
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from unittest.mock import patch

import pytest
from compiled_c import STRICT_C
from support import run, tool, write

import gen
from gen.chooser import Chooser
from gen.expand import Selection
from gen.model import load_spec
from gen.render import Renderer
from gen.render.kernel import signature
from gen.source import Library

DRIVER = Path(__file__).with_name("standin_driver.c")
INVALID_VALUE, STREAM = 1, 7
# From cuda.h
MAP_TYPES = {"fp8": 0, "f16": 6, "f32": 7, "bf16": 9}
SWIZZLES = {0: 0, 32: 1, 64: 2, 128: 3}
PACKING = {"u32": "<I", "i32": "<i", "u64": "<Q", "f32": "<f"}
MAIN = """
#include "host.h"
#include "host.h"
extern int multiprocessors;
static void finish(int status) {
    printf("\\"status\\": %%d, \\"why\\": \\"", status);
    for (const char *at = %(name)s_error(); *at; at++) printf("%%02x", (unsigned char)*at);
    puts("\\"}");
}
int main(void) {
%(calls)s
}
"""

CHOOSING = """
    doc: 'Text stays text: "quotes", \\n, ??/ and 100%s, née */'
    target: sm_90a
    params:
      rows: {default: 64, min: 1}
      members: {default: 1, min: 1}
      type: {default: bf16, choices: [bf16, f16, f32, fp8]}
      split: {default: false}
    let: {steps: [1, 2, 4, 8]}
    require: [{that: rows != 48, message: no such rows}]
    kernel:
      args:
        X: {type: "{{ type }}", shape: {j: pitch, i: M, n: batch}, stride: apart}
        M: {type: u32, default: 64}
        N: {type: i32, default: 64}
        pitch: {type: u32, auto: N}
        batch: {type: u32, default: 1}
        apart: {type: u64, auto: pitch * M}
        beta: {type: f32, default: 0}
        Map: {tensor_map: {of: X, bounds: "[N, M] + [batch]", box: [16, rows, 1], swizzle: 64}}
      require:
        - that: M > 0 and (rows > 16 or M % 3 == 0)
          message: 'M is {{ M }}, 100% "wrong" ??! for {{ type }}'
        - {that: M % 2 == 0, message: this is only slow, warn: true}
      let:
        count: ["ceil_div(M, rows)", "(N - 70) // 32 % 5 + 1"]
        all: count[0] * count[1] * (parts if split else 1)
        most: multiprocessors // members or 1
      threads: [32, "4 if type == 'f32' else 2"]
      cluster: members
      grid:
        - "min(all, most) * (members if N % 7 else 1)"
        - "steps[M % 4] << (not beta)"
        - max(2 * batch / 2, 1)
      starts_early: members > 1
      lds: {Tile: {type: f32, shape: {i: 300 * rows // 2}}}
    options:
      split:
        when: split
        kernel:
          args:
            parts: {type: u32, auto: "ceil_div(N, 100)"}
            gain: {type: f32, default: 0.5}
            Work: {type: f32, shape: {i: parts}}
    choose:
      - {when: M < 20, params: {rows: 48}}
      - {when: M < 200 and type != 'f32', params: {rows: 16}}
      - {when: beta > 1, params: {type: f32, split: true}}
      - {when: N % 5 == 0, params: {rows: 64}}
      - {when: all < multiprocessors, params: {members: 2, type: fp8}}
      - {when: "batch in [2, 3]", params: {rows: 256, type: f16}}
    patterns: {p: {steps: []}}
"""


def missing(what):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


@pytest.fixture
def cuda():
    """The options that find cuda.h."""
    folders = [Path(folder, "nvidia/cuda_runtime/include") for folder in sys.path]
    found = [folder for folder in folders if (folder / "cuda.h").exists()]
    return ["-isystem", found[0]] if found else missing("nvidia-cuda-runtime-cu12 (from PyPI)")


@pytest.fixture
def hip():
    if not Path("/usr/include/hip/hip_runtime_api.h").exists():
        missing("libamdhip64-dev")
    return ["-D__HIP_PLATFORM_AMD__"]


def launched(name, options, calls):
    """What the driver saw of each call, which is a number of multiprocessors and the arguments."""
    lines = [
        f"multiprocessors = {count}, putchar('{{'), "
        f"finish({name}_launch({', '.join(map(str, arguments))}, (void *){STREAM}));"
        for count, arguments in calls
    ]
    Path("main.c").write_text(MAIN % {"name": name, "calls": "\n".join(lines)})
    run(tool("gcc"), *STRICT_C, *options, "main.c", DRIVER, "-o", "main")
    seen = list(map(json.loads, run("./main").splitlines()))
    return [it | {"why": bytes.fromhex(it["why"]).decode()} for it in seen]


class Reference:
    """What Python would launch."""

    def __init__(self, spec, params):
        library = Library(spec)
        self.chooser = Chooser(library, load_spec(library, spec), Selection(params=params))
        self.listings = [self.chooser.plain, *(it for _, it in self.chooser.variants())]
        self.kernels = {id(it): signature(it) for it in self.listings}
        self.modules = {id(it): Renderer(library)(it).encode() for it in self.listings}

    def arguments(self, numbers):
        """The plain variant's pointers and numbers, and then the pointers of the others."""
        own, *others = (kernel["args"] for kernel in self.kernels.values())
        args = own + [arg for args in others for arg in args if arg["kind"] == "pointer"]
        kinds = {arg["name"]: arg["kind"] for arg in args if arg["kind"] != "tensor_map"}
        return [numbers[name] if kinds[name] == "number" else address(name) for name in kinds]

    def launch(self, count, numbers):
        """As the stand-in prints it, on a card of `count` multiprocessors."""
        with ExitStack() as card:
            for facts in (listing.target.facts for listing in self.listings):
                card.enter_context(patch.dict(facts, multiprocessors=count))
            listing, launch = self.chooser.choose(numbers)
        kernel = self.kernels[id(listing)]
        return {key: kernel[key] for key in ("threads", "lds_bytes", "starts_early")} | {
            "module": zlib.adler32(self.modules[id(listing)]),
            "grid": [*launch.grid, 1, 1][:3],
            "args": [packed(arg, launch).hex() for arg in kernel["args"]],
        }


def address(name):
    return zlib.crc32(name.encode()) << 8


def packed(arg, launch):
    if arg["kind"] == "pointer":
        return struct.pack("<Q", address(arg["name"]))
    if arg["kind"] == "number":
        return struct.pack(PACKING[arg["type"]], launch.numbers[arg["name"]])
    it = launch.tensor_maps[arg["name"]]
    words = [address(it["of"]), MAP_TYPES[arg["type"]], SWIZZLES[it["swizzle"]]]
    for axis in zip(it["bounds"], [0, *it["strides"]], it["box"], strict=True):
        words += axis
    return struct.pack(f"<{len(words)}Q", *words).ljust(128, b"\0")


def compare_on_cuda(spec, name, options, trials, counts, params=None):
    """Returns each module that was launched, and each refusal that was given."""
    Path("host.h").write_text(gen.generate(spec, template="host", params=params))
    python, outcomes = Reference(spec, params or {}), set()
    trials = list(zip(cycle(counts), trials))
    calls = [(count, python.arguments(numbers)) for count, numbers in trials]
    for trial, seen in zip(trials, launched(name, options, calls), strict=True):
        try:
            wanted = python.launch(*trial) | {"stream": STREAM, "status": 0, "why": ""}
        except gen.SpecError:
            wanted = {"status": INVALID_VALUE, "why": seen["why"] or "some reason"}
        assert seen == wanted, trial
        outcomes.add(seen["why"] or seen["module"])
    return outcomes


def numbers_for_choosing(chance):
    m, n = chance.choice([0, *range(1, 400)]), chance.randrange(-5, 900)
    pitch = max(0, n + -n % 16 + chance.choice([0] * 9 + [8, 4, -16]))
    m *= chance.choice([1, 1, 1, 1000])
    apart = pitch * m + chance.choice([0] * 9 + [16, 1, 1 << 40])
    batch, beta = chance.choice([1, 1, 2, 3, 5, 70000]), chance.choice([0.0, 0.0, 0.5, 2.0])
    return {"M": m, "N": n, "pitch": pitch, "batch": batch, "apart": apart, "beta": beta}


@pytest.mark.filterwarnings("ignore::gen.SpecWarning")
def test_the_header_chooses_and_launches_as_python_does(cuda):
    chance = random.Random(1)
    trials = [numbers_for_choosing(chance) for _ in range(400)]
    trials.append(trials[0] | {"M": 0})
    outcomes = compare_on_cuda(write("t.yaml", CHOOSING), "t", cuda, trials, [132, 16, 1])
    assert sum(isinstance(outcome, int) for outcome in outcomes) == 5
    assert 'M is 0, 100% "wrong" ??! for bf16' in outcomes
    assert "'grid' is limited to 65535 along z, and this is 70000" in outcomes
    assert any("the tensor map of X: a row must be a multiple of 16" in str(it) for it in outcomes)


def test_a_parameter_that_is_given_wins_and_names_the_function(cuda):
    chance = random.Random(2)
    trials = [numbers_for_choosing(chance) for _ in range(60)]
    spec, params = write("t.yaml", CHOOSING), {"rows": 32, "M": 64}
    compare_on_cuda(spec, "t_rows_32", cuda, trials, [132], params)


def test_the_shipped_gemm_launches_as_in_python(cuda):
    chance, trials = random.Random(3), []
    for _ in range(60):
        m, n, k = (chance.randrange(1, 2 << chance.randrange(14)) for _ in range(3))
        pitches = {"lda": k + -k % 16, "ldb": k + -k % 16, "ldc": n + -n % 16}
        trials.append({"M": m, "N": n, "K": k} | pitches)
    outcomes = compare_on_cuda("ptx_gemm", "ptx_gemm", cuda, trials, [132, 114])
    assert all(isinstance(outcome, int) for outcome in outcomes)


def test_a_rule_serves_numbers_that_the_defaults_refuse(cuda):
    rules = "  require: [{that: N % w == 0, message: ragged}]\nparams: {w: {default: 8}}\n"
    spec = kernel("N // w", rules + "choose: [{when: N < 8, params: {w: 2}}]")
    Path("host.h").write_text(gen.generate(spec, template="host"))
    seen = launched("t", cuda, [(1, [n, 0]) for n in (6, 24, 7, 10)])
    assert [it["why"] or it["grid"][0] for it in seen] == [3, 3, "ragged", "ragged"]


def test_a_batch_has_a_function_of_its_own():
    header = gen.generate("gemm", template="host", params={"batch": 2, "M": 5})
    assert " gemm_batched_true_launch(" in header


def kernel(grid, more="", target="sm_90a"):
    args = "{N: {type: u64, default: 1}, x: {type: f32, default: 1}}"
    head = f"target: {target}\nkernel:\n  args: {args}\n  threads: 64\n  grid: {grid}\n"
    return write("t.yaml", f"{head}{more}\npatterns: {{p: {{steps: []}}}}\n")


@pytest.mark.parametrize(
    ("grid", "n", "why"),
    [
        ("N * N * N % 5 + 1", 1 << 50, "overflow"),
        ("(" + " + ".join(["N * N"] * 17) + ") % 5 + 1", 1 << 62, "overflow"),
        ("1 << N", 200, "overflow"),
        ("N / 2", 3, "no value"),
        ("8 // N", 0, "no value"),
        ("'[1, 2][N]'", 2, "no value"),
        ("N", (1 << 32) + 1, "this is 4294967297"),
        ("N - 1", 1, "at least 1"),
    ],
)
def test_numbers_that_give_no_grid_launch_nothing(cuda, grid, n, why):
    Path("host.h").write_text(gen.generate(kernel(grid), template="host", params={"N": 1}))
    [seen] = launched("t", cuda, [(1, [n, 0])])
    assert (seen["status"], "grid" in seen, why in seen["why"]) == (INVALID_VALUE, False, True)


def test_a_bad_address_and_the_drivers_own_status(cuda):
    Path("host.h").write_text(gen.generate(write("t.yaml", CHOOSING), template="host"))
    rest = [300, 64, 64, 1, 300 * 64, 0, 0]
    odd, lost, fine = launched("t", cuda, [(1, [8, *rest]), (0, [16, *rest]), (1, [16, *rest])])
    why = "the tensor map of X: the address must be a multiple of 16 bytes"
    assert odd == {"status": INVALID_VALUE, "why": why}
    assert lost == {"status": 201, "why": "cuCtxGetDevice gives status 201"}
    assert (fine["status"], fine["why"]) == (0, "")


def test_threads_that_start_together_keep_one_library(cuda):
    Path("host.h").write_text(gen.generate(kernel("N"), template="host"))
    Path("main.c").write_text("""
        #include <pthread.h>
        #include "host.h"
        extern int libraries, is_quiet;
        static void *work(void *it) { return t_launch(1, 0, 0) || t_launch(2, 0, 0) ? it : NULL; }
        int main(void) {
            pthread_t threads[4];
            void *failed = NULL;
            is_quiet = 1;
            for (int n = 0; n < 4; n++) pthread_create(&threads[n], NULL, work, threads);
            for (int n = 0; n < 4 && !failed; n++) pthread_join(threads[n], &failed);
            return failed || libraries != 1;
        }
    """)
    run(tool("gcc"), *STRICT_C, *cuda, "-pthread", "main.c", DRIVER, "-o", "main")
    run("./main")


def test_the_header_for_hip(hip):
    more = "  lds: {T: {type: f32, shape: {i: rows}}}\nparams: {rows: {default: 64}}\n"
    more += "choose: [{when: N < multiprocessors, params: {rows: 16}}]"
    spec = kernel('["ceil_div(N, rows)", multiprocessors]', more, "gfx942")
    Path("host.h").write_text(text := gen.generate(spec, template="host"))
    assert "modules[0]: the defaults\n//   modules[1]: -D rows=16\n" in text
    modules = '(hipModule_t[]){(hipModule_t)"plain", (hipModule_t)"thin"}'
    calls = [(304, [modules, n, 1.5]) for n in (300, 305, 1 << 32)]
    thin, plain, huge = launched("t", hip, calls)
    assert (thin["module"], thin["grid"]) == ("thin", [19, 304, 1])
    assert plain == {
        "kernel": "t",
        "module": "plain",
        "grid": [5, 304, 1],
        "threads": [64, 1, 1],
        "stream": STREAM,
        "args": struct.pack("<Qf", 305, 1.5).hex(),
        "status": 0,
        "why": "",
    }
    assert (huge["status"], "is limited to 67108863" in huge["why"]) == (INVALID_VALUE, True)


def test_the_shipped_gemm_for_hip_has_the_arguments_of_the_launch_template(hip):
    Path("host.h").write_text(gen.generate("gemm", template="host"))
    sizes = {"M": 1000, "N": 300, "K": 64}
    wanted = json.loads(gen.generate("gemm", template="launch", params=sizes))
    args, data = [], bytearray(wanted["args"][-1]["offset"] + wanted["args"][-1]["size"])
    for arg in wanted["args"]:
        is_pointer = arg["kind"] == "pointer"
        value = address(arg["name"]) if is_pointer else arg["value"]
        struct.pack_into("<Q" if is_pointer else PACKING[arg["type"]], data, arg["offset"], value)
        args.append(f"(void *){value}" if is_pointer else value)
    modules = "(hipModule_t[64]){" + '(hipModule_t)"", ' * 64 + "}"
    [seen] = launched("gemm", hip, [(304, [modules, *args])])
    assert seen["args"] == data.hex()
    assert all(seen[key] == wanted[key] for key in ("kernel", "grid", "threads"))


def test_both_headers_are_also_cpp_and_two_can_share_a_file(cuda, hip):
    spec = write("t.yaml", CHOOSING)
    Path("one.h").write_text(gen.generate(spec, template="host"))
    Path("two.h").write_text(gen.generate(spec, template="host", params={"type": "f16"}))
    Path("amd.h").write_text(gen.generate("gemm", template="host"))
    strict = ["-x", "c++", "-std=c++11", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-"]
    run(tool("clang"), *cuda, *strict, stdin='#include "one.h"\n#include "two.h"\n')
    run(tool("clang"), *hip, *strict, stdin='#include "amd.h"\n')


@pytest.mark.parametrize(
    ("grid", "said"),
    [
        ("len(range(N))", "t.yaml:7:9: error: C cannot say 'len(range(N))'"),
        ("1 if x + 1 > 2 else 2", "can only compare a float"),
        ("M + 1", "error: unknown name 'M'"),
    ],
)
def test_an_expression_that_c_cannot_say(cli, grid, said):
    result = cli(kernel(grid), "--template", "host")
    assert (result.status, said in result.err) == (2, True), result.err


def test_what_has_no_host_header(cli):
    assert "for a spec with 'kernel'" in cli("f32", "--template", "host").err
    more = "params: {kind: {default: u32, choices: [u32, u64, f16]}}\n"
    spec = kernel("1", more + "choose: [{when: N > 5, params: {kind: u64}}]")
    spec.write_text(spec.read_text().replace("type: u64", 'type: "{{ kind }}"'))
    assert "changes the type of N" in cli(spec, "--template", "host").err
    assert "no type for the argument N" in cli(spec, "-D", "kind=f16", "--template", "host").err
