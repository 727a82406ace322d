"""Tells of a regression on the default branch, in an issue or through the operator's webhook."""

from collections.abc import Callable
from datetime import timedelta
from html import escape
from typing import Any

import requests
from urllib3.exceptions import ConnectTimeoutError, NewConnectionError

from phasewatch.core.config.globs import covers_repository
from phasewatch.core.errors import GitHubRefused, GitHubUnavailable
from phasewatch.core.verdicts import Verdict
from phasewatch.github.issues import open_issue
from phasewatch.github.repository import RepositoryClient
from phasewatch.jobs.history import triage
from phasewatch.jobs.history.links import Addresses
from phasewatch.jobs.history.triage import HistoryFinding
from phasewatch.jobs.service import Service
from phasewatch.report.templating import render
from phasewatch.store.history.marks import TriageState
from phasewatch.store.history.shifts import ShiftKind
from phasewatch.store.models import Post, StoredRepository

# For the difference between GitHub's clock and ours.
_OVERLAP = timedelta(minutes=5)
_NEVER_CONNECTED = ConnectTimeoutError, NewConnectionError


def send_issue(service: Service, client: RepositoryClient, post: Post, *, is_repeat: bool) -> None:
    is_wanted = covers_repository(service.settings.alert_issues, post.repository.full_name)
    if is_wanted and (body := _text(service, post, "replies/alert.md.j2")):
        title = f"Performance regression at {post.key[:7]}"
        made_since = post.created_at - _OVERLAP if is_repeat else None
        open_issue(client, title, body, name=f"regression {post.key}", made_since=made_since)


def send_to_webhook(service: Service, post: Post, remember: Callable[[bool], None]) -> None:
    """A webhook cannot be asked what it has, so a message that may have arrived is not repeated.

    `remember` stores whether it may have.
    """
    url = service.settings.alert_webhook
    if not url or post.sent.tried or not (text := _text(service, post, "alert.slack.j2")):
        return
    message: dict[str, Any] = {"text": text, "parse": "none", "unfurl_links": False}
    remember(True)
    try:
        timeout_s = service.settings.github_timeout_s
        status = requests.post(url.get_secret_value(), json=message, timeout=timeout_s).status_code
    except requests.RequestException as error:
        # Its text would show the address, which is a secret.
        if not isinstance(getattr(next(iter(error.args), None), "reason", None), _NEVER_CONNECTED):
            raise GitHubRefused("The alert webhook did not answer.", 504) from None
        status = 503
    if status == 429 or status >= 500:
        remember(False)
        raise GitHubUnavailable("The alert webhook is out of reach.")
    if status >= 400:
        raise GitHubRefused(f"The alert webhook answered {status}.", 400)


def _text(service: Service, post: Post, template: str) -> str | None:
    """None if somebody has dealt with it meanwhile."""
    with service.database.reading() as session:
        addresses = Addresses(service, session.get_one(StoredRepository, post.repository_id))
        found = triage.regression_at(session, post.repository_id, post.key, ShiftKind.STEP)
        is_open = found and found.state is TriageState.OPEN
        if found and is_open and (finding := HistoryFinding.of(found).only(Verdict.REGRESSED)):
            call = addresses.guilty_call(session, finding)
            values = {"finding": finding, "addresses": addresses, "call": call}
            return render(template, escape=lambda text: escape(text, quote=False), **values)
    return None
