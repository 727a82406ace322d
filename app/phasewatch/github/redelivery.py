"""An App's failed deliveries, which GitHub never repeats unless asked."""

from datetime import datetime

from phasewatch.core.records import Time
from phasewatch.github.client import GitHub, each_item
from phasewatch.github.resources import Identified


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
