"""What release 1 was asked. As a script, it records the answers of the `gen` that it imports."""

import contextlib
import hashlib
import io
import json
import shlex
import shutil
import tempfile
from itertools import product
from pathlib import Path

from ruamel.yaml import YAML

import gen
from gen.cli import main

HERE = Path(__file__).resolve().parent
SPECS = sorted(path.stem for path in HERE.glob("specs/*.yaml"))
MATRIX = ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200", "gfx1250"]
AMD = ["gfx900", "gfx906", "gfx1030", *MATRIX]
XE = ["xelp", "xehp", "xehpg", "xelpg", "xehpc", "xe2", "xe3"]
SWEEPS = {
    "i8_hpa": {"unroll": [1, 5]},
    "matrix": {"type_a": ["f64", "f32", "xf32", "f16", "bf16", "i8", "u4", "fp8"]},
    "mx": {"format_a": ["bf8", "fp4"], "scale_format_a": ["e8m0", "e4m3"]},
    "tdm_load": {"tiles": [1, 3], "tile_dim2": [0, 2]},
    "xe_fma": {"type_a": ["i8", "f16", "f64"]},
}
COMMANDS = [
    "standalone_i8.yaml -D tile_m=2 -D tile_n=1 --base C=8 -o -",
    "standalone_tdm.yaml -D global_address=s[20:21] -D tile_dim0=s22 -o -",
    "generate f64 --target gfx908 --pattern best -D tile_m=1 -D tile_n=2 --annotate --output -",
    "f16 -t gfx900,gfx942 -D tile_m=1..2 -o out/ --csv out/f16.csv --depfile out/f16.d",
    "f16 -D tile_m=3",
    "f32 -D tile_m=2 -D tile_n=2 --template macro -o -",
    "f32 -D tile_m=1 -D tile_n=1 --template kernel -o -",
    "f32 -D tile_m=1 -D tile_n=1 --template plain -o -",
    "matrix -t chips/gfx942.yaml -D type_a=i8 -o -",
    "matrix -t chips/gfx1100.yaml -D type_c=f16 -o -",
    "mx -t chips/gfx1250.yaml -D format_a=fp4 -o -",
    "more_matrix.yaml -D type_a=e4m3 -o -",
    "more_matrix.yaml -t gfx950 -o -",
    "more_matrix.yaml -t gfx1100 -D tile_m=1 --template every_variable.txt.j2 -o -",
    "more_tdm.yaml -o -",
    "more_xe.yaml -D type_a=f64 -o -",
    "standalone_tdm.yaml -t chips/packer.yaml -D tensor_dim0=s20 -D tensor_dim1=s21 -o -",
    "i8_hpa -D tile_m=2 -D tile_n=2 --base A=40 --template every_variable.txt.j2 -o -",
    "tdm_load -D tiles=2 -t chips/packer.yaml",
    "tdm_store -D gather_rows=[3,1] --template every_variable.txt.j2 -o -",
    "standalone_tdm.yaml --template every_field.txt.j2 -o -",
    "encode tdm -D element_bytes=2 -D tile_dim0=128",
    "encode tdm -D gather_rows=[7,9] --json",
    "encode buffer_resource -D stride=16 -D num_records=4096",
    "decode tdm 1 0 0 80000000 10000 0 0 800000 0 0 0 0",
    "decode tdm 9 0 0 80000000 10000 0 0 800000 0 0 0 0 --json",
    "snapshot more_matrix.yaml --dir snaps --update",
    "init f32 tdm",
]
# What these print may be reworded; their exit status and their files may not change.
ONLY_STATUS = ("snapshot", "init")


def instructions(text):
    """The lines that an assembler acts on."""
    lines = (line.split("//")[0].strip() for line in text.splitlines())
    return [line for line in lines if line]


def variants(name):
    """The cases of a spec, by name; then every pattern on every target, with no name."""
    spec = YAML(typ="safe").load(HERE / f"specs/{name}.yaml")
    cases = {case: selection for case, selection in spec["cases"].items() if selection is not None}
    targets = XE if name == "xe_fma" else ["sm_90"] if name.startswith("ptx") else AMD
    targets = ["gfx90a"] if name == "buffer_resource" else targets
    sweep = SWEEPS.get(name, {})
    others = [
        {"target": target, "pattern": pattern, "params": dict(zip(sweep, values, strict=True))}
        for target, pattern in product(targets, [None, *spec.get("patterns", ())])
        for values in product(*sweep.values())
    ]
    return cases, others


def answers(name, folder):
    """The frozen spec lies alone in `folder`, so its parents and targets are the shipped ones."""
    spec = gen.load(shutil.copy(HERE / f"specs/{name}.yaml", folder))
    cases, others = variants(name)
    found = {case: instructions(gen.generate(spec, **chosen)) for case, chosen in cases.items()}
    for chosen in others:
        try:
            lines = instructions(gen.generate(spec, **chosen))
            digest = hashlib.sha256("\n".join(lines).encode()).hexdigest()[:12]
        except gen.SpecError:
            digest = "refused"
        label = [chosen["target"], chosen["pattern"] or "-", *map(str, chosen["params"].values())]
        found[" ".join(label)] = digest
    return found


def command_answer(command, folder):
    shutil.copytree(HERE / "project", folder, dirs_exist_ok=True)
    out = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    with contextlib.chdir(folder), contextlib.redirect_stdout(out):
        status = main(shlex.split(command))
    out.seek(0)
    written = sorted(str(path.relative_to(folder)) for path in Path(folder).glob("*/*.[sd]"))
    lines = [] if command.startswith(ONLY_STATUS) else instructions(out.read())
    return {"status": status, "files": written, "stdout": lines}


def record():
    def save(name, data):
        (HERE / f"gave/{name}.json").write_text(json.dumps(data, indent=1) + "\n")

    with tempfile.TemporaryDirectory() as scratch:
        for name in SPECS:
            save(name, answers(name, tempfile.mkdtemp(dir=scratch)))
        save("commands", {c: command_answer(c, tempfile.mkdtemp(dir=scratch)) for c in COMMANDS})


if __name__ == "__main__":
    record()
