"""How each instruction set is written: one module each, behind the protocol `Syntax`."""

from typing import Any

from gen.analysis.syntax import amdgpu, ptx, xe
from gen.analysis.syntax.protocol import Syntax, read_listing
from gen.expand import Listing

BY_ASSEMBLER: dict[str, Any] = {"llvm-mc": amdgpu.Amdgpu, "iga64": xe.Xe, "ptxas": ptx.Ptx}


def syntax_of(listing: Listing) -> Syntax:
    """A reader for a listing's lines. It keeps what they declare, so it serves one reading."""
    syntax: Syntax = BY_ASSEMBLER[listing.target.assembler or "llvm-mc"](listing)
    return syntax
