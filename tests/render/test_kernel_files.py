"""The file that a spec with `kernel` writes, held to what clang writes for the same kernel."""

import csv
import json
import re
from pathlib import Path

import pytest
from compiling import compiled
from emulating import chip
from ruamel.yaml import YAML
from support import AMD, SIBLINGS, block, llvm_mc, run, tool, write

import gen

pytestmark = pytest.mark.usefixtures("llvm")
MODES = ["gfx90a:sramecc+:xnack-", "gfx942:xnack+", "gfx942:xnack-", "gfx906:xnack+"]
MODES += ["gfx1030:wave64", "gfx1100:wave64", "gfx1200:wave64"]
KERNEL = """
kernel:
  args:
    A: {type: f32, shape: {i: N}}
    flag: {type: u8, default: 1}
    N: {type: u32, default: 8}
    wide: {type: i64, auto: 2 * N}
    last: {type: u16, default: 0}
  threads: %s
  grid: [N / 4, 3]
  lds: {Tile: {type: u8, shape: {i: %s}}}
"""


def ours(target, v, s, a=0, lds=512, threads=(32, 4), vcc=True):
    lines = [f"v_mov_b32 v{v - 1}, 0", f"s_mov_b32 s{s - 1}, 0", *["s_mov_b32 vcc_lo, 0"] * vcc]
    lines += [f"v_accvgpr_write_b32 a{a - 1}, 0"] * bool(a)
    steps = "".join(f"- asm: {line}\n" for line in lines)
    return gen.generate(block(steps, KERNEL % (list(threads), lds), "k.yaml", target))


def clangs(target, v, s, a=0, lds=512, threads=(32, 4), vcc=True):
    names = [f"v{v - 1}", f"s{s - 1}", *["vcc"] * vcc, *[f"a{a - 1}"] * bool(a)]
    args, ids = "global float *A, uchar flag, uint N, long wide, ushort last", "GX + GY + N"
    source = f"""
        #include "common.h"
        THREADS({threads[0]}, {threads[1]}, 1) k({args}) {{
          local char tile[{lds}];
          __asm volatile("" :: "v"(TX + TY), "s"({ids}), "v"(tile) : {json.dumps(names)[1:-1]});
        }}"""
    return compiled(source, target)


def settings(text, target):
    printed = llvm_mc(text, target).stdout
    descriptor = {key: int(n) for key, n in re.findall(r"\t\t\.amdhsa_(\w+) (\d+)\n", printed)}
    metadata = YAML(typ="safe").load(re.search(r"(?s)\.amdgpu_metadata\n(.*?)\.\.\.", printed)[1])
    kernel = metadata["amdhsa.kernels"][0]
    for arg in kernel[".args"]:
        arg.pop(".name", None)
        arg.pop(".type_name", None)
    return descriptor, metadata


@pytest.mark.parametrize("target", AMD + SIBLINGS + MODES)
@pytest.mark.parametrize("vcc", [True, False])
def test_the_descriptor_and_the_metadata_are_clangs(target, vcc):
    sizes = {"v": 41, "s": 71, "a": 9 * ("a" in chip(target).files), "vcc": vcc, "threads": (64, 4)}
    descriptor, metadata = settings(ours(target, **sizes), target)
    wanted, wanted_metadata = settings(clangs(target, **sizes), target)
    # Clang sets up scratch memory even where it uses none, and sizes the first prefetch of code.
    wanted["user_sgpr_count"] -= 4 * wanted.get("user_sgpr_private_segment_buffer", 0)
    wanted |= dict.fromkeys(
        {"user_sgpr_private_segment_buffer", "inst_pref_size"} & wanted.keys(), 0
    )
    for key in (".language", ".language_version"):
        del wanted_metadata["amdhsa.kernels"][0][key]
    assert descriptor == wanted
    assert metadata == wanted_metadata


