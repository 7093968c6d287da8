"""The files of one set of test vectors."""

import json
from collections.abc import Iterable
from typing import Any

from gen.model import WORD

INDEX = "index.json"


class Files(dict[str, str]):
    """Each file's text, by its name."""

    def put(self, name: str, words: Iterable[int | None], bits: int = WORD) -> str:
        """Add a file for $readmemh, and give its name. None is a word that may hold anything."""
        digits = bits // 4
        lines = ("x" * digits if word is None else f"{word:0{digits}x}" for word in words)
        self[f"{name}.hex"] = "".join(f"{line}\n" for line in lines)
        return f"{name}.hex"

    def indexed(self, index: dict[str, Any]) -> "Files":
        self[INDEX] = json.dumps(index, indent=1, default=float) + "\n"
        return self
