"""Checks a block: its results, its packs and its registers. Start at `run`."""

from gen.verify.block.run import check_block
