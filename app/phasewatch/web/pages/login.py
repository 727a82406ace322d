"""Keeps a token in a cookie, so that a browser can see private repositories."""

import hmac
import re
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse

from phasewatch.store import tokens
from phasewatch.web.dependencies import TOKEN_COOKIE, SessionDep, Viewer
from phasewatch.web.pages.rendering import csrf_token, page, root_path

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
    form = await form_of(request)
    secret, following = form.get("token", "").strip(), form.get("next", "/")
    if await run_in_threadpool(tokens.find, session, secret) is None:
        return await run_in_threadpool(
            page, request, "login", status=401, next=following, refused=True
        )
    answer = redirect(request, following)
    public_url = request.app.state.service.settings.public_url or str(request.url)
    secure = public_url.startswith("https:")
    answer.set_cookie(TOKEN_COOKIE, secret, _SIGNED_IN_FOR_S, secure=secure, httponly=True)
    return answer


@router.post("/logout")
def sign_out(request: Request) -> Response:
    _refuse_other_sites(request)
    answer = redirect(request, "/")
    answer.delete_cookie(TOKEN_COOKIE)
    answer.headers["Clear-Site-Data"] = '"cache"'
    return answer


def _refuse_other_sites(request: Request) -> None:
    if request.headers.get("sec-fetch-site") == "cross-site":
        raise HTTPException(403, "Use this site's own form.")


async def form_of(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


Form = Annotated[dict[str, str], Depends(form_of)]


def sender_of(request: Request, session: SessionDep, form: Form) -> Viewer:
    """Whoever is signed in, if the form came from a page of ours."""
    _refuse_other_sites(request)
    secret = request.cookies.get(TOKEN_COOKIE, "")
    if (token := tokens.find(session, secret)) is None:
        raise HTTPException(403, "Sign in with a token that may write.")
    if not hmac.compare_digest(form.get("csrf", "").encode(), csrf_token(request).encode()):
        raise HTTPException(403, "This form is out of date. Load its page again.")
    return Viewer(token)


def redirect(request: Request, path: str) -> RedirectResponse:
    return RedirectResponse(root_path(request) + (path if _OWN_PATH.fullmatch(path) else "/"), 303)
