"""Finds the base and the config, and fetches all that needs the token. Runs none of the code.

It uses mirrors of its own, so it does not matter how the workspace was checked out, or whether.
"""

from contextlib import suppress

from phasewatch.core.config import CONFIG_FILE, Config
from phasewatch.core.config.selection import RunOptions, select
from phasewatch.core.errors import InputError, MeasurementError
from phasewatch.core.results import Failure
from phasewatch_cli.action.job import ActionJob
from phasewatch_cli.action.plans import Plan, Request
from phasewatch_cli.action.triggers import request_of
from phasewatch_workers.measure.git.checkout import Checkouts
from phasewatch_workers.measure.git.mirror import Mirror, absolute_url
from phasewatch_workers.measure.git.repository import GitError
from phasewatch_workers.measure.git.revisions import Commit
from phasewatch_workers.planner import NothingToMeasure, Rules, base_commit, config_at, is_on_branch

# A cache that a comment's run saved would be the default branch's, which every run reads.
_EVENTS_THAT_SAVE_THE_CACHE = ("pull_request", "push")


def plan(job: ActionJob) -> None:
    request = request_of(job)
    try:
        made = _Planner(job, request).plan()
    except NothingToMeasure as why:
        made = Plan(request=request, skipped_because=str(why))
    except InputError as error:
        failure = Failure(
            step="fetch" if isinstance(error, GitError) else "config", message=str(error)
        )
        made = Plan(request=request, failure=failure)
    made.save(job)
    job.result_file.unlink(missing_ok=True)
    measures = not (made.skipped_because or made.failure)
    job.set_outputs(
        name=job.name,
        planned=True,
        reports=not made.skipped_because,
        measures=measures,
        saves_cache=measures and job.event_name in _EVENTS_THAT_SAVE_THE_CACHE,
    )


class _Planner:
    def __init__(self, job: ActionJob, request: Request) -> None:
        self._job = job
        self._request = request
        self._files = files_mirror(job, request)

    def plan(self) -> Plan:
        if self._request.base_branch is not None:
            return self._comparison(self._request.base_branch)
        sha = self._request.head_sha
        if not sha.strip("0"):
            raise NothingToMeasure("The push deleted a branch.")
        self._fetch_files(sha)
        if (config := config_at(self._files, sha)) is None:
            raise NothingToMeasure(f"The commit has no {CONFIG_FILE}.")
        config = select(config, RunOptions().selection)
        return Plan(
            request=self._request, config=self._with_all_fetched(config, Commit(self._files, sha))
        )

    def _comparison(self, branch: str) -> Plan:
        request, head = self._request, self._request.head_sha
        options = request.options or RunOptions()
        rules = Rules(self._files, head, options, is_asked_for=request.options is not None)
        history = history_mirror(
            self._job, request, f"+refs/heads/{branch}:refs/base", f"+{head}:refs/head"
        )
        tip = history.resolve("refs/base")
        merge_base = request.base_sha or history.merge_base(tip, head)
        base = self._resolve(history, options.base) if options.base else merge_base
        self._fetch_files(tip, merge_base, base, head)

        trusted = rules.base_branch_config(tip)
        why = trusted.github.reason_to_skip(draft=request.draft, labels=request.labels)
        if why and request.pull_request and not rules.is_asked_for:
            raise NothingToMeasure(why)
        changed = rules.changed_paths(trusted, merge_base)
        foreign_to = None if is_on_branch(history, base, tip) else tip
        config = rules.config_to_run(trusted, base_is_on_branch=foreign_to is None)
        return Plan(
            request=request,
            config=self._with_all_fetched(
                config, base_commit(self._files, base, options, foreign_to)
            ),
            base_sha=base,
            base_foreign_to=foreign_to,
            warnings=rules.warnings(changed),
        )

    def _resolve(self, history: Mirror, ref: str) -> str:
        try:
            history_mirror(self._job, self._request, f"+{ref}:refs/chosen")
        except GitError:
            # No server gives out a commit by a shortened id, but we may have it.
            return history.resolve(ref)
        return history.resolve("refs/chosen")

    def _fetch_files(self, *shas: str) -> None:
        refspecs = [f"+{sha}:refs/wanted/{sha}" for sha in dict.fromkeys(shas)]
        self._files.fetch(self._request.clone_url, refspecs, self._job.token, ["--depth=1"])

    def _with_all_fetched(self, config: Config, base: Commit) -> Config:
        """Fetches submodules and `repositories`, whose refs become commits."""
        home, files = self._job.home, self._files
        commits, pinned = [(files, base.sha), (files, self._request.head_sha)], {}
        for name, wanted in config.repositories.items():
            url = absolute_url(wanted.url, files.url)
            mirror = Mirror(home, f"trusted {url}")
            commits.append((mirror, sha := mirror.obtain(url, wanted.ref, files.token_for(url))))
            pinned[name] = wanted.model_copy(update={"ref": sha})
        checkouts = Checkouts(home, base, trust_all=False)
        for repository, sha in commits:
            # Measuring meets the same problem, and reports it for the side that has it.
            with suppress(GitError, MeasurementError):
                list(checkouts.parts(repository, sha))
        return config.model_copy(update={"repositories": pinned})


def files_mirror(job: ActionJob, request: Request) -> Mirror:
    """Holds the few commits that are measured, and none of their history."""
    mirror = Mirror(job.home, f"files {request.clone_url}")
    mirror.url = request.clone_url
    return mirror


def history_mirror(job: ActionJob, request: Request, *refspecs: str) -> Mirror:
    """Every commit, without its files. In a shallow history git can pick the wrong merge-base."""
    history = Mirror(job.home, f"history {request.clone_url}")
    history.fetch(request.clone_url, refspecs, job.token, ["--filter=tree:0"])
    return history
