"""When Python looks for garbage."""

import atexit
import gc

_USUAL_THRESHOLDS = gc.get_threshold()


def collect_rarely() -> None:
    # Searching the libraries' lasting objects for garbage is a quarter of a command's start.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)


def collect_what_is_new() -> None:
    """For a process that goes on running, once all is loaded. It also keeps forks small."""
    gc.freeze()
    gc.set_threshold(*_USUAL_THRESHOLDS)
