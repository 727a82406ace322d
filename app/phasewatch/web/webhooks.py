"""The webhook receiver: it checks the signature, records the delivery and returns."""

import json
import re
from functools import partial
from typing import Annotated, Any
from urllib.parse import parse_qs

from fastapi import APIRouter, Header, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from phasewatch.github.events import is_signed
from phasewatch.jobs.events import intake
from phasewatch.web.dependencies import ServiceDep

router = APIRouter(tags=["webhooks"])

# GitHub sends nothing larger.
MAX_BODY_BYTES = 25 * 2**20
_HEADER_VALUE = re.compile(r"[ -~]{1,200}")


class Receipt(BaseModel):
    outcome: str


@router.post("/webhooks/github", status_code=202)
async def receive_delivery(
    request: Request,
    service: ServiceDep,
    x_hub_signature_256: Annotated[str, Header()] = "",
    x_github_delivery: Annotated[str, Header()] = "",
    x_github_event: Annotated[str, Header()] = "",
) -> Receipt:
    """Takes a delivery from GitHub, as JSON or as a form."""
    if int(request.headers.get("content-length") or 0) > MAX_BODY_BYTES:
        raise _too_large()
    secret = service.settings.webhook_secret
    if secret is None:
        raise HTTPException(401, "No webhook is accepted until PHASEWATCH_WEBHOOK_SECRET is set.")
    body = await _read_body(request)
    if not is_signed(secret.get_secret_value(), body, x_hub_signature_256):
        raise HTTPException(
            401, "X-Hub-Signature-256 is missing or wrong. Check the webhook's secret."
        )
    for name, value in (("Delivery", x_github_delivery), ("Event", x_github_event)):
        if not _HEADER_VALUE.fullmatch(value):
            raise HTTPException(400, f"The X-GitHub-{name} header is missing or malformed.")
    record = partial(intake.receive, service, x_github_delivery, x_github_event)
    return Receipt(outcome=await run_in_threadpool(lambda: record(_payload(body))))


async def _read_body(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise _too_large()
    except ClientDisconnect:
        raise HTTPException(400, "The body ended early.") from None
    return bytes(body)


def _too_large() -> HTTPException:
    return HTTPException(413, "The body is larger than the limit of 25 MiB.")


def _payload(body: bytes) -> dict[str, Any]:
    try:
        text = body.decode()
        if text.startswith("payload="):
            text = parse_qs(text, max_num_fields=10).get("payload", [""])[0]
        payload = json.loads(text)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise HTTPException(400, "The body is not a JSON object, nor a form with one in `payload`.")
    return payload
