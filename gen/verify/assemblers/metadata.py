"""Reads the metadata of AMD's kernels, as LLVM's tools print it."""

import re
from typing import Any

from ruamel.yaml import YAML

DOCUMENT = re.compile(r"^\s*---\n(amdhsa\..*?)^\.\.\.$", re.DOTALL | re.MULTILINE)


def read_metadata(printed: str) -> dict[str, dict[str, Any]]:
    """By the name of each kernel. The tool has checked it, and has written it out anew."""
    documents = [YAML(typ="safe").load(text) for text in DOCUMENT.findall(printed)]
    return {it[".name"]: it for document in documents for it in document.get("amdhsa.kernels", ())}
