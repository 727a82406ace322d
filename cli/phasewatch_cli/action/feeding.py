"""Sends what a push to the default branch measured to a server, which keeps the history."""

import os

from phasewatch.github.events import Pushed
from phasewatch_cli.action import log
from phasewatch_cli.action.job import Job
from phasewatch_cli.action.plans import Request, history_mirror
from phasewatch_cli.uploading import upload


def feed_server(job: Job, request: Request) -> None:
    server = os.environ.get("PHASEWATCH_ACTION_SERVER", "").strip()
    # Taken out, so that git does not inherit it.
    token = os.environ.pop("PHASEWATCH_ACTION_SERVER_TOKEN", "").strip()
    push = job.event(Pushed)
    if not server or push.ref != f"refs/heads/{push.repository.default_branch}":
        return
    history = history_mirror(job, request, f"+{request.head_sha}:refs/head")
    private = push.repository.private is not False
    count = upload(job.result_file, history, server, job.repository, token, private=private)
    log.say(f"Uploaded {count:,} measurements.")
