"""A block's or a kernel's test vectors: its machine code, and the trials of its check."""

from typing import Any

import numpy as np

from gen.analysis import Binder, build_cfg
from gen.errors import Refused, SpecError
from gen.expand import Listing
from gen.render import Renderer
from gen.verify.assemblers import MACHINE_CODE, assemble
from gen.verify.block.dataflow import words_of_pack, words_used
from gen.verify.block.run import prepared
from gen.verify.kernel import find_kernel
from gen.verify.kernel.contract import KernelContract
from gen.verify.kernel.launch import Dispatch
from gen.verify.machine import SEED, Numbers, Program, Runner, State, words_per_register
from gen.verify.pipeline import check_assembly, rendered
from gen.verify.report import Report
from gen.verify.trials import Trials
from gen.verify.vectors.files import Files


def of_code(listing: Listing) -> tuple[Report, Files]:
    """The report of its check; and the files, if that is ok. Wrong code must not become a test."""
    target, files = listing.target, Files()
    if target.assembler not in MACHINE_CODE:
        raise Refused(f"vectors need machine code, which tilegen cannot get for {target.name}")
    text, origins = rendered(listing, Renderer(listing.library))
    report = check_assembly(listing, assembly := assemble(text, listing, origins))
    if not report.ok:
        return report, files
    program = Program(listing, build_cfg(Binder(listing), assembly))
    for op in program.cfg.ops.values():
        if op.row.unreleased and not op.row.encoding:
            message = f"{op.label} is unreleased, so it has no machine code; give it an 'encoding'"
            raise SpecError([op.instruction.origin.problem(message)])
    code, symbols = MACHINE_CODE[target.assembler](text, target)
    index: dict[str, Any] = {"spec": report.spec, "target": target.name, "pattern": report.pattern}
    index |= {"params": report.params, "not_checked": report.not_checked}
    index["code"] = {"file": files.put("code", _words(code)), "words": len(code) // 4, "entry": 0}
    with np.errstate(all="ignore"):
        if not listing.memory:
            return report, files.indexed(index | _of_block(program, files))
        index["code"]["entry"] = symbols[name := find_kernel(listing, assembly)]
        return report, files.indexed(
            index | _of_kernel(Dispatch(program, assembly.kernels[name]), files)
        )


def _words(data: bytes) -> list[int]:
    return [int(word) for word in np.frombuffer(data + bytes(-len(data) % 4), "<u4")]


def _flat(words: Numbers, is_known: Numbers | bool = True) -> list[int | None]:
    """The wave varies slowest, and the lane fastest."""
    shown = np.where(np.reshape(is_known, (-1, 1, 1)), words, np.array(None))
    return list(shown.transpose(2, 0, 1).ravel())


def _shape(listing: Listing, file: str, words: Numbers) -> dict[str, int]:
    per_register = words_per_register(listing.target, file)
    return {"words": words.shape[0], "words_a_register": per_register, "lanes": words.shape[1]}


def _of_block(program: Program, files: Files) -> dict[str, Any]:
    listing, (contract, before) = program.listing, prepared(program)
    Runner(program, after := before.copy()).run()
    unknown = set()
    if any(op.memory or (op.written and not op.plan) for op in program.cfg.ops.values()):
        # A block has no memory, so only what its contract names is sure of what it writes.
        unknown = {w for action in program.in_order() for w in words_used(action, listing, True)}
        unknown -= contract.words(contract.outputs) if contract else set()
        unknown -= {word for pack in listing.packs for word in words_of_pack(pack)}
    registers: dict[str, Any] = {}
    for file, words in before.words.items():
        count = len(words) - words_per_register(listing.target, file)  # the emulator has a spare
        words = words[: -(-listing.target.lanes // 32) if file == listing.isa.enables else count]
        is_known = np.array([(file, word) not in unknown for word in range(len(words))])
        registers[file] = _shape(listing, file, words) | {
            "before": files.put(f"{file}.before", _flat(words)),
            "after": files.put(f"{file}.after", _flat(after.words[file][: len(words)], is_known)),
        }
    arrays = {
        a.name: {"file": a.file.name, "starts": a.starts, "length": a.run_length}
        for a in listing.arrays
    }
    return {"trials": before.waves, "arrays": arrays, "registers": registers}


def _of_kernel(dispatch: Dispatch, files: Files) -> dict[str, Any]:
    listing = dispatch.program.listing
    if not listing.body.computes:
        raise SpecError("a kernel's vectors need its 'computes'", listing.spec.loc)
    dispatch.refuse_if_large("`vectors`")
    trials, befores = Trials(contract := KernelContract(listing, listing.body.computes), 1), []
    for number in range(len(trials)):
        trials.fill(start := _random_arrays(dispatch, number), number)
        befores.append(start)
    afters, memory = list[State](map(contract.expected, befores)), dict[str, dict[str, Any]]()
    for region, (name, array) in enumerate(dispatch.launch.arrays.items(), 1):
        count, is_free = -(-array.bytes // 4), array.decl.clobbered.holds(dispatch.launch.scope)
        memory[name] = {"address": dispatch.address_of(region), "bytes": array.bytes}
        memory[name]["words"] = count
        for output, (relative, absolute) in contract.tolerances.items():
            if contract.places[output].file == name:
                memory[name]["tolerance"] = {"relative": relative, "absolute": absolute}
        for when, states in ("before", befores), ("after", afters):
            words = np.concatenate([state.words[name][:count] for state in states], axis=2)
            is_known = (
                when == "before"
                or not is_free
                or name in [contract.places[o].file for o in contract.outputs]
            )
            memory[name][when] = files.put(f"memory.{region}.{when}", _flat(words, is_known))
    arguments = {"address": dispatch.address_of(0), "words": len(dispatch.arguments) // 4}
    launch = {"grid": dispatch.grid, "threads": dispatch.threads, "lds_bytes": dispatch.lds_bytes}
    return {
        "trials": len(trials),
        "launch": launch | {"waves": dispatch.groups * dispatch.slots},
        "arguments": arguments | {"file": files.put("arguments", _words(dispatch.arguments))},
        "memory": memory,
        "registers": _at_launch(dispatch, dispatch.start(range(dispatch.groups)), files),
    }


def _random_arrays(dispatch: Dispatch, seed: int) -> State:
    random, state = np.random.default_rng([SEED, seed]), State({})
    for name, array in dispatch.launch.arrays.items():
        state.words[name] = random.integers(0, 1 << 32, (array.bytes // 4 + 2, 1, 1), np.uint32)
    return state


def _at_launch(dispatch: Dispatch, state: State, files: Files) -> dict[str, Any]:
    """The registers that a launch sets, in each wave."""
    listing, registers = dispatch.program.listing, dict[str, Any]()
    given = dispatch.preset | {(listing.isa.enables, n) for n in range(-(-dispatch.lanes // 32))}
    for file in sorted({file for file, _ in given} & state.words.keys()):
        words = state.words[file][: 1 + max(n for other, n in given if other == file)]
        is_known = np.array([(file, word) in given for word in range(len(words))])
        before = files.put(f"{file}.before", _flat(words, is_known))
        registers[file] = _shape(listing, file, words) | {"before": before}
    return registers
