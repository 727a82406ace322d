"""Turns a template into a page."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from fastapi import Request
from fastapi.responses import HTMLResponse

from phasewatch.report.labels import series_label
from phasewatch.report.templating import render
from phasewatch.web.dependencies import TOKEN_COOKIE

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
    "Cache-Control": "private, no-cache",
}


def root_path(request: Request) -> str:
    """Where a proxy has put the service."""
    return str(urlsplit(request.app.state.service.settings.public_url or "").path)


def page(request: Request, template: str, *, status: int = 200, **values: Any) -> HTMLResponse:
    def url(path: str, query: Mapping[str, object] | None = None, **more: object) -> str:
        given = {
            key: value for key, value in {**(query or {}), **more}.items() if value is not None
        }
        return root_path(request) + quote(path) + (f"?{urlencode(given)}" if given else "")

    def series_query(series: Any) -> dict[str, object]:
        return {key: getattr(series, key) for key in ("workload", "variant", "subject", "metric")}

    text = render(
        f"pages/{template}.html.j2",
        url=url,
        series_query=series_query,
        series_label=series_label,
        signed_in=TOKEN_COOKIE in request.cookies,
        here=request.url.path + (f"?{request.url.query}" if request.url.query else ""),
        **values,
    )
    return HTMLResponse(text, status, _HEADERS)
