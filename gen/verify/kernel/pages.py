"""An array far larger than memory, of which only the pages that are touched exist."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gen.verify.machine import Numbers, distinct

PAGE = 12  # bits of an index


class Paged:
    """It takes arrays of indices, as numpy's own do. `make` gives the items of a new page."""

    def __init__(self, dtype: Any, make: Callable[[Numbers], Numbers] | None = None) -> None:
        self.make, self.items = make, np.zeros(1 << PAGE, dtype)
        self.pages, self.slots = np.array([-1]), np.array([0])  # in order; the first is a blank

    def _places(self, indices: Numbers, adds: bool) -> Numbers:
        pages = indices >> PAGE
        at = np.searchsorted(self.pages, pages, "right") - 1
        if (is_new := self.pages[at] != pages).any():
            if not adds:
                return np.where(is_new, 0, self.slots[at] << PAGE | indices & (1 << PAGE) - 1)
            self._add(distinct(pages[is_new]))
            return self._places(indices, adds)
        return np.asarray(self.slots[at] << PAGE | indices & (1 << PAGE) - 1)

    def _add(self, pages: Numbers) -> None:
        first, end = len(self.pages), len(self.pages) + len(pages)
        if end << PAGE > len(self.items):
            old, self.items = self.items, np.zeros(2 * end << PAGE, self.items.dtype)
            self.items[: first << PAGE] = old[: first << PAGE]
        if self.make:
            indices = (pages[:, None] << PAGE) + np.arange(1 << PAGE)
            self.items[first << PAGE : end << PAGE] = self.make(indices.ravel())
        at = np.searchsorted(self.pages, pages)
        self.pages = np.insert(self.pages, at, pages)
        self.slots = np.insert(self.slots, at, np.arange(first, end))

    def __getitem__(self, indices: Numbers) -> Numbers:
        places = self._places(indices, adds=bool(self.make))
        return np.asarray(self.items[places])

    def __setitem__(self, indices: Numbers, values: Any) -> None:
        places = self._places(indices, adds=True)
        self.items[places] = values


Cells = Numbers | Paged  # an item for each byte of a memory


def zeros(size: int, dtype: Any, is_paged: bool) -> Cells:
    """An item for each of so many bytes."""
    return Paged(dtype) if is_paged else np.zeros(size, dtype)
