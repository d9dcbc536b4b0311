"""Signals that end a training as Ctrl-C does."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Signalled(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.exit_status = 128 + number


@contextmanager
def interruptible() -> Iterator[None]:
    """A scheduler's SIGTERM and a closed terminal's SIGHUP raise `Signalled`, unless the program has other plans."""
    numbers = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    if threading.current_thread() is not threading.main_thread():
        numbers = []

    def interrupt(received: int, _: object) -> None:
        for number in numbers:  # They often come twice, and the second must not cut the saving short.
            signal.signal(number, lambda *_: None)
        raise Signalled(received)

    for number in numbers:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
