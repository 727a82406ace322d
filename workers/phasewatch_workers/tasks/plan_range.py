"""Turns a requested range of commits into jobs: a backfill, or the two ends of a bisection."""

from sqlalchemy import select

from phasewatch.core.errors import InputError
from phasewatch.core.results import Failure
from phasewatch.jobs.queue import lifecycle
from phasewatch.jobs.queue.attempts import FetchFailed, Handler, HeldLease, changing_held
from phasewatch.jobs.service import Service
from phasewatch.report.text_safety import markdown_prose
from phasewatch.store.history import commits
from phasewatch.store.history.shifts import Range
from phasewatch.store.models import ACTIVE, Job, JobKind, JobState
from phasewatch.store.queue import leases, outbox
from phasewatch.store.queue.leases import Lease
from phasewatch_workers.tasks.default_branch import fetch_default_branch
from phasewatch_workers.tasks.remote import Branch, Remote

MAX_COMMITS = 5000


def _plan(service: Service, holding: HeldLease[Range]) -> None:
    with service.database.reading() as session:
        repository = session.get_one(Range, holding.lease.id).repository
    remote = Remote(service, repository, cancelled=holding.cancelled)
    branch = fetch_default_branch(service, repository, remote)
    with service.database.reading() as session:
        asked = session.get_one(Range, holding.lease.id)
        # Fetched again, the branch might have moved past the chain that we have.
        tip = {asked.repository.default_branch: branch.tip}
    ends = (tip.get(name, name) for name in (asked.first, asked.last))
    first, last = sorted(_position(remote, branch, name) for name in ends)
    if last - first >= MAX_COMMITS:
        raise InputError(f"That range has more than {MAX_COMMITS:,} commits. Ask for less.")
    shas = branch.chain[first - 1 : last]
    described = remote.mirror.describe(shas)
    with service.changing(repository.id) as session:
        asked = leases.held(session, holding.lease)
        branch.store(session, repository.id, described, watched=asked.step is None)
        done_or_due = select(Job.head_sha).where(
            Job.repository_id == repository.id,
            Job.kind == JobKind.PUSH,
            Job.state.in_([*ACTIVE, JobState.DONE]),
        )
        covered = set(session.scalars(done_or_due))
        chosen = dict.fromkeys([*shas[:: asked.step or len(shas)], shas[-1]])
        wanted = [sha for sha in chosen if sha not in covered]
        for sha in wanted:
            lifecycle.start_history_job(session, repository, sha)
        asked.first_position, asked.last_position, asked.jobs_started = first, last, len(wanted)
        leases.finish(asked)
        commits.note_change(session, repository.id)


def _position(remote: Remote, branch: Branch, name: str) -> int:
    try:
        sha = name if name in branch.positions else remote.resolve(name)
    except FetchFailed as error:
        raise InputError(f"There is no branch, tag or commit `{name}`.") from error
    if sha not in branch.positions:
        raise InputError(f"`{name}` is not on the default branch's first-parent chain.")
    return branch.positions[sha]


def _give_up(service: Service, lease: Lease[Range], failure: Failure) -> None:
    with changing_held(service, lease) as (session, asked):
        if asked.waiting_pr:
            reply = markdown_prose(failure.message)
            outbox.reply(session, asked.repository_id, asked.waiting_pr, f"range {asked.id}", reply)
        asked.error, asked.waiting_pr = failure.message, None
        leases.finish(asked)


RANGES = Handler(Range, lambda session: leases.due_ids(session, Range), _plan, _give_up)
