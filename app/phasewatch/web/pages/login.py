"""Keeps a token in a cookie, so that a browser can see private repositories."""

import re
from urllib.parse import parse_qs

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse

from phasewatch.store import tokens
from phasewatch.web.dependencies import TOKEN_COOKIE, SessionDep
from phasewatch.web.pages.rendering import page, root_path

router = APIRouter()

_SIGNED_IN_FOR_S = 30 * 24 * 3600
# "//host" and "/\host" would lead to another site.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


@router.get("/login")
def show_form(request: Request, next: str = "/") -> HTMLResponse:
    return page(request, "login", next=next, refused=False)


@router.post("/login")
async def sign_in(request: Request, session: SessionDep) -> Response:
    _refuse_other_sites(request)
    form = parse_qs((await request.body()).decode(errors="replace"))
    secret, following = form.get("token", [""])[0].strip(), form.get("next", ["/"])[0]
    if await run_in_threadpool(tokens.find, session, secret) is None:
        return page(request, "login", status=401, next=following, refused=True)
    answer = _redirect(request, following if _OWN_PATH.fullmatch(following) else "/")
    public_url = request.app.state.service.settings.public_url or str(request.url)
    secure = public_url.startswith("https:")
    answer.set_cookie(TOKEN_COOKIE, secret, _SIGNED_IN_FOR_S, secure=secure, httponly=True)
    return answer


@router.post("/logout")
def sign_out(request: Request) -> Response:
    _refuse_other_sites(request)
    answer = _redirect(request, "/")
    answer.delete_cookie(TOKEN_COOKIE)
    return answer


def _refuse_other_sites(request: Request) -> None:
    if request.headers.get("sec-fetch-site") == "cross-site":
        raise HTTPException(403, "Use this site's own form.")


def _redirect(request: Request, path: str) -> RedirectResponse:
    return RedirectResponse(root_path(request) + path, 303)
