"""Keeps apart the labels of snippets and callees, where one name would be defined twice."""

import re
from collections import Counter

from gen.expand.listing import Line, marked
from gen.model import read_head

WORD = re.compile(r"(?<![\w.$%])[\w.$]+")


def separate_labels(lines: list[Line]) -> None:
    """The outermost, or else the first, keeps the name. A line means the nearest one."""
    defining = [line for line in lines if line.head.label and not line.head.label[0].isdigit()]
    taken = Counter(line.head.label for line in defining)
    names: dict[tuple[object, str], str] = {}
    copies = Counter[str]()
    for line in sorted(defining, key=lambda line: bool(marked(line.point, "labels"))):
        owner, label = next(iter(marked(line.point, "labels")), None), line.head.label
        if taken[label] > 1 and (owner, label) not in names:
            copies[label] += 1
            while copies[label] > 1 and f"{label}_{copies[label]}" in taken:
                copies[label] += 1
            names[owner, label] = f"{label}_{copies[label]}" if copies[label] > 1 else label
    for line in lines if names else ():
        owners = marked(line.point, "labels")

        def nearest(word: re.Match[str], owners: list[object] = owners) -> str:
            return next((names[key] for o in owners if (key := (o, word[0])) in names), word[0])

        lead, operands = (WORD.sub(nearest, part) for part in (line.head.lead, line.operands))
        line.text = lead + line.head.mnemonic + operands
        line.head = read_head(line.text)
