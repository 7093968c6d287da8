"""The inputs that a contract is tried on. docs/check.md gives the reason for each kind."""

from itertools import islice, product
from math import ceil, log2, prod

import numpy as np

from gen.verify.contract import Contract
from gen.verify.machine import SEED, Numbers, State, indices, integers, mantissa, precision

BLIND_SPOTS = "rounding order, NaNs, denormals and timing"


def fill(
    contract: Contract, state: State, wide_trials: int, rounding_trials: int, extremes: bool = True
) -> None:
    """Give floats values for which every order of summing is exact.

    Integers keep their random bits. The `extremes` come last: all negative, and all ones.
    """
    random = np.random.default_rng(SEED + 1)
    for name in contract.inputs:
        place, form = contract.places[name], contract.places[name].format
        if form.dtype:
            shape = state.read_bits(place).shape
            parts = [integers(form, _width(contract, name), shape, random) for _ in form.parts]
            for part in parts if extremes else ():
                if form.signed:
                    part[..., -2] = -abs(part[..., -2])
                part[..., -1] = 1
            values = parts[0] + 1j * parts[1] if len(parts) == 2 else parts[0]
            state.write(place, values)
        elif extremes:
            values = state.read(place)
            values[..., -2], values[..., -1] = -1 << form.bits - 1, -1
            state.write(place, values)
    wide = wide_inputs(contract)
    for trial in range(wide_trials if wide else 0):
        _fill_wide(contract, state.trial(trial), wide[trial % len(wide)], random)
    narrowed = narrowed_inputs(contract) if rounding_trials else []
    for trial in range(rounding_trials):
        turn, which = divmod(trial, len(narrowed))
        view = state.trial(wide_trials + trial)
        _fill_to_round(contract, view, *narrowed[which], turn % 2 == 0, random)


def wide_inputs(contract: Contract) -> list[str]:
    places = contract.places
    factors = [n for n in contract.inputs if places[n].format.dtype and n not in contract.outputs]
    return [name for name in factors if _can_be_wide(contract, name, factors)]


def _can_be_wide(contract: Contract, name: str, factors: list[str]) -> bool:
    place = contract.places[name]
    return place.format.bits > 8 and all(
        formula.terms == 1
        and formula.degree(factors) == len(factors)
        and all(place.shape[axis] > 1 for axis in contract.summed[output])
        for output, formula in contract.formulas.items()
    )


def _fill_wide(contract: Contract, state: State, name: str, random: np.random.Generator) -> None:
    """Narrow inputs would hide lost precision. So one factor takes every bit of its mantissa,
    for one term of each sum; the other terms and C are 0, and the other factors 1."""
    for other in contract.inputs:
        state.write(contract.places[other], np.full((1, 1), int(other not in contract.outputs)))
    place = contract.places[name]
    sums = [contract.places[output].format for output in contract.outputs]
    width = min(precision(form) for form in (place.format, *sums) if form.dtype)
    values = integers(place.format, width, state.read_bits(place).shape, random)
    _write_one_term(contract, state, name, values, random)


def _write_one_term(
    contract: Contract, state: State, name: str, values: Numbers, random: np.random.Generator
) -> None:
    place, lots = contract.places[name], random.random(values.shape)
    summed = tuple({axis for axes in contract.summed.values() for axis in axes})
    values = values * (lots == lots.max(axis=summed, keepdims=True))
    state.write(place, values * random.choice([1, 1j][: len(place.format.parts)], lots.shape))


def narrowed_inputs(contract: Contract) -> list[tuple[str, int, dict[str, int]]]:
    """Each float input that is finer than an output; that output's mantissa; and values of the
    other inputs that let it through unchanged, so that any right code rounds it just once."""
    found = []
    for output, formula in contract.outputs.items():
        coarse = contract.places[output].format
        for name in contract.meaning.inputs if coarse.dtype and not coarse.ignored else ():
            place = contract.places[name]
            is_finer = place.format.dtype and mantissa(place.format) > mantissa(coarse)
            is_alone = all(place.shape[axis] > 1 for axis in contract.summed[output])
            is_narrowed = is_finer and is_alone and name in formula.expr.names
            if is_narrowed and (others := _letting_through(contract, name)) is not None:
                found.append((name, mantissa(coarse), others))
    return found


def _letting_through(contract: Contract, name: str) -> dict[str, int] | None:
    probe, others = 1.375, [other for other in contract.inputs if other != name]
    choices = [[0] if other in contract.outputs else [0, 1] for other in others]
    for values in islice(product(*choices), 256):
        setting = dict(zip(others, values, strict=True))
        scope = contract.scope | indices(contract.grid)
        scope |= {n: np.full((1, 1), value) for n, value in {**setting, name: probe}.items()}
        results = [np.asarray(f(scope)) for f in contract.formulas.values()]
        # The same digits, at most moved by a power of two.
        digits = {float(d) for r in results for d in np.unique(np.frexp(abs(r) * 1.0)[0])}
        if digits - {0} == {probe / 2}:
            return setting
    return None


def _fill_to_round(
    contract: Contract,
    state: State,
    name: str,
    kept: int,
    others: dict[str, int],
    as_ties: bool,
    random: np.random.Generator,
) -> None:
    """Values from 1 to 2 with more bits than are `kept`: any, or exactly half way."""
    for other, value in others.items():
        state.write(contract.places[other], np.full((1, 1), value))
    place = contract.places[name]
    shape, bits = state.read_bits(place).shape, kept + 1 if as_ties else mantissa(place.format)
    values = (random.integers(1 << bits - 1, 1 << bits, shape) | 1) / (1 << bits - 1)
    signs = random.choice([1, -1][: 1 + place.format.signed], shape)
    _write_one_term(contract, state, name, values * signs, random)


def _width(contract: Contract, name: str) -> int:
    """Half of a sum's range goes to its start, and half to its terms."""
    widths = [precision(contract.places[name].format)]
    floats = [n for n, place in contract.places.items() if place.format.dtype]
    for output, formula in contract.outputs.items():
        form = contract.places[output].format
        if form.dtype and output == name and name not in formula.expr.names:
            widths.append(precision(form) - 1)
        elif form.dtype and name in formula.expr.names:
            degree = contract.formulas[output].degree(floats)
            terms = prod(contract.grid.shape[axis] for axis in contract.summed[output])
            terms *= contract.formulas[output].terms
            terms *= len(form.parts) ** (degree - 1)
            widths.append(max(0, (precision(form) - 1 - ceil(log2(terms))) // degree))
    for formula in contract.meaning.formulas:  # a later one may add it to a sum
        form = contract.places[formula.output].format
        if form.dtype and formula not in contract.outputs.values() and name in formula.expr.names:
            widths.append(precision(form) - 2)
    return min(widths)
