"""One module for each outside assembler: run it, and read back what it resolved."""

from gen.analysis import Assembly, Origins
from gen.errors import SpecError
from gen.model import Target
from gen.verify.assemblers import iga64, llvm_mc, ptxas

ASSEMBLERS = {"llvm-mc": llvm_mc.assemble, "iga64": iga64.assemble, "ptxas": ptxas.assemble}


def assemble(text: str, target: Target, origins: Origins) -> Assembly:
    """Run the target's assembler. `origins` leads from its lines to what a person wrote."""
    if not target.assembler:
        raise SpecError(f"to be checked, {target.name} needs 'assembler'", target.loc)
    return ASSEMBLERS[target.assembler](text, target, origins)
