"""Gets a job's commits into this machine's mirror."""

from collections.abc import Sequence
from contextlib import suppress

from phasewatch.jobs.service import Service
from phasewatch.jobs.working import FetchFailed
from phasewatch.store.models import Repository
from phasewatch_workers.measure.git import GitError
from phasewatch_workers.measure.mirror import Mirror


class Remote:
    def __init__(self, service: Service, repository: Repository) -> None:
        self.mirror = Mirror(service.settings.home, f"github-{repository.github_id}")
        self._url = repository.clone_url
        self._client = service.client(repository)

    def resolve(self, ref: str, along_with: str | None = None) -> str:
        """The commit that a branch, tag or sha names now."""
        needs_token = self._url.startswith(("http://", "https://"))
        token = self._client.git_token() if needs_token else None
        try:
            return self.mirror.obtain(self._url, ref, token, along_with)
        except GitError as error:
            if token:
                # It may have been revoked, and git does not say.
                self._client.forget_git_token()
            raise FetchFailed(f"Cannot fetch `{ref}`: {error}") from error

    def get(self, sha: str, refs: Sequence[str]) -> None:
        """Tries the refs that should lead to the commit, then the commit itself."""
        for ref in refs:
            if self.mirror.has(sha):
                break
            with suppress(FetchFailed):
                self.resolve(ref)
        # This also tells the mirror its URL and token, which submodules need.
        self.resolve(sha)
