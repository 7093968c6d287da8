"""PTX is assembled here, and its blocks are emulated. The scripts in benchmarks/ run it."""

import json
import re
from pathlib import Path

import pytest
from support import ROOT, assert_passes, block, code, messages, run, tool, write

import gen


@pytest.mark.parametrize("spec", ["ptx_i8x4", "ptx_f64c", "ptx_mma"])
def test_a_block_keeps_its_promise(spec):
    tool("ptxas")
    params = {"tile_m": 3, "tile_n": 5, "unroll": 2}
    for pattern in gen.load(spec).patterns:
        assert_passes(gen.check(spec, pattern=pattern, params=params, strict=True))


def test_the_rows(cli):
    tool("ptxas")
    assert cli("check", "--strict", ROOT / "tests/ptx_rows").status == 0


@pytest.mark.parametrize(
    ("spec", "right", "wrong", "finding"),
    [
        ("ptx_mma", "{{ A[i, k] }},", "{%A_0, %A_0, %A_2, %A_3},", "coefficient"),
        ("ptx_mma", "f32.f16.f16.f32", "f32.bf16.bf16.f32", "wanted"),
        ("ptx_i8x4", "dp4a.s32.s32", "dp4a.u32.s32", r"A\[.*= −1"),
        ("ptx_f64c", "neg.f64", "mov.f64", r"im·B\[0,0\].im has coefficient \+1, wanted −1"),
        ("ptx_f64c", "neg.f64 {{ Minus }}", "neg.f64 {{ A[i, k][p] }}", "nothing has set"),
    ],
)
def test_a_planted_fault(spec, right, wrong, finding):
    tool("ptxas")
    text = (ROOT / f"specs/{spec}.yaml").read_text()
    assert text.count(right) == 1
    Path("t.yaml").write_text(text.replace(right, wrong))
    assert re.search(finding, messages(gen.check("t.yaml", params={"tile_m": 1, "tile_n": 1})))


@pytest.mark.parametrize(
    "line",
    [
        "fns.b32 %C_0, %A_0, %B_0, %C_0;",
        "@%more dp4a.s32.s32 %C_0, %A_0, %B_0, %C_0;",
        "dp4a.s32.s32 %C_0, %A_0, %thread, %C_0;",
        "{ .reg .b32 p; mov.u32 p, %clock; }",
    ],
)
def test_what_has_no_row_is_partial(line):
    tool("ptxas")
    spec = write("t.yaml", f'extends: ptx_i8x4\npatterns: {{own: {{steps: [asm: "{line}"]}}}}')
    report = gen.check(spec)
    assert (report.verdict, list(report.checked)) == ("partial", ["assembled"])


COPY = """
registers: {A: {file: b32}, B: {file: b32}, C: {file: b32}, P: {file: pred, clobbered: true}}
computes: {formula: c = a, values: {a: {type: i32, at: A}, c: {type: i32, at: C}}}
"""


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("mov.b32 %C_0, /* B; */\\n  %A_0; // ; {", ""),
        ("/* a\\nmov.b32 %B_0, 0;\\n*/ .reg .pred p; mov.b32 %C_0, %A_0;", ""),
        (".reg .b32 t; mov.b32 t, %A_0;\\n{ .reg .b32 t; mov.b32 t, 0; }\\nmov.b32 %C_0, t;", ""),
        (
            ".reg .b32 t; mov.b32 t, 0;\\n{ .reg .b32 t; mov.b32 t, %A_0; }\\nmov.b32 %C_0, t;",
            "is 0,",
        ),
        ("mov.b32 %C_0, %A_0; mov.b32 %B_0, 0;", "error: B changes"),
        ("mov.b32 %C_0, %A_0", "t.yaml:7:.*Parsing error"),
    ],
)
def test_comments_scopes_and_long_statements(text, finding):
    tool("ptxas")
    report = gen.check(block(f'- asm: "{text}"', COPY, target="sm_90"))
    assert report.verdict == ("FAILED" if finding else "ok"), messages(report)
    assert re.search(finding, messages(report))


@pytest.mark.parametrize("parent", ["ptx_i8x4", "ptx_gemm"])
def test_no_name_makes_an_invalid_module(parent):
    tool("ptxas")
    names = (
        "done _ - again repeats A_memory arg_M lds WARP_SZ function_name inlined_at ret 7 é ready"
    )
    small = {"block_m": 64, "block_n": 64, "cluster_m": 1, "M": 8, "N": 8, "K": 8, "stages": 2}
    small = small if parent == "ptx_gemm" else {}
    for name in names.split():
        spec = write(f"{name}.yaml", f"extends: {parent}").absolute()
        assert messages(gen.check(spec, params=small)) == "", name
    assert ".entry done_(" in gen.generate("done.yaml")
    assert ".entry ret(" in gen.generate("ret.yaml")


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"type": "f16", "block_m": 256, "block_n": 128, "cluster_m": 1, "cluster_n": 2},
        {"block_m": 64, "block_n": 192, "cluster_m": 1, "stages": 2},
    ],
)
def test_ptxas_neither_spills_the_gemm_nor_serialises_it(params):
    Path("k.ptx").write_text(gen.generate("ptx_gemm", params=params, strict=True))
    command = '"$0" -arch=sm_90a -v -Werror -warn-spills k.ptx 2>&1'
    said = run("sh", "-c", command, tool("ptxas"))
    assert "0 bytes spill stores" in said
    assert "Performance Loss" not in said


