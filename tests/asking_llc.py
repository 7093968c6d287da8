"""Random straight-line programs, and the waits that llc adds to them."""

import re

from support import attributes, reference, run, tool

PASSES = "si-insert-waitcnts,post-RA-hazard-rec,amdgpu-wait-sgpr-hazards"
REGISTER = re.compile(r"\{([vsa])(\d+)\}")
POOL = {"v": 12, "s": 12, "a": 16}  # few, so that instructions meet


def instruction(target, chance):
    """As assembly, and as machine IR."""
    forms = [form for form in reference("machine_ir")["forms"] if target in form[0].split()]
    _, asm, mir = chance.choice(forms)
    names = []

    def choose(match):
        file, size = match[1], int(match[2])
        first = chance.randrange(0, POOL[file] - size + 1, size)
        names.append("$" + "_".join(f"{file}gpr{first + n}" for n in range(size)))
        return f"{file}[{first}:{first + size - 1}]"

    text = REGISTER.sub(choose, asm)
    if "mfma" in text and overlap_in_part(text):
        return instruction(target, chance)
    return text, mir.format(*names)


def overlap_in_part(text):
    d, c = re.findall(r"a\[(\d+):(\d+)\]", text)
    return d != c and int(d[0]) <= int(c[1]) and int(c[0]) <= int(d[1])


def with_waits(target, programs, *flags):
    """Each program's machine IR, after llc. Its own lines carry their number."""
    functions = [
        f"---\nname: f{n}\nmachineFunctionInfo: {{isEntryFunction: true}}\nbody: |\n  bb.0:\n"
        + "".join(f"    {numbered(line, at)}\n" for at, line in enumerate(lines))
        + "...\n"
        for n, lines in enumerate(programs)
    ]
    cpu, modes = attributes(target)
    options = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={cpu}", f"-run-pass={PASSES}", "-x", "mir"]
    output = run(tool("llc"), *options, *modes, *flags, "-o", "-", stdin="".join(functions))
    bodies = [part.split("\n...")[0] for part in output.split("\nbody:")[1:]]
    return [[line.strip() for line in body.split("\n")[2:] if line.strip()] for body in bodies]


def numbered(line, at):
    return line if line.startswith("bb.") else f"{line}, debug-instr-number {at + 1}"


def added(lines):
    """What llc put before each instruction, by the instruction's position."""
    found, waiting = {}, []
    for line in lines:
        if own := re.search(r"debug-instr-number (\d+)", line):
            if waiting:
                found[int(own[1]) - 1], waiting = waiting, []
        elif not line.startswith(("bb.", "successors")):
            waiting.append(re.split(r",? implicit", line)[0])
    return found


def amounts(target, lines):
    """The same waits, as numbers: wait states, and what each counter may leave."""
    found = {}
    for line in lines:
        name, _, operand = line.partition(" ")
        n = int(operand.split()[-1]) if operand[-1:].isdigit() else 0
        if name in ("S_NOP", "V_NOP_e32"):
            found["states"] = found.get("states", 0) + n + 1
        elif name == "S_WAITCNT":
            vm, lgkm = (
                (n >> 10 & 63, n >> 4 & 63)
                if target == "gfx1100"
                else (n & 15 | n >> 10 & 48, n >> 8 & 63)
            )
            found |= {queue: count for queue, count in (("load", vm), ("lds", lgkm)) if count < 15}
        elif name == "S_WAIT_LOADCNT_DSCNT":
            found |= {"load": n >> 8, "lds": n & 63}
        elif name == "S_WAITCNT_DEPCTR":
            fields = {
                "sa_sdst": n & 1,
                "va_vcc": n & 2,
                "va_sdst": n >> 9 & 7,
                "va_vdst": n >> 12 & 15,
            }
            found |= {field: 0 for field, count in fields.items() if not count}
        else:
            counters = {"LOADCNT": "load", "DSCNT": "lds", "KMCNT": "scalar", "XCNT": "replay"}
            found[counters[name.removeprefix("S_WAIT_")]] = n
    return found
