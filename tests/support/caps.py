"""Runs work in a child whose memory and CPU time a blow-up would exhaust."""

import multiprocessing
import re
import resource
from pathlib import Path

from phasewatch.core.errors import PhasewatchError

_MORE_BYTES, _CPU_S = 300 << 20, 15


def capped(work):
    """What `work` returns, or the message with which it refuses."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def run():
        used_kib = re.search(r"VmSize:\s*(\d+)", Path("/proc/self/status").read_text())[1]
        resource.setrlimit(resource.RLIMIT_AS, ((int(used_kib) << 10) + _MORE_BYTES,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (_CPU_S, _CPU_S))
        try:
            sender.send(work())
        except PhasewatchError as error:
            sender.send(str(error)[:2000])

    child = multiprocessing.get_context("fork").Process(target=run, daemon=True)
    child.start()
    child.join(timeout=300)
    assert child.exitcode == 0, "It crashed, or passed its cap."
    return receiver.recv()
