"""The base of the engine's plain data."""

from dataclasses import dataclass, field
from typing import dataclass_transform


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
class Record:
    """A dataclass that equals only itself, and that mypy keeps from being changed.

    Each method that `dataclass` writes costs time at start-up, so it writes only `__init__`.
    """

    def __init_subclass__(cls, kw_only: bool = False) -> None:
        dataclass(eq=False, repr=False, match_args=False, kw_only=kw_only)(cls)
