"""Records an event for the workers. This is all that happens inside a webhook's request."""

from typing import Any

from pydantic import ValidationError
from sqlalchemy.orm import Session

from phasewatch.github.events import Event, RepositoryEvent, parse_event
from phasewatch.github.resources import RepositoryInfo
from phasewatch.jobs.service import Service
from phasewatch.store import repositories, visibility
from phasewatch.store.queue import deliveries

ACCEPTED = "accepted"
REPEATED = "repeated"
NOT_ALLOWED = "ignored: the repository is not in PHASEWATCH_REPOSITORIES"


def receive(service: Service, guid: str, name: str, payload: dict[str, Any]) -> str:
    """Returns what became of it, which GitHub shows among the hook's recent deliveries."""
    try:
        event = parse_event(name, payload)
        outcome = ACCEPTED if event else "ignored: nothing to do for this event"
    except ValidationError as error:
        problem = error.errors()[0]
        event = None
        outcome = f"ignored: {'.'.join(map(str, problem['loc']))}: {problem['msg']}"
    with service.transaction() as session:
        if isinstance(event, RepositoryEvent) and not _is_ours(service, session, event.repository):
            event, outcome = None, NOT_ALLOWED
        if event:
            is_new = record(session, guid, name, event)
        else:
            is_new = deliveries.record(session, guid, name, outcome=outcome)
        if is_new and isinstance(event, RepositoryEvent) and event.repository.private:
            _hide(session, event.repository)
    return outcome if is_new else REPEATED


def record(session: Session, guid: str, name: str, event: Event) -> bool:
    payload = event.model_dump_json()
    return deliveries.record(session, guid, name, stream=event.stream, payload=payload)


def _is_ours(service: Service, session: Session, info: RepositoryInfo) -> bool:
    if not service.settings.allows(info.full_name):
        # It may be one of ours under a new name.
        return repositories.by_github_id(session, info.id) is not None
    where = {"clone_url": info.clone_url or "", "default_branch": info.default_branch or "main"}
    repositories.add(session, info.id, info.full_name, **where)
    return True


def _hide(session: Session, info: RepositoryInfo) -> None:
    """Not left to the workers, which may be down while this process still serves its pages."""
    known = repositories.by_github_id(session, info.id)
    if known and not visibility.is_known_as_private(known):
        visibility.note_private(repositories.lock(session, known.id))
