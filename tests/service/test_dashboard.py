"""Triage, charts and live pages, in Chromium."""

import csv
import re
from uuid import uuid4

import pytest
import requests
from playwright.sync_api import expect
from sqlalchemy import func, select, update

from phasewatch.store.columns import utc_now
from phasewatch.store.tokens import Token
from tests.service import large_history
from tests.service.bot import Bot
from tests.service.history_tools import new_token, settle_history, upload
from tests.service.large_history import PLANTED, sha_at
from tests.service.test_pages import HOSTILE, history, series_url

LARGE = f"/repos/{large_history.NAME}"
LARGE_SERIES = f"{LARGE}/series?workload=module+0&metric=instructions"


@pytest.fixture(scope="module")
def large_bot(tmp_path_factory, tools_folder):
    with Bot(tmp_path_factory.mktemp("large"), tools=tools_folder) as bot:
        bot.serve()
        large_history.fill(bot.database, 1010)
        yield bot


def sign_in(page, bot, token):
    page.context.add_cookies([{"name": "phasewatch_token", "value": token, "url": bot.url}])


def drawn(page):
    return page.evaluate("JSON.parse(document.getElementById('chart-data').textContent)")


@pytest.mark.parametrize("bot", ["large_bot"], indirect=True)
def test_a_weekly_triage_of_a_thousand_commits_and_two_hundred_series(bot, page):
    page.goto(LARGE)
    entries = page.get_by_role("article")
    expect(entries).to_contain_text(["part 200 ", "part 640 ", "part 985 "])
    expect(entries).to_have_count(3)
    entries.nth(1).get_by_text("37 more series").click()
    expect(entries.nth(1).get_by_role("row")).to_have_count(40)
    link = entries.first.get_by_role("link", name="pull request 200")
    expect(link).to_have_attribute("href", re.compile("/example/large/pull/200$"))

    entries.first.get_by_role("link", name="module 0 (instr)").click()
    assert drawn(page)["shifts"] == [sha_at(PLANTED[0].position)]

    page.goto(f"{LARGE_SERIES}&last=1000")
    assert {"check", "analyse"} < {name for name, _ in drawn(page)["layers"]}
    box = page.locator(".u-over").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.1, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.3, box["y"] + 50)
    page.mouse.up()
    page.wait_for_url(re.compile("base=[0-9a-f]{40}&head=[0-9a-f]{40}"))
    assert 195 < len(drawn(page)["commits"]) < 205

    page.get_by_label("From").fill("2026-03-01")
    page.get_by_label("Before").fill("2026-03-11")
    page.get_by_role("button", name="Show").click()
    dates = [date for _, date, _ in drawn(page)["commits"]]
    assert (dates[0], dates[-1], len(dates)) == ("2026-03-01", "2026-03-10", 30)

    page.goto(LARGE_SERIES)
    address = page.get_by_role("link", name="Download as CSV").get_attribute("href")
    rows = list(csv.DictReader(bot.get(address).text.splitlines()))
    assert (len(rows), rows[-1]["sha"]) == (1010, sha_at(1010))

    page.get_by_role("link", name="Overlay other series").click()
    page.get_by_label("Search the series").fill("MODULE 17 instr")
    page.get_by_role("button", name="Search").click()
    page.get_by_role("link", name="module 17 (instr)").click()
    ends = [(values[0], round(values[-1])) for _, values in drawn(page)["lines"]]
    assert ends == [(0, 2), (0, 2)]

    page.goto(LARGE)
    page.get_by_label("Head").fill("part 64")
    expect(page.locator(f"#commits option[value='{sha_at(640)[:12]}']")).to_be_attached()
    page.get_by_label("Base").fill("#199")
    page.get_by_role("button", name="Compare").click()
    page.get_by_role("link", name="part 640 ").click()
    expect(page.get_by_role("heading", name="Perf check: 21 regressions")).to_be_visible()


def test_a_layer_that_is_switched_off_leaves_no_colour_behind(bot, page):
    page.goto(series_url(history(bot)[0]))
    bottom = """canvas => canvas.getContext("2d")
        .getImageData(canvas.width * 0.8, canvas.height * y, 1, 1).data.join()"""

    def colour_at(y):
        return page.locator("#chart canvas").evaluate(bottom.replace("* y", f"* {y}"))

    page.wait_for_timeout(200)
    was_parse, upper = colour_at(0.55), colour_at(0.2)
    page.locator(".u-legend").get_by_text("parse").click()
    page.wait_for_timeout(200)
    assert colour_at(0.8) == upper
    assert colour_at(0.4) not in (was_parse, upper)


