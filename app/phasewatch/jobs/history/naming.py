"""Asks GitHub what people call the default branch's commits. History can do without."""

from contextlib import suppress

from phasewatch.core.errors import GitHubRefused, GitHubUnavailable
from phasewatch.jobs.history import triage
from phasewatch.jobs.service import Service
from phasewatch.store.history import commit_names, commits
from phasewatch.store.models import StoredRepository


def read_tags(service: Service, repository: StoredRepository) -> None:
    with suppress(GitHubRefused):
        tags = service.client(repository).tags()
        with service.changing(repository.id) as session:
            commit_names.replace_tags(session, repository.id, tags)


def name_pushed_commit(service: Service, repository: StoredRepository, sha: str) -> None:
    with suppress(GitHubRefused, GitHubUnavailable):
        number = service.client(repository).pull_request_that_merged(sha)
        with service.changing(repository.id) as session:
            if number and (commit := commits.find_commit(session, repository.id, sha)):
                triage.note_pull_request(session, commit, number)
            knows_tags = commit_names.has_tags(session, repository.id)
        if not knows_tags:
            read_tags(service, repository)
