"""A layout's fields to words and pieces, and back."""

from gen.bits.decode import decode
from gen.bits.encode import Segment, encode, joined, segments, starting_point, words_needed
from gen.bits.pieces import cut_words
