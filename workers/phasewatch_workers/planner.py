"""Plans a job, for the service and the Action alike: its base, its config, and whether it runs.

This reads from git, but runs none of the repository's code.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Literal, Protocol

from pydantic import BaseModel

from phasewatch.core.config import CONFIG_FILE, Config
from phasewatch.core.config.file import parse_config
from phasewatch.core.config.globs import matcher
from phasewatch.core.config.policy import GitHubPolicy
from phasewatch.core.config.selection import RunOptions, select
from phasewatch.core.errors import ConfigError, GitHubUnavailable, InputError, PhasewatchError
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import NoteField, Record, Text
from phasewatch.core.results import Failure
from phasewatch_workers.measure.git.mirror import Mirror
from phasewatch_workers.measure.git.repository import Commit, GitError, Repository
from phasewatch_workers.measure.git.sources import matching
from phasewatch_workers.measure.plan.cases import require_distinct_names


class JobRequest(Record):
    """What an event asks for."""

    clone_url: str
    head_sha: str
    asked_at: datetime
    # None for a pushed commit, which is measured alone.
    base_branch: Text | None = None
    # A merge group brings its base, which may be an earlier group.
    base_sha: str | None = None
    pull_request: int | None = None
    is_fork: bool = False
    draft: bool = False
    labels: list[Text] = []
    # Set where somebody asked for the job, as with /perf.
    options: RunOptions | None = None


class JobPlan(BaseModel):
    request: JobRequest
    config: Config = Config()
    base_sha: str | None = None
    # For a base from outside the base branch: that branch's tip.
    base_foreign_to: str | None = None
    policy: GitHubPolicy | None = None
    warnings: list[NoteField] = []
    # With either of these, nothing is measured.
    skipped_because: Text | None = None
    failure: Failure | None = None
    # What stopped it. A mistake is one in the command, not in the repository.
    cause: Literal["nothing-to-measure", "policy", "needs-approval", "mistake"] = (
        "nothing-to-measure"
    )


class GitSource(Protocol):
    """The service keeps whole mirrors. The Action fetches as little as it can."""

    files: Mirror
    history: Mirror

    def resolve(self, ref: str) -> str:
        """The commit that a branch, tag or sha names now, which `history` then has."""

    def fetch_files(self, *shas: str) -> None: ...


class NothingToMeasure(Exception):
    """Its text says why."""


class BadRequest(InputError):
    """A command asks for something that does not exist, or is not allowed."""


def config_at(files: Repository, sha: str) -> Config | None:
    data = files.read_file(sha, CONFIG_FILE)
    return None if data is None else parse_config(data)


def is_on_branch(history: Repository, sha: str, tip: str) -> bool:
    return sha == tip or not history.git("rev-list", "-1", sha, f"^{tip}")


def base_commit(files: Repository, sha: str, options: RunOptions, foreign_to: str | None) -> Commit:
    trusted = foreign_to is None and not options.head_config
    return Commit(files, sha, options.base or "", trusted=trusted, foreign_to=foreign_to)


def commits_of(
    files: Repository, head: str, base: str | None, options: RunOptions, foreign_to: str | None
) -> list[Commit]:
    if base is None:
        return [Commit(files, head, trusted=True)]
    return [base_commit(files, base, options, foreign_to), Commit(files, head)]


def plan_job(
    request: JobRequest,
    source: GitSource,
    *,
    may_run_fork: Callable[[GitHubPolicy], bool] = lambda _: True,
    fallback_sha: str | None = None,
) -> JobPlan:
    """A pushed commit without a config takes that of `fallback_sha`."""
    plan = JobPlan(request=request, base_sha=request.base_sha)
    try:
        if request.base_branch is None:
            config = _config_of_push(source, request.head_sha, fallback_sha)
        else:
            config = _plan_comparison(plan, source, may_run_fork)
        try:
            plan.config = select(config, (request.options or RunOptions()).selection)
        except InputError as error:
            raise BadRequest(error) from error
        _require_distinct_names(plan.config, source.files, plan.base_sha or request.head_sha)
    except NothingToMeasure as why:
        plan.skipped_because = str(why)
    except InputError as error:
        plan.failure = Failure(
            step="fetch" if isinstance(error, GitError) else "config", message=str(error)
        )
        plan.cause = "mistake" if isinstance(error, BadRequest) else plan.cause
    return plan


def _config_of_push(source: GitSource, sha: str, fallback_sha: str | None) -> Config:
    if not sha.strip("0"):
        raise NothingToMeasure("The push deleted a branch.")
    source.fetch_files(sha)
    for each in filter(None, (sha, fallback_sha)):
        if config := config_at(source.files, each):
            return config
    raise NothingToMeasure(f"The commit has no {CONFIG_FILE}.")


def _plan_comparison(
    plan: JobPlan, source: GitSource, may_run_fork: Callable[[GitHubPolicy], bool]
) -> Config:
    request, files = plan.request, source.files
    head, is_asked_for = request.head_sha, bool(request.options)
    options = request.options or RunOptions()
    source.fetch_files(tip := source.resolve(f"refs/heads/{request.base_branch}"))
    trusted = config_at(files, tip) or (Config() if options.head_config else None)
    if trusted is None:
        missing = f"The base branch has no {CONFIG_FILE}."
        if is_asked_for:
            raise ConfigError(f"{missing} `/perf run config=head` tries the pull request's.")
        raise NothingToMeasure(missing)
    plan.policy = trusted.github
    why = plan.policy.reason_to_skip(draft=request.draft, labels=request.labels)
    if why and request.pull_request and not is_asked_for:
        plan.cause = "policy"
        raise NothingToMeasure(why)

    merge_base = request.base_sha or source.history.merge_base(tip, source.resolve(head))
    source.fetch_files(merge_base, head)
    changed = files.changed_paths(merge_base, head)
    if not is_asked_for and changed and trusted.ignores(changed):
        raise NothingToMeasure("It changes only ignored paths.")
    if request.is_fork and not is_asked_for and not may_run_fork(plan.policy):
        plan.cause = "needs-approval"
        raise NothingToMeasure("A fork is measured once someone with write access says `/perf`.")

    plan.base_sha = _chosen_base(source, options.base) if options.base else merge_base
    plan.base_foreign_to = None if is_on_branch(source.history, plan.base_sha, tip) else tip
    if trusted.fetch and options.base and plan.base_foreign_to:
        raise BadRequest(
            f"`{options.base}` is not part of the base branch, and the fetch step would "
            "run its code with a network. Choose a base that is."
        )
    trusted = _with_allowed_manifests(trusted, plan, changed)
    if options.head_config:
        if (own := config_at(files, head)) is None:
            raise ConfigError(f"The pull request has no {CONFIG_FILE}.")
        return own.confined_by(trusted)
    # The config may be a link to another file.
    if any(path.endswith(".toml") for path in changed):
        problem = _config_problem(files, head)
        if problem and (CONFIG_FILE in changed or not _config_problem(files, merge_base)):
            plan.warnings.append(NoteKind.BROKEN_HEAD_CONFIG.note(error=problem))
    return trusted


def _with_allowed_manifests(config: Config, plan: JobPlan, changed: list[str]) -> Config:
    """A merge group may hold a fork's code. `/perf` approves code for a sandbox, not a network."""
    fetch, request = config.fetch, plan.request
    is_own_branch = request.pull_request is not None and not request.is_fork
    if fetch is None or fetch.manifests_from_forks or is_own_branch:
        return config
    touched = (
        each for each in fetch.manifests if any(map(matcher([each], folders=False), changed))
    )
    if glob := next(touched, None):
        source = "a fork" if request.is_fork else "the merge queue"
        plan.warnings.append(NoteKind.MANIFESTS_NOT_TAKEN.note(glob=glob, source=source))
    return config.model_copy(update={"fetch": fetch.model_copy(update={"manifests": ()})})


def _chosen_base(source: GitSource, ref: str) -> str:
    try:
        source.fetch_files(sha := source.resolve(ref))
    except GitHubUnavailable:
        raise
    except PhasewatchError as error:
        raise BadRequest(f"I cannot find the branch, tag or commit `{ref}`.") from error
    return sha


def _config_problem(files: Repository, sha: str) -> InputError | None:
    try:
        config_at(files, sha)
    except InputError as error:
        return error
    return None


def _require_distinct_names(config: Config, files: Repository, sha: str) -> None:
    """Here, since the two workloads may go to different workers."""
    if any(each.files for each in config.workloads):
        paths = files.git("ls-tree", "-r", "-z", "--name-only", "--full-tree", sha).split("\0")
        require_distinct_names(
            config, lambda each: matching(paths[:-1], each.files, "files", folders=False)
        )
