"""Runs assembly on the checker's emulator, from register values that a test gives."""

import numpy as np

import gen
from gen.block import Selection
from gen.checker import emulator, iga64, llvm_mc
from gen.checker.instruction import Origin
from gen.checker.isa import isa_of
from gen.checker.ops import Binder
from gen.checker.state import State
from gen.expand import bind
from gen.target import load_target


def ops_of(text, target):
    chip = load_target(target)
    is_amd = chip.instruction_set == "amdgpu"
    listing = bind(gen.load("f32" if is_amd else "xe_fma"), chip, None, Selection())
    assembly = (llvm_mc if is_amd else iga64).assemble(
        text, listing, lambda _: Origin(chip.data.loc)
    )
    assert not assembly.problems, assembly.problems[0].message
    binder = Binder(listing, isa_of(listing))
    ops = binder.bind_all(assembly.instructions)
    assert not binder.problems + binder.unknown, (binder.problems + binder.unknown)[0].message
    return ops


def emulate(text, target, lanes=1, **files):
    """Each keyword is a file: its first words, as a list or as an array by word and lane."""
    words = {file: np.zeros((1024, lanes, 1), np.uint32) for file in ("v", "s", "a", "r", "scc")}
    for file, values in files.items():
        words[file][: len(values), :, 0] = np.array(values, np.uint32).reshape(len(values), -1)
    emulator.run(ops_of(text, target), State(words), load_target(target))
    return {file: (w[:, 0, 0].tolist() if lanes == 1 else w[..., 0]) for file, w in words.items()}
