"""Gives a comparison the thresholds that its series learned on the default branch."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from phasewatch.core.noise import COMMITS_LEARNED_FROM, judged_totals, with_learned_thresholds
from phasewatch.core.results import RevisionResult
from phasewatch.store.history import snapshots


def with_thresholds(
    session: Session, repository_id: int, sides: Sequence[RevisionResult], parts: int = 1
) -> tuple[RevisionResult, RevisionResult]:
    """`sides` is a base and a head. Their job has so many `parts`, with as many rows each."""
    base, head = sides
    judged = judged_totals(base)
    history = snapshots.recent_values(session, repository_id, judged, COMMITS_LEARNED_FROM)
    return with_learned_thresholds(base, history, rows=parts * len(judged)), head
