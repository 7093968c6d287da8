"""tilegen expands YAML specs into GPU assembly."""

from typing import TYPE_CHECKING, Any

from gen.errors import SpecError, SpecWarning

if TYPE_CHECKING:
    from gen.api import check, emulate, generate, kernel, load, run

__version__ = "0.3.0"
__all__ = ["SpecError", "SpecWarning", "check", "emulate", "generate", "kernel", "load", "run"]


def __getattr__(name: str) -> Any:
    """Import the engine on first use, so that the command line can start without it."""
    if name not in __all__:
        raise AttributeError(f"module 'gen' has no attribute '{name}'")
    from gen import api

    return globals().setdefault(name, getattr(api, name))
