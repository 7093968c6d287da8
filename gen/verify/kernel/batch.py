"""The workgroups that run together, and what finds the races between them."""

from collections.abc import Callable

from gen.verify.kernel.launch import Dispatch
from gen.verify.machine import Numbers, Request

Namer = Callable[[str, int], str]  # of a memory's cell


class RaceFinder:
    """It sees each access of one batch. The shadow of global memory outlives it."""

    def __init__(self, dispatch: Dispatch, groups: range) -> None:
        self.dispatch, self.cfg = dispatch, dispatch.program.cfg
        self.groups, self.slots = len(groups), dispatch.slots
        self.first_wave = groups.start * self.slots

    def who(self, wave: int, lane: int | None = None) -> str:
        """A wave of this batch, for a message."""
        return self.dispatch.describe(self.first_wave + wave, lane)

    def thread(self, thread: int) -> str:
        """The same, for a thread."""
        return self.who(*divmod(int(thread), self.dispatch.lanes))

    def see(self, request: Request, cells: Numbers, regions: Numbers | None) -> None:
        """Any access, even to an input."""

    def read(self, request: Request, cells: Numbers, name: Namer) -> None:
        """A load of bytes that may change."""
        raise NotImplementedError

    def write(
        self,
        request: Request,
        cells: Numbers,
        name: Namer,
        changed: Numbers,
        lost: Callable[[], Numbers],
    ) -> None:
        """`changed` says which bytes held another value, and `lost` which now do."""
        raise NotImplementedError
