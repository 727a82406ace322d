"""The Action's way to GitHub's API."""

import time
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress

from phasewatch.core.config import CONFIG_FILE, Config
from phasewatch.core.config.file import parse_config
from phasewatch.core.errors import ConfigError, GitHubUnavailable, PassingFault
from phasewatch.github.client import GitHub
from phasewatch.github.repository import RepositoryClient
from phasewatch_cli.action import log
from phasewatch_cli.action.job import ActionJob

_WAITS_S = (1, 4, 15, 40)
# A runner is paid for by the minute.
_LONGEST_WAIT_S = 120


def connect(job: ActionJob) -> RepositoryClient:
    return RepositoryClient(GitHub.with_token(job.token or None, job.api_url), job.repository)


def patiently(work: Callable[[], None]) -> None:
    """`work` must be safe to repeat."""
    for wait_s in _WAITS_S:
        try:
            return work()
        except GitHubUnavailable as error:
            if error.retry_after_s > _LONGEST_WAIT_S:
                raise
            log.say(f"{error} Trying again.")
            time.sleep(max(wait_s, error.retry_after_s))
        except PassingFault as fault:
            log.say(f"{fault} Trying again.")
            time.sleep(wait_s)
    return work()


def config_on(client: RepositoryClient, branch: str) -> Config | None:
    """For the jobs that fetch no code. The job that measures is the one to report a broken one."""
    found = client.get(f"/contents/{CONFIG_FILE}", ref=branch)
    if isinstance(found, dict) and found.get("content"):
        with suppress(ConfigError):
            return parse_config(b64decode(found["content"]))
    return None
