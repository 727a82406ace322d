"""Who may read a repository without a token.

Its operator's word counts first. Without one, it is public only for a while after GitHub has said
so. The caller of each function holds the repository's lock.
"""

from datetime import datetime, timedelta

from phasewatch.store.columns import utc_now
from phasewatch.store.models import StoredRepository

# The service asks again every few minutes, so this only ends when GitHub cannot be asked.
_ANSWER_HOLDS = timedelta(days=1)
# A workflow tells us only when somebody pushes.
_RELAYED_ANSWER_HOLDS = timedelta(days=14)


def note_answer(repository: StoredRepository, private: bool | None, asked_at: datetime) -> None:
    """What GitHub said when we asked. None: it would not say."""
    if private:
        note_private(repository)
    elif private is None:
        repository.public_until = None
    # While we waited for the answer, a webhook may have said that it is private now.
    elif asked_at >= (repository.visibility_heard_at or asked_at):
        repository.public_until, repository.visibility_heard_at = asked_at + _ANSWER_HOLDS, asked_at


def note_relayed_answer(repository: StoredRepository, *, private: bool) -> None:
    """What GitHub told the workflow that uploads results. It never opens one that we can ask of."""
    if private:
        note_private(repository)
    elif repository.github_id is None:
        repository.visibility_heard_at = utc_now()
        repository.public_until = utc_now() + _RELAYED_ANSWER_HOLDS


def note_private(repository: StoredRepository) -> None:
    """Believed from any source, however late. An operator may not have known it when publishing."""
    if repository.published and not is_known_as_private(repository):
        repository.published = None
    repository.public_until, repository.visibility_heard_at = None, utc_now()


def is_known_as_private(repository: StoredRepository) -> bool:
    return repository.visibility_heard_at is not None and repository.public_until is None


def in_words(repository: StoredRepository) -> str:
    if repository.published is not None:
        return f"{'public' if repository.published else 'private'}, as its operator chose"
    if repository.private:
        return "private, since GitHub has not recently said that it is public"
    return "public, as on GitHub"
