"""A check run on a commit or, since only Apps may write those, a commit status."""

from typing import Any, Literal

from phasewatch.core.comparison import Acceptance, Annotation, Comparison
from phasewatch.core.config.policy import GitHubPolicy
from phasewatch.core.gate import missing_metrics
from phasewatch.frozen import frozen
from phasewatch.github.comments import cut_to_bytes
from phasewatch.github.repository import RepositoryClient

Conclusion = Literal["success", "failure", "neutral", "cancelled", "skipped", "action_required"]
CheckRunState = Literal["queued", "in_progress"] | Conclusion

_MAX_SUMMARY_BYTES = 65_535
_MAX_DESCRIPTION_LENGTH = 140
# As many as one request may have.
_MAX_ANNOTATIONS = 50
_STATUS_OF = {"failure": "failure", "cancelled": "error"}
_STATUS_OF |= dict.fromkeys(("queued", "in_progress", "action_required"), "pending")
_STATUS_OF |= dict.fromkeys(("success", "neutral", "skipped"), "success")
_RERUN_BUTTON = {"label": "Measure again", "description": "From scratch", "identifier": "rerun"}


@frozen
class CheckRun:
    name: str
    sha: str
    # Comes back with the re-run button.
    external_id: str
    state: CheckRunState
    title: str
    summary: str
    url: str | None = None
    annotations: tuple[Annotation, ...] = ()

    @property
    def completed(self) -> bool:
        return self.state not in ("queued", "in_progress")


def put_check_run(client: RepositoryClient, check: CheckRun, run_id: int | None = None) -> int:
    summary = cut_to_bytes(check.summary, _MAX_SUMMARY_BYTES)
    body: dict[str, Any] = {
        "name": check.name,
        "external_id": check.external_id,
        "status": "completed" if check.completed else check.state,
        "output": {"title": check.title, "summary": summary},
    }
    if check.completed:
        body |= {"conclusion": check.state, "actions": [_RERUN_BUTTON]}
    if check.url:
        body["details_url"] = check.url
    if check.annotations and not (run_id and _is_annotated(client, run_id)):
        body["output"]["annotations"] = list(map(_as_json, check.annotations[:_MAX_ANNOTATIONS]))
    if run_id is None:
        return int(client.call("POST", "/check-runs", body | {"head_sha": check.sha})["id"])
    client.call("PATCH", f"/check-runs/{run_id}", body)
    return run_id


def _is_annotated(client: RepositoryClient, run_id: int) -> bool:
    """GitHub adds an update's annotations to those that the run has, so they are sent once."""
    run = client.get(f"/check-runs/{run_id}")
    return bool(run and run["output"]["annotations_count"])


def _as_json(annotation: Annotation) -> dict[str, Any]:
    return {
        "path": annotation.file,
        "start_line": annotation.line,
        "end_line": annotation.line,
        "annotation_level": annotation.level,
        "message": annotation.message,
    }


def correct_check_runs(client: RepositoryClient, check: CheckRun) -> int | None:
    """Brings up to date all that earlier tries made. None unless GitHub shows one of those.

    It shows the newest run, and one that ended for another job cannot be taken over.
    """
    path = f"/commits/{check.sha}/check-runs"
    found = client.get(path, check_name=check.name, filter="all", per_page=100) or {}
    summary, shown_id = cut_to_bytes(check.summary, _MAX_SUMMARY_BYTES), None
    for run in sorted(found.get("check_runs", ()), key=lambda run: run["id"]):
        is_ours = run.get("external_id") == check.external_id or run.get("status") != "completed"
        shown_id = int(run["id"]) if is_ours else None
        says = run.get("conclusion") or run["status"], run["external_id"], run["output"]["summary"]
        if shown_id and says != (check.state, check.external_id, summary):
            put_check_run(client, check, shown_id)
    return shown_id


def put_status(client: RepositoryClient, check: CheckRun) -> None:
    # GitHub refuses a description with characters beyond 16 bits, such as most emoji.
    description = "".join(c for c in check.title if ord(c) <= 0xFFFF)[:_MAX_DESCRIPTION_LENGTH]
    body = {"context": check.name, "state": _STATUS_OF[check.state], "description": description}
    if check.url:
        body["target_url"] = check.url
    client.call("POST", f"/statuses/{check.sha}", body)


def conclusion(
    comparison: Comparison,
    policy: GitHubPolicy,
    acceptance: Acceptance | None,
    *,
    custom: bool = False,
) -> Conclusion:
    # A pull request that repairs its base's build must be able to land.
    if any(failure.side != "base" for failure in comparison.failures):
        return "failure"
    # Even "neutral" would satisfy a required check.
    if comparison.compared_nothing or missing_metrics(comparison, policy, custom=custom):
        return "failure"
    open_rows = [
        row for row in comparison.regressions if not (acceptance and acceptance.covers(row))
    ]
    newly_failing = comparison.checks_in("newly-failing")
    if any(policy.fails_on(row.metric) for row in open_rows) or (newly_failing and policy.fail_on):
        return "failure"
    has_gaps = comparison.failures or any(not each.is_natural for each in comparison.unmeasured)
    has_gaps = has_gaps or comparison.misses_the_change or bool(comparison.undecided)
    return "neutral" if open_rows or newly_failing or has_gaps else "success"
