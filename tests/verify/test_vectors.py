"""Test vectors, read by Icarus Verilog and by numpy as a bench would read them."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import block, machine_code, run, tool, write

import gen


def made(cli, *words):
    result = cli("vectors", *words, "-o", "v/")
    assert result.status == 0, result.out + result.err
    return json.loads(Path("v/index.json").read_text())


def words_in(name):
    return np.array([int(line, 16) for line in Path("v", name).read_text().split()], np.uint32)


def simulated(body, *sources):
    Path("bench.sv").write_text(f"module bench;\n{body}\nendmodule\n")
    run(tool("iverilog"), "-g2012", "-o", "bench", *sources, "bench.sv")
    return run(tool("vvp"), "bench").split()


def test_a_bench_that_does_the_sums_agrees_with_a_blocks_vectors(cli, llvm):
    index = made(cli, "i8x4", "-tgfx942", "-Dtile_m=1", "-Dtile_n=1")
    text = gen.generate("i8x4", target="gfx942", params={"tile_m": 1, "tile_n": 1})
    assert words_in(index["code"]["file"]).tobytes() == machine_code(text, "gfx942")
    v, trials = index["registers"]["v"], index["trials"]
    c, a, b = (index["arrays"][name]["starts"][0] for name in "CAB")
    assert (v["words"], v["lanes"], index["registers"]["exec"]["words"]) == (3, 1, 2)
    bench = f"""
        logic [31:0] first[{trials * v["words"]}], last[{trials * v["words"]}], a, b;
        int sum, right = 0;
        initial begin
          $readmemh("v/{v["before"]}", first, 0, {trials * v["words"] - 1});
          $readmemh("v/{v["after"]}", last, 0, {trials * v["words"] - 1});
          for (int at = 0; at < {trials * v["words"]}; at += {v["words"]}) begin
            sum = first[at + {c}]; a = first[at + {a}]; b = first[at + {b}];
            for (int n = 0; n < 32; n += 8) sum += $signed(a[n +: 8]) * $signed(b[n +: 8]);
            right += sum === last[at + {c}] && sum !== first[at + {c}];
          end
          $display("%0d", right);
        end"""
    assert simulated(bench) == [str(trials)]


def test_a_kernels_vectors(cli, llvm):
    index = made(cli, "gemm_vector", "-tgfx942", "-DM=8", "-DN=4", "-DK=3")
    memory, trials = index["memory"], index["trials"]
    a, b = (words_in(memory[name]["before"]).view("f4").reshape(trials, 3, -1) for name in "AB")
    c = words_in(memory["C"]["after"]).view("f4").reshape(trials, 4, 8)
    assert (c == np.einsum("tki,tkj->tji", a, b)).all()
    arguments = words_in(index["arguments"]["file"])
    assert arguments[:6].view("u8").tolist() == [memory[name]["address"] for name in "ABC"]
    assert arguments[6:9].tolist() == [8, 4, 3]
    assert words_in(index["registers"]["v"]["before"])[:64].tolist() == list(range(64))
    assert words_in("s.before.hex")[:2].view("u8") == index["arguments"]["address"]


def test_intels_code(cli, iga):
    index = made(cli, "xe_fma")
    Path("code.bin").write_bytes(words_in(index["code"]["file"]).tobytes())
    assert "dpas" in run(iga, "-p=12p72", "-d", "code.bin")


def test_what_a_load_brings_is_unknown(cli, llvm):
    head = "registers: {V: {file: v, size: 2, input: true, clobbered: true}}"
    made(cli, block("- asm: ds_read_b32 v1, v0", head))
    before, after = (Path(f"v/v.{when}.hex").read_text().split() for when in ("before", "after"))
    assert after[:2] == [before[0], "xxxxxxxx"]


def test_wrong_code_gives_no_vectors(cli, llvm):
    write("t.yaml", "extends: f64\ncomputes: {formula: c += 2 * a * b}")
    assert cli("vectors", "t.yaml", "-o", "v/").status == 1
    assert not Path("v").exists()
    assert "need machine code" in cli("vectors", "ptx_i8x4").err


def test_a_layouts_vectors_through_its_systemverilog(cli):
    index = made(cli, "tdm")
    Path("tdm.sv").write_text(gen.generate("tdm", template="sv"))
    legal = index["legal"]["descriptors"]
    names = ["global_address", "pad_amount", "tile_dim0", "tensor_dim1_stride", "gather_mode"]
    shown = "".join(f'$display("%0d", d.{name});' for name in names)
    bench = f"""
        import tdm_pkg::*;
        logic [{index["bits"] - 1}:0] all[{len(legal)}];
        tdm_gather_mode_0_iterate_enable_0_t d;
        initial begin
          $readmemh("v/{index["legal"]["file"]}", all, 0, {len(legal) - 1});
          for (int n = 0; n < {len(legal)}; n++) begin d = all[n]; {shown} end
        end"""
    wanted = [str(entry["stored"].get(name, 0)) for entry in legal for name in names]
    assert simulated(bench, "tdm.sv") == wanted


def test_every_corner_and_mode_is_there_and_each_fault_has_its_reason(cli):
    index = made(cli, "tdm")
    first = Path("v/legal.hex").read_text()
    legal = [entry["fields"] for entry in index["legal"]["descriptors"]]
    corners = {"pad_amount": (1, 128), "iterate_count": (1, 256), "tile_dim4": (0, 65535)}
    corners |= {"global_address": (0, 2**57 - 1), "gather_index_bits": (16, 32)}
    for name, ends in corners.items():
        assert set(ends) <= {fields.get(name) for fields in legal}
    assert [65535] * 16 in [fields.get("gather_rows") for fields in legal]
    lines, illegal = Path("v/illegal.hex").read_text().split(), index["illegal"]["descriptors"]
    reasons = [entry["reasons"][0] for entry in illegal]
    for part in ("reserved bits are set: 121", "count (bits 1:0) is 3", "one mode", "must be 2"):
        number = next(n for n, reason in enumerate(reasons) if part in reason)
        result = cli("decode", "tdm", "--order", "high", f"0x{lines[number]}")
        assert (result.status, part in result.err) == (1, True)
    made(cli, "tdm")
    assert Path("v/legal.hex").read_text() == first


@pytest.mark.parametrize("switches", ["op: {bits: 8:0}", "op: {bits: 1:0}"])
def test_a_rare_mode_is_found(cli, switches):
    fields = f"{switches}, a: {{bits: 31:16, when: op == 3}}, b: {{bits: 31:16, when: op != 3}}"
    index = made(cli, write("t.yaml", f"unlisted: reserved\nfields: {{{fields}}}", "layout"))
    legal = [entry["fields"] for entry in index["legal"]["descriptors"]]
    assert all(any(fields.get(name) == 65535 for fields in legal) for name in "ab")


def test_the_edges_of_ranges_conditions_and_rules(cli):
    fields = (
        "op: {bits: 8:0}, k: {bits: 23:16, min: 16, default: 20}, a: {bits: 31, when: op < 200}"
    )
    body = (
        f"unlisted: reserved\nfields: {{{fields}}}\nrequire: [{{that: k != 90, message: never 90}}]"
    )
    index = made(cli, write("t.yaml", body, "layout"))
    legal, illegal = ([e["stored"] for e in index[k]["descriptors"]] for k in ("legal", "illegal"))
    assert {199, 200} <= {stored["op"] for stored in legal}
    assert {15, 90} <= {stored["k"] for stored in illegal}
