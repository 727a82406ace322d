"""GitHub's own example payloads, where that folder is present."""

import json

import pytest
from sqlalchemy import select

from demo.stand_in import Fault
from demo.stand_in.hook import Delivery as Webhook
from phasewatch.store.models import Delivery
from tests.service.projects import report
from tests.support.paths import SHARED

FILES = sorted((SHARED / "github-payloads").glob("*.json"))
IGNORED = {"ping", "issue_comment.edited", "installation.created", "workflow_run.completed"}

pytestmark = pytest.mark.skipif(not FILES, reason="GitHub's example payloads are not here")


def aimed_at(project, file):
    """The payload, as if it came from the project's repository."""
    payload = json.loads(file.read_text())
    ours = project.github.shapes.repository(project.repository)
    if "repository" in payload:
        payload["repository"] |= {key: ours[key] for key in ("id", "full_name", "clone_url")}
    if "installation" in payload:
        payload["installation"]["id"] = project.repository.installation_id
    return Webhook(file.name.partition(".")[0], payload)


def test_every_example_is_handled(bot, github, project):
    webhooks = {file.stem: aimed_at(project, file) for file in FILES}
    for webhook in webhooks.values():
        assert github.hook.deliver(webhook) == 202
    bot.settle()
    with bot.database.reading() as session:
        outcomes = dict(session.execute(select(Delivery.guid, Delivery.outcome)).all())
    assert {name: outcomes[webhook.guid] for name, webhook in webhooks.items()} == {
        name: "ignored: nothing to do for this event" if name in IGNORED else "handled"
        for name in webhooks
    }


def test_an_example_pull_request_gets_its_comment(bot, github, project):
    github.hook.held = []
    project.open()
    pull = project.open(2000)
    webhook = aimed_at(project, SHARED / "github-payloads" / "pull_request.opened.null-body.json")
    example = webhook.payload["pull_request"]
    example["head"] |= {"sha": pull.head_sha, "repo": webhook.payload["repository"]}
    example["base"]["ref"] = "main"
    github.faults.append(Fault("GET .*/pulls/2$", 404))
    github.hook.deliver(webhook)
    bot.settle()
    assert "+100.00%" in report(pull)
