"""Has a stored job planned, and divides it into parts."""

from sqlalchemy.orm import Session

from phasewatch.core.config.policy import GitHubPolicy
from phasewatch.core.config.selection import split
from phasewatch.core.errors import Cancelled
from phasewatch.core.results import Failure
from phasewatch.jobs.history import naming
from phasewatch.jobs.queue import lifecycle
from phasewatch.jobs.queue.attempts import Handler, HeldLease, changing_held
from phasewatch.jobs.service import Service
from phasewatch.report.text_safety import markdown_prose
from phasewatch.store import repositories
from phasewatch.store.history import commits
from phasewatch.store.models import Cause, Job, JobKind, PullRequest
from phasewatch.store.queue import jobs, measure_queue, outbox
from phasewatch.store.queue.leases import Lease
from phasewatch_workers.measure.files.eviction import cache_limit_bytes, trim
from phasewatch_workers.planner import JobPlan, JobRequest, plan_job
from phasewatch_workers.tasks.default_branch import fetch_default_branch
from phasewatch_workers.tasks.remote import Branch, Remote

_MAX_UNMEASURED_STORED = 1000


def _plan(service: Service, holding: HeldLease[Job]) -> None:
    with service.database.reading() as session:
        job = session.get_one(Job, holding.lease.id)
        repository, pull = job.repository, _pull_request_of(session, job)
    refs = (
        [f"refs/heads/{pull.head_branch}"] if pull and pull.head_branch and not pull.is_fork else []
    )
    remote = Remote(service, repository, {job.head_sha: [job.head_ref, *refs]}, holding.cancelled)
    # A worker that only plans has mirrors too.
    trim(service.settings.home, cache_limit_bytes(service.settings.home))
    request = JobRequest(
        clone_url=repository.clone_url,
        head_sha=job.head_sha,
        asked_at=job.created_at,
        base_branch=None if job.kind is JobKind.PUSH else job.base_branch,
        base_sha=job.base_sha,
        options=job.options if job.requested_by or job.custom else None,
        pull_request=pull and pull.number,
        **{name: getattr(pull, name) for name in ("is_fork", "draft", "labels") if pull},
    )

    def may_run_fork(policy: GitHubPolicy) -> bool:
        if pull and policy.forks == "contributors":
            client = service.client(repository)
            return client.can_write(pull.author) or client.has_contributed(pull.author)
        return policy.forks == "always"

    if job.kind is not JobKind.PUSH:
        plan = plan_job(request, remote, may_run_fork=may_run_fork)
    elif (
        job.head_sha in (branch := _place_in_history(service, holding.lease, job, remote)).positions
    ):
        # A backfill reaches commits from before the project had a config.
        plan = plan_job(request, remote, fallback_sha=branch.tip)
    else:
        plan = JobPlan(request=request, skipped_because="The commit is not on the default branch.")
    with changing_held(service, holding.lease) as (session, job):
        now = _pull_request_of(session, job)
        if now and pull and (now.draft, now.labels) != (pull.draft, pull.labels):
            # The event that said so saw a job under way, and left it to us.
            raise Cancelled
        _follow(service, session, job, plan)


def _pull_request_of(session: Session, job: Job) -> PullRequest | None:
    number = job.pr if job.kind is JobKind.PULL_REQUEST else None
    return repositories.pull_request(session, job.repository_id, number)


def _follow(service: Service, session: Session, job: Job, plan: JobPlan) -> None:
    job.base_sha, job.base_trusted = plan.base_sha, plan.base_foreign_to is None
    job.policy, job.warnings = plan.policy, list(plan.warnings)
    if plan.skipped_because:
        advice = " `/perf` measures it anyway." if plan.cause == "policy" else ""
        lifecycle.skip(session, job, Cause(plan.cause), plan.skipped_because + advice)
    elif plan.failure and plan.cause == "mistake" and job.pr:
        lifecycle.skip(session, job, Cause.NOTHING_TO_MEASURE, "The command has a mistake.")
        reply = markdown_prose(plan.failure.message)
        outbox.reply(session, job.repository_id, job.pr, f"job {job.id}", reply)
    elif plan.failure:
        lifecycle.fail(session, job, plan.failure)
    else:
        # Each part builds both sides, so dividing pays only for a large job and idle workers.
        settings, queue = service.settings, measure_queue.snapshot(session)
        workers = measure_queue.workers_seen(session, settings.lease_s)
        busy = len(queue.running) + len(queue.waiting)
        idle = 0 if job.kind is JobKind.PUSH else len(workers) - busy
        parts = max(1, min(idle, len(plan.config.workloads) // settings.workloads_per_part))
        lifecycle.queue_parts(session, job, split(plan.config, parts))


def _place_in_history(service: Service, lease: Lease[Job], job: Job, remote: Remote) -> Branch:
    branch = fetch_default_branch(service, job.repository, remote)
    with service.database.reading() as session:
        stored = commits.stored_shas(session, job.repository_id)
    new = remote.files.describe(_new_commits(branch, job.head_sha, stored))
    with changing_held(service, lease) as (session, _):
        commits.reorder(session, job.repository_id, branch.positions)
        branch.store(session, job.repository_id, new, watched=job.requested_by is None)
    # A backfill would use up the rate limit.
    if job.requested_by is None:
        naming.name_pushed_commit(service, job.repository, job.head_sha)
    return branch


def _new_commits(branch: Branch, sha: str, stored: set[str]) -> list[str]:
    """A pushed commit, and the unmeasured ones between it and those stored, to bisect among."""
    if sha in stored or sha not in branch.positions:
        return []
    places = [branch.positions[each] for each in (*stored, sha) if each in branch.positions]
    unknown = [each for each in branch.chain[min(places) - 1 : max(places)] if each not in stored]
    return list({sha, *unknown[-_MAX_UNMEASURED_STORED:]})


def _give_up(service: Service, lease: Lease[Job], failure: Failure) -> None:
    with changing_held(service, lease) as (session, job):
        lifecycle.fail(session, job, failure)


PLANS = Handler(Job, jobs.due_for_planning, _plan, _give_up)
