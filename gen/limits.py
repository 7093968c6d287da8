"""Bounds on input: far above real use, and low enough that passing one is refused at once."""

FILE_BYTES = 256 * 1024
NESTING = 40  # of YAML collections, and of expressions
STEP_DEPTH = 200  # each loop, `let`, `when` and `use` is a level
STEPS = 20_000  # in a pattern, with its snippets written out
NODES = 20_000  # in one file, an alias counting as all that it stands for
EXTENDS = 16  # files in one chain
CALLS = 8  # blocks that call one another, in a chain
INTEGER_BITS = 1024
TEXT = 2_000  # characters in an expression, a string value or a line of assembly
ITEMS = 10_000  # in a list
ITERATIONS = 250_000  # loop passes in one block, and lines in it
CHARACTERS = 40_000_000  # in the lines of one block
WORK = 20_000_000  # units, to expand one block, to write its waits, or to render it: see work.py
REGISTERS = 65_536  # in a register file that has no `count`
LAYOUT_BITS = 8_192
MODES = 256  # of a layout
SWITCH_BITS = 16  # in the fields that choose a mode together
VARIANTS = 100_000  # in one sweep

POINTS = 100_000_000  # of a `for` in `computes`
WAITED = 50_000  # lines in a block that has `waits: auto`
CHECKED = 250_000  # instructions in one check
THREADS = 1_024  # in a workgroup
KERNEL_BYTES = 16 * 1024 * 1024  # in all the arrays of a kernel that is checked
WAVES = 20_000  # in its launch
RUN = 100_000  # instructions that one wave runs
TRANSFER = 1024 * 1024  # bytes that one instruction moves
RUN_IN_ALL = 10_000_000  # those of all the waves
ASSEMBLY_BYTES = 4 * 1024 * 1024  # in a file given to `check --asm`
ASSEMBLER_SECONDS = 30  # only a clock can bound an outside program
GPU_BYTES = 4 * 1024**3  # in all the arrays of a kernel that is run
LAUNCH_SECONDS = 10  # on a GPU
