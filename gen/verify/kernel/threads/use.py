"""One effect of one instruction, with the values of its formulas."""

from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np

from gen.analysis import Op
from gen.verify.machine import Fault, Numbers, Values
from gen.verify.machine.faults import fault_at


class Use:
    """`threads` has the number of each lane and wave, and `running` those that run it."""

    def __init__(self, values: Values, name: str) -> None:
        self.values, self.op, self.waves = values, values.action.op, values.waves
        self.formulas, self.threads = self.op.row.effects[name], values.waves.threads

    @property
    def running(self) -> Numbers:
        return np.asarray(self.threads[self.waves.is_on])

    def __getitem__(self, name: str) -> Any:
        """What is left out is 0. It has the axes of the row's `for` only if it varies along one."""
        value = self.values.of(self.formulas[name]) if name in self.formulas else 0
        if isinstance(value, np.ndarray) and value.ndim > 2 and prod(value.shape[:-2]) == 1:
            return value.reshape(value.shape[-2:])
        return value

    def alike(self, *keys: Any) -> Iterator[tuple[Any, ...]]:
        """The running threads in sets that agree in some values, each set followed by those."""
        is_on = self.waves.is_on & (self["when"] != 0 if "when" in self.formulas else True)
        is_on, *arrays = np.broadcast_arrays(is_on, self.threads, *keys)
        found: dict[tuple[int, ...], list[int]] = {}
        for thread, *key in zip(*(array[is_on].tolist() for array in arrays), strict=True):
            found.setdefault(tuple(key), []).append(thread)
        for values, threads in found.items():
            yield np.array(threads), *values

    def fault(self, message: str, other: Op | None = None) -> Fault:
        return fault_at(self.op, message, other)
