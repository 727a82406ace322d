"""Measuring for callers that have no queue to try again for them: commands, and Python scripts."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from phasewatch.core.config import Config
from phasewatch.core.errors import DiskFull, PassingFault
from phasewatch.core.results import Failure, RevisionResult
from phasewatch_workers.measure.files.disk import empty_caches
from phasewatch_workers.measure.git.repository import Revision
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.host.workbench import Tracker
from phasewatch_workers.measure.purpose import JobSettings, Purpose
from phasewatch_workers.measure.session import measure_once
from phasewatch_workers.measure.sides import results_of, sides_of

_WAITS_S = (1, 4)


def measure(
    config: Config,
    revisions: Sequence[Revision],
    machine: Machine,
    settings: JobSettings | None = None,
    tracker: Tracker | None = None,
    cancelled: Callable[[], bool] = lambda: False,
) -> list[RevisionResult]:
    """One result for each revision. The first is the base, and supplies {inputs}.

    Failed builds and workloads are part of the results, and so is a fault of the machine that
    lasts through three tries.
    """
    settings, tracker = settings or JobSettings(Purpose.of(revisions)), tracker or Tracker()
    attempt = partial(measure_once, config, revisions, machine, settings, tracker, cancelled)
    for wait_s in _WAITS_S:
        try:
            return attempt()
        except PassingFault as fault:
            tracker.log(f"{fault} Trying again.")
            if isinstance(fault, DiskFull):
                empty_caches(machine.home)
                break
            time.sleep(wait_s)
    try:
        return attempt()
    except PassingFault as fault:
        sides, failure = sides_of(revisions), Failure(step="service", message=str(fault))
        return results_of(sides, [(side, failure) for side in sides], config, tracker)