@pytest.mark.parametrize("target", AMD + SIBLINGS + MODES[-3:])
def test_waves_a_simd_are_llcs_occupancy(target):
    agprs = "a" in chip(target).files
    for v, s, a, lds, threads in [
        (8, 70, 0, 16, (64, 1)),
        (33, 70, 0, 16, (64, 3)),
        (66, 70, 60, 16, (64, 4)),
        (97, 70, 0, 16, (64, 4)),
        (130, 70, 130, 16, (64, 2)),
        (250, 70, 0, 16, (64, 2)),
        (8, 83, 0, 16, (64, 4)),
        (8, 97, 0, 16, (64, 4)),
        (8, 70, 0, 16, (64, 2)),
        (8, 70, 0, 9000, (64, 1)),
        (8, 70, 0, 20000, (64, 5)),
        (8, 70, 0, 65536, (64, 4)),
    ]:
        sizes = target, v, s, a * agprs, lds, threads
        wanted = re.search(r"; Occupancy: (\d+)", clangs(*sizes))[1]
        assert re.search(r"Waves a SIMD: (\d+)", ours(*sizes))[1] == wanted, sizes


COPY = """
waits: auto
kernel:
  args:
    X: {type: u32, shape: {t: 128, g: 6}}
    Y: {type: u32, shape: {t: 128, g: 6}}
  threads: [16, 4, 2]
  grid: [1, 2, 3]
  lds: {Pad: {type: u8, shape: {i: 3}}, Tile: {type: u32, shape: {i: 128, j: stride}}}
params: {stride: {default: 1}}
computes:
  for: {t: 128, g: 6}
  formula: y = x
  values: {x: {at: "X[t ^ 64, g]"}, y: {at: "Y[t, g]"}}
registers:
  Launch:  {file: s, base: 0, size: target.launch_sgprs}
  Thread:  {file: v, base: 0, size: 3}
  Group:   {file: s, shape: {axis: 3}}
  Pointer: {file: s, shape: {n: 2}, size: 2}
  Id:      {file: v, shape: {axis: 3}}
"""
STEPS = """
- {for: {axis: 3}, use: group_id, with: {to: "Group[axis]"}}
- {for: {axis: 3}, use: thread_id, with: {to: "Id[axis]"}}
- {for: {n: 2}, use: load_argument, with: {to: "Pointer[n]", argument: "[X, Y][n]"}}
- asm: |
    v_lshl_or_b32 {{ Id[0] }}, {{ Id[1] }}, 4, {{ Id[0] }}
    v_lshl_or_b32 {{ Id[0] }}, {{ Id[2] }}, 6, {{ Id[0] }}
    s_lshl1_add_u32 {{ Group[1] }}, {{ Group[2] }}, {{ Group[1] }}
    s_add_u32 {{ Group[1] }}, {{ Group[1] }}, {{ Group[0] }}
    v_lshl_or_b32 v1, {{ Group[1] }}, 7, {{ Id[0] }}
    v_lshlrev_b32 v1, 2, v1
    v_mul_u32_u24 v2, {{ 4 * stride }}, {{ Id[0] }}
    v_xor_b32 {{ Id[1] }}, {{ 256 * stride }}, v2
    s_mov_b32 {{ Group[0] }}, 2
    again:
    global_load_dword v0, v1, {{ Pointer[0] }}
    ds_write_b32 v2, v0 offset:{{ Tile[0, 0] }}
- use: barrier
- asm: ds_read_b32 v0, {{ Id[1] }} offset:{{ Tile }}
- use: barrier
- asm: |
    s_sub_u32 {{ Group[0] }}, {{ Group[0] }}, 1
    s_cbranch_scc0 again
    global_store_dword v1, v0, {{ Pointer[1] }}
"""


@pytest.mark.parametrize("target", AMD)
def test_one_kernel_links_and_checks_on_every_target(target):
    spec = block(STEPS, COPY, "null.yaml", target)
    report = gen.check(spec, strict=True)
    assert report.ok, report.problems + report.warnings
    assert llvm_mc(gen.generate(spec), target, "-filetype=obj", "-o", "k.o").returncode == 0
    run(tool("ld.lld"), "-shared", "k.o", "-o", "k.hsaco")
    assert b"null.kd" in Path("k.hsaco").read_bytes()


@pytest.mark.parametrize(("stride", "conflicts"), [(1, 0), (2, 2), (32, 62)])
def test_the_counts_of_a_loop(stride, conflicts):
    """Each half of a wave is served together, by 32 banks."""
    first, *rest = gen.check(block(STEPS, COPY, target="gfx942"), params={"stride": stride}).counts
    assert first.endswith("has 11 instructions: 2 LDS, 1 memory, 4 wait, 2 barrier, 2 scalar")
    by_line = [
        f"t.yaml:{place}: {conflicts} LDS bank conflicts a pass" for place in ("22:11", "24:14")
    ]
    assert rest == (by_line if conflicts else ["no LDS bank conflict in that loop"])


