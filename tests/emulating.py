"""Runs assembly on the checker's emulator, from register values that a test gives."""

import functools
import struct
from itertools import pairwise

import numpy as np

import gen
from gen.analysis import Binder, Origin, build_cfg
from gen.expand.listing import Selection, Variant
from gen.expand.names import bind
from gen.model.load import load_target
from gen.source.library import Library, Ref
from gen.verify.assemblers import assemble
from gen.verify.machine import Program, Runner, State


def words(layout, *values):
    packed = struct.pack(f"<{layout}", *values)
    return list(struct.unpack(f"<{len(packed) // 4}I", packed))


@functools.cache
def chip(target):
    return load_target(Library(), Ref(target))


@functools.cache
def bare_listing(target):
    spec = gen.load("f32" if chip(target).instruction_set == "amdgpu" else "xe_fma")
    return bind(Variant(Library(), spec, Selection(), chip(target)), None)


def program_of(text, target):
    listing = bare_listing(target)
    assembly = assemble(text, listing, lambda _: Origin(listing.target.loc))
    assert not assembly.problems, assembly.problems[0].message
    cfg = build_cfg(Binder(listing), assembly)
    assert not (wrong := [*cfg.problems, *cfg.unknown.values()]), wrong[0].message
    return Program(listing, cfg)


def ops_of(text, target):
    return list(program_of(text, target).cfg.ops.values())


def flows_of(programs, target):
    """Many programs of one instruction a line, from one run of the assembler."""
    listing = bare_listing(target)
    text = "".join(f"start{n}:\n{program}\n" for n, program in enumerate(programs))
    assembly = assemble(text, listing, lambda _: Origin(listing.target.loc))
    assert not assembly.problems, assembly.problems[0].message
    starts = [assembly.labels[f"start{n}"] for n in range(len(programs))]
    binder = Binder(listing)
    for start, end in pairwise([*starts, len(assembly.instructions)]):
        cfg = build_cfg(binder, assembly, range(start, end))
        assert not (wrong := [*cfg.problems, *cfg.unknown.values()]), wrong[0].message
        yield cfg


def emulate(text, target, lanes=1, waves=1, **files):
    """Each keyword is a file: its first words, as a list, or by word and by lane or wave."""
    shared = ["s", "scc", "vcc", "exec", "m0"]
    shapes = dict.fromkeys(shared, (128, 1, waves)) | dict.fromkeys("var", (1024, lanes, waves))
    state = {file: np.zeros(shape, np.uint32) for file, shape in shapes.items()}
    state["exec"][: chip(target).lanes // 32] = 2**32 - 1
    for file, values in files.items():
        if len(values):
            words = state[file].reshape(len(state[file]), -1)
            words[: len(values)] = np.array(values, np.uint32).reshape(len(values), -1)
    Runner(program_of(text, target), State(state)).run()
    flat = {file: words.reshape(len(words), -1) for file, words in state.items()}
    return {
        file: words[:, 0].tolist() if words.shape[1] == 1 else words for file, words in flat.items()
    }
