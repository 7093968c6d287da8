"""Runs assembly on the checker's emulator, from register values that a test gives."""

import struct

import numpy as np

import gen
from gen.expand.listing import Selection, Variant
from gen.expand.names import bind
from gen.lang import Monitor
from gen.model.load import load_target
from gen.source.library import Library, Ref
from gen.sync.instruction import Origin
from gen.sync.ops import Binder
from gen.verify.assemblers import assemble
from gen.verify.machine import emulator
from gen.verify.machine.actions import prepare
from gen.verify.machine.state import State


def words(layout, *values):
    packed = struct.pack(f"<{layout}", *values)
    return list(struct.unpack(f"<{len(packed) // 4}I", packed))


def chip(target):
    return load_target(Library(), Ref(target))


def bare_listing(target):
    spec = gen.load("f32" if chip(target).instruction_set == "amdgpu" else "xe_fma")
    return bind(Variant(Library(), spec, Selection(), chip(target), Monitor()), spec, None)


def ops_of(text, target):
    listing = bare_listing(target)
    assembly = assemble(text, listing.target, lambda _: Origin(listing.target.loc))
    assert not assembly.problems, assembly.problems[0].message
    binder = Binder(listing)
    ops = binder.bind_all(assembly.instructions)
    assert not binder.problems + binder.unknown, (binder.problems + binder.unknown)[0].message
    return ops


def actions_of(text, target):
    listing = bare_listing(target)
    return [prepare(op, listing) for op in ops_of(text, target)]


def emulate(text, target, lanes=1, **files):
    """Each keyword is a file: its first words, as a list or as an array by word and lane."""
    state = {file: np.zeros((1024, lanes, 1), np.uint32) for file in ("v", "s", "a", "r", "scc")}
    for file, values in files.items():
        state[file][: len(values), :, 0] = np.array(values, np.uint32).reshape(len(values), -1)
    emulator.run(actions_of(text, target), State(state), chip(target))
    return {file: (w[:, 0, 0].tolist() if lanes == 1 else w[..., 0]) for file, w in state.items()}
