"""The default branch's first-parent chain, which gives history its order."""

from sqlalchemy.orm import Session

from phasewatch.store import history
from phasewatch_workers.measure.git import Described
from phasewatch_workers.tasks.fetching import Remote


class Branch:
    def __init__(self, remote: Remote, name: str) -> None:
        self.tip = remote.resolve(f"refs/heads/{name}")
        self.chain = remote.mirror.git("rev-list", "--first-parent", "--reverse", self.tip).split()
        self.positions = {sha: position for position, sha in enumerate(self.chain, 1)}

    def store(
        self, session: Session, repository_id: int, commits: list[Described], *, watched: bool
    ) -> None:
        for each in commits:
            commit = history.add_commit(
                session, repository_id, each.sha, each.committed_at, each.title
            )
            commit.position, commit.title = self.positions[each.sha], each.title
            commit.watched = commit.watched or watched
