"""What the comment and the check should say now."""

from sqlalchemy.orm import Session

from phasewatch.core.comparison import Acceptance, Comparison
from phasewatch.core.config.policy import GitHubPolicy
from phasewatch.core.config.selection import RunOptions
from phasewatch.frozen import frozen
from phasewatch.github.checks import CheckRun, CheckRunState, conclusion
from phasewatch.jobs.history.links import Addresses
from phasewatch.jobs.queue import status
from phasewatch.jobs.service import Service
from phasewatch.report.formats import render_comment
from phasewatch.report.layout.annotations import annotations_of
from phasewatch.report.provenance import Provenance
from phasewatch.report.templating import render
from phasewatch.report.text_safety import code_span
from phasewatch.store import repositories
from phasewatch.store.models import Cause, Job, JobKind, JobState, StoredRepository
from phasewatch.store.queue import jobs

CHECK_NAME = "phasewatch"
# A run of a few workloads, or against another base, must not pass a required check.
CUSTOM_CHECK_NAME = "phasewatch (custom run)"

_WORST_FIRST: tuple[CheckRunState, ...] = (
    *("failure", "action_required", "cancelled", "queued", "in_progress"),
    *("neutral", "success", "skipped"),
)
_SHARED_HEAD = "Several pull requests have this commit as their head, and the worst result counts."
_EARLIER_PUSHES_SHOWN = 5
_JOBS_CONSIDERED = 30


@frozen
class Report:
    body: str
    # False: it only corrects a comment that is already there.
    deserves_a_comment: bool


def report(service: Service, session: Session, repository_id: int, pr: int) -> Report | None:
    ours = jobs.of_pull_request(pr)
    reported = jobs.newest_first(
        session, repository_id, ours, jobs.REPORTED, limit=_JOBS_CONSIDERED
    )
    if not reported or (comparison := reported[0].comparison) is None:
        return None
    job = reported[0]
    earlier: dict[str, Job] = {}
    for each in reported:
        if not each.custom and (each.head_sha != job.head_sha or job.custom):
            earlier.setdefault(each.head_sha, each)
    last = jobs.newest(session, repository_id, ours, jobs.USUAL, Job.id > job.id)
    outdated_because = last.summary if last and last.cause is Cause.NOTHING_TO_MEASURE else None
    body = render(
        "replies/report.md.j2",
        result=_result(service, session, job, comparison),
        outdated_because=outdated_because,
        earlier=list(earlier.values())[:_EARLIER_PUSHES_SHOWN],
    )
    always = job.policy is not None and job.policy.comment == "always"
    wanted = comparison.noteworthy or always or bool(job.requested_by or job.warnings)
    return Report(body, deserves_a_comment=wanted and not outdated_because)


def check(
    service: Service, session: Session, repository_id: int, sha: str, custom: bool
) -> CheckRun | None:
    """Anybody can open a second pull request with the same head, so the worst of them counts."""
    states = {
        job: _state(job, acceptance_of(session, job, whole=False))
        for job in jobs.behind_check(session, repository_id, sha, custom=custom)
    }
    if not states:
        return None
    job = min(states, key=lambda each: _WORST_FIRST.index(states[each]))
    title = summary = status.describe(session, job, service.settings.lease_s)
    if job.comparison:
        summary = _result(service, session, job, job.comparison)
        title += ", accepted" if acceptance_of(session, job) else ""
    if len(states) > 1:
        owner = f"Pull request {job.pr}" if job.kind is JobKind.PULL_REQUEST else "The merge queue"
        title = f"{owner}: {title}"
        summary = f"{_SHARED_HEAD} {owner}:\n\n{summary}"
    name = CUSTOM_CHECK_NAME if custom else CHECK_NAME
    annotations = tuple(annotations_of(job.comparison)) if job.comparison else ()
    url = service.report_url(job.id)
    return CheckRun(name, sha, str(job.id), states[job], title, summary, url, annotations)


def provenance_of(
    service: Service, repository: StoredRepository, options: RunOptions | None = None
) -> Provenance:
    url = Addresses(service, repository).on_github
    return Provenance(url, options or RunOptions(), is_remote=True)


def _state(job: Job, acceptance: Acceptance | None) -> CheckRunState:
    policy = job.policy or GitHubPolicy()
    if job.comparison:
        return conclusion(job.comparison, policy, acceptance, custom=job.custom)
    if job.cause is Cause.NEEDS_APPROVAL and policy.fail_on:
        # "skipped" would satisfy a required check.
        return "action_required"
    states: dict[JobState, CheckRunState] = {
        JobState.QUEUED: "queued",
        JobState.RUNNING: "in_progress",
        JobState.SKIPPED: "skipped",
    }
    return states.get(job.state, "cancelled")


def acceptance_of(session: Session, job: Job, *, whole: bool = True) -> Acceptance | None:
    """With `whole`, only one that covers every regression of this job."""
    pull = repositories.pull_request(session, job.repository_id, job.pr)
    if pull is None or pull.acceptance is None or job.comparison is None:
        return None
    regressions = job.comparison.regressions
    covered = bool(regressions) and all(map(pull.acceptance.covers, regressions))
    return pull.acceptance if covered or not whole else None


def chosen_options(job: Job) -> list[str]:
    selection = job.options.selection
    return [
        f"{key.removesuffix('s')}={value if isinstance(value, str) else ','.join(value)}"
        for key, value in (*selection, ("base", job.options.base))
        if value
    ] + (["config=head"] if job.options.head_config else [])


def _result(service: Service, session: Session, job: Job, comparison: Comparison) -> str:
    acceptance = acceptance_of(session, job)
    return render(
        "replies/result.md.j2",
        comment=render_comment(
            comparison,
            report_url=service.report_url(job.id),
            about_url=service.page_url("/about"),
            log_url=service.page_url(f"/jobs/{job.id}#log"),
            on_pull_request=job.kind is JobKind.PULL_REQUEST,
            provenance=provenance_of(service, job.repository, job.options),
        ).rstrip(),
        chosen=[code_span(each) for each in chosen_options(job)],
        accepted_by=acceptance and code_span(acceptance.by),
        accepted_because=acceptance and code_span(acceptance.reason),
    ).rstrip()
