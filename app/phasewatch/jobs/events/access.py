"""Keeps up with a repository's name, its privacy, and whether we may still reach it."""

from contextlib import suppress

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from phasewatch.core.errors import GitHubRefused, GitHubUnavailable
from phasewatch.github.events import InstallationChanged, RepositoryChanged, RepositoryEvent
from phasewatch.github.repository import RepositoryClient
from phasewatch.github.resources import RepositoryInfo
from phasewatch.jobs.queue import lifecycle
from phasewatch.jobs.service import Service
from phasewatch.store import repositories, visibility
from phasewatch.store.columns import utc_now
from phasewatch.store.history.shifts import follow_default_branch
from phasewatch.store.models import Cause, StoredRepository
from phasewatch.store.queue import jobs


def admit(service: Service, event: RepositoryEvent) -> StoredRepository | None:
    """The event's repository, brought up to date. None if it may not run code here."""
    with service.database.reading() as session:
        known = repositories.by_github_id(session, event.repository.id)
    if known is None:
        return None
    installation_id = event.installation.id if event.installation else known.installation_id
    info, confirmed = event.repository, None
    # Deliveries come out of order, so an old one must not rename it back or make it public.
    if is_renamed(info, known) or not known.active:
        confirmed = look_up(service, known, info, installation_id)
    elif isinstance(event, RepositoryChanged) or not (info.private or known.is_public_on_github):
        # It stays hidden meanwhile, and the next catch-up asks again.
        with suppress(GitHubUnavailable):
            look_up(service, known, info, installation_id)
    name_is_known = info.full_name == known.full_name or service.settings.allows(info.full_name)
    if not (name_is_known or confirmed or isinstance(event, RepositoryChanged)):
        return None
    with service.changing(known.id) as session:
        repository = session.get_one(StoredRepository, known.id)
        _follow(session, repository, confirmed or info)
        if service.settings.allows(repository.full_name):
            repository.admitted_as = repository.full_name
        repository.installation_id = installation_id
        repository.active = repository.active or confirmed is not None
        if isinstance(event, RepositoryChanged) and event.action == "deleted":
            _deactivate(session, repository)
        return repository if repository.active and service.admits(repository) else None


def is_renamed(info: RepositoryInfo, known: StoredRepository) -> bool:
    """The repository, or its default branch."""
    is_other_branch = info.default_branch not in (None, known.default_branch)
    return info.full_name != known.full_name or is_other_branch


def look_up(
    service: Service,
    known: StoredRepository,
    info: RepositoryInfo | None = None,
    installation_id: int | None = None,
) -> RepositoryInfo | None:
    """Asks GitHub how the repository is now, and notes whether it is public.

    Nothing else can make it so. `info` is what a webhook said. None: GitHub would not say.
    """
    info = info or RepositoryInfo(id=known.github_id or 0, full_name=known.full_name)
    client = RepositoryClient(
        service.github, info.full_name, installation_id or known.installation_id
    )
    asked_at = utc_now()
    try:
        found = client.describe(info.id)
    except GitHubRefused:
        found = None
    with service.changing(known.id) as session:
        repository = session.get_one(StoredRepository, known.id)
        visibility.note_answer(repository, found.private if found else None, asked_at)
    if found and found.full_name == info.full_name:
        # Code is fetched from where the signed payload says.
        return found.model_copy(update={"clone_url": info.clone_url or found.clone_url})
    return found


def _follow(session: Session, repository: StoredRepository, info: RepositoryInfo) -> None:
    if info.full_name != repository.full_name:
        repositories.rename(session, repository, info.full_name)
    repository.clone_url = info.clone_url or repository.clone_url
    follow_default_branch(session, repository.id, info.default_branch or repository.default_branch)


def on_installation_change(service: Service, event: InstallationChanged) -> None:
    if event.installation is None:
        return
    affected: ColumnElement[bool] = StoredRepository.installation_id == event.installation.id
    if event.action == "removed":
        affected &= StoredRepository.github_id.in_([each.id for each in event.repositories_removed])
    elif event.action == "added":
        affected = StoredRepository.github_id.in_([each.id for each in event.repositories_added])
    with service.database.reading() as session:
        repository_ids = list(session.scalars(select(StoredRepository.id).where(affected)))
    for repository_id in repository_ids:
        with service.changing(repository_id) as session:
            repository = session.get_one(StoredRepository, repository_id)
            if event.action in ("added", "unsuspend"):
                repository.active, repository.installation_id = True, event.installation.id
            else:
                _deactivate(session, repository)
        if repository.active:
            with suppress(GitHubUnavailable):
                look_up(service, repository)


def _deactivate(session: Session, repository: StoredRepository) -> None:
    # We would not hear if it became private.
    repository.active, repository.public_until = False, None
    lifecycle.cancel(session, jobs.active(session, repository.id), Cause.UNINSTALLED)
