"""Compares results with the contract, and isolates the term that is wrong."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

import numpy as np

from gen.analysis import Origin
from gen.errors import Loc, Problem, plural
from gen.record import Record
from gen.verify.block.contract import BlockContract
from gen.verify.contract import Expected, differ
from gen.verify.machine import Fault, Place, Program, Runner, State, operand_words, words_of
from gen.verify.machine.numbers import spelled

PROBE_WORDS = 8_000_000  # memory that isolating a term may take


class Element(Record):
    """One real number of a value."""

    label: str
    place: Place


Point = tuple[int, ...]
Term = tuple[Element, Element]


def wrong_results(
    contract: BlockContract, code: Program, got: State, wanted: Expected
) -> Iterator[Problem]:
    """For each output, its first wrong element, at the lines that write it."""
    for name in contract.outputs:
        place = contract.places[name]
        have, want = got.read(place), wanted.read(place)
        parts = [np.real, np.imag][: len(place.format.parts)]
        wrong = np.stack([differ(part(have), part(want)) for part in parts], axis=-3)
        if not (wrong := wrong & contract.wrong(name, have, wanted)[..., None, :, :]).any():
            continue
        *point, part, lane, trial = map(int, np.argwhere(wrong)[0])
        element = _element(contract, name, tuple(point), part)
        values = [spelled(parts[part](side)[(*point, lane, trial)]) for side in (have, want)]
        values[1] += contract.advice(name, wanted, (*point, lane, trial))
        fault = _isolate(contract, code, name, tuple(point), element, got)
        message = f"{element.label}: {fault or f'is {values[0]}, wanted {values[1]}'}"
        if (count := int(wrong.any(axis=(-2, -1)).sum())) > 1:
            message += f" ({plural(count - 1, 'more element')} wrong)"
        yield _at_writers(message, element.place, code, contract)


def _element(contract: BlockContract, name: str, point: Point, part: int) -> Element:
    place = contract.places[name]
    bit, lane = place.at(tuple(min(p, n - 1) for p, n in zip(point, place.shape, strict=True)))
    form, bit = replace(place.format, complex=False), bit + part * place.format.bits
    lanes = None if place.lane is None else np.array(lane)
    single = Place(form, place.file, np.array(bit), lanes, place.copies)
    return Element(contract.label(name, point, part), single)


def _at_writers(message: str, place: Place, code: Program, contract: BlockContract) -> Problem:
    target, words = contract.listing.target, set(words_of(place))
    writers: dict[Loc, Origin] = {}
    for op in code.cfg.ops.values():
        for role, operand, _ in op.uses:
            touched = words.intersection(operand_words(target, operand))
            if role == "write" and operand.file == place.file and touched:
                writers.setdefault(op.instruction.origin.loc, op.instruction.origin)
    if not writers:
        return Problem(f"{message}; no instruction writes it", contract.meaning.formulas[0].loc)
    first, *others = writers.values()
    return first.problem(message, *(("this line writes it too", other) for other in others[:7]))


def _isolate(
    contract: BlockContract, code: Program, name: str, point: Point, output: Element, like: State
) -> str | None:
    """Zero everything, then set one element of each factor to ±1: one trial for each term."""
    factors = [n for n in contract.inputs if n != name][:2]
    if len(factors) < 2 or not contract.outputs[name].accumulates or contract.tolerances:
        return None
    room = PROBE_WORDS // sum(words[..., 0].size for words in like.words.values())
    terms = list(islice(_terms(contract, name, point, factors), min(room // 3, 1000)))
    signs = [(1, 1), (-1, 1), (1, -1)]
    probes = list(product(signs, terms))
    trials = len(probes) + 2  # and then: nothing set, and the output alone
    start = State({f: np.zeros((*w.shape[:2], trials), np.uint32) for f, w in like.words.items()})
    if enables := contract.listing.isa.enables:
        start.words[enables][:] = like.words[enables][..., :1]
    for other in set(contract.inputs) - {name, *factors}:  # scales, say
        start.write(contract.places[other], np.ones((1, 1)))
    settings = [[(a, x), (b, y)] for (x, y), (a, b) in probes] + [[], [(output, 1)]]
    for trial, setting in enumerate(settings):
        for element, value in setting:
            start.trial(trial).write(element.place, np.full((1, 1), value))

    want = contract.expected(start).read(output.place)[0]
    try:
        Runner(code, start).run()
    except Fault:  # with its counter at 0, a loop may not end
        return None
    have = start.read(output.place)[0]
    if have[-2] != want[-2]:
        return f"is {spelled(have[-2])} when every input is 0, wanted {spelled(want[-2])}"
    for trial in np.flatnonzero(have != want)[:1]:
        coefficients = f"{spelled(have[trial], '+')}, wanted {spelled(want[trial], '+')}"
        if trial >= len(probes):
            return f"its old value has coefficient {coefficients}"
        (x, y), (a, b) = probes[trial]
        if x == y:
            return f"{a.label}·{b.label} has coefficient {coefficients}"
        return f"{a.label}·{b.label} with {(a if x < 0 else b).label} = −1 gives {coefficients}"
    return None


def _terms(contract: BlockContract, name: str, point: Point, factors: list[str]) -> Iterator[Term]:
    """The pairs that belong in this element's sum, and then every other pair."""

    def elements(factor: str, at: Point) -> list[Element]:
        parts = range(len(contract.places[factor].format.parts))
        return [_element(contract, factor, at, part) for part in parts]

    shape, (a, b) = contract.grid.shape, factors
    own = (range(n) if x in contract.summed[name] else [point[x]] for x, n in enumerate(shape))
    for at in product(*own):
        yield from product(elements(a, at), elements(b, at))
    for at_a, at_b in product(*(np.ndindex(contract.places[f].shape) for f in factors)):
        yield from product(elements(a, at_a), elements(b, at_b))
