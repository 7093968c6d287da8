"""One module for each outside assembler: run it, and read back what it resolved."""

from gen.analysis import Assembly, Origins
from gen.errors import SpecError
from gen.expand import Listing
from gen.verify.assemblers import iga64, llvm_mc, ptxas, raw_words
from gen.verify.assemblers.ptx_module import read_module

ASSEMBLERS = {"llvm-mc": llvm_mc.assemble, "iga64": iga64.assemble, "ptxas": ptxas.assemble}
MACHINE_CODE = {"llvm-mc": llvm_mc.machine_code, "iga64": iga64.machine_code}


def assemble(text: str, listing: Listing, origins: Origins) -> Assembly:
    """Run the target's assembler. `origins` leads from its lines to what a person wrote."""
    if not (target := listing.target).assembler:
        raise SpecError(f"to be checked, {target.name} needs 'assembler'", target.loc)
    if target.assembler == "llvm-mc" and llvm_mc.can_read_back(target):
        return raw_words.assemble(text, listing, origins)
    code = ASSEMBLERS[target.assembler](text, target, origins)
    if target.assembler == "ptxas" and listing.memory and not code.problems:
        read_module(text, listing, origins, code)
    return code
