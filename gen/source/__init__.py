"""YAML with positions: read, upgraded, validated, and merged with its parents."""

from gen.source.data import Fractional, Map, Seq, Spelled, describe, integer, plain, show
from gen.source.extends import extend, merge
from gen.source.folders import SHIPPED, SUFFIXES, TARGETS, is_shipped, shipped
from gen.source.library import Document, Library, Ref, ref_at, stamp
