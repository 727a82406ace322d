"""Fetches a repository's default branch, whatever it is called by now."""

from phasewatch.jobs.queue.attempts import FetchFailed
from phasewatch.jobs.service import Service
from phasewatch.store.history.shifts import follow_default_branch
from phasewatch.store.models import StoredRepository
from phasewatch_workers.tasks.remote import Branch, Remote


def fetch_default_branch(service: Service, repository: StoredRepository, remote: Remote) -> Branch:
    try:
        return Branch(remote, repository.default_branch)
    except FetchFailed:
        # The webhook that tells of a new name may be late, or lost.
        now = service.client(repository).describe(repository.github_id or 0)
        if not (now and now.default_branch) or now.default_branch == repository.default_branch:
            raise
    with service.changing(repository.id) as session:
        follow_default_branch(session, repository.id, now.default_branch)
    return Branch(remote, now.default_branch)
