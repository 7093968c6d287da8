"""tilegen expands YAML specs into GPU assembly."""

from gen.api import generate
from gen.errors import SpecError
from gen.specs import load

__all__ = ["SpecError", "generate", "load"]
