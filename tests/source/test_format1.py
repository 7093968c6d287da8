"""What release 1 offered keeps working. format1/README.md says what is frozen."""

import json
import re
import shutil

import pytest
from format1 import asked
from support import assert_passes

import gen

NEW_PARAMETERS = r", \(?'(b_first|steps_per_read|drain)(', \w+\)| = \w+')"


def gave(name):
    return json.loads((asked.HERE / f"gave/{name}.json").read_text())


@pytest.mark.parametrize("name", asked.SPECS)
def test_a_copy_gives_the_instructions_that_it_gave(name, tmp_path):
    assert asked.answers(name, tmp_path) == gave(name)


@pytest.mark.parametrize("name", asked.SPECS)
def test_a_shipped_spec_takes_the_options_that_it_took(name):
    cases, others = asked.variants(name)
    spec = gen.load(name)
    for chosen, answer in zip([*cases.values(), *others], gave(name).values(), strict=True):
        if answer != "refused":
            assert asked.instructions(gen.generate(spec, **chosen))


@pytest.mark.parametrize("name", [name for name in asked.SPECS if not name.startswith("ptx")])
def test_a_copy_still_passes_its_check(llvm, iga, name):
    spec = gen.load(shutil.copy(asked.HERE / f"specs/{name}.yaml", "."))
    for chosen in asked.variants(name)[0].values():
        assert_passes(gen.check(spec, **chosen))


@pytest.mark.parametrize("command", asked.COMMANDS)
def test_a_command(command, tmp_path):
    answer, frozen = asked.command_answer(command, tmp_path), gave("commands")[command]
    if command.startswith("snapshot"):  # a child inherits the cases that its parent gains
        answer["files"] = [name for name in answer["files"] if name in frozen["files"]]
    if "--template kernel" in command:  # its descriptor has been corrected, and is held to clang's
        for side in (answer, frozen):
            side["stdout"] = [
                line for line in side["stdout"] if re.match(r"\.set|\w+[ :]|s_", line)
            ]
    if "every_variable" in command:  # and the parameters
        answer["stdout"] = [re.sub(NEW_PARAMETERS, "", line) for line in answer["stdout"]]
    assert answer == frozen


def test_the_json_of_a_check_keeps_its_keys(cli, llvm, tmp_path):
    (tmp_path / "x.s").write_text("v_mul_f32 v0, v1, v2")
    result = cli("check", "f32", "-Dtile_m=1", "-Dtile_n=1", "--asm", "x.s", "--json")
    found = json.loads(result.out)
    (check,) = found["checks"]
    assert (result.status, found["ok"], found["not_checked"]) == (1, False, [])
    kept = {"spec": "f32", "target": "gfx90a", "pattern": None, "case": None, "ok": False}
    assert kept.items() <= check.items()
    assert check.keys() >= {"params", "checked", "not_checked", "afterwards"}
    assert check["problems"][0].keys() >= {"message", "file", "line", "column", "loop", "related"}


def test_the_python_api(llvm):
    spec = gen.load("f32")
    assert (spec.name, spec.path.name, list(spec.patterns)[0]) == ("f32", "f32.yaml", "packed")  # noqa: RUF015
    chosen = {"target": "gfx942", "pattern": "best", "params": {"tile_m": 8}, "bases": {"C": 32}}
    assert ".set vgprValuC, 32" in gen.generate(spec, template="amdgpu", **chosen)
    report = gen.check(spec, **chosen)
    assert (report.ok, report.problems) == (True, [])
    assert report.checked.keys() == {"assembled", "results", "registers", "hazards"}
    assert "timing" in report.not_checked[0]
    with pytest.raises(gen.SpecError) as raised:
        gen.generate("f16", params={"tile_m": 3})
    (problem,) = raised.value.problems
    assert "must be even" in problem.message
    assert (problem.loc.source.path.name, problem.loc.line, problem.loc.column) == (
        "f16.yaml",
        8,
        11,
    )
