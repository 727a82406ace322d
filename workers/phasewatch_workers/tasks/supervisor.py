"""Runs each queue's worker in a child process, and starts it again if it dies."""

import ctypes
import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Mapping
from multiprocessing.process import BaseProcess

log = logging.getLogger(__name__)

_PR_SET_PDEATHSIG = 1
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
_POLL_S = 0.2
_RESTART_DELAY_S = 1
_STOP_TIMEOUT_S = 8


def supervise(roles: Mapping[str, Callable[[], None]]) -> None:
    """Returns on SIGTERM or SIGINT. It forks, so the caller must have no threads or connections."""
    received: list[int] = []
    for stop_signal in _STOP_SIGNALS:
        signal.signal(stop_signal, lambda number, _frame: received.append(number))
    children: dict[str, BaseProcess] = {}
    while not received:
        for name, run in roles.items():
            if name not in children:
                children[name] = _start(run)
        time.sleep(_POLL_S)
        for name, child in list(children.items()):
            if not child.is_alive() and not received:
                log.error("A worker died", extra={"queue": name, "exit": child.exitcode})
                del children[name]
                time.sleep(_RESTART_DELAY_S)
    _stop(list(children.values()))


def _start(run: Callable[[], None]) -> BaseProcess:
    parent = os.getpid()

    def run_while_parent_lives() -> None:
        for stop_signal in _STOP_SIGNALS:
            signal.signal(stop_signal, signal.SIG_DFL)
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() == parent:
            run()

    child = multiprocessing.get_context("fork").Process(target=run_while_parent_lives)
    child.start()
    return child


def _stop(children: list[BaseProcess]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + _STOP_TIMEOUT_S
    for child in children:
        child.join(max(0, deadline - time.monotonic()))
        child.kill()
