"""The default branch's first-parent chain, which gives history its order."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy.orm import Session

from phasewatch.report.text_safety import printable, shorten
from phasewatch.store import history
from phasewatch_workers.tasks.fetching import Remote

_SHAS_IN_A_CALL = 500
_LATEST_DATE_S = 2**37


@dataclass(frozen=True)
class Described:
    sha: str
    committed_at: datetime
    title: str


class Branch:
    def __init__(self, remote: Remote, name: str) -> None:
        self._mirror = remote.mirror
        self.tip = remote.resolve(f"refs/heads/{name}")
        self.chain = self._mirror.git("rev-list", "--first-parent", "--reverse", self.tip).split()
        self.positions = {sha: position for position, sha in enumerate(self.chain, 1)}

    def describe(self, shas: Collection[str]) -> list[Described]:
        listed, described = list(shas), []
        options = ("-z", "--no-walk", "--no-show-signature", "--format=%H %ct %s")
        for start in range(0, len(listed), _SHAS_IN_A_CALL):
            log = self._mirror.git("log", *options, *listed[start : start + _SHAS_IN_A_CALL])
            for sha, seconds, title in (line.split(" ", 2) for line in log.split("\0") if line):
                moment = datetime.fromtimestamp(min(int(seconds or 0), _LATEST_DATE_S), UTC)
                described.append(Described(sha, moment, shorten(printable(title))))
        return described

    def store(
        self, session: Session, repository_id: int, commits: list[Described], *, watched: bool
    ) -> None:
        for each in commits:
            commit = history.add_commit(
                session, repository_id, each.sha, each.committed_at, each.title
            )
            commit.position, commit.title = self.positions[each.sha], each.title
            commit.watched = commit.watched or watched