def test_the_launch_of_the_gemm():
    launch = json.loads(gen.generate("ptx_gemm", params={"N": 4001}, template="launch"))
    assert (launch["grid"], launch["cluster"]) == ([128, 1, 1], [2, 1, 1])
    stages, barriers, outboxes = 4 * (128 + 256) * 128, 1024, 8 * 2 * 2048  # aligned to 1,024
    assert launch["lds_bytes"] == stages + barriers + outboxes
    assert launch["args"][-1] == {
        **{"name": "MapC", "kind": "tensor_map", "type": "bf16", "offset": 320, "size": 128},
        **{"align": 64, "of": "C", "bounds": [4001, 4096], "strides": [8016], "box": [64, 16]},
        "swizzle": 128,
    }


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("args: {MapA: {tensor_map: {of: M}}}", "unknown array 'M'"),
        ("args: {MapA: {type: f16}}", "MapA takes its type from its array"),
        ("args: {MapA: {tensor_map: {box: [64]}}}", "a list with a size for k, i"),
        ("args: {MapA: {tensor_map: {box: [64, 512]}}}", "at most 256"),
        ("args: {MapA: {tensor_map: {swizzle: 64}}}", "no less than the bytes in a row"),
        ("args: {MapA: {tensor_map: {bounds: [K + 8, M]}}}", "pass A's shape"),
        ("cluster: 16", "limited to 8 workgroups"),
        ("grid: [2, 70000]", "'grid' is limited"),
        ("threads: [1, 1, 128]", "'threads' is limited"),
        ("grid: 3", "not made of whole clusters"),
    ],
)
def test_a_launch_that_cannot_be(kernel, message):
    spec = write("t.yaml", f"extends: ptx_gemm\nkernel: {{{kernel}}}")
    with pytest.raises(gen.SpecError, match=message):
        gen.generate(spec, template="launch")
    tool("ptxas")
    with pytest.raises(gen.SpecError, match=message):
        gen.check(spec, params={"block_n": 64})


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("cluster: 2", "1 workgroup"),
        ("args: {Map: {tensor_map: {of: A, box: 1}}}", "no tensor maps"),
    ],
)
def test_what_an_amd_kernel_cannot_have(kernel, message):
    with pytest.raises(gen.SpecError, match=message):
        gen.generate(write("t.yaml", f"extends: gemm\nkernel: {{{kernel}}}"))


def test_the_kernel_of_the_docs():
    tool("ptxas")
    (text,) = re.findall(r"(?s)```yaml\n(version.*?)```", (ROOT / "docs/nvidia.md").read_text())[:1]
    Path("double.yaml").write_text(text)
    assert messages(gen.check("double.yaml")) == ""


def test_an_error_is_at_its_spec_line():
    tool("ptxas")
    spec = block("- asm: ret;\n- for: {n: 2}\n  asm: dp5a {{ n }};", target="sm_90")
    assert messages(gen.check(spec)).startswith("t.yaml:9:")


def test_operands_are_lists_of_names():
    text = gen.generate("ptx_mma", params={"tile_m": 1, "tile_n": 1}, template="plain")
    assert code(text)[0].endswith(
        "{%A_0, %A_1, %A_2, %A_3}, {%B_0, %B_1}, {%C_0, %C_1, %C_2, %C_3};"
    )


def test_registers_are_unlimited():
    assert "%C_<1600>" in gen.generate("ptx_i8x4", params={"tile_m": 40, "tile_n": 40})


@pytest.mark.parametrize("pattern", ["snake", "rows", "passes", "elements"])
@pytest.mark.parametrize(
    ("conj_a", "conj_b", "product"),
    [
        (False, False, (-5, 10)),
        (True, False, (11, -2)),
        (False, True, (11, 2)),
        (True, True, (-5, -10)),
    ],
)
def test_the_signs_of_f64c(pattern, conj_a, conj_b, product):
    params = {"tile_m": 1, "tile_n": 1, "conj_a": conj_a, "conj_b": conj_b}
    value = {"%A_0": 1, "%A_1": 2, "%B_0": 3, "%B_1": 4, "%C_0": 0, "%C_1": 0}
    for line in code(gen.generate("ptx_f64c", pattern=pattern, params=params, template="plain")):
        op, d, *sources = line.rstrip(";").replace(",", "").split()
        a, *rest = (value[source] for source in sources)
        value[d] = -a if op == "neg.f64" else a * rest[0] + rest[1]
    assert (value["%C_0"], value["%C_1"]) == product
