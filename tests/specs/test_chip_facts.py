"""What targets say of their buffer resource and their LDS, held to llc."""

import re
import subprocess
from pathlib import Path

import pytest
from emulating import chip, emulate
from support import AMD, run, tool, write

import gen

IR = """
define amdgpu_ps <4 x i32> @f() {
  %d = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(
      ptr addrspace(1) inttoptr (i64 ADDRESS to ptr addrspace(1)), i16 4660, i64 SIZE, i32 0)
  %n = ptrtoint ptr addrspace(8) %d to i128
  %w = bitcast i128 %n to <4 x i32>
  ret <4 x i32> %w
}"""
# What Tensile puts in word 3 by default; llc takes that word as it is given.
WORD_3 = {9: 0x00020000, 10: 0x31004000, 11: 0x31004000, 12: 0x30020000, 125: 0}


@pytest.mark.parametrize("target", AMD)
def test_the_buffer_resource(cli, target):
    address, size = (2**57 - 0x1230, 2**45 - 77) if target == "gfx1250" else (2**48 - 0x1230, 777)
    ir = IR.replace("ADDRESS", str(address)).replace("SIZE", str(size))
    output = run(tool("llc"), "-mtriple=amdgcn", f"-mcpu={target}", "-o", "-", stdin=ir)
    theirs = emulate("\n".join(re.findall(r"s_(?:mov|brev).*", output)), target)["s"][:4]
    theirs[3] |= WORD_3[chip(target).facts["generation"]]
    fields = {"base_address": address, "stride": 4660, "num_records": size}
    assert (
        emulate(gen.generate("buffer_resource", target=target, params=fields), target)["s"][:4]
        == theirs
    )
    result = cli("decode", "buffer_resource", "-t", target, "--strict", *map(hex, theirs))
    assert (result.status, f"num_records {size}" in " ".join(result.out.split())) == (0, True)
    assert "buffer_resource_init" in gen.generate("buffer_resource", target=target, template="c")


def test_a_copy_of_the_buffer_resource_on_a_later_chip(cli):
    cli("init", "buffer_resource")
    words = ["encode", "specs/buffer_resource.yaml", "-t", "gfx1250", "-Dnum_records=100"]
    result = cli(*words)
    assert ("0xc8000000" in result.out, result.err) == (True, "")
    copy = Path("specs/buffer_resource.yaml")
    copy.write_text(re.sub(r"when: .*", "", copy.read_text()))
    assert "add a 'when' that says which chips this is for" in cli(*words).err
    copy.unlink()
    child = write("mine.yaml", "extends: buffer_resource", kind="layout")
    assert "does not suit gfx1100" in cli("encode", child, "-t", "gfx1100").err


@pytest.mark.parametrize("target", AMD)
def test_the_size_of_lds(target):
    ir = """
    @lds = addrspace(3) global [9000000 x i8] poison
    define amdgpu_kernel void @f() {
      store volatile i8 0, ptr addrspace(3) @lds
      ret void
    }"""
    command = [tool("llc"), "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}", "-o", "-"]
    refusal = subprocess.run(command, input=ir, capture_output=True, text=True).stderr
    assert f"exceeds limit ({chip(target).facts['lds_bytes']})" in refusal
