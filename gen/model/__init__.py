"""What a file says, as frozen dataclasses. No later stage reads YAML."""

from gen.model.block import Block, Body, Choice, Pattern
from gen.model.field import Field
from gen.model.isa import Banks, Format, Hazard, Isa, Queue, Side
from gen.model.kernel import Kernel, MemoryDecl, TensorMap
from gen.model.layout import DESCRIPTOR, Layout
from gen.model.load import layout_on, load_block, load_isa, load_layout, load_spec, load_target
from gen.model.meaning import Formula, Meaning, ValueDecl
from gen.model.params import bind_params
from gen.model.row import Branch, Clause, Row
from gen.model.spans import WORD, Span
from gen.model.spec import ArrayDecl, Case, Spec
from gen.model.step import Asm, Call, Drain, Head, Mark, Pack, Set, Step, Use, read_head, walk
from gen.model.target import Packing, RegisterFile, Target
