"""The webhook events that we act on, and their signature. Any other event or action is ignored."""

import hashlib
import hmac
import re
from typing import Any, ClassVar

from phasewatch.core.records import Record, Text
from phasewatch.github import resources


class Event(Record):
    ACTIONS: ClassVar[tuple[str, ...]] = ("",)

    action: str = ""
    installation: resources.Identified | None = None
    sender: resources.User | None = None

    @property
    def stream(self) -> str:
        """Events of one stream must not be handled at the same time."""
        return f"installation {self.installation and self.installation.id}"


class RepositoryEvent(Event):
    repository: resources.RepositoryInfo

    @property
    def stream(self) -> str:
        return str(self.repository.id)


class RepositoryChanged(RepositoryEvent):
    ACTIONS = ("renamed", "transferred", "edited", "privatized", "publicized", "deleted")


class PullRequestChanged(RepositoryEvent):
    ACTIONS = (
        *("opened", "reopened", "synchronize", "edited", "closed"),
        *("ready_for_review", "converted_to_draft", "labeled", "unlabeled"),
    )

    pull_request: resources.PullRequestInfo

    @property
    def stream(self) -> str:
        return f"{self.repository.id}#{self.pull_request.number}"


class Issue(Record):
    number: resources.IssueNumber
    # Present only if the issue is a pull request.
    pull_request: Record | None = None


class Commented(RepositoryEvent):
    # An edit is no command: whoever has write access can edit anybody's comment.
    ACTIONS = ("created",)

    issue: Issue
    comment: resources.Comment

    @property
    def stream(self) -> str:
        return f"{self.repository.id}#{self.issue.number}"


class Pushed(RepositoryEvent):
    ref: Text
    after: resources.Sha

    @property
    def deleted(self) -> bool:
        return not self.after.strip("0")


class CheckReference(Record):
    head_sha: resources.Sha
    external_id: Text | None = None


class CheckRunRepeated(RepositoryEvent):
    ACTIONS = ("rerequested", "requested_action")

    check_run: CheckReference


class CheckSuiteRepeated(RepositoryEvent):
    ACTIONS = ("rerequested",)

    check_suite: CheckReference


class MergeGroup(Record):
    head_sha: resources.Sha
    head_ref: Text
    base_sha: resources.Sha
    base_ref: Text

    @property
    def pull_request(self) -> int | None:
        """Only its branch's name tells."""
        named = re.search(r"/pr-(\d{1,9})-[0-9a-f]+$", self.head_ref)
        return int(named[1]) if named else None


class MergeGroupChanged(RepositoryEvent):
    ACTIONS = ("checks_requested", "destroyed")

    merge_group: MergeGroup


class InstallationChanged(Event):
    ACTIONS = ("deleted", "suspend", "unsuspend", "added", "removed")

    repositories_added: list[resources.Identified] = []
    repositories_removed: list[resources.Identified] = []


EVENTS: dict[str, type[Event]] = {
    "pull_request": PullRequestChanged,
    "issue_comment": Commented,
    "push": Pushed,
    "check_run": CheckRunRepeated,
    "check_suite": CheckSuiteRepeated,
    "merge_group": MergeGroupChanged,
    "repository": RepositoryChanged,
    "installation": InstallationChanged,
    "installation_repositories": InstallationChanged,
}


def parse_event(name: str, payload: dict[str, Any]) -> Event | None:
    """Raises pydantic's ValidationError if a field that we need is missing or malformed."""
    model = EVENTS.get(name)
    if model is None or payload.get("action", "") not in model.ACTIONS:
        return None
    if model is PullRequestChanged and isinstance(pull := payload.get("pull_request"), dict):
        state = "closed" if payload["action"] == "closed" else "open"
        payload = payload | {
            "pull_request": {"number": payload.get("number"), "state": state} | pull
        }
    return model.model_validate(payload)


def sign(secret: str, body: bytes) -> str:
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


def is_signed(secret: str, body: bytes, signature: str) -> bool:
    return hmac.compare_digest(sign(secret, body).encode(), signature.encode(errors="replace"))
