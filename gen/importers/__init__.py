"""Other formats become a layout. Each reader fills a `Draft`, which is checked and written out."""

from gen.importers.draft import Draft
from gen.importers.rdl import read_rdl
from gen.importers.table import read_table
