"""Keeps Python's garbage collector off the libraries' objects, which stay for good.

Searching them again and again is a quarter or more of a command's start and exit.
"""

import atexit
import gc

_USUAL_THRESHOLDS = gc.get_threshold()


def collect_rarely() -> None:
    """For loading, and for the whole of a command that ends soon."""
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)


def collect_what_is_new() -> None:
    """For a process that goes on running, once all is loaded. It also keeps forks small."""
    gc.freeze()
    gc.set_threshold(*_USUAL_THRESHOLDS)