def test_marking_takes_a_token_that_may_write_and_a_form_of_our_own(bot, page):
    name, _ = history(bot)
    writer, reader = new_token(bot, name), new_token(bot, name, write=False)
    sign_in(page, bot, reader)
    page.goto(f"/repos/{name}")
    expect(page.get_by_role("button", name="Mark")).to_have_count(0)

    sign_in(page, bot, writer)
    page.reload()
    form = {
        "finding": page.locator("[name=finding]").input_value(),
        "state": "noise",
        "reason": "x",
    }
    csrf = page.locator("[name=csrf]").input_value()
    for token, sent, site in ((writer, "", ""), (reader, csrf, ""), (writer, csrf, "cross-site")):
        how = {"cookies": {"phasewatch_token": token}, "headers": {"Sec-Fetch-Site": site}}
        answer = requests.post(f"{bot.url}/repos/{name}/marks", form | {"csrf": sent}, **how)
        assert answer.status_code == 403

    page.get_by_label("Reason").fill(HOSTILE)
    page.get_by_role("button", name="Mark").click()
    page.get_by_role("link", name="accepted (1)").click()
    expect(page.get_by_role("article")).to_contain_text(f"accepted {HOSTILE} by token tests")
    assert page.evaluate("window.hacked") is None


def test_a_revoked_token_is_signed_out(bot, page):
    name = f"pages/{uuid4().hex}"
    sign_in(page, bot, new_token(bot, name))
    page.goto("/about")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    with bot.database.transaction() as session:
        newest = session.scalar(select(func.max(Token.id)))
        session.execute(update(Token).filter_by(id=newest).values(revoked_at=utc_now()))
    page.reload()
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()


def test_testbeds_get_a_line_each_and_a_point_is_compared_with_its_own_last(bot, page):
    name = f"pages/{uuid4().hex}"
    turns = [("a", 100), ("b", 900), ("a", 100), ("b", 990)]
    shas = [
        upload(bot, name, position, [{"testbed": testbed, "samples": [value]}])
        for position, (testbed, value) in enumerate(turns, 1)
    ]
    settle_history(bot)
    page.goto(series_url(name))
    assert drawn(page)["lines"] == [["a", [100, None, 100, None]], ["b", [None, 900, None, 990]]]
    expect(page.locator(".wraps tr").filter(has_text="990")).to_contain_text("+10.000%")
    page.locator("#chart").press("Enter")
    page.wait_for_url(f"**/compare?base={shas[1]}&head={shas[3]}")


def test_a_live_page_keeps_its_place_and_says_when_the_server_is_lost(bot, page, project, gate):
    more = f"until [ -e {gate.file}.more ]; do sleep 0.1; done; echo and more"
    pull = project.open(2000, {"build.sh": f"seq 500; {more}; {gate.files['build.sh']}"})
    bot.answer()
    page.goto(f"/jobs/{bot.jobs(pull)[0]['id']}")
    log = page.locator("pre.log")
    try:
        expect(log).to_contain_text("500", timeout=60_000)
        log.evaluate("box => box.scrollTop = 1234")
    finally:
        gate.file.with_suffix(".more").touch()
    expect(log).to_contain_text("and more", timeout=60_000)
    assert log.evaluate("box => box.scrollTop") == 1234

    page.context.set_offline(True)
    expect(page.get_by_role("alert")).to_contain_text("does not answer", timeout=20_000)
    page.context.set_offline(False)
    expect(page.get_by_role("alert")).to_have_count(0, timeout=20_000)
    gate.open()
    bot.settle()
    bot.github.comment(pull, "/perf accept it is meant")
    bot.settle()
    page.reload()
    expect(page.locator("#state")).to_contain_text("accepted it is meant by maintainer")
    bot.github.comment(pull, "/perf run emit")
    bot.settle()
    page.goto(f"/jobs/{bot.jobs(pull)[0]['id']}")
    expect(page.locator("#state")).to_contain_text("A custom run: workload=emit")
