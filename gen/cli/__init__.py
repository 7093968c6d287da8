"""The command line. A command is a module with `run(args, library) -> exit status`."""

from gen.cli.dispatch import main, start

__all__ = ["main", "start"]
