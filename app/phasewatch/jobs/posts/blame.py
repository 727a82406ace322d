"""Tells a merged pull request that it slowed the default branch."""

from sqlalchemy.orm import Session

from phasewatch.core.comparison import Comparison, compare
from phasewatch.github import comments
from phasewatch.github.repository import RepositoryClient
from phasewatch.jobs.service import Service
from phasewatch.report.formats import render_comment
from phasewatch.report.templating import render
from phasewatch.store.history import commits, snapshots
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
            commit.pr = number
    with service.database.reading() as session:
        ends = [commits.find_commit(session, repository_id, each) for each in (before, sha)]
        stored = snapshots.stored_results(session, list(filter(None, ends)))
        comparison = compare(*with_thresholds(session, repository_id, stored))
        if _was_reported(session, repository_id, number, comparison):
            return
        full_name = session.get_one(StoredRepository, repository_id).full_name
    url = service.page_url(f"/repos/{full_name}/compare?base={before}&head={sha}")
    report = render_comment(comparison, report_url=url, about_url=service.page_url("/about"))
    body = render("replies/blame.md.j2", sha=sha, skipped=slowdown.skipped, report=report)
    comments.put_comment(client, number, body, name=f"slowdown {sha}")


def _was_reported(session: Session, repository_id: int, number: int, found: Comparison) -> bool:
    job = jobs.newest(
        session, repository_id, jobs.of_pull_request(number), jobs.USUAL, jobs.REPORTED
    )
    known = {row.key for row in job.comparison.regressions} if job and job.comparison else set()
    return known >= {row.key for row in found.regressions}
