"""Reads a descriptor's words from whatever a debugger, a waveform viewer or a program printed."""

import re
from dataclasses import dataclass
from itertools import pairwise

from gen import limits
from gen.bits.encode import split_words
from gen.errors import SpecError
from gen.model import WORD

COMMENTS = re.compile(r"/\*(?s:.*?)\*/|//.*|#.*|^\(\w*gdb\).*|\ufeff", re.MULTILINE)
# gdb's `info registers` gives a value twice, and its `print` shortens a run and names characters.
REGISTER_LINE = re.compile(r"^(\$?[A-Za-z_]\w*)[ \t]+(0x[0-9a-f]+)(?:[ \t]+(-?\d+))?[ \t]*$", re.M)
XXD_LINE = re.compile(r"^([0-9a-f]{8}):((?: [0-9a-f]{4}(?!\S))++)(?:  .*| ?)$", re.MULTILINE)
REPEATS = re.compile(r"(?<![\w-])(-?\w+) <repeats (\d{1,4}) times>")
DECLARATION = re.compile(r"\A\s*((?:[A-Za-z_][\w:<>,]*\s+)+)\w+\s*(?:\[\w*\]\s*)*=")
TYPE_BITS = re.compile(r"(?:int|\b[ui])(8|16|32|64)(?:_t)?\b")
LABEL = re.compile(
    r"""(?<![^\s,;{]) ( (?:(?i:d?word|dw|reg)\ )?+ [^\s,;{}:=\[]*+ (?:\[[\d:]*+\])?+ )
    [ \t]*+ (?:<[^<>]*+>)?+ [:=]""",
    re.VERBOSE,
)
NUMBER = re.compile(
    r"""(?P<minus>-)? (?: (?P<size>\d{0,4})'s?(?P<base>[hbod]) | (?P<prefix>0x) )?
    (?P<digits>[0-9a-f]+(?:_[0-9a-f]+)*) (?P<suffix>u?l{0,2}u?)""",
    re.VERBOSE | re.IGNORECASE,
)
SURELY_HEX = re.compile(r"[a-fA-F]|^0.|_\d{4}")
GIVE_ORDER = "give --order low if word 0 comes first, or --order high if it comes last"
GIVE_RADIX = "give --radix 10 or --radix 16"
RADIX = {"h": 16, "d": 10, "o": 8, "b": 2}


@dataclass
class Group:
    """The numbers after one label."""

    label: str
    numbers: list[re.Match[str]]
    text: str

    @property
    def is_concatenation(self) -> bool:
        return bool(re.search(r"(?<!')\{", self.text)) and all(n["size"] for n in self.numbers)

    @property
    def may_fall(self) -> bool:
        """A Verilog array, or half a concatenation; or numbers after a range such as [127:0]."""
        ends = re.search(r"(\d{1,9})[:.-]+\w*?(\d{1,9})\W*$", self.label)
        is_verilog = "{" in self.text and any(number["base"] for number in self.numbers)
        is_falling = (ends and int(ends[1]) > int(ends[2])) or is_verilog or "'{" in self.text
        return len(self.numbers) > 1 and bool(is_falling) and not self.is_concatenation

    @property
    def stem(self) -> str:
        return "0x" if self.is_address else re.split(r"[\d\[ ]", self.label.lower())[0]

    @property
    def is_address(self) -> bool:
        return bool(re.fullmatch(r"0x[0-9a-f]+|\d[0-9a-f]{3,}", self.label, re.IGNORECASE))

    @property
    def place(self) -> list[int]:
        """Its first number or address, and then its last if the label is a range."""
        if self.is_address:
            return [int(self.label, 16)]
        return sorted(int(digits[:9]) for digits in re.findall(r"\d+", self.label)[-2:])


