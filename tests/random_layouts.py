"""Random layouts of every field shape, with values for them."""

from fractions import Fraction

from support import write

from gen.lang import show

CODERS = [
    ("x - 1", "x + 1"),
    ("x + 8", "x - 8"),
    ("x >> 2", "x << 2"),
    ("(x + 4) / 4", "4 * x - 4"),
]
DERIVED = [
    "@ + @",
    "@ * @",
    "@ - @",
    "@ or 3",
    "@ and @",
    "@ // 3",
    "@ % -5 + 5",
    "@ / 2",
    "-@ >> 1",
]
DERIVED += ["min(@, @, 9)", "abs(@)", "@ ^ @", "1 if @ < @ else 2", "@ in [0, 1, 5]", "log2(@ | 1)"]
DERIVED += ["ceil_div(@, 4)", "@ << 2", "7 if @ > 2 else none", "0 < @ <= 9", "[5, 2, 7][@ & 3]"]
ASKING = ["given('a') == given('gated')", "not (given('a') and given('list'))"]
ASKING += ["given('gated') or n0 < 3", "not either or a < 7", "a != 1", "mode or a > 1"]


class RandomLayout:
    """`bits` has each field's bit numbers, the least significant first.

    With `asking`, some fields have no default, and a rule asks whether they were given.
    """

    def __init__(self, chance, head="", asking=False):
        self.chance, self.keys, self.bits, self.integers = chance, {}, {}, []
        self.free = list(range(32 * (chance.randint(2, 5) + 2 * asking)))
        self.add("mode", 1, default=chance.randint(0, 1))
        self.add("enable", 1, value="given('gated')")
        self.add("gated", 5, only_if="enable", default=chance.choice([0, 9]))
        self.add("first", 6, when="not mode", default=chance.randint(0, 9))
        self.bits["second"] = self.bits["first"]
        self.keys["second"] = {**self.keys["first"], "when": "mode", "signed": True}
        self.keys["second"]["default"] = -3
        for n in range(chance.randint(1, 3)):
            self.integers.append(self.add(f"n{n}", chance.randint(2, 5), signed=n == 1))
        for n in range(chance.randint(1, 3)):
            parts = chance.choice(DERIVED).split("@")
            value = "".join(p + chance.choice(self.integers) for p in parts[:-1]) + parts[-1]
            name = self.add(f"d{n}", 7, value=value, signed=chance.random() < 0.5)
            self.integers += [name] * ("none" not in value)
        rules = ["n0 != 3 or mode", *(self.add_asked() if asking else [])]
        while len(self.free) > 12:
            self.add_plain(f"f{len(self.keys)}")
        require = [{"that": that, "message": "broken"} for that in rules]
        names = chance.sample(list(self.keys), len(self.keys))
        fields = "".join(f"\n  {name}: {self.spelled(name)}" for name in names)
        text = f"{head}\nunlisted: reserved\nrequire: {require}\nfields:{fields}"
        self.path = write("t.yaml", text, kind="layout")

    def add(self, name, width, **keys):
        """Takes the lowest free bits, or leaves a hole in them for a later field."""
        hole = self.chance.choice([0, 0, 3]) if len(self.free) > width + 3 else 0
        cut = self.chance.randint(0, width)
        low, high = self.free[:cut], self.free[cut + hole : width + hole]
        self.bits[name] = high + low if self.chance.random() < 0.2 else low + high
        self.free = [bit for bit in self.free if bit not in low + high]
        self.keys[name] = keys
        return name

    def add_asked(self):
        """A pair under one flag, and a list. Returns a rule about them."""
        chance, less_one = self.chance, {"encode": "x - 1", "decode": "x + 1"}
        self.add("either", 1, value="given('a') or given('b')")
        self.add("a", 3, only_if="either", **less_one)
        self.add("b", 3, only_if="either", **chance.choice([less_one, {"min": 1}, {"default": 2}]))
        self.add("has_list", 1, value="given('list')")
        self.add("length", 3, value="len(list) if has_list else 0")
        self.add("item", 1, default=4, choices={4: 0, 8: 1}, only_if="has_list")
        self.add("list", 24, item_bits="item", length="length", only_if="has_list")
        return [chance.choice(ASKING)]

    def add_plain(self, name):
        chance = self.chance
        width = min(chance.choice([3, 4, 9, 16, 31, 32, 40, 64]), len(self.free) - 4)
        encode, decode = chance.choice(CODERS)
        shapes = [{}, {"signed": True}, {"min": 2, "max": 6, "default": 4}, {"choices": [0, 3, 5]}]
        shapes += [{"choices": {"up": 2, "down": 5}, "default": "down"}, {"choices": {4: 0, 8: 1}}]
        if width < 30:
            shapes += [{"encode": encode, "decode": decode, "signed": s} for s in (False, True)]
            shapes += [{"fraction_bits": 2, "signed": s} for s in (False, True)]
        self.add(name, width, **chance.choice(shapes))

    def spelled(self, name):
        runs = []
        for bit in self.bits[name]:
            if runs and runs[-1][1] == bit - 1:
                runs[-1][1] = bit
            else:
                runs.append([bit, bit])
        keys = {"bits": [f"{high}:{low}" for low, high in reversed(runs)]}
        if all(low // 32 == high // 32 for low, high in runs) and self.chance.random() < 0.5:
            keys["word"] = [low // 32 for low, _ in reversed(runs)]
            keys["bits"] = [f"{high % 32}:{low % 32}" for low, high in reversed(runs)]
        return str(keys | self.keys[name])

    def values(self):
        """Now and then one is illegal, or one that has no default is left out."""
        names = [n for n, keys in self.keys.items() if "none" in keys.get("value", "none")]
        return {n: self.value(n) for n in names if self.chance.random() < self.likelihood(n)}

    def likelihood(self, name):
        keys = self.keys[name]
        if "when" in keys or name[0] == "d" or name == "item":
            return 0.2
        is_needed = keys.get("encode") == "x - 1" or keys.get("choices") == {4: 0, 8: 1}
        return 0.95 if is_needed and name[0] == "f" else 0.6

    def value(self, name):
        chance, keys, width = self.chance, self.keys[name], len(self.bits[name])
        strays = chance.random() < 0.04
        if "item_bits" in keys:
            return [chance.randrange(256 if strays else 16) for _ in range(chance.randint(1, 4))]
        if "choices" in keys:
            return (
                1
                if strays and "up" not in keys["choices"]
                else chance.choice(list(keys["choices"]))
            )
        low = -(1 << width - 1) if keys.get("signed") else 0
        low, high = keys.get("min", low), keys.get("max", low + (1 << width) - 1)
        x = chance.choice([low, high, chance.randint(low, high), chance.randint(low, high)])
        if strays and width < 63:
            x = chance.choice([high + 1, low - 1 if low else high + 2])
        if "fraction_bits" in keys:
            return show(Fraction(x, 4) + (Fraction(1, 8) if strays else 0))
        return eval(keys.get("decode", "x"), {"x": x})

    def stored(self, name, value):
        """The bits of a legal value that is given, worked out apart from tilegen."""
        keys = self.keys[name]
        if isinstance(keys.get("choices"), dict):
            return keys["choices"][value]
        x = int(Fraction(value) * 2 ** keys.get("fraction_bits", 0))
        return int(eval(keys.get("encode", "x"), {"x": x})) % 2 ** len(self.bits[name])

    def read(self, name, words):
        return sum((words[bit // 32] >> bit % 32 & 1) << n for n, bit in enumerate(self.bits[name]))
