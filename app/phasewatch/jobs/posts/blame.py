"""Tells a merged pull request that it slowed the default branch."""

from sqlalchemy.orm import Session

from phasewatch.core.comparison import Comparison, compare
from phasewatch.github import comments
from phasewatch.github.repository import RepositoryClient
from phasewatch.jobs.history import triage
from phasewatch.jobs.history.links import Addresses
from phasewatch.jobs.service import Service
from phasewatch.report.formats import render_comment
from phasewatch.report.templating import render
from phasewatch.store.history import commits, shifts, snapshots
from phasewatch.store.history.snapshots import with_thresholds
from phasewatch.store.models import StoredRepository
from phasewatch.store.post_contents import BlamePost
from phasewatch.store.queue import jobs


def tell_of_slowdown(
    service: Service, client: RepositoryClient, repository_id: int, slowdown: BlamePost
) -> None:
    """Says nothing if the pull request's own report showed it."""
    sha, before = slowdown.sha, slowdown.before
    number = client.pull_request_that_merged(sha)
    if number is None:
        return
    with service.changing(repository_id) as session:
        if commit := commits.find_commit(session, repository_id, sha):
            triage.note_pull_request(session, commit, number)
    with service.database.reading() as session:
        ends = [commits.find_commit(session, repository_id, each) for each in (before, sha)]
        testbed = _slowed_testbed(session, repository_id, sha)
        stored = snapshots.stored_results(session, list(filter(None, ends)), testbed)
        comparison = compare(*with_thresholds(session, repository_id, stored))
        if _was_reported(session, repository_id, number, comparison):
            return
        addresses = Addresses(service, session.get_one(StoredRepository, repository_id))
    url = addresses.comparison_of(before, sha, testbed)
    report = render_comment(comparison, report_url=url, about_url=service.page_url("/about"))
    body = render("replies/blame.md.j2", sha=sha, skipped=slowdown.skipped, report=report)
    comments.put_comment(client, number, body, name=f"slowdown {sha}")


def _slowed_testbed(session: Session, repository_id: int, sha: str) -> str | None:
    """None if several were."""
    steps = shifts.newest_first(session, repository_id, shifts.AFTER.sha == sha)
    slowed = {each.series.testbed for each in steps if each.is_worse and each.series.has_steps}
    return slowed.pop() if len(slowed) == 1 else None


def _was_reported(session: Session, repository_id: int, number: int, found: Comparison) -> bool:
    job = jobs.newest(
        session, repository_id, jobs.of_pull_request(number), jobs.USUAL, jobs.REPORTED
    )
    known = {row.key for row in job.comparison.regressions} if job and job.comparison else set()
    return known >= {row.key for row in found.regressions}
