"""Reads one kernel of a PTX module that ptxas has accepted."""

import re
from math import prod
from typing import Any

from gen import limits
from gen.analysis import Assembly, Origins
from gen.analysis.syntax.ptx import Ptx
from gen.errors import SpecError
from gen.expand import Listing
from gen.render.kernel import symbol, three

IGNORED = re.compile(
    r'//[^\n]*|/\*.*?\*/|"[^"\n]*"|^[ \t]*\.(?:loc|file|version|target|address_size)\b[^\n]*',
    re.DOTALL | re.MULTILINE,
)
ENTRY = re.compile(r"\.entry\s+([\w$%]+)\s*(?:\(([^()]*)\))?([^{};]*)\{")
OUTER_VARIABLE = re.compile(r"(?:\.extern\s+)?\.shared\s[^;{}]*(?=;)")


def read_module(text: str, listing: Listing, origins: Origins, code: Assembly) -> None:
    """Add the instructions, the settings and the metadata of the listing's kernel to `code`."""
    text = IGNORED.sub(lambda ignored: "\n" * ignored[0].count("\n"), text)
    entries, kernel = {it[1]: it for it in ENTRY.finditer(text)}, listing.body.kernel
    code.kernels = {name: code.kernels.get(name, {}) for name in entries}
    code.instructions, code.is_read_back = [], False
    is_the_one = len(entries) == 1 and kernel and not kernel.name
    name = next(iter(entries)) if is_the_one else symbol(listing)
    if not (entry := entries.get(name)):
        return
    syntax, end = Ptx(listing), _closing_brace(text, entry.end())
    for statement in [*OUTER_VARIABLE.findall(text[: entry.start()]), *(entry[2] or "").split(",")]:
        syntax.declare(" ".join(statement.split()))
    arguments = [name for name, it in syntax.variables.items() if it.space == "param"]
    first = text.count("\n", 0, entry.end()) + 1
    for number, line in enumerate(text[entry.end() : end].split("\n"), first):
        code.instructions += syntax.read(line, origins(number)) if line.strip() else ()
        if len(code.instructions) > limits.CHECKED:
            raise SpecError(f"a check is limited to {limits.CHECKED:,} instructions")
    syntax.link(code)
    is_dynamic = any(syntax.variables[it].is_dynamic for it in syntax.places)
    code.kernels[name] |= {f"{space}_bytes": size for space, size in syntax.sizes.items()}
    code.kernels[name]["has_dynamic_lds"] = is_dynamic
    code.metadata[name] = _metadata(syntax, arguments, entry[3])


def _closing_brace(text: str, start: int) -> int:
    depth = 1
    for brace in re.compile(r"[{}]").finditer(text, start):
        if not (depth := depth + (1 if brace[0] == "{" else -1)):
            return brace.start()
    return len(text)


def _metadata(syntax: Ptx, arguments: list[str], directives: str) -> dict[str, Any]:
    """With the keys of AMD's, and the `.constants` that lie in registers."""
    metadata: dict[str, Any] = {".constants": syntax.constants, ".args": []}
    for name in arguments:
        kind = "pointer" if syntax.variables[name].is_pointer else "by_value"
        place = {".offset": syntax.places[name], ".size": syntax.variables[name].size}
        metadata[".args"].append(place | {".value_kind": kind})
    for directive, numbers in re.findall(r"\.(\w+)\s+(\d[\d,\s]*)", directives):
        sizes = three([int(number) for number in re.findall(r"\d+", numbers)])
        if directive == "maxntid":
            metadata[".max_flat_workgroup_size"] = prod(sizes)
        elif directive in ("reqntid", "reqnctapercluster"):
            metadata[".reqd_workgroup_size" if directive == "reqntid" else ".cluster_dims"] = sizes
    return metadata
