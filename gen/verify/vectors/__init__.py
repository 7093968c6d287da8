"""Test vectors for the bench of a design: files for $readmemh, with an index."""

from gen.verify.vectors.code import of_code
from gen.verify.vectors.files import Files
from gen.verify.vectors.layout import of_layout