def test_the_launch_for_a_host_program(cli):
    spec = block("- asm: s_nop 0", KERNEL % (64, 100))
    launch = json.loads(cli(spec, "--template", "launch", "-D", "N=20", "-o", "-").out)
    args = launch.pop("args")
    assert launch == {"kernel": "t", "grid": [5, 3, 1], "threads": [64, 1, 1], "lds_bytes": 100}
    assert [(arg["offset"], arg["size"]) for arg in args] == [
        (0, 8),
        (8, 1),
        (12, 4),
        (16, 8),
        (24, 2),
    ]
    assert (args[0]["shape"], args[0]["bytes"], args[3]["value"]) == ([20], 80, 40)
    assert gen.generate(spec, params={"N": 20}) == gen.generate(spec)
    assert "is for a spec with 'kernel'" in cli("f32", "--template", "launch").err


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("asm: s_mov_b32 s0, {{ N }}", r"N is known only at run time: load it .* \{\{ N.offset"),
        ("asm: s_mov_b32 s0, {{ 4 * N }}", "known only at run time"),
        ("{for: {k: N}, asm: s_nop 0}", "known only at run time"),
        ("{when: N > 4, asm: s_nop 0}", "known only at run time"),
        ("asm: s_mov_b32 s0, {{ A[0] }}", "known only at run time"),
        ("asm: s_mov_b32 s0, {{ Tile[100] }}", r"Tile: i = 100 is out of range \(0 to 99"),
    ],
)
def test_a_misused_argument(step, message):
    with pytest.raises(gen.SpecError, match=f"t.yaml:7:.*{message}"):
        gen.generate(block(f"- {step}", KERNEL % (64, 100)))


def test_too_much_lds():
    with pytest.raises(gen.SpecError, match=r"needs 70,000 bytes of LDS .* gfx90a has 65,536"):
        gen.generate(block("- asm: s_nop 0", KERNEL % (64, 70_000)))


def test_costs_in_show_the_csv_and_the_snapshot_table(cli):
    spec = block(STEPS, COPY, target="gfx942")
    assert re.search(
        r"LDS bytes +16,400\n +waves a SIMD +2\n", cli("show", spec, "-D", "stride=32").out
    )
    cli(spec, "-D", "stride=1,32", "-o", "out/", "--csv", "t.csv")
    rows = list(csv.DictReader(Path("t.csv").read_text().splitlines()))
    columns = ("v_registers", "s_registers", "a_registers", "lds_bytes", "waves")
    assert [[row[key] for key in columns] for row in rows] == [
        ["6", "12", "0", "528", "8"],
        ["6", "12", "0", "16400", "2"],
    ]
    assert re.search(r"- -> 528 +- -> 8", cli("snapshot", spec).out)


def test_a_template_reads_let_names_but_no_objects():
    spec = write("t.yaml", "extends: matrix\nlet: {unit: \"callee('f32')\"}")
    Path("k.txt.j2").write_text("{{ let.K }} {{ let.op }} {{ 'unit' in let }}")
    assert gen.generate(spec, template="k.txt.j2") == "16 v_mfma_f32_16x16x16_f16 False"


@pytest.mark.parametrize("target", ["gfx908", "gfx942", "gfx1200"])
@pytest.mark.parametrize(("snippet", "file"), [("group_id", "s"), ("thread_id", "v")])
def test_an_id_on_a_fourth_axis_is_named_at_its_use(target, snippet, file):
    head = f"kernel: {{threads: 64, grid: [1, 1, 1]}}\nregisters: {{Id: {{file: {file}}}}}"
    spec = block(f"- {{use: {snippet}, with: {{to: Id, axis: 3}}}}", head, target=target)
    with pytest.raises(gen.SpecError, match=r"(?s)out of range.*used here\n[^\n]*axis: 3"):
        gen.generate(spec)


@pytest.mark.parametrize("target", ["gfx942", "gfx1200", "gfx1250"])
def test_a_group_id_needs_its_axis_in_the_grid(target):
    head = "kernel: {threads: 64, grid: [4]}\nregisters: {Id: {file: s}}"
    spec = block("- {use: group_id, with: {to: Id, axis: 1}}", head, target=target)
    with pytest.raises(gen.SpecError, match=r"(?s)out of range.*used here\n[^\n]*axis: 1"):
        gen.generate(spec)
