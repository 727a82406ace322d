"""Where a finding leads: its commit, its pull request and its guilty call."""

from urllib.parse import quote, urlencode

from sqlalchemy.orm import Session

from phasewatch.core.verdicts import Verdict
from phasewatch.frozen import frozen
from phasewatch.github.app import site_url
from phasewatch.jobs.history.triage import HistoryFinding
from phasewatch.jobs.service import Service
from phasewatch.report.document import Line
from phasewatch.report.layout.guilty_calls import culprits, sentence
from phasewatch.report.provenance import Provenance
from phasewatch.store.history.commits import StoredCommit, is_revision_number
from phasewatch.store.history.shifts import ShiftKind
from phasewatch.store.models import StoredRepository
from phasewatch.store.queue import jobs


@frozen
class GuiltyCall:
    job_id: int
    line: Line


@frozen
class Addresses:
    service: Service
    repository: StoredRepository

    @property
    def on_github(self) -> str:
        site = site_url(self.service.settings.github_api_url)
        return f"{site}/{quote(self.repository.full_name)}"

    def commit(self, sha: str) -> str | None:
        """LNT's revision numbers lead nowhere."""
        return None if is_revision_number(sha) else f"{self.on_github}/commit/{quote(sha)}"

    def suspects(self, finding: HistoryFinding) -> str | None:
        """The commit, or the commits that it may have been."""
        before, last = finding.suspects.before.sha, finding.suspects.last.sha
        if finding.is_blamed or not self.commit(last):
            return self.commit(last)
        return f"{self.on_github}/compare/{quote(before)}...{quote(last)}"

    def pull_request(self, commit: StoredCommit) -> str | None:
        return f"{self.on_github}/pull/{commit.pull_request}" if commit.pull_request else None

    def comparison(self, finding: HistoryFinding) -> str | None:
        before, after = finding.ends
        return self.comparison_of(before.sha, after.sha, finding.testbed)

    def comparison_of(self, base: str, head: str, testbed: str | None) -> str | None:
        query = urlencode({"base": base, "head": head} | ({"testbed": testbed} if testbed else {}))
        return self.service.page_url(f"/repos/{quote(self.repository.full_name)}/compare?{query}")

    def guilty_call(self, session: Session, finding: HistoryFinding) -> GuiltyCall | None:
        """From its pull request's job, since history's commits are measured alone."""
        number = finding.commit.pr
        if not number or finding.lead.kind is not ShiftKind.STEP:
            return None
        ours = jobs.of_pull_request(number), jobs.USUAL, jobs.REPORTED
        job = jobs.newest(session, self.repository.id, *ours)
        if job is None or job.comparison is None:
            return None
        moved = {each.series.key for each in finding.shifts if each.verdict is Verdict.REGRESSED}
        for culprit in culprits(job.comparison):
            if culprit.total.key in moved and culprit.total.verdict is Verdict.REGRESSED:
                where = job.comparison, culprit.path.file, culprit.path.line
                place = Provenance(self.on_github).place(*where)
                line = sentence(culprit)
                return GuiltyCall(job.id, [*line, " · ", place] if place else line)
        return None
