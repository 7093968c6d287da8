"""YAML with positions: read, validated, and merged with its parents."""

from gen.source.data import (
    FLAGS,
    FLOAT,
    INTEGER,
    Fractional,
    Map,
    Seq,
    Spelled,
    describe,
    integer,
    plain,
    show,
)
from gen.source.extends import dropped_rules, extend, joined, merge, rules
from gen.source.folders import SUFFIXES, TARGETS, differ, is_shipped, own_target_files, shipped
from gen.source.library import Document, Library, Ref, ref_at, stamp
from gen.source.schema import SHIPPED
