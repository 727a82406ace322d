"""A job's repository on GitHub: fetching its commits, and its default branch's order."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from sqlalchemy.orm import Session

from phasewatch.core.errors import DiskFull
from phasewatch.jobs.queue.attempts import FetchFailed
from phasewatch.jobs.service import Service
from phasewatch.store.history.commits import add_commit
from phasewatch.store.models import StoredRepository
from phasewatch_workers.measure.files.disk import make_room, require_home
from phasewatch_workers.measure.git.mirror import Mirror
from phasewatch_workers.measure.git.repository import Described, GitError

# A job waits this long for another's fetch, and then leaves its thread to other repositories.
_PATIENCE_S = 5


class Remote:
    def __init__(
        self,
        service: Service,
        repository: StoredRepository,
        refs: Mapping[str, Sequence[str]] | None = None,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> None:
        """`refs` has those that should lead to a commit. Not every server gives one out by id."""
        home = service.settings.home
        require_home(home)
        if not make_room(home):
            raise DiskFull
        self.mirror = Mirror(home, f"github-{repository.github_id}")
        self.files = self.history = self.mirror
        self._url, self._client = repository.clone_url, service.client(repository)
        self._refs = refs or {}
        self.mirror.cancelled, self.mirror.patience_s = cancelled, _PATIENCE_S
        if self._url.startswith(("http://", "https://")):
            self.mirror.tokens = self._client

    def resolve(self, ref: str, along_with: str | None = None) -> str:
        """The commit that a branch, tag or sha names now."""
        for leading in self._refs.get(ref, ()):
            if not self.mirror.has(ref):
                with suppress(FetchFailed):
                    self.resolve(leading)
        # One fetch for the base branch and the head saves a connection.
        others = self._refs.values() if ref.startswith("refs/heads/") else ()
        wanted = (refs[0] for refs in others if ref not in refs)
        token = self._client.git_token() if self.mirror.tokens else None
        try:
            return self.mirror.obtain(self._url, ref, token, along_with or next(wanted, None))
        except GitError as error:
            # It may have been revoked, and git does not always say.
            self.mirror.renew_token()
            raise FetchFailed(f"Cannot fetch `{ref}`: {error}") from error

    def fetch_files(self, *shas: str) -> None:
        # This also tells the mirror its URL and token, which submodules need.
        for sha in shas:
            self.resolve(sha)


class Branch:
    """The default branch's first-parent chain, which gives history its order."""

    def __init__(self, remote: Remote, name: str) -> None:
        self.tip = remote.resolve(f"refs/heads/{name}")
        self.chain = remote.mirror.git("rev-list", "--first-parent", "--reverse", self.tip).split()
        self.positions = {sha: position for position, sha in enumerate(self.chain, 1)}

    def store(
        self, session: Session, repository_id: int, commits: list[Described], *, watched: bool
    ) -> None:
        for each in commits:
            commit = add_commit(session, repository_id, each.sha, each.committed_at, each.title)
            commit.position, commit.title = self.positions[each.sha], each.title
            commit.watched = commit.watched or watched
