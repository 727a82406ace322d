"""The one step that runs the repository's code. It has no token, and writes the result file."""

from dataclasses import dataclass
from pathlib import Path

from phasewatch.core.comparison import compare, failed_comparison
from phasewatch.core.errors import ConfigError, SandboxUnavailable
from phasewatch.core.gate import held_to
from phasewatch.core.results import Failure, RevisionInfo, RevisionResult
from phasewatch.report.as_json import json_text, profile_json
from phasewatch_cli.action import log
from phasewatch_cli.action.job import ActionJob
from phasewatch_cli.action.plan import files_mirror, load_plan, planned_commits
from phasewatch_cli.local.measure import stopping_on_signals
from phasewatch_workers.measure.host.machine import Machine, default_mounts
from phasewatch_workers.measure.host.workbench import StepOutput, Tracker
from phasewatch_workers.measure.purpose import JobSettings, Purpose
from phasewatch_workers.measure.retries import measure
from phasewatch_workers.planner import JobPlan

MAX_BUILD_LOG_CHARACTERS = 2 << 20


def measure_plan(job: ActionJob) -> None:
    plan, restored = load_plan(job), _cached_builds(job)
    try:
        result = _failed(plan, plan.failure) if plan.failure else _measured(job, plan)
    except SandboxUnavailable as error:
        result = _failed(plan, Failure(step="service", message=str(error)))
    except ConfigError as error:
        result = _failed(plan, Failure(step="config", message=str(error)))
    job.result_file.write_text(json_text(result), encoding="utf-8")
    # What a comment's run saved would be the default branch's, which every run reads. A pull
    # request saves only a base that it had to build, since its next push has another head.
    kept = _cached_builds(job)
    is_new = job.event_name == "pull_request" and restored.isdisjoint(kept)
    job.set_outputs(saves_cache=bool(kept) and (job.event_name == "push" or is_new))


def _cached_builds(job: ActionJob) -> set[tuple[str, int]]:
    """Measuring leaves only those that it used. One that was made again has another inode."""
    folders = filter(Path.is_dir, job.home.glob("cache/builds/*"))
    return {(folder.name, folder.stat().st_ino) for folder in folders}


@dataclass
class _BuildLog:
    characters_left: int = MAX_BUILD_LOG_CHARACTERS

    def follow(self, output: StepOutput) -> None:
        if self.characters_left > 0:
            log.say(text := "\n".join(output.lines))
            self.characters_left -= len(text)
            if self.characters_left <= 0:
                log.say("The builds have printed too much, so the rest is left out.")


def _measured(job: ActionJob, plan: JobPlan) -> object:
    request, options = plan.request, plan.request.options
    commits = planned_commits(plan, files_mirror(job, request))
    with stopping_on_signals() as stop:
        machine = Machine.for_runner(
            job.home,
            mounts=default_mounts(),
            hidden=job.runners_secrets,
            # On `pull_request`, GitHub itself keeps a fork's job away from all that matters.
            needs_sandbox=request.is_fork and job.event_name != "pull_request",
        )
        settings = JobSettings(Purpose.of(commits), fresh=bool(options))
        tracker = Tracker(log=log.say, follow=_BuildLog().follow)
        results = measure(plan.config, commits, machine, settings, tracker, stop.is_set)
    if plan.base_sha is None:
        return profile_json(results[0])
    custom = bool(options and options.custom)
    comparison = held_to(compare(*results), plan.config.github, custom=custom)
    notes = [*plan.warnings, *comparison.notes]
    return comparison.model_copy(update={"notes": notes})


def _failed(plan: JobPlan, failure: Failure) -> object:
    sha = plan.request.head_sha
    if plan.request.base_branch is None:
        return profile_json(RevisionResult(revision=RevisionInfo(sha=sha), failures=[failure]))
    return failed_comparison(failure, plan.base_sha, sha)
