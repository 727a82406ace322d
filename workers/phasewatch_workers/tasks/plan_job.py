"""Plans a job: finds its base and its config, decides whether it runs, and divides it into parts.

This reads from git but runs none of the repository's code, so it need not wait behind measuring.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy.orm import Session

from phasewatch.core.config import CONFIG_FILE, Config
from phasewatch.core.config.policy import GitHubPolicy
from phasewatch.core.config.selection import select, split
from phasewatch.core.errors import Cancelled, ConfigError
from phasewatch.core.results import Failure
from phasewatch.jobs.queue import lifecycle, outbox
from phasewatch.jobs.queue.attempts import FetchFailed, Handler, HeldLease, changing_held
from phasewatch.jobs.service import Service
from phasewatch.report.text_safety import markdown_prose
from phasewatch.store import repositories
from phasewatch.store.history import commits
from phasewatch.store.models import Cause, Job, JobKind, PullRequest
from phasewatch.store.queue import jobs, leases, measure_queue
from phasewatch.store.queue.leases import Lease
from phasewatch_workers.measure.files.eviction import trim
from phasewatch_workers.measure.git.repository import GitError
from phasewatch_workers.measure.sandbox.limits import cache_limit_bytes
from phasewatch_workers.planner import BadRequest, NothingToMeasure, Rules, config_at, is_on_branch
from phasewatch_workers.tasks.remote import Branch, Remote

_MAX_UNMEASURED_STORED = 1000


class _Skip(Exception):
    def __init__(self, cause: Cause, why: str) -> None:
        super().__init__(why)
        self.cause = cause


@dataclass
class _Planner:
    service: Service
    lease: Lease[Job]
    job: Job
    pull: PullRequest | None
    remote: Remote
    base_sha: str | None
    base_trusted: bool = True
    policy: GitHubPolicy | None = None
    warnings: list[str] = field(default_factory=list)

    def plan(self) -> None:
        try:
            config = self._push() if self.job.kind is JobKind.PUSH else self._comparison()
        except _Skip as skip:
            with self._concluding() as (session, job):
                lifecycle.skip(session, job, skip.cause, str(skip))
        except NothingToMeasure as why:
            with self._concluding() as (session, job):
                lifecycle.skip(session, job, Cause.NOTHING_TO_MEASURE, str(why))
        except BadRequest as mistake:
            with self._concluding() as (session, job):
                lifecycle.skip(session, job, Cause.NOTHING_TO_MEASURE, "The command has a mistake.")
                reply = markdown_prose(str(mistake))
                outbox.reply(session, job.repository_id, job.pr or 0, f"job {job.id}", reply)
        except (ConfigError, GitError) as error:
            failure = Failure(
                step="config" if isinstance(error, ConfigError) else "fetch", message=str(error)
            )
            with self._concluding() as (session, job):
                lifecycle.fail(session, job, failure)
        else:
            with self._concluding() as (session, job):
                lifecycle.queue_parts(
                    session, job, split(config, self._part_count(session, config))
                )

    @contextmanager
    def _concluding(self) -> Iterator[tuple[Session, Job]]:
        with self.service.changing(self.job.repository_id) as session:
            job = leases.held(session, self.lease)
            pull = repositories.pull_request(session, job.repository_id, job.pr)
            if (
                pull
                and self.pull
                and (pull.draft, pull.labels) != (self.pull.draft, self.pull.labels)
            ):
                # The event that said so saw a job under way, and left it to us.
                raise Cancelled
            job.base_sha, job.base_trusted = self.base_sha, self.base_trusted
            job.policy, job.warnings = self.policy, self.warnings
            yield session, job

    def _push(self) -> Config:
        sha, repository_id = self.job.head_sha, self.job.repository_id
        branch = Branch(self.remote, self.job.base_branch)
        with self.service.database.reading() as session:
            stored = commits.stored_shas(session, repository_id)
        new = self.remote.mirror.describe(_new_commits(branch, sha, stored))
        with self.service.changing(repository_id) as session:
            leases.held(session, self.lease)
            commits.reorder(session, repository_id, branch.positions)
            branch.store(session, repository_id, new, watched=self.job.requested_by is None)
        if sha not in branch.positions:
            raise NothingToMeasure("The commit is not on the default branch.")
        # A backfill reaches commits from before the project had a config.
        config = config_at(self.remote.mirror, sha) or config_at(self.remote.mirror, branch.tip)
        if config is None:
            raise NothingToMeasure(f"The commit has no {CONFIG_FILE}.")
        return select(config, self.job.options.selection)

    def _comparison(self) -> Config:
        job, mirror = self.job, self.remote.mirror
        rules = Rules(mirror, job.head_sha, job.options, is_asked_for=bool(job.requested_by))
        tip = self.remote.resolve(f"refs/heads/{job.base_branch}", along_with=job.head_ref)
        trusted = rules.base_branch_config(tip)
        self.policy = trusted.github
        self._apply_policy(trusted.github)

        self.remote.get(job.head_sha, _head_refs(job, self.pull))
        merge_base = self._merge_base(tip)
        changed = rules.changed_paths(trusted, merge_base)
        self._require_approval(trusted.github)
        self.base_sha = self._chosen_base() or merge_base
        self.base_trusted = is_on_branch(mirror, self.base_sha, tip)
        self.warnings = rules.warnings(changed)
        return rules.config_to_run(trusted, base_is_on_branch=self.base_trusted)

    def _merge_base(self, tip: str) -> str:
        if self.job.base_sha:
            # A merge group brings its base, which may be an earlier group.
            self.remote.get(self.job.base_sha, ())
            return self.job.base_sha
        return self.remote.mirror.merge_base(tip, self.job.head_sha)

    def _chosen_base(self) -> str | None:
        ref = self.job.options.base
        try:
            return ref and self.remote.resolve(ref)
        except FetchFailed as error:
            raise BadRequest(f"I cannot find the branch, tag or commit `{ref}`.") from error

    def _apply_policy(self, policy: GitHubPolicy) -> None:
        if self.pull is None or self.job.requested_by:
            return
        if why := policy.reason_to_skip(draft=self.pull.draft, labels=self.pull.labels):
            raise _Skip(Cause.POLICY, f"{why} `/perf` measures it anyway.")

    def _require_approval(self, policy: GitHubPolicy) -> None:
        pull = self.pull
        if pull is None or not pull.is_fork or self.job.requested_by or policy.forks == "always":
            return
        if policy.forks == "contributors":
            client = self.service.client(self.job.repository)
            if client.can_write(pull.author) or client.has_contributed(pull.author):
                return
        raise _Skip(
            Cause.NEEDS_APPROVAL, "A fork is measured once someone with write access says `/perf`."
        )

    def _part_count(self, session: Session, config: Config) -> int:
        """Each part builds both sides, so dividing pays only for a large job and idle workers."""
        if self.job.kind is JobKind.PUSH:
            return 1
        settings, queue = self.service.settings, measure_queue.snapshot(session)
        workers = measure_queue.workers_seen(session, settings.lease_s)
        idle = len(workers) - len(queue.running) - len(queue.waiting)
        return max(1, min(idle, len(config.workloads) // settings.workloads_per_part))


def _new_commits(branch: Branch, sha: str, stored: set[str]) -> list[str]:
    """A pushed commit, and the unmeasured ones between it and those stored, to bisect among."""
    if sha in stored or sha not in branch.positions:
        return []
    places = [branch.positions[each] for each in (*stored, sha) if each in branch.positions]
    unknown = [each for each in branch.chain[min(places) - 1 : max(places)] if each not in stored]
    return list({sha, *unknown[-_MAX_UNMEASURED_STORED:]})


def _head_refs(job: Job, pull: PullRequest | None) -> list[str]:
    if pull and pull.head_branch and not pull.is_fork:
        return [job.head_ref, f"refs/heads/{pull.head_branch}"]
    return [job.head_ref]


def _plan(service: Service, holding: HeldLease[Job]) -> None:
    with service.database.reading() as session:
        job = session.get_one(Job, holding.lease.id)
        repository = job.repository
        is_pull_request = job.kind is JobKind.PULL_REQUEST
        pull = (
            repositories.pull_request(session, repository.id, job.pr) if is_pull_request else None
        )
    remote, home = Remote(service, repository), service.settings.home
    # A worker that only plans has mirrors too.
    trim(home, cache_limit_bytes(home))
    _Planner(service, holding.lease, job, pull, remote, job.base_sha).plan()


def _give_up(service: Service, lease: Lease[Job], failure: Failure) -> None:
    with changing_held(service, lease) as (session, job):
        lifecycle.fail(session, job, failure)


PLANS = Handler(Job, jobs.due_for_planning, _plan, _give_up)
