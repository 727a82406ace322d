"""What only an App does: registering by manifest, and asking for failed deliveries again."""

import re
from datetime import datetime
from typing import Any
from urllib.parse import quote

import requests
from pydantic import SecretStr

from phasewatch.core.errors import GitHubRefused, GitHubUnavailable
from phasewatch.core.records import Record, Time
from phasewatch.github.client import GitHub, each_item
from phasewatch.github.events import EVENTS
from phasewatch.github.resources import Identified

_PERMISSIONS = dict.fromkeys(("checks", "issues", "pull_requests"), "write")
_PERMISSIONS |= dict.fromkeys(("contents", "merge_queues", "metadata"), "read")
# GitHub sends these to every App, and refuses a manifest that asks for them.
_ALWAYS_SENT = ("installation", "installation_repositories")
_TIMEOUT_S = 30


class RegisteredApp(Record):
    id: int
    html_url: str
    pem: SecretStr
    webhook_secret: SecretStr


def manifest(name: str, public_url: str, redirect_url: str) -> dict[str, Any]:
    return {
        "name": name,
        "description": "Measures each pull request's effect on the compiler, phase by phase.",
        "url": public_url,
        "hook_attributes": {"url": f"{public_url}/webhooks/github"},
        "redirect_url": redirect_url,
        "public": False,
        "default_permissions": _PERMISSIONS,
        "default_events": [event for event in EVENTS if event not in _ALWAYS_SENT],
    }


def site_url(api_url: str) -> str:
    """Where the pages of the GitHub with this API are."""
    site = api_url.removesuffix("/api/v3")
    return re.sub(r"(?<=://)api\.", "", api_url, count=1) if site == api_url else site


def form_url(api_url: str, organization: str | None, state: str) -> str:
    """Where a browser posts the manifest."""
    owner = f"/organizations/{quote(organization, safe='')}" if organization else ""
    return f"{site_url(api_url)}{owner}/settings/apps/new?state={state}"


def redeem(api_url: str, code: str) -> RegisteredApp:
    """The code is the only credential. It lasts an hour, and works once."""
    url = f"{api_url}/app-manifests/{quote(code, safe='')}/conversions"
    try:
        answer = requests.post(url, timeout=_TIMEOUT_S)
    except requests.RequestException:
        raise GitHubUnavailable(f"There is no answer from {api_url}.") from None
    if answer.status_code >= 500:
        raise GitHubUnavailable(f"GitHub answered {answer.status_code}.")
    if not answer.ok:
        raise GitHubRefused(f"GitHub answered {answer.status_code}.", answer.status_code)
    try:
        return RegisteredApp.model_validate_json(answer.content)
    except ValueError:
        raise GitHubRefused("GitHub's answer lacks the App's credentials.", 502) from None


class _Attempt(Identified):
    guid: str
    status_code: int
    delivered_at: Time


def failed_deliveries(github: GitHub, since: datetime) -> dict[str, int]:
    """The id of a failed attempt for each GUID, oldest first."""
    failed = {}
    for item in each_item(lambda url: github.call("GET", url), "/app/hook/deliveries?per_page=100"):
        attempt = _Attempt.model_validate(item)
        if attempt.delivered_at < since:
            break
        if not 200 <= attempt.status_code < 300:
            failed[attempt.guid] = attempt.id
    return dict(reversed(failed.items()))


def redeliver(github: GitHub, attempt_id: int) -> None:
    github.call("POST", f"/app/hook/deliveries/{attempt_id}/attempts")
