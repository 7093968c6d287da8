"""A layout's fields to words and pieces, and back."""

from gen.bits.decode import decode, read_words
from gen.bits.encode import Segment, encode, segments, words_needed
from gen.bits.pieces import cut_words
