"""The REST routes that only the Action uses."""

import subprocess
from base64 import b64encode

from demo.stand_in.routing import REPO, Call, Reply, refusal, route
from demo.stand_in.shapes import identity
from demo.stand_in.state import Json, WorkflowRun

_RUN_LINKS = ("html", "jobs", "logs", "check_suite", "cancel", "rerun", "artifacts", "workflow")


@route("GET", REPO + "/contents/{path}")
def _contents(call: Call, path: str) -> Reply:
    name = f"{call.request.query['ref']}:{path}"
    try:
        text, sha = call.repository.git("show", name), call.repository.git("rev-parse", name)
    except subprocess.CalledProcessError:
        return refusal(404, "Not Found")
    url = f"{call.site.shapes.url(call.repository)}/contents/{path}"
    return Reply(
        200,
        {
            **dict.fromkeys(("url", "git_url", "html_url", "download_url"), url),
            "type": "file",
            "name": path,
            "path": path,
            "sha": sha,
            "size": len(text),
            "encoding": "base64",
            "content": b64encode(text.encode()).decode(),
            "_links": dict.fromkeys(("self", "git", "html"), url),
        },
    )


@route("GET", REPO + "/actions/runs/{run_id}/artifacts")
def _artifacts(call: Call, run_id: str) -> Reply:
    url = f"{call.site.shapes.url(call.repository)}/actions/artifacts"
    artifacts = [
        {
            **identity(each.id, f"{url}/{each.id}", "archive_download"),
            **dict.fromkeys(("created_at", "updated_at", "expires_at")),
            "name": each.name,
            "size_in_bytes": each.size_bytes,
            "expired": False,
        }
        for each in call.repository.artifacts
        if each.run_id == int(run_id) and each.name == call.request.query.get("name", each.name)
    ]
    return Reply(200, {"total_count": len(artifacts), "artifacts": artifacts})


@route("GET", REPO + "/actions/artifacts/{artifact_id}/{archive_format}")
def _download(call: Call, artifact_id: str, _format: str) -> Reply:
    for each in call.repository.artifacts:
        if each.id == int(artifact_id):
            return Reply(302, None, {"Location": each.stored_at})
    return refusal(404, "Not Found")


@route("GET", REPO + "/actions/workflows/{workflow_id}/runs")
def _runs(call: Call, workflow: str) -> Reply:
    runs = [each for each in reversed(call.repository.workflow_runs) if each.workflow == workflow]
    if not runs:
        return refusal(404, "Not Found")
    wanted = {name: value for name, value in call.request.query.items() if name != "per_page"}
    listed = [each for run in runs if wanted.items() <= (each := _described(call, run)).items()]
    return Reply(200, {"total_count": len(listed), "workflow_runs": listed})


def _described(call: Call, run: WorkflowRun) -> Json:
    shapes = call.site.shapes
    return {
        **identity(run.id, f"{shapes.url(call.repository)}/actions/runs/{run.id}", *_RUN_LINKS),
        **dict.fromkeys(("created_at", "updated_at"), call.site.now()),
        **dict.fromkeys(("run_number", "workflow_id"), 1),
        **{name: getattr(run, name) for name in ("event", "status", "conclusion")},
        "head_sha": run.head_sha,
        "head_branch": run.head_branch,
        "head_commit": None,
        "display_title": run.title,
        "path": f".github/workflows/{run.workflow}",
        "head_repository": shapes.repository(run.head_repository),
        "repository": shapes.repository(call.repository),
        "pull_requests": [],
    }


def _run(call: Call, run_id: str) -> WorkflowRun:
    for run in call.repository.workflow_runs:
        if run.id == int(run_id):
            return run
    raise refusal(404, "Not Found")


@route("POST", REPO + "/actions/runs/{run_id}/cancel")
def _cancel(call: Call, run_id: str) -> Reply:
    if (run := _run(call, run_id)).status == "completed":
        return refusal(409, "Cannot cancel a workflow run that is completed.")
    run.status, run.conclusion = "completed", "cancelled"
    return Reply(202, {})


@route("POST", REPO + "/actions/runs/{run_id}/rerun-failed-jobs")
def _rerun(call: Call, run_id: str) -> Reply:
    if (run := _run(call, run_id)).status != "completed":
        return refusal(403, "This workflow is already running")
    run.status, run.conclusion = "queued", None
    return Reply(201, {})


@route("GET", REPO + "/actions/runs/{run_id}/jobs")
def _jobs(call: Call, run_id: str) -> Reply:
    run, url = _run(call, run_id), f"{call.site.shapes.url(call.repository)}/actions/jobs"
    runner = ("runner_id", "runner_name", "runner_group_id", "runner_group_name")
    jobs = [
        {
            **identity(job_id, f"{url}/{job_id}", "run", "html", "check_run"),
            **dict.fromkeys(("completed_at", "workflow_name", "head_branch", *runner)),
            **dict.fromkeys(("created_at", "started_at"), call.site.now()),
            "run_id": run.id,
            "head_sha": run.head_sha,
            "name": str(job_id),
            "labels": [],
            "status": "completed" if log else "in_progress",
            "conclusion": "success" if log else None,
        }
        for job_id, log in run.jobs.items()
    ]
    return Reply(200, {"total_count": len(jobs), "jobs": jobs})


@route("GET", REPO + "/actions/jobs/{job_id}/logs")
def _log(call: Call, job_id: str) -> Reply:
    for run in call.repository.workflow_runs:
        if log := run.jobs.get(int(job_id)):
            return Reply(302, None, {"Location": log})
    return refusal(404, "Not Found")
