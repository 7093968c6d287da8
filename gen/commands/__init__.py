"""One module a command, each with `run(args) -> exit status`. Only the one in use is imported."""
