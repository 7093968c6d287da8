"""The process's own affairs: its signals and its three streams."""

import os
import signal
import sys
from contextlib import suppress
from typing import Any, NoReturn

STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
SECONDS_TO_CLEAN_UP = 2


def stop(number: int, _: object) -> NoReturn:
    """Unwind, which stops workers and removes scratch files. A second Ctrl-C cannot upset that."""
    for other in STOPS:
        signal.signal(other, lambda *_: None)
    if hasattr(signal, "alarm"):
        signal.alarm(SECONDS_TO_CLEAN_UP)
    raise SystemExit(128 + number)


def take_signals() -> None:
    """Make Ctrl-C and its like unwind the program."""
    for number in STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, stop)


def take_streams() -> None:
    """UTF-8 like the files, whatever the locale; and buffered, since only then is a short write
    an error. A closed stream is left open to nothing, and to write a result there fails."""
    for number, stream in enumerate((sys.stdin, sys.stdout, sys.stderr)):
        if stream is None:
            os.dup2(os.open(os.devnull, os.O_WRONLY if number == 2 else os.O_RDONLY), number)
    text: Any = {"encoding": "utf-8", "errors": "backslashreplace", "closefd": False}
    sys.stdin = sys.stdin or open(0, **text)  # noqa: SIM115
    sys.stdout = open(1, "w", **text)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, **text)  # noqa: SIM115


def drop_unwritten() -> None:
    """Close the streams, or Python would try to write again on its way out, and complain."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.close()
