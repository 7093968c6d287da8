"""Plans the inputs that a contract is tried on. docs/check.md gives the reason for each kind.

Without a tolerance, right code rounds at most once in each, so its results can be compared exactly.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, product
from math import ceil, floor, frexp, log2, prod
from typing import NamedTuple

import numpy as np

from gen.lang import Node, fold
from gen.model import Format
from gen.verify.contract import Contract
from gen.verify.machine import SEED, Numbers, State, indices, mantissa, numbers

BLIND_SPOTS = "rounding order, NaNs, denormals and timing"
FRACTION_BITS = 2  # of a plain input
EXPONENT_BITS = 5  # of one that exp2 may take: more would overflow, and hide everything
TESTS = ("<", "<=", ">", ">=", "==", "!=", "if", "not", "min", "max", "abs", "log2")
SPREADS = ("even", "small", "high", "low")  # how the trials of a tolerance draw from a range
USUAL, LARGE = 4, 128  # the ends of a range that is not given; e ** LARGE overflows f32
REACHED = 1 << 14  # it is widened to pass a clamp's bound of up to this, which f16 can
Extent = tuple[int, int]  # a number is at most 2 ** first, and a multiple of 2 ** -second


class Special(NamedTuple):
    """A trial in which some inputs are constants, and others have long mantissas in one term."""

    constants: dict[str, complex]
    lengths: Mapping[str, tuple[int, ...]]  # each element takes one of these
    apart: int = 0  # if not 0, a second term is up to so many bits smaller, and the sum must round
    spread: str = ""  # or else all are drawn from their ranges
    rises: int = 0  # if not 0, they are negative and rise along each reduction; or the reverse
    shrunk: tuple[str, ...] = ()  # these are often zero, and as integers of any length


class Trials:
    """So many plain trials; a quarter as many of each special kind; and two of extremes."""

    def __init__(self, contract: Contract | None, plain: int) -> None:
        self.contract, self.random = contract, np.random.default_rng(SEED + 1)
        self.kinds: list[Special | None] = [None] * plain
        self.widths = _exact_widths(contract) if contract else {}
        if contract and contract.tolerances:
            repeats = plain * 4 if plain > 2 else 1
            self.kinds = [Special({}, {}, spread=spread) for spread in SPREADS * repeats]
        elif contract:
            self.kinds += list(_specials(contract, self.widths)) * ceil(plain / 4)
            self.kinds += list(_near_zero(contract)) * plain
            self.kinds += _extremes(contract) if plain > 1 else ()
        nodes = contract.meaning.nodes if contract else ()
        if any(node.op == "over" and node.value[0] != "sum" for node in nodes):
            self.kinds += [Special({}, {}, rises=step) for step in (1, -1)]

    def __len__(self) -> int:
        return len(self.kinds)

    def fill(self, state: State, first: int = 0) -> None:
        """Make the waves of a random state the trials from `first` on. Integers keep their bits."""
        if not (contract := self.contract):
            return
        for name, place in contract.places.items():
            if name in self.widths or name in contract.ranges:
                state.write(place, self.draw(name, state.read_bits(place).shape))
            elif place.copies:
                state.write(place, state.read(place))
        for wave, special in enumerate(self.kinds[first : first + state.waves]):
            if special:
                own = state.trial(wave)
                plain = own.copy() if contract.ranges else None
                self._special(contract, own, special)
                if plain and not (special.spread or _into_ranges(contract, own)):
                    for file, words in plain.words.items():
                        own.words[file][:] = words

    def draw(self, name: str, shape: tuple[int, ...], spread: str = SPREADS[0]) -> Numbers:
        """Values for a float input, or for one with a range."""
        assert self.contract
        form, ends = self.contract.places[name].format, self.contract.ranges.get(name)
        if not form.dtype:
            assert ends
            most = (1 << form.bits - form.signed) - 1
            least, most = max(ceil(ends[0]), -(most + 1) * form.signed), min(floor(ends[1]), most)
            dtype = np.int64 if form.signed else np.uint64
            return np.asarray(self.random.integers(min(least, most), most, shape, dtype, True))
        if self.contract.tolerances:
            ends = ends or _usual_range(self.contract, name)
            parts = [self._spread(ends, shape, spread) for _ in form.parts]
        else:
            parts = [self._plain(form, self.widths.get(name, 1), shape, ends) for _ in form.parts]
        return parts[0] + 1j * parts[1] if form.complex else parts[0]

    def _spread(self, ends: list[float], shape: tuple[int, ...], spread: str) -> Numbers:
        (least, most), random = ends, self.random
        quarter, nearest_zero = (most - least) / 4, min(max(0, least), most)
        ranges = {"high": (most - quarter, most), "low": (least, least + quarter)}
        low, high = ranges.get(spread, ends)
        values = random.uniform(low, high, shape)
        if spread == "small":  # each of twelve powers of two is as likely
            scales = 2 ** random.uniform(0, 12, shape)
            return np.asarray(nearest_zero + (values - nearest_zero) / scales)
        return np.where(random.random(shape) < 1 / 32, random.choice([low, high], shape), values)

    def _plain(
        self, form: Format, width: int, shape: tuple[int, ...], ends: list[float] | None
    ) -> Numbers:
        """Never zero, and up to 2 ** width of their smallest step. A range comes before that."""
        if ends:
            step = 1 / (1 << _fraction_bits(form, ends))
            least, most = ceil(ends[0] / step), floor(ends[1] / step)
            nearest = min(max(0, least), most)
            least, most = max(least, nearest - (1 << width)), min(most, nearest + (1 << width))
            steps = np.floor(self.random.uniform(min(least, most), most + 1, shape))
            return np.asarray(np.clip(steps * step, ends[0], ends[1]))
        if form.bits > 8:
            steps = self.random.integers(1, 1 << width, shape, endpoint=True)
            return np.asarray(steps * self.random.choice([1, -1], shape) / (1 << FRACTION_BITS))
        every = numbers.decode(form, np.arange(1 << form.bits, dtype=np.uint64))
        usable = (every == np.round(every)) & (every != 0) & (abs(every) <= 1 << width)
        return np.asarray(self.random.choice(every[usable], shape))

    def _special(self, contract: Contract, state: State, special: Special) -> None:
        random, summed = self.random, _summed_axes(contract)
        for name in self.widths if special.spread else ():
            place = contract.places[name]
            state.write(place, self.draw(name, state.read_bits(place).shape, special.spread))
        for name in contract.inputs if special.rises else ():
            values = state.read(place := contract.places[name])
            state.write(place, _sorted(contract, name, values, special.rises))
        for name, value in special.constants.items():
            state.write(contract.places[name], np.full((1, 1), value))
        for place in map(contract.places.__getitem__, special.shrunk):
            values = state.read(place)
            if not place.format.dtype:
                values = values >> random.integers(place.format.bits, size=values.shape)
            state.write(place, values * (random.random(values.shape) > 0.25))
        for name, lengths in special.lengths.items():
            place = contract.places[name]
            lots = random.random(shape := state.read_bits(place).shape)
            bits = random.choice(lengths, shape)
            values = (random.integers(1 << bits - 1, 1 << bits) | 1) / (1 << bits - 1)
            terms = values * (lots == lots.max(summed, keepdims=True))
            if special.apart:  # half of the second terms make a tie
                smaller = values / 2.0 ** random.integers(1, special.apart + 1, shape)
                smaller[random.random(shape) < 0.5] = 2.0**-special.apart
                terms += smaller * (lots == lots.min(summed, keepdims=True))
            terms *= 2.0 ** (special.apart // 2)
            turns = [1, -1, 1j, -1j][: 4 if place.format.complex else 1 + place.format.signed]
            state.write(place, terms * random.choice(np.array(turns), shape))


def _sorted(contract: Contract, name: str, values: Numbers, step: int) -> Numbers:
    """So that the greatest and the least lie at the ends, and 0 is neither."""
    if contract.places[name].format.signed and name not in contract.ranges:
        values = -step * abs(values)
    for axis in map(list(contract.grid.axes).index, sorted(contract.meaning.reduced)):
        values = step * np.sort(step * values, axis)
    return values


def _into_ranges(contract: Contract, state: State) -> bool:
    """Halve the floats that lie outside their range. False if some input still does."""
    for name, (least, most) in contract.ranges.items():
        values = state.read(place := contract.places[name])
        if place.format.dtype and not place.format.complex and least <= 0 <= most and least < most:
            values = values if least < 0 < most else abs(values) * np.sign(least + most)
            excess = abs(values).max() / min(filter(None, (-least, most)))
            state.write(place, values := values / 2 ** ceil(log2(max(excess, 1))))
        if (values.real < least).any() or (values.real > most).any():
            return False
    return True


def _fraction_bits(form: Format, ends: list[float] | None) -> int:
    """Those of a plain input. A narrow range needs more, to hold several values."""
    span = ends[1] - ends[0] if ends else 0
    return max(FRACTION_BITS, ceil(log2(8 / span)) if span else 0) * (form.bits > 8)


def _usual_range(contract: Contract, name: str) -> list[float]:
    """Large, if it alone feeds a function that can overflow; and within what its type holds."""
    growing = [n for n in contract.meaning.nodes if n.op in ("exp", "exp2", "tanh", "erf")]
    fed = [{it.value for it in n.nodes() if it.op == "name"} & {*contract.inputs} for n in growing]
    form, most = contract.places[name].format, LARGE if {name} in fed else USUAL
    bounds = (it for n in contract.meaning.nodes if n.op in TESTS for it in n.args)
    constants = [n.value for it in bounds for n in it.nodes() if n.op in ("constant", "fraction")]
    most = max([most, *(2 * it for it in constants if it <= REACHED)])
    most = min(most, USUAL) if form.bits <= 8 else most
    return [-most if form.signed else 1 / most, most]


def _extremes(contract: Contract) -> list[Special]:
    """The most negative integers, and then all ones, with floats of −1 and then 1."""
    forms = {name: contract.places[name].format for name in contract.inputs}
    floats = {name: -1 - 1j if form.signed else 1 for name, form in forms.items() if form.dtype}
    least: dict[str, complex] = {name: -1 << form.bits - 1 for name, form in forms.items()}
    ones: dict[str, complex] = dict.fromkeys(forms, -1) | dict.fromkeys(floats, 1 + 1j)
    return [Special(least | floats, {}), Special(ones, {})]


def _near_zero(contract: Contract) -> Iterator[Special]:
    """A test, a clamp or an added constant shows best near zero. No divisor gets such values."""
    nodes = contract.meaning.nodes
    divisors = [node.args[1] for node in nodes if node.op in ("/", "//", "%")]
    kept = {node.value for divisor in divisors for node in divisor.nodes()}
    kept |= {n for n, it in contract.places.items() if it.format.dtype and it.format.bits <= 8}
    added = {term.op for node in nodes if node.op in ("+", "-") for term in node.args}
    if any(node.op in TESTS for node in nodes) or added & {"constant", "fraction"}:
        yield Special({}, {}, shrunk=tuple(name for name in contract.inputs if name not in kept))


def _specials(contract: Contract, floats: Iterable[str]) -> Iterator[Special]:
    """Plain inputs are short, and would hide a loss of precision or a wrong rounding."""
    places, formulas = contract.places, contract.meaning.formulas
    outputs = [places[name].format for name in contract.outputs if places[name].format.dtype]
    kept = min(map(mantissa, outputs), default=64)
    widest = max((mantissa(it.format) for it in places.values() if it.format.dtype), default=0)
    nodes = contract.meaning.nodes
    adds = len(formulas) > 1 or any(node.op in ("+", "-") for node in nodes)
    passing: dict[str, dict[str, complex]] = {}  # those used once, whose digits reach an output
    for name in floats:
        uses, bits = nodes.count(Node("name", (), name)), mantissa(places[name].format)
        sums = [f.output for f in formulas if f.accumulates and name in f.expr.names]
        is_common = any(places[name].shape[a] == 1 for n in sums for a in contract.summed[n])
        if not uses or contract.meaning.reduced or is_common:
            continue  # it cannot leave out all the terms of a sum but one
        if (others := _letting_through(contract, name, 1)) is not None and uses == 1:
            passing[name] = others
        elif others is None and uses == 1 and not adds:
            bits, others = min(bits, kept), {n: n not in contract.outputs for n in contract.inputs}
        elif others is None and uses > 1:  # of a power, only the last product may round
            others = _letting_through(contract, name, uses)
            bits = min(bits, widest // (uses - (kept == widest)))
        if others is not None and places[name].format.bits > 8:
            yield Special(others, {name: (bits, min(bits, kept + 1))})  # any digits, or a tie
    if passing and any(form.bits < 32 for form in outputs):
        (name, others), *partners = passing.items()
        if any(places[name].shape[axis] > 1 for axis in _summed_axes(contract)):
            yield Special(others, {name: (min(kept, mantissa(places[name].format)),)}, apart=kept)
        elif partners:  # a factor, if there is one
            partner = max(dict(partners), key=lambda other: bool(others[other]))
            most = max(kept, widest // 2)  # their product is exact before it is narrowed
            both = {n: (min(most, mantissa(places[n].format)),) for n in (name, partner)}
            yield Special(others, both)


def _summed_axes(contract: Contract) -> tuple[int, ...]:
    return tuple({axis for axes in contract.summed.values() for axis in axes})


def _letting_through(contract: Contract, name: str, power: int) -> dict[str, complex] | None:
    """Zeros and ones for the other inputs, with which a power of this one reaches an output."""
    probe, others = 1.375, [other for other in contract.inputs if other != name]
    choices = [[0, 1] if other in contract.meaning.inputs else [0] for other in others]
    for values in islice(product(*choices), 256):
        setting: dict[str, complex] = dict(zip(others, values, strict=True))
        inputs = {n: np.full((1, 1), value) for n, value in {**setting, name: probe}.items()}
        results = contract.results(contract.scope | indices(contract.grid) | inputs, sums=False)
        digits = np.concatenate([np.frexp(abs(r) * 1.0)[0].ravel() for r in results.values()])
        if set(np.unique(digits).tolist()) - {0} == {frexp(probe**power)[0]}:
            return setting
    return None


def _exact_widths(contract: Contract) -> dict[str, int]:
    """For each float input, as many bits as leave every partial result exact."""
    widths = {name: 0 for name in contract.inputs if contract.places[name].format.dtype}
    has_exp = any(node.op == "exp2" for node in contract.meaning.nodes)
    for width, name in product(range(1, EXPONENT_BITS + 1 if has_exp else 54), widths):
        fits = widths[name] == width - 1 and width <= _precision(contract.places[name].format)
        if fits and _is_exact(contract, widths | {name: width}):
            widths[name] = width
    return widths


def _precision(form: Format) -> int:
    """Every integer up to 2 ** precision is exact; for a format of exponents, every power."""
    return 3 if form.bits <= 8 else mantissa(form)


def _is_exact(contract: Contract, widths: dict[str, int]) -> bool:
    places, ranges = contract.places, contract.ranges
    fractions = {name: _fraction_bits(places[name].format, ranges.get(name)) for name in widths}
    extents = {name: (widths[name] - bits, bits) for name, bits in fractions.items()}

    def apply(node: Node, *args: Extent | None) -> Extent | None:
        """None for an integer that varies, whose size is unknown."""
        args = args[1:] if node.op == "if" else args
        value = contract.scope.get(node.value) if node.op == "name" else node.value
        if node.op == "name" and node.value in contract.places:
            return extents.get(node.value)
        if node.op in ("name", "constant") and isinstance(value, int):
            return (abs(value) - 1).bit_length(), 0
        if isinstance(value, float):
            numerator, denominator = value.as_integer_ratio()
            return numerator.bit_length() - (low := denominator.bit_length() - 1), low
        if not (known := [arg for arg in args if arg]):
            return None
        highs, lows = zip(*known, strict=True)
        if node.op == "over" and node.value[0] == "sum":
            terms = prod(len(contract.grid.axes[name]) for name in node.value[1:])
            return highs[0] + ceil(log2(terms)), lows[0]
        if node.op == "/":
            return highs[0], lows[0] + highs[-1]
        high, low = (sum(highs), sum(lows)) if node.op == "*" else (max(highs), max(lows))
        return high + (node.op in ("+", "-") or (form.complex and node.op == "*")), low

    for formula in contract.meaning.formulas:
        form = contract.places[formula.output].format
        high, low = fold(formula.expr.tree, apply) or (0, 0)
        if formula.accumulates:
            terms = prod(contract.grid.shape[axis] for axis in contract.summed[formula.output])
            sums = (high + ceil(log2(terms)), low), extents.get(formula.output)
            high, low = apply(Node("+"), *sums) or (0, 0)
        if form.dtype and high + low > _precision(form):
            return False
        extents[formula.output] = high, low
    return True
