"""Brings a repository's shifts and findings up to date with its values."""

from phasewatch.jobs.history import triage
from phasewatch.jobs.history.tracking import causes, fixes, grouping, revision, search
from phasewatch.store import repositories
from phasewatch.store.database import Database
from phasewatch.store.history import findings, shifts, snapshots

# Older shifts are kept as they were last seen.
RECENT_COMMITS = 1000


def analyse(database: Database, repository_id: int, commits: int | None) -> None:
    """Looks at the newest `commits`, or at all."""
    with database.reading() as session:
        since = snapshots.position_before_last(session, repository_id, commits)
        with_lead_in = commits and commits + search.LEAD_IN
        start = snapshots.position_before_last(session, repository_id, with_lead_in)
        seen = list(search.search(session, repository_id, start, since))
        seen = list(causes.with_causes(session, seen))
    # In a sparse series, a step may have moved here from before the lead-in.
    reach = (each.reach.start for each in seen if each.reach and each.position >= since)
    with database.transaction() as session:
        repositories.lock(session, repository_id)
        stored = shifts.open_to_revision(session, repository_id, min([start, *reach]))
        changed = revision.revise(session, stored, seen, since)
        recent = list(dict.fromkeys([*stored, *changed]))
        # What was moved in, or migrated, was never worked out here.
        changed = recent if commits is None else changed
        if not changed:
            return
        touched = grouping.regroup(session, recent)
        changed += fixes.note_fixes(session, recent, changed)
        ids = {each.finding_id for each in changed if each.finding_id}
        triage.update_states(session, list(touched.union(findings.with_ids(session, ids))))
