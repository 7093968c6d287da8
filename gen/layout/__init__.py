"""Bitfield layouts: their fields, their words, and the code that builds them."""