@dataclass
class PasteReader:
    """Reads words, or refuses if in doubt. The user may choose `radix`, `order` and `bits`."""

    sizes: list[int]
    radix: int | None
    order: str | None
    bits: int | None
    is_dump: bool  # as opposed to words that are typed as arguments, which are hexadecimal

    def read(self, text: str) -> list[int]:
        if re.match(r"[0-9a-f]{8}:( [0-9a-f]{8})+  +\S", text):
            raise SpecError("`xxd -g4` and `xxd -e` look alike, and differ; paste plain `xxd`")
        text = XXD_LINE.sub(_as_bytes, text.replace("\r", ""))
        if not COMMENTS.sub("", text).strip():  # a simulator's transcript starts each line so
            text = re.sub(r"(?m)^# ", "", text)
        text = REGISTER_LINE.sub(_as_label, COMMENTS.sub(" ", text))
        if _has_offsets(text) and not self.order:
            fix = "put a : after each; or, if they are words, give --order low"
            raise SpecError(f"each line seems to start with its offset; {fix}")
        text = REPEATS.sub(lambda run: f"{run[1]} " * min(int(run[2]), 1024), text, count=256)
        declaration = DECLARATION.match(text) if "{" in text else None
        is_decimal = declaration or re.match(r'\s*(\$\d+ =|\{\s*"words")', text)
        if declaration:
            typed = TYPE_BITS.search(declaration[1].replace("long long", "int64"))
            self.bits, text = self.bits or (typed and int(typed[1])), text[declaration.end() :]
        groups = self._in_order(_groups(text))
        numbers = [number for group in groups for number in group.numbers]
        radix = self.radix or (10 if is_decimal else self._usual_radix(numbers, text))
        if len(numbers) == 1 and (words := self._one_number(numbers[0], radix)):
            return words
        if self.order:
            numbers = numbers[::-1] if self.order == "high" else numbers
        else:
            numbers = [n for g in groups for n in g.numbers[:: -1 if g.is_concatenation else 1]]
            if any(group.may_fall for group in groups):
                raise SpecError(f"these numbers may run either way; {GIVE_ORDER}")
        is_sized = not self.bits and numbers and all(number["size"] for number in numbers)
        bits = WORD if is_sized else self.bits or self._bits_each(groups, numbers, radix)
        whole = total = 0
        for number in numbers:
            width = int(number["size"]) if is_sized else bits
            whole, total = whole | _value(number, radix, width) << total, total + width
            if total > 2 * limits.LAYOUT_BITS:
                raise SpecError(f"a layout is limited to {limits.LAYOUT_BITS:,} bits")
        if total % WORD:
            raise SpecError(f"these {len(numbers)} numbers have {total} bits: no whole words")
        count = total // WORD
        is_padded = bits > WORD and count - 1 in self.sizes and not whole >> WORD * (count - 1)
        return split_words(whole, count - (is_padded and count not in self.sizes))

    def _in_order(self, groups: list[Group]) -> list[Group]:
        if len(groups) < 2 or self.order:
            return groups
        if len({group.stem for group in groups}) > 1 or not all(group.place for group in groups):
            raise SpecError(f"these labels give no order; {GIVE_ORDER}")
        ordered = sorted(groups, key=lambda group: group.place)
        steps = [(b.place[0] - a.place[0], a) for a, b in pairwise(ordered)]
        if groups[0].is_address:
            follow = len({step / len(a.numbers) for step, a in steps}) == 1
        else:
            follow = all(s in (1, len(a.numbers), a.place[-1] - a.place[0] + 1) for s, a in steps)
        if not follow or not all(step for step, _ in steps):
            raise SpecError(f"these labels leave a gap or repeat; {GIVE_ORDER}")
        return ordered

    def _usual_radix(self, numbers: list[re.Match[str]], text: str) -> int:
        """The base of numbers that have no prefix, if something in the text shows it."""
        bare = [n["digits"] for n in numbers if not (n["base"] or n["prefix"])]
        for digits in (d for d in bare if re.fullmatch("0b[01]+", d) and len(d) != 8):
            raise SpecError(f"{digits} may be binary; write 'b{digits[2:]}, or give --radix 16")
        unsure = [digits for digits in bare if len(digits) > 1 and not SURELY_HEX.search(digits)]
        if any(map(SURELY_HEX.search, bare)) and not (unsure and any(n["prefix"] for n in numbers)):
            return 16
        if any(n["suffix"] for n in numbers):  # as in C
            return 10
        if unsure and (self.is_dump or re.search(r"[^\d\s]", text)):
            raise SpecError(f"{unsure[0][:40]} may be decimal or hexadecimal; {GIVE_RADIX}")
        return 16

    def _one_number(self, number: re.Match[str], radix: int) -> list[int] | None:
        """The whole descriptor, with its last word first."""
        value, written = _value(number, radix, WORD * self.sizes[-1]), _width(number, radix)
        if written <= WORD and not number["size"]:
            return None
        if self.sizes[-1] * WORD < written and number["size"]:
            raise SpecError(
                f"this number has {written} bits, and the layout {WORD * self.sizes[-1]}"
            )
        count = next((size for size in self.sizes if size * WORD >= written), self.sizes[-1])
        if written <= (count - 1) * WORD and not self.order:
            fix = "if the rest are leading zeros, give --order high"
            raise SpecError(f"this number has only {written} of {count * WORD} bits; {fix}")
        if not (number["base"] or number["prefix"] or self.order or radix == 10):
            raise SpecError(f"these digits may run either way; {GIVE_ORDER}")
        words = split_words(value, count)
        return words[::-1] if self.order == "low" else words

    def _bits_each(self, groups: list[Group], numbers: list[re.Match[str]], radix: int) -> int:
        """By the addresses; or else as wide as they are written, if that makes a descriptor."""
        first, second, *_ = *groups, None, None
        if first and second and first.is_address and second.is_address:
            bits = 8 * (second.place[0] - first.place[0]) / len(first.numbers)
            if bits in (8, 16, 32, 64) and bits * len(numbers) / WORD in self.sizes:
                return int(bits)
        widest = max((_width(number, radix) for number in numbers), default=0)
        if widest <= WORD and len(numbers) in self.sizes:
            return WORD
        is_even = len({len(number["digits"]) for number in numbers}) == 1
        for bits in (8, 16, 64, 128):
            count = bits * len(numbers) / WORD
            fits = count in self.sizes or (bits == 64 and count - 1 in self.sizes)
            if fits and (WORD < widest <= bits or (widest == bits and is_even)):
                return bits
        if widest <= WORD and 2 * len(numbers) in self.sizes:
            sizes = " or ".join(map(str, self.sizes))
            fix = "for 64-bit values, give --bits 64"
            raise SpecError(f"it has {sizes} words, not {len(numbers)}; {fix}")
        return WORD


