"""Expressions, and the values that they can use."""

from gen.lang.expr import (
    CONSTANTS,
    CONTEXT_FUNCTIONS,
    Expr,
    Scope,
    Text,
    expr_at,
    expression,
    expressions,
    new_scope,
)
from gen.lang.monitor import Monitor
from gen.lang.values import Value, as_integer, describe, index, loop_items, show
