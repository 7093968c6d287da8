"""The `set` step. `reading` makes a term, `selection` finds recipes, and `emission` writes them."""

from gen.expand.arithmetic.emission import Assignment
from gen.expand.arithmetic.selection import Selector
