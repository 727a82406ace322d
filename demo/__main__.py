"""Opens a pull request that slows the example compiler, and prints the comment that it gets."""

import argparse
import os
import shlex
import signal
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import requests

from demo.example import Example
from demo.processes import Command, free_port, wait_for
from demo.stand_in import StandIn
from phasewatch.core.errors import SandboxUnavailable
from phasewatch_workers.measure.host.machine import Machine

NAME = "example/minic"


def say(text: str) -> None:
    print(text, flush=True)


def sandbox_setting(home: Path) -> str:
    try:
        Machine.for_service(home)
    except SandboxUnavailable:
        say("bubblewrap cannot start here, so the example runs without a sandbox.")
        return "off"
    return "on"


def finished_job(jobs_url: str) -> Any:
    answer = requests.get(jobs_url, timeout=10)
    jobs = answer.json()["items"] if answer.ok else []
    return jobs[0] if jobs and jobs[0]["state"] not in ("queued", "running") else None


def is_bisected(api: str) -> bool:
    jobs = requests.get(f"{api}/jobs", timeout=10).json()["items"]
    shifts = requests.get(f"{api}/shifts?metric=instructions", timeout=10).json()["items"]
    is_idle = not any(job["state"] in ("queued", "running") for job in jobs)
    return is_idle and any(each["change"] > 0 and not each["commits_between"] for each in shifts)


def run(stack: ExitStack, port: int, keep_serving: bool) -> int:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="phasewatch-demo-")))
    github = stack.enter_context(StandIn())
    url = f"http://127.0.0.1:{port}"
    github.hook.url = f"{url}/webhooks/github"
    say(f"Starting phasewatch at {url}, with a stand-in for GitHub at {github.api_url}.")
    settings = {
        "home": str(folder / "home"),
        "repositories": NAME,
        "webhook_secret": github.hook.secret,
        "github_token": github.credentials.user_token,
        "github_api_url": github.api_url,
        "public_url": url,
        "sandbox": sandbox_setting(folder / "home"),
        "log_format": "text",
    }
    service = Command(["serve", "--port", str(port)], settings, folder / "service.log")
    stack.callback(service.stop)
    example = Example(folder / "minic")
    slower = example.branch("slower-check")
    repository = github.add_repository(NAME, folder / "minic")
    service.wait_until_serving(url)

    say("Opening a pull request on the example compiler. Both sides are built and measured...")
    pull = github.open_pull_request(repository, slower, title=example.title(slower))
    api = f"{url}/api/v1/repos/{NAME}"
    job = wait_for(lambda: finished_job(f"{api}/jobs?pr=1"), "the job", 600)
    [comment] = wait_for(lambda: pull.bot_comments, "the comment")
    say(f"\nThe bot posted this comment:\n\n{comment.body}\n")
    if job["state"] != "done":
        say(f"The job failed. The service's log:\n{service.log.read_text()}")
        return 1

    say("Now a few pushes land on the default branch. One of them hides that change...")
    for pushed in example.pushes():
        github.announce_push(repository, pushed)
    history = f"{api}/history?workload=compile+big.c&metric=instructions&phase=check&limit=2"
    wait_for(lambda: is_bisected(api), "the bisection", 600)
    say(f"The bot bisected the slowdown. Its dashboard is at {url}/repos/{NAME}\n")
    say("While the service runs, you can query the results:\n")
    for query in (f"{api}/jobs?pr=1", f"{url}/api/v1/jobs/{job['id']}", history):
        say(f"    curl {shlex.quote(query)}")
    say(f"\nThe last of these answers:\n\n    {requests.get(history, timeout=10).text}\n")
    if keep_serving:
        say("It keeps running until you press Ctrl-C.")
        service.process.wait()
    else:
        say("It stops now. To keep it running: make demo ARGS=--keep")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="make demo", description=__doc__)
    parser.add_argument("--keep", action="store_true", help="keep serving until Ctrl-C")
    parser.add_argument("--port", type=int, help="by default, a free one")
    options = parser.parse_args()
    os.environ["no_proxy"] = "127.0.0.1"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        return run(stack, options.port or free_port(), options.keep)
    return 0


if __name__ == "__main__":
    sys.exit(main())
