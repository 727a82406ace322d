"""The stand-in behaves as GitHub's description says. Fixtures check every other test's calls."""

from dataclasses import replace
from datetime import UTC, datetime

from demo.stand_in import routing
from demo.stand_in.hook import Attempt
from demo.stand_in.state import APP_ID
from phasewatch.github import checks, comments
from phasewatch.github.app import failed_deliveries, redeliver
from phasewatch.github.client import GitHub
from phasewatch.github.repository import RepositoryClient
from tests.service.contract import delivery_problems, exchange_problems, rest
from tests.support.example import ExampleRepo

LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


def test_every_route_is_one_of_githubs():
    assert [
        each for each in routing.ROUTES if each[0].lower() not in rest()["paths"][each[1]]
    ] == []


def test_the_clients_calls_and_their_answers_fit_the_description(stand_in, tmp_path):
    sha = ExampleRepo(tmp_path / "minic").base
    repository = stand_in.add_repository("acme/minic", tmp_path / "minic")
    repository.contributors.add("friend")
    pull = stand_in.open_pull_request(repository, sha, labels=("perf",))
    stand_in.hook.attempts.append(Attempt(stand_in.hook.held[0], 0, LONG_AGO.timestamp()))
    (tmp_path / "key").write_bytes(stand_in.credentials.app_key_pem)
    app = GitHub.as_app(str(APP_ID), tmp_path / "key", stand_in.api_url)
    user = GitHub.with_token(stand_in.credentials.user_token, stand_in.api_url)
    check = checks.CheckRun("phasewatch", sha, "1", "queued", "Queued", "Soon", "https://x.invalid")
    for client in (RepositoryClient(each, "acme/minic") for each in (user, app)):
        posted = comments.put_comment(client, 1, "First")
        stand_in.comment(pull, pull.comments[-1].body, by=pull.comments[-1].author)
        assert comments.put_comment(client, 1, "Second").id == posted.id
        comments.react(client, posted.id, "rocket")
        checks.put_status(client, check)
        assert client.describe(repository.id).full_name == "acme/minic"
        assert client.open_pull_requests() == [client.pull_request(1)]
        assert client.comments_since(LONG_AGO)
        assert client.branch_tip("main") == sha
        assert client.can_write("maintainer")
        assert client.has_contributed("friend")
    run_id = checks.put_check_run(client, check)
    assert checks.correct_check_runs(client, check) == run_id
    checks.put_check_run(client, replace(check, state="failure"), run_id)
    [attempt_id] = failed_deliveries(app, LONG_AGO).values()
    redeliver(app, attempt_id)

    # The fixture validates them. This shows that it would notice.
    created = next(
        each for each in stand_in.exchanges if each.request.body == {"content": "rocket"}
    )
    wrong_request = replace(created.request, body={"content": "unicorn"})
    assert exchange_problems(replace(created, request=wrong_request))
    assert exchange_problems(replace(created, reply=replace(created.reply, data={"id": 1})))


def test_its_webhooks_fit_the_description(stand_in, tmp_path):
    git = ExampleRepo(tmp_path)
    repository = stand_in.add_repository("acme/minic", tmp_path)
    pull = stand_in.open_pull_request(repository, git.base, fork=True)
    stand_in.push_to(pull, git.branch("other"))
    stand_in.retitle(pull, "Another title")
    stand_in.change_base(pull, "other")
    stand_in.comment(pull, "/perf")
    stand_in.announce_push(repository, git.base)
    stand_in.merge_queue(pull, git.base)
    stand_in.merge_queue(pull, git.base, "destroyed")
    stand_in.rename(repository, "acme/renamed")
    for flag in (True, False):
        stand_in.toggle_label(pull, "perf")
        stand_in.set_draft(pull, flag)
        stand_in.set_open(pull, not flag)
        stand_in.set_private(repository, flag)
        stand_in.set_suspended(repository, flag)
    stand_in.uninstall(repository)
    assert [problem for each in stand_in.hook.held for problem in delivery_problems(each)] == []
