"""YAML with positions: read, validated, and merged with its parents."""

from gen.source.data import FLAGS, INTEGER, Map, Seq, Spelled, describe, integer, plain, show
from gen.source.extends import extend, joined, merge
from gen.source.library import SUFFIXES, TARGETS, Document, Library, Ref, ref_at, shipped
from gen.source.schema import SHIPPED
