"""A layout's C header, compiled once, and then held to `encode` and `decode`."""

from fractions import Fraction
from pathlib import Path

from support import run, tool

import gen
from gen.bits import decode, encode

STRICT_C = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsanitize=undefined"]
STRICT_C += ["-fsanitize-undefined-trap-on-error"]
# Reads a trial from each line: -1 and some words, or else a number of fields and each one's values.
DRIVER = """
#include <stdio.h>
#include <string.h>
#include "layout.h"
#define SAY(x) printf("%%.0Lf ", (long double)(x))
#define EACH_WORD for (int n = 0; n < %(size)d; n++)
static long double next(void) { long double x; return scanf("%%Lf", &x) == 1 ? x : -2; }
int main(void) {
    for (int left; (left = (int)next()) != -2; puts("")) {
        uint32_t d[%(size)d] = {0}, e[%(size)d] = {0}, old[%(size)d];
        if (left == -1) {
            EACH_WORD d[n] = (uint32_t)next();
            SAY(%(p)s_check(d));
            %(getters)s
            continue;
        }
        %(p)s_fields v;
        %(p)s_begin(&v);
        %(init)s
        while (left--) {
            int field = (int)next(), count = (int)next(), status = 0;
            long double x = 0;
            uint64_t items[64];
            for (int n = 0; n < count; n++)
                x = next(), items[n] = x < 0 ? (uint64_t)(int64_t)x : (uint64_t)x;
            memcpy(old, d, sizeof d);
            switch (field) { %(cases)s }
            SAY(status), SAY(memcmp(old, d, sizeof d) != 0), (void)items;
        }
        SAY(%(p)s_check(d)), SAY(%(p)s_encode(e, &v));
        EACH_WORD SAY(d[n]);
        EACH_WORD SAY(e[n]);
    }
}
"""


def encoded(layout, values):
    """The words at the layout's largest size; or None if `encode` refuses."""
    try:
        words = encode(layout, values)
    except gen.SpecError:
        return None
    return words + [0] * (layout.sizes[-1] - len(words))


def shuffled(chance, values):
    return dict(chance.sample(list(values.items()), len(values)))


def damaged(chance, words):
    words = list(words)
    words[chance.randrange(len(words))] ^= 1 << chance.randrange(32)
    return words


def is_named(field):
    return str in map(type, field.codes or ())


class Header:
    def __init__(self, layout, *options, compiler="gcc"):
        self.layout, self.size, p = layout, layout.sizes[-1], layout.name
        text = gen.generate(layout, template="c", strict=True)
        self.has_init = f"void {p}_init" in text
        self.fields = [f for f in layout.present if not f.always_derived]
        self.numbers = [f for f in self.fields if not (f.item_bits or f.width > 64 or is_named(f))]
        parts = {
            "p": p,
            "size": self.size,
            "init": f"{p}_init(d);" if self.has_init else "",
            "cases": "\n".join(f"case {n}: {self._calls(f)}" for n, f in enumerate(self.fields)),
            "getters": "".join(
                f"SAY({p}_get_{f.name}(d) * {2**f.fraction_bits});" for f in self.numbers
            ),
        }
        Path("layout.h").write_text(text)
        Path("main.c").write_text(DRIVER % parts)
        run(tool(compiler), *STRICT_C, *options, "main.c", "-o", "main")

    def _calls(self, field):
        p, is_array = self.layout.name, field.item_bits or field.width > 64
        value = "x" if field.fraction_bits else "items, count" if is_array else "items[0]"
        setter = f"status = {p}_set_{field.name}(d, {value});" if self.has_init else ""
        return f"{p}_give_{field.name}(&v, {value}); {setter} break;"

    def _run(self, lines):
        output = run("./main", stdin="\n".join(lines))
        return [list(map(int, line.split())) for line in output.splitlines()]

    def _spelled(self, name, value):
        field = self.layout.fields[name]
        if is_named(field):
            value = field.codes.get(value, 1 << field.width)
        elif field.fraction_bits:
            value = float(Fraction(value))
        elif field.width > 64 and not field.item_bits:
            value = [value >> low & 0xFFFFFFFF for low in range(0, field.width, 32)]
        items = value if isinstance(value, list) else [value]
        return " ".join(map(str, [self.fields.index(field), len(items), *items]))

    def compare(self, trials):
        """For each trial, the field whose setter refused on the way to legal words, if one did."""
        lines = [" ".join([str(len(t)), *map(self._spelled, t, t.values())]) for t in trials]
        return [self._judge(t, said) for t, said in zip(trials, self._run(lines), strict=True)]

    def _judge(self, values, said):
        wanted, count = encoded(self.layout, values), 2 * len(values)
        calls = list(zip(values, said[:count:2], said[1:count:2], strict=True))
        check, status, *words = said[count:]
        assert (None if status else words[self.size :]) == wanted, values
        assert not any(refused and changed for _, refused, changed in calls), values
        if not self.has_init:
            return None
        for n, (name, refused, _) in enumerate(calls):
            if refused:
                assert not encoded(self.layout, dict(list(values.items())[: n + 1])), values
                return name if wanted else None
        if (got := None if check else words[: self.size]) != wanted:
            # Words cannot show a call that changes none of them. For no other may they differ.
            unseen = [name for name, _, changed in calls if not changed]
            tied = [name for name in unseen if self._may_be_overruled(name)]
            rests = ({n: v for n, v in values.items() if n not in lost} for lost in subsets(tied))
            assert got in filter(None, (encoded(self.layout, rest) for rest in rests)), values
        return None

    def _may_be_overruled(self, name):
        return self.layout.fields[name].when or self.layout.fields[name].value

    def compare_with_decode(self, descriptors):
        lines = [" ".join(map(str, [-1, *words])) for words in descriptors]
        for words, (status, *read) in zip(descriptors, self._run(lines), strict=True):
            decoded = decode(self.layout, words)
            assert bool(status) == bool(decoded.problems), (words, decoded.problems)
            for field, number in zip(self.numbers, read, strict=True):
                if field.name in decoded.fields:
                    assert number == decoded.fields[field.name] * 2**field.fraction_bits, words


def subsets(items):
    return [[x for n, x in enumerate(items) if pick >> n & 1] for pick in range(1 << len(items))]
