"""Expressions: one parser, one walker, and the values that they can use."""

from gen.lang.expr import Expr, Scope, Text, expr_at, expression, expressions, new_scope
from gen.lang.tree import CONSTANTS, Node, fold, parse, split_off_fixed
from gen.lang.values import Value, as_integer, describe, index, loop_items, show
from gen.source.data import assignments
