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
from gen.source.library import (
    SUFFIXES,
    TARGETS,
    Document,
    Library,
    Ref,
    differ,
    is_shipped,
    own_target_files,
    ref_at,
    shipped,
    stamp,
)
from gen.source.schema import SHIPPED
