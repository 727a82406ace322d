"""Keeps one pull request's job from passing the required check of another with the same head.

GitHub goes by a commit's newest job, and anybody can open a second pull request for a commit.
"""

from phasewatch.core.errors import GitHubRefused
from phasewatch.github.events import PullRequestChanged
from phasewatch.github.resources import PullRequestInfo
from phasewatch_cli.action import log
from phasewatch_cli.action.api import config_on, connect, patiently
from phasewatch_cli.action.job import ActionJob
from phasewatch_workers.planner import JobPlan


def may_pass(job: ActionJob, plan: JobPlan) -> bool:
    """Not if it would pass for a pull request that it was not measured like. The log says why."""
    if job.event_name != "pull_request":
        return True
    event, request = job.event(PullRequestChanged), plan.request
    own = plan.policy
    is_exempt = own is None or own.reason_to_skip(draft=request.draft, labels=request.labels)
    # Listing all open pull requests is dear, so the usual job does without.
    if not is_exempt and request.base_branch == event.repository.default_branch:
        return True
    client, gated = connect(job), list[PullRequestInfo]()

    def is_gated(other: PullRequestInfo) -> bool:
        config, labels = config_on(client, other.base.ref), [each.name for each in other.labels]
        policy = config and config.github
        return bool(
            policy
            and policy.fail_on
            and not policy.reason_to_skip(draft=other.draft, labels=labels)
        )

    def find() -> None:
        gated[:] = (
            other
            for other in client.open_pull_requests()
            if other.head.sha == request.head_sha and other.number != request.pull_request
            if (is_exempt or other.base.ref != request.base_branch) and is_gated(other)
        )

    try:
        patiently(find)
    except GitHubRefused as error:
        log.say(f"Other pull requests cannot be looked at: {error}. Allow `pull-requests: read`.")
    if gated:
        log.annotate(
            "error",
            f"Pull request {gated[0].number} has the same head commit, and this job must not pass "
            "its check. Close one or give it a commit of its own, and run the other's job again.",
        )
    return not gated
