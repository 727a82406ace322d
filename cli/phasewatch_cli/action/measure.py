"""The one step that runs the repository's code. It has no token, and writes the result file."""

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
from phasewatch_workers.measure.session import measure
from phasewatch_workers.planner import JobPlan


def measure_plan(job: ActionJob) -> None:
    plan = load_plan(job)
    try:
        result = _failed(plan, plan.failure) if plan.failure else _measured(job, plan)
    except SandboxUnavailable as error:
        result = _failed(plan, Failure(step="service", message=str(error)))
    except ConfigError as error:
        result = _failed(plan, Failure(step="config", message=str(error)))
    job.result_file.write_text(json_text(result), encoding="utf-8")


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
        results = measure(
            plan.config,
            commits,
            machine,
            fresh=bool(options),
            known_noise={},
            cancelled=stop.is_set,
            log=log.say,
        )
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
