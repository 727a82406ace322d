"""Sends signed webhooks, and remembers each attempt."""

import hashlib
import hmac
import json
import time
from dataclasses import dataclass, field
from uuid import uuid4

import requests

from demo.stand_in.state import Json, new_id


@dataclass(frozen=True)
class Delivery:
    event: str
    payload: Json
    guid: str = field(default_factory=lambda: str(uuid4()))


@dataclass(frozen=True)
class Attempt:
    delivery: Delivery
    # 0: nothing answered.
    status: int
    at: float
    id: int = field(default_factory=new_id)


@dataclass
class Hook:
    url: str = ""
    secret: str = field(default_factory=lambda: uuid4().hex)
    attempts: list[Attempt] = field(default_factory=list)
    # While this is a list, deliveries collect in it, to be sent late or never.
    held: list[Delivery] | None = None

    def emit(self, delivery: Delivery) -> None:
        if self.held is None:
            self.deliver(delivery)
        else:
            self.held.append(delivery)

    def deliver(self, delivery: Delivery) -> int:
        body = json.dumps(delivery.payload).encode()
        headers = self.headers(delivery.event, delivery.guid, body)
        try:
            status = requests.post(self.url, data=body, headers=headers, timeout=10).status_code
        except requests.RequestException:
            status = 0
        self.attempts.append(Attempt(delivery, status, time.time()))
        return status

    def headers(self, event: str, guid: str, body: bytes) -> dict[str, str]:
        digest = hmac.new(self.secret.encode(), body, hashlib.sha256).hexdigest()
        return {
            "Content-Type": "application/json",
            "X-GitHub-Event": event,
            "X-GitHub-Delivery": guid,
            "X-Hub-Signature-256": f"sha256={digest}",
        }
