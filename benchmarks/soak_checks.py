"""What must hold at the end of a soak. Each check yields what is wrong, in a line each."""

import re
from collections import Counter
from collections.abc import Iterator

from sqlalchemy import select

from benchmarks.soak_traffic import Change, Toy, Traffic
from phasewatch.core.metrics import metric_named
from phasewatch.core.verdicts import relative_change
from phasewatch.report.labels import percent
from phasewatch.store.history.shifts import Range
from phasewatch.store.models import ACTIVE, Delivery, Job, JobState, Part, Post, StoredRepository
from tests.service.projects import replies, reports


def stuck_work(traffic: Traffic) -> Iterator[str]:
    signs = {
        "is unfinished": [m.due_at.is_not(None) for m in (Delivery, Job, Part, Post, Range)],
        "has not ended": [Job.state.in_(ACTIVE)],
        "has no answer": [Range.waiting_pr.is_not(None)],
        "is not analysed": [StoredRepository.history_changes > 0],
    }
    yield from _rows(traffic, signs)


def failed_work(traffic: Traffic) -> Iterator[str]:
    """Every commit builds, so whatever fails was given up because of a fault."""
    signs = [
        Job.state == JobState.FAILED,
        Delivery.outcome.startswith("failed"),
        Post.error.is_not(None),
        Range.error.is_not(None),
    ]
    yield from _rows(traffic, {"failed": signs})


def _rows(traffic: Traffic, signs: dict[str, list]) -> Iterator[str]:
    with traffic.bot.database.snapshot() as connection:
        for words, conditions in signs.items():
            for condition in conditions:
                table = condition.left.table
                for id in connection.scalars(select(table.c.id).where(condition)):
                    yield f"Row {id} of {table.name} {words}."


def tracebacks(traffic: Traffic) -> Iterator[str]:
    for command in traffic.bot.commands:
        if count := command.log.read_text().count("Traceback (most recent call last)"):
            yield f"{command.log} has {count} tracebacks."


def pull_requests(traffic: Traffic) -> Iterator[str]:
    for change in traffic.changes:
        for wrong in (*_report(change), *_commands(change)):
            yield f"{change.toy.name}#{change.pull.number} has {wrong}."


def _report(change: Change) -> Iterator[str]:
    pull, toy = change.pull, change.toy
    # Its last job may have been stopped. An earlier push's report is then right too.
    may_be_stopped = pull.state != "open" or change.has_said("/perf cancel")
    found = reports(pull)
    if len(found) > 1 or not (found or may_be_stopped):
        yield f"{len(found)} reports"

    def change_in(metric: str, sha: str) -> str:
        old, new = (toy.right_value(metric, each) for each in (change.base.size, change.sizes[sha]))
        return percent(relative_change(old, new), metric_named(metric).unit)

    def is_about(sha: str, body: str) -> bool:
        return sha in body and all(change_in(metric, sha) in body for metric in toy.metrics)

    for report in found:
        heads = change.sizes if may_be_stopped else [pull.head_sha]
        if not any(is_about(sha, report.body) for sha in heads):
            yield f"a report with other numbers than those of {pull.head_sha}"
    shown = [run.get("conclusion") for run in pull.check_runs] + [s["state"] for s in pull.statuses]
    if not may_be_stopped and shown[-1:] != ["neutral" if pull.check_runs else "success"]:
        yield f"the check {shown[-1:]}"


def _commands(change: Change) -> Iterator[str]:
    # A token cannot have a missed webhook sent again, and only open pull requests are read again.
    is_app = "github_app_id" in change.toy.project.bot.settings
    fewest = 1 if is_app or not change.was_closed else 0
    for command in change.commands:
        if not fewest <= len(command.reactions) <= 1:
            yield f"the reactions {command.reactions} to `{command.body}`"
    texts = replies(change.pull)
    statuses = [each for each in texts if re.search(r", job \d+, |has no job yet", each)]
    answered = sum(each.body == "/perf status" for each in change.commands if each.reactions)
    if len(statuses) != answered:
        yield f"{len(statuses)} replies to {answered} of `/perf status`"
    bisects = [each for each in change.commands if each.body.startswith("/perf bisect")]
    asked = zip(bisects, change.bisections, strict=True)
    planted = sorted(sorted(sha[:7] for sha in steps) for each, steps in asked if each.reactions)
    answers = [each for each in texts if "bisect" in each]
    named = sorted(sorted(re.findall(r"^- (\w{7}) .*%$", each, re.MULTILINE)) for each in answers)
    if named != planted:
        yield f"bisections that found {named}, not {planted}"


def open_checks(traffic: Traffic) -> Iterator[str]:
    """Also those of earlier pushes, and of closed pull requests."""
    for toy in traffic.toys:
        repository = toy.project.repository
        runs = {each["head_sha"] for each in repository.check_runs if each["status"] != "completed"}
        statuses = {each["sha"]: each["state"] for each in repository.statuses}
        for sha in runs | {sha for sha, state in statuses.items() if state == "pending"}:
            yield f"{toy.name} has a check on {sha} that never ends."


def history(traffic: Traffic) -> Iterator[str]:
    is_app = "github_app_id" in traffic.bot.settings
    arrived = {
        each.delivery.payload["after"]
        for each in traffic.github.hook.attempts
        if each.delivery.event == "push" and (is_app or 200 <= each.status < 300)
    }
    for toy in traffic.toys:
        # With a token, catching up on missed pushes finds only the branch's tip.
        for wrong in _values(toy, arrived | {toy.landed[-1].sha}):
            yield f"{toy.name} has {wrong}."


def _values(toy: Toy, pushed: set[str]) -> Iterator[str]:
    for metric in toy.metrics:
        points = toy.history(metric)
        found, values = [each["sha"] for each in points], {e["sha"]: e["value"] for e in points}
        if found != [each.sha for each in toy.landed if each.sha in values]:
            yield f"commits that are doubled, unknown or out of order in its history of {metric}"
        for commit in toy.landed:
            value, right = values.get(commit.sha), toy.right_value(metric, commit.size)
            if value != right and (value is not None or commit.sha in pushed):
                yield f"the {metric} {value} at {commit.sha}, not {right}"


def steps(traffic: Traffic) -> Iterator[str]:
    for toy in traffic.toys:
        planted = [each.sha for each in toy.landed if each.is_step]
        wanted = Counter((sha, metric, True) for sha in planted for metric in toy.metrics)
        found = Counter(
            (each["sha"], metric, each["blamed"])
            for metric in toy.metrics
            for each in toy.listed(f"shifts?kind=step&metric={metric}")
        )
        for sha, metric, _ in wanted - found:
            yield f"{toy.name} is missing the step in {metric} at {sha}."
        for sha, metric, _ in found - wanted:
            yield f"{toy.name} has a wrong step in {metric} at {sha}."


def blames(traffic: Traffic) -> Iterator[str]:
    for toy in traffic.toys:
        for commit in toy.landed:
            told = [commit.sha[:7] in each.body for each in commit.merged_by.bot_comments]
            if told != [True] * commit.is_step:
                which = "guilty" if commit.is_step else "innocent"
                yield f"{toy.name} has {len(told)} blames for the {which} {commit.sha}."


CHECKS = stuck_work, failed_work, tracebacks, pull_requests, open_checks, history, steps, blames
