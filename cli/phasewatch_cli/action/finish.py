"""Reports what this job measured: in its summary, its outputs and, where it may, the comment."""

import os
from collections.abc import Callable

from phasewatch.core.comparison import Acceptance, Comparison
from phasewatch.core.errors import GitHubRefused
from phasewatch.core.records import Record
from phasewatch.core.results import Failure
from phasewatch.github.checks import conclusion
from phasewatch.github.comments import own_comments
from phasewatch.github.events import MergeGroupChanged, Pushed
from phasewatch.github.resources import Comment
from phasewatch.report.formats import render_comment
from phasewatch.report.layout.annotations import annotations_of
from phasewatch.report.layout.comparison import headline
from phasewatch.report.text_safety import markdown_prose
from phasewatch_cli.action import log
from phasewatch_cli.action.api import connect, patiently
from phasewatch_cli.action.comment import Posting
from phasewatch_cli.action.comment_state import ReportComment
from phasewatch_cli.action.job import ActionJob
from phasewatch_cli.action.plan import history_mirror, load_plan
from phasewatch_cli.action.post_result import print_result
from phasewatch_cli.action.shared_heads import may_pass
from phasewatch_cli.service.upload import upload
from phasewatch_workers.planner import JobPlan, JobRequest

# A step's summary is dropped whole beyond 1 MiB.
_MAX_SUMMARY_BYTES = 900_000
# GitHub shows ten notices of a step, and the headline is one.
_MAX_LINES_ANNOTATED = 9


class _PushResult(Record):
    rows: list[object]
    failures: list[Failure]


def conclude(job: ActionJob) -> bool:
    """Whether the job passes."""
    plan = load_plan(job)
    if plan.skipped_because:
        log.annotate("notice", f"Nothing was measured. {plan.skipped_because}")
        job.summarize(f"Nothing was measured. {markdown_prose(plan.skipped_because)}")
        job.set_outputs(conclusion="skipped")
        _on_the_pull_request(job, plan, Posting.mark_outdated)
        return may_pass(job, plan)
    result = job.result_file.read_bytes()
    job.set_outputs(result=job.result_file)
    if plan.request.base_branch is None:
        pushed = _PushResult.model_validate_json(result)
        failures = pushed.failures
        for failure in failures:
            log.annotate("error", failure.message)
        job.set_outputs(conclusion="failure" if failures else "success")
        if pushed.rows:
            feed_server(job, plan.request)
        return not failures

    comparison, policy = Comparison.model_validate_json(result), plan.config.github
    custom = bool(plan.request.options and plan.request.options.custom)
    acceptance = _acceptance(job, plan) if comparison.regressions else None
    outcome, summary = (
        conclusion(comparison, policy, acceptance, custom=custom),
        headline(comparison),
    )
    if not (job.has_artifacts or _may_write(job, plan) or plan.request.pull_request is None):
        print_result(job)
    job.set_outputs(conclusion=outcome, headline=summary, regressions=len(comparison.regressions))
    report = render_comment(
        comparison,
        on_pull_request=plan.request.pull_request is not None,
        limit_bytes=_MAX_SUMMARY_BYTES,
        provenance=job.provenance(plan.request.options),
        in_full=True,
    )
    job.summarize(report)
    for warning in plan.warnings:
        log.annotate("warning", warning)
    if acceptance and all(map(acceptance.covers, comparison.regressions)):
        summary += ", accepted"
    log.annotate("error" if outcome == "failure" else "notice", f"Perf check: {summary}")
    # After a /perf comment the run belongs to the default branch, whose lines are other lines.
    if job.event_name != "issue_comment":
        for annotation in annotations_of(comparison)[:_MAX_LINES_ANNOTATED]:
            log.annotate_line(annotation)
    always = policy.comment == "always" or bool(plan.warnings)
    _on_the_pull_request(job, plan, lambda posting: posting.post(comparison, always=always))
    return outcome != "failure" and may_pass(job, plan)


def _acceptance(job: ActionJob, plan: JobPlan) -> Acceptance | None:
    number, found = plan.request.pull_request, list[Comment]()
    if job.event_name == "merge_group":
        number = job.event(MergeGroupChanged).merge_group.pull_request
    if number is None:
        return None
    try:
        patiently(lambda: found.extend(own_comments(connect(job), number, job.name)))
    except GitHubRefused as error:
        log.say(f"An acceptance cannot be looked for: {error}. Allow `pull-requests: read`.")
    return ReportComment.read(found[0] if found else None).kept.acceptance


def _may_write(job: ActionJob, plan: JobPlan) -> bool:
    """Otherwise the comment is left to a job with `mode: post`."""
    return job.event_name == "pull_request" and not plan.request.is_fork


def _on_the_pull_request(job: ActionJob, plan: JobPlan, act: Callable[[Posting], None]) -> None:
    request = plan.request
    if not (job.comments and _may_write(job, plan) and request.pull_request):
        return
    posting = Posting(job, request.pull_request, request.head_sha, request.asked_at, job.run_id)
    try:
        patiently(lambda: act(posting))
    except GitHubRefused as error:
        log.annotate("warning", f"No comment: {error}. The job needs `pull-requests: write`.")


def feed_server(job: ActionJob, request: JobRequest) -> None:
    server = os.environ.get("PHASEWATCH_ACTION_SERVER", "").strip()
    # Taken out, so that git does not inherit it.
    token = os.environ.pop("PHASEWATCH_ACTION_SERVER_TOKEN", "").strip()
    push = job.event(Pushed)
    if not server or push.ref != f"refs/heads/{push.repository.default_branch}":
        return
    history = history_mirror(job, request, f"+{request.head_sha}:refs/head")
    private = push.repository.private is not False
    log.say(
        upload(job.result_file, history, server, job.repository, token, private_on_github=private)
    )
