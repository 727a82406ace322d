"""Turns a template into a page."""

import hmac
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any, Generic, Self, TypeVar
from urllib.parse import quote, urlencode, urlsplit

from fastapi import Query, Request
from fastapi.responses import HTMLResponse

from phasewatch.frozen import frozen
from phasewatch.jobs.history.links import Addresses
from phasewatch.report.labels import series_label
from phasewatch.report.templating import render
from phasewatch.store import tokens
from phasewatch.store.database import UNAVAILABLE
from phasewatch.web.dependencies import TOKEN_COOKIE

Item = TypeVar("Item")
PageNumber = Annotated[int, Query(ge=1, le=10_000)]

# To choose from in the form that compares two.
COMMITS_OFFERED = 100
# Of the style sheet that d3-flame-graph adds to a page.
_FLAME_STYLE = "sha256-PjPkXjWPssRCMzB6p5SnF25xrwIH7ThbVHWlE+SG1DE="
_HEADERS = {
    # Names in a page come from pull requests. Should one ever escape, it still cannot run.
    "Content-Security-Policy": (
        f"default-src 'self'; style-src 'self' '{_FLAME_STYLE}'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # Or Back would show a private page after signing out.
    "Cache-Control": "no-store",
}


def root_path(request: Request) -> str:
    """Where a proxy has put the service."""
    return str(urlsplit(request.app.state.service.settings.public_url or "").path)


def csrf_token(request: Request) -> str:
    """Another site can have a browser send the cookie, but cannot read it."""
    secret = request.cookies.get(TOKEN_COOKIE, "")
    return hmac.new(secret.encode(errors="replace"), b"form", "sha256").hexdigest()


def _token(request: Request) -> tokens.Token | None:
    if secret := request.cookies.get(TOKEN_COOKIE):
        with suppress(*UNAVAILABLE), request.app.state.service.database.reading() as session:
            return tokens.find(session, secret)
    return None


@frozen
class Slice(Generic[Item]):
    """One page of a list."""

    items: Sequence[Item]
    # The query parameter that holds the page's number.
    parameter: str
    number: int
    has_more: bool

    @classmethod
    def of(cls, items: Sequence[Item], parameter: str, number: int, size: int) -> Self:
        end = number * size
        return cls(items[end - size : end], parameter, number, len(items) > end)


def page(request: Request, template: str, *, status: int = 200, **values: Any) -> HTMLResponse:
    def url(path: str, query: Mapping[str, object] | None = None, **more: object) -> str:
        given = {
            key: value for key, value in {**(query or {}), **more}.items() if value is not None
        }
        return (
            root_path(request) + quote(path) + (f"?{urlencode(given, doseq=True)}" if given else "")
        )

    def series_query(series: Any) -> dict[str, object]:
        return {key: getattr(series, key) for key in ("workload", "variant", "subject", "metric")}

    def here_with(**changes: object) -> str:
        kept = [pair for pair in request.query_params.multi_items() if pair[0] not in changes]
        pairs = [*kept, *((key, value) for key, value in changes.items() if value is not None)]
        return url(request.url.path) + "?" + urlencode(pairs, doseq=True)

    token = _token(request) if status < 500 else None
    if repository := values.get("repository"):
        values["root"] = f"/repos/{repository.full_name}"
        values["addresses"] = Addresses(request.app.state.service, repository)
        values["may_write"] = token and token.can_write and token.covers(repository.full_name)
    text = render(
        f"pages/{template}.html.j2",
        url=url,
        series_query=series_query,
        series_label=series_label,
        signed_in=token is not None,
        is_down=status >= 500,
        csrf=csrf_token(request),
        here_with=here_with,
        asked=request.query_params,
        here=request.url.path + (f"?{request.url.query}" if request.url.query else ""),
        **values,
    )
    return HTMLResponse(text, status, _HEADERS)
