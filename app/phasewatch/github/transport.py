"""One request to GitHub's REST API.

This uses PyGithub's requester, not its object layer, which takes the 307 of a renamed repository
for success. Its retries are off too: they repeat a POST that GitHub may have stored, and sleep
through rate limits. Our callers retry from the database instead.
"""

import json
import threading
import time
from collections.abc import Mapping
from dataclasses import field
from typing import Any, cast
from urllib.parse import urljoin, urlsplit

from github import Auth, Github, GithubException
from requests import RequestException
from requests.utils import parse_header_links

from phasewatch.core.errors import GitHubRefused, GitHubUnavailable
from phasewatch.frozen import frozen

_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_MAX_REDIRECTS = 3
# GitHub's advice for a rate limit that names no time.
_DEFAULT_RATE_LIMIT_WAIT_S = 60


@frozen
class ApiAnswer:
    data: Any
    next_page: str | None


@frozen
class Transport:
    api_url: str
    timeout_s: int = 15
    _thread: threading.local = field(default_factory=threading.local, init=False, compare=False)

    def send(self, auth: Auth.Auth, verb: str, url: str, body: Any = None) -> ApiAnswer:
        request = f"{verb} {urlsplit(url).path}"
        for _ in range(_MAX_REDIRECTS):
            status, headers, text = self._exchange(auth, verb, url, body)
            if status not in (302, 307, 308) or "location" not in headers:
                break
            url = urljoin(self.api_url, headers["location"])
        try:
            data = json.loads(text) if text else None
        except ValueError:
            data = None
            if status < 300:
                raise GitHubUnavailable(f"GitHub's answer to {request} is not JSON.") from None
        if status < 300:
            links = parse_header_links(headers.get("link", ""))
            pages = (link["url"] for link in links if link.get("rel") == "next")
            return ApiAnswer(data, next(pages, None))
        reason = str(data.get("message", "")) if isinstance(data, dict) else ""
        message = f"GitHub answered {status} to {request}: {reason or 'no reason given'}"
        if (wait_s := _rate_limit_wait_s(status, headers, reason)) is not None:
            raise GitHubUnavailable(message, wait_s)
        if status >= 500 or status == 408:
            raise GitHubUnavailable(message)
        raise GitHubRefused(message, status)

    def _exchange(
        self, auth: Auth.Auth, verb: str, url: str, body: Any
    ) -> tuple[int, dict[str, Any], str]:
        if not url.startswith(("/", self.api_url + "/")):
            raise GitHubRefused(
                f"GitHub pointed to {url}, outside its API. Check PHASEWATCH_GITHUB_API_URL.", 400
            )
        headers = dict(_HEADERS)
        auth.authentication(headers)
        try:
            return self._client().requester.requestJson(verb, url, headers=headers, input=body)
        except (RequestException, GithubException, RuntimeError) as error:
            raise GitHubUnavailable(f"No answer from {self.api_url}: {error}") from error

    def _client(self) -> Github:
        """One for each thread, since it cannot be shared. It keeps its connection open."""
        if not hasattr(self._thread, "client"):
            self._thread.client = Github(
                base_url=self.api_url,
                timeout=self.timeout_s,
                user_agent="phasewatch",
                retry=None,
                seconds_between_requests=None,
                seconds_between_writes=None,
            )
        return cast(Github, self._thread.client)


def _rate_limit_wait_s(status: int, headers: Mapping[str, str], reason: str) -> float | None:
    if status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(1, int(reset) - time.time())
    return _DEFAULT_RATE_LIMIT_WAIT_S if status == 429 or "rate limit" in reason.lower() else None