def _as_bytes(line: re.Match[str]) -> str:
    """xxd prints bytes in pairs, in the order of memory, and then as text."""
    return f"{line[1]}: {' '.join(re.findall(r'[0-9a-f]{2}', line[2]))}"


def _has_offsets(text: str) -> bool:
    """As od prints them: in the first column, rising evenly from 0, with no colon."""
    rows = [line.split() for line in text.splitlines() if len(line.split()) > 2]
    if len(rows) < 2 or not all(re.fullmatch("(0x)?[0-9a-f]{1,16}", row[0]) for row in rows):
        return False
    words = len(rows[0]) - 1
    spellings = {(step, form) for step in (words, 4 * words) for form in "xdo"}
    firsts = [row[0].removeprefix("0x").lstrip("0") or "0" for row in rows]
    return any(
        firsts == [f"{n * step:{form}}" for n in range(len(rows))] for step, form in spellings
    )


def _as_label(line: re.Match[str]) -> str:
    name, value, again = line.groups()
    is_repeated = again is not None and (int(again[:30]) - int(value, 16)) % (1 << WORD) == 0
    is_name = not re.fullmatch(r"[0-9a-fA-F_]+", name)
    return f"{name} = {value}" if is_repeated or (is_name and again is None) else line[0]


def _groups(text: str) -> list[Group]:
    parts = ["", *LABEL.split(text)]
    groups = []
    for label, values in zip(parts[::2], parts[1::2], strict=True):
        tokens = re.findall(r"[^\s,;{}\[\]()\"]+", values.replace("'{", "{"))
        if tokens:
            groups.append(Group(label.strip('"'), list(map(_number, tokens)), values))
    return groups


def _number(token: str) -> re.Match[str]:
    if binary := re.fullmatch(r"0b([01_]{9,})(\w*)", token):  # a shorter one is hexadecimal too
        token = f"'b{binary[1]}{binary[2]}"
    if number := NUMBER.fullmatch(token):
        return number
    if token.endswith("..."):
        raise SpecError("the debugger cut this short; in gdb, `set print elements 0` shows it all")
    if re.search(r"'\w.*[xz]", token, re.IGNORECASE):
        raise SpecError(f"'{token[:40]}' has unknown bits")
    raise SpecError(f"'{token[:40]}' is not a {WORD}-bit word in hexadecimal")


def _radix(number: re.Match[str], usual: int) -> int:
    return RADIX[number["base"].lower()] if number["base"] else 16 if number["prefix"] else usual


def _magnitude(number: re.Match[str], usual: int) -> int:
    radix, digits = _radix(number, usual), number["digits"]
    is_padded = radix == 10 and not number["base"] and re.match(r"0\d", digits)
    try:
        if not is_padded:
            return int(digits, radix)
    except ValueError:
        pass
    fix = "; if it is hexadecimal, give --radix 16" if radix == 10 else ""
    raise SpecError(f"'{number[0][:40]}' is no {'decimal ' * (radix == 10)}number{fix}")


def _width(number: re.Match[str], usual: int) -> int:
    """How many bits it is written with."""
    radix, digits = _radix(number, usual), number["digits"].replace("_", "")
    written = _magnitude(number, usual).bit_length()
    return int(number["size"] or 0) or (
        written if radix == 10 else len(digits) * (radix.bit_length() - 1)
    )


def _value(number: re.Match[str], usual: int, bits: int) -> int:
    value = _magnitude(number, usual)
    if value >> min(bits, int(number["size"] or bits)):
        is_bare = number["digits"].isdigit() and not (number["base"] or number["prefix"])
        fix = " in hexadecimal; if it is decimal, give --radix 10" * (is_bare and usual == 16)
        raise SpecError(f"'{number[0][:40]}' is not a {number['size'] or bits}-bit word{fix}")
    return -value % (1 << bits) if number["minus"] else value
