"""Measures one part of a job."""

import time
from functools import partial

from sqlalchemy.orm import Session

from phasewatch.core.config import Config
from phasewatch.core.config.variants import can_measure
from phasewatch.core.errors import Cancelled, DiskFull, PhasewatchError
from phasewatch.core.results import Failure
from phasewatch.jobs.queue import lifecycle, status, sweeper
from phasewatch.jobs.queue.attempts import Handler, HeldLease, changing_held, note_wait, persist
from phasewatch.jobs.service import Service
from phasewatch.store.history import snapshots
from phasewatch.store.models import Job, Part, StoredRepository
from phasewatch.store.queue import measure_queue
from phasewatch.store.queue.leases import Lease
from phasewatch_workers.measure.files.disk import empty_caches, free_bytes, least_room_bytes
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.host.machine import Machine, default_mounts
from phasewatch_workers.measure.host.workbench import Progress, Tracker
from phasewatch_workers.measure.purpose import JobSettings, Purpose
from phasewatch_workers.measure.session import measure_once
from phasewatch_workers.planner import commits_of
from phasewatch_workers.tasks.journal import Journal
from phasewatch_workers.tasks.remote import Remote


def machine_for(service: Service) -> Machine:
    settings, database_file = service.settings, service.database.file
    hidden = [settings.github_private_key_file, settings.data_home]
    if database_file:
        hidden += [
            database_file.with_name(database_file.name + end) for end in ("", "-wal", "-shm")
        ]
    mounts, kept = default_mounts(), [path for path in hidden if path]
    return Machine.for_service(settings.home, mounts=mounts, hidden=kept, sandbox=settings.sandbox)


def parts_handler(service: Service, worker: str) -> Handler[Part]:
    def due(session: Session) -> list[int]:
        labels, waiting = service.settings.worker_labels, measure_queue.snapshot(session).waiting
        return [entry.part_id for entry in waiting if can_measure(labels, entry.label)]

    return Handler(Part, due, partial(_measure_part, worker=worker, too_little={}), _give_up)


def _measure_part(
    service: Service, holding: HeldLease[Part], worker: str, too_little: dict[int, int]
) -> None:
    """`too_little` has the free bytes with which a part filled this worker's disk."""
    started, journal = time.monotonic(), Journal()
    holding.news = journal.news
    journal.progress(Progress(status.FETCHING, 0, 1))
    with changing_held(service, holding.lease) as (session, part):
        lifecycle.begin_part(session, part, worker)
        job, repository, config_json = part.job, part.job.repository, part.config
    sweeper.update_positions(service)
    if not service.admits(repository):
        raise PhasewatchError("The repository is not in this worker's PHASEWATCH_REPOSITORIES.")
    with service.database.reading() as session:
        known_noise = snapshots.known_noise(session, repository.id)
        known_cuts = snapshots.known_cuts(session, repository.id)
    revisions, home = _revisions(service, repository, job, holding), service.settings.home
    room_bytes = free_bytes(home)
    # Building again in the same room would only empty the caches again.
    if room_bytes < too_little.get(part.id, 0) + least_room_bytes(home):
        raise DiskFull
    if job.summary:
        with changing_held(service, holding.lease) as (session, held):
            note_wait(session, held.job, "")
    settings = JobSettings(
        Purpose.of(revisions),
        fresh=job.requested_by is not None,
        known_noise=known_noise,
        known_cuts=known_cuts,
    )
    config = Config.model_validate_json(config_json)
    tracker = Tracker(journal.progress, journal.log, journal.follow)
    try:
        machine = machine_for(service)
        results = measure_once(config, revisions, machine, settings, tracker, holding.cancelled)
    except DiskFull:
        # Unless somebody else took the room meanwhile.
        too_little[part.id] = min(room_bytes, free_bytes(home))
        empty_caches(home)
        raise
    too_little.pop(part.id, None)
    # The signal that stops us may have killed the build too, which is not the build's fault.
    if holding.cancelled() and any(result.failures for result in results):
        raise Cancelled

    def store() -> None:
        with changing_held(service, holding.lease) as (session, part):
            part.log, part.duration_s = journal.text(), time.monotonic() - started
            lifecycle.finish_part(session, part, results)

    persist(service, store)


def _revisions(
    service: Service, repository: StoredRepository, job: Job, holding: HeldLease[Part]
) -> list[Commit]:
    branch, refs = f"refs/heads/{job.base_branch}", {job.head_sha: [job.head_ref]}
    if job.base_sha:
        refs.setdefault(job.base_sha, [job.options.base or branch])
    remote = Remote(service, repository, refs, holding.cancelled)
    remote.fetch_files(*refs)
    foreign_to = None if job.base_trusted else remote.resolve(branch)
    return commits_of(remote.files, job.head_sha, job.base_sha, job.options, foreign_to)


def _give_up(service: Service, lease: Lease[Part], failure: Failure) -> None:
    with changing_held(service, lease) as (session, part):
        lifecycle.fail_part(session, part, failure)
