"""The fields of a descriptor that an instruction reads from registers, for its formulas."""

from typing import Any

import numpy as np

from gen.analysis import Op
from gen.bits import decode
from gen.errors import Refused
from gen.expand import Listing
from gen.lang import show
from gen.model import Layout, load_layout
from gen.model.load import overlaid
from gen.source import Ref, is_shipped
from gen.verify.machine.actions import operand_words
from gen.verify.machine.faults import Unmodelled
from gen.verify.machine.numbers import Numbers
from gen.verify.machine.state import State


class Descriptors:
    """Decodes descriptors, each different one once."""

    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self._layouts: dict[str, Layout] = {}
        self._shipped: dict[Layout, Layout] = {}  # the one that each stepping started from
        self._decoded: dict[object, dict[str, Any]] = {}

    def read(self, op: Op, name: str, state: State, active: Numbers) -> dict[str, Any]:
        """A field that differs between the waves is an array."""
        descriptor, listing = op.row.descriptors[name], self.listing
        if (key := descriptor.layout.name) not in self._layouts:
            layout = load_layout(listing.library, descriptor.layout, listing.spec.path)
            self._layouts[key] = overlaid(listing.library, listing.target, layout)
            parents = (path for path in self._layouts[key].lineage if is_shipped(path))
            parent = Ref(str(next(parents, layout.path)))
            self._shipped[self._layouts[key]] = load_layout(listing.library, parent)
        operands = [op.scope[name] for name in descriptor.at if op.scope[name].is_register]
        parts = [state.words[o.file][operand_words(listing.target, o), 0] for o in operands]
        words = np.concatenate(parts)
        words = np.where(active, words, words[:, active][:, :1])  # the others may hold anything
        each = [self._fields(self._layouts[key], tuple(column)) for column in words.T.tolist()]
        if not op.instruction.origin.line:  # the spec's own code has packed this very layout
            self._refuse_old_defaults(op, self._layouts[key], each[0])
        if all(fields is each[0] for fields in each):
            return each[0]
        return {field: np.array([[fields[field] for fields in each]]) for field in each[0]}

    def _refuse_old_defaults(self, op: Op, layout: Layout, fields: dict[str, Any]) -> None:
        """No row knows what a stepping's new field does, or why it has changed a default."""
        before = self._shipped[layout].defaults
        for name, default in layout.defaults.items():
            is_new = before.get(name) != default and not layout.fields[name].conditions
            if (
                is_new
                and default is not None
                and not layout.fields[name].value
                and fields[name] != default
            ):
                message = f"{name} is {show(fields[name])}, where {layout.name} has {show(default)}"
                fault = f"{message} by default, so this may be code for an older layout"
                raise Unmodelled(op.instruction.origin.problem(fault))

    def _fields(self, layout: Layout, words: tuple[int, ...]) -> dict[str, Any]:
        if (layout, words) not in self._decoded:
            decoded = decode(layout, list(words))
            if decoded.problems:
                raise Refused(f"its {layout.name} is illegal: {decoded.problems[0]}")
            fields = {name: value or 0 for name, value in self._shipped[layout].defaults.items()}
            fields |= {name: decoded.fields.get(name) or 0 for name in layout.fields}
            self._decoded[layout, words] = {n: _for_numpy(value) for n, value in fields.items()}
        return self._decoded[layout, words]


def _for_numpy(value: Any) -> Any:
    return np.uint64(value % (1 << 64)).view(np.int64) if isinstance(value, int) else value
