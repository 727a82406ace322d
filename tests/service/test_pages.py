"""The dashboard, in Chromium."""

import re
from functools import partial
from uuid import uuid4

from playwright.sync_api import expect

from phasewatch.core.comparison import compare
from phasewatch.report.formats import standalone_html
from phasewatch.report.layout.comparison import comparison_document
from phasewatch.report.trees.merged import profiles_by_case
from tests.service.history_tools import new_token, settle_history, upload
from tests.support.results import result_with, tree

HOSTILE = '</script><img src=x onerror="window.hacked=1">{{ 7*7 }}'
PHONE = {"width": 360, "height": 740}


def history(bot, *, private=False):
    """Eight commits. The fifth makes one phase slower."""
    name, shas = f"pages/{uuid4().hex}", []
    for position in range(1, 9):
        phases = {"parse": 30 * 10**6, HOSTILE: (10 if position < 5 else 20) * 10**6}
        rows = [{"samples": [sum(phases.values())]}]
        rows += [
            {"phase": p, "phase_source": "functions", "samples": [v]} for p, v in phases.items()
        ]
        shas.append(
            upload(bot, name, position, rows, title=f"{HOSTILE} {position}", private=private)
        )
    settle_history(bot)
    return name, shas


def series_url(name):
    return f"/repos/{name}/series?workload=compile&metric=instructions"


def test_from_the_overview_to_a_series_to_the_commit_that_was_clicked(bot, page):
    name, shas = history(bot)
    page.goto("/")
    page.get_by_role("link", name=name).click()
    expect(page.get_by_role("article").filter(has_text="+25.000%")).to_contain_text("this commit")
    page.get_by_role("link", name="compile (instr)").click()
    expect(page.locator(".u-legend")).to_contain_text("parse")
    expect(page.locator(".u-legend")).to_contain_text("</script><img")
    plot = page.locator(".u-over")
    plot.click(position={"x": plot.bounding_box()["width"] * 4.5 / 8, "y": 100})
    page.wait_for_url(f"**/compare?testbed=t&base={shas[3]}&head={shas[4]}")
    expect(page.get_by_role("heading", name="Perf check: 1 regression")).to_be_visible()
    expect(page.locator(".bars")).to_contain_text(HOSTILE)
    assert page.evaluate("window.hacked") is None

    page.get_by_label("Base").fill(shas[5][:8])
    page.get_by_label("Base").press("Enter")
    expect(page.get_by_role("heading", name="Perf check: no change")).to_be_visible()
    assert f"base={shas[5][:8]}" in page.url


def test_the_chart_works_by_keyboard(bot, page):
    name, shas = history(bot)
    page.goto(series_url(name))
    for _ in range(30):
        if page.evaluate("document.activeElement.id") != "chart":
            page.keyboard.press("Tab")
    for key in ("Home", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator("#chart-point")).to_contain_text(shas[1][:7])
    page.keyboard.press("Enter")
    page.wait_for_url(f"**/compare?base={shas[0]}&head={shas[1]}")


def test_pages_fit_a_phone_in_light_and_dark(bot, page):
    name, shas = history(bot)
    page.set_viewport_size(PHONE)
    backgrounds, own = set(), [f"/repos/{name}{each}" for each in ("", "/summary", "/overlay")]
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        compared = [f"/repos/{name}/compare?head={sha}" for sha in (shas[0], shas[4])]
        for path in (*own, series_url(name), *compared, "/queue", "/about"):
            assert page.goto(path).ok
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
            ends = "cells => cells.map(cell => cell.getBoundingClientRect().right)"
            assert max(page.locator("td").evaluate_all(ends), default=0) <= PHONE["width"]
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_the_queue_and_a_jobs_page_follow_it_live(bot, page, project, gate):
    page.goto("/queue")
    project.open(2000, gate.files, title=HOSTILE)
    expect(page.get_by_role("row").filter(has_text="Building head")).to_be_visible(timeout=60_000)
    expect(page.get_by_role("row").last).to_contain_text("Measuring")
    page.get_by_role("link", name="Pull request 1").click()
    expect(page.locator("#status")).to_contain_text("Measuring")
    link = page.get_by_role("link", name="on GitHub")
    expect(link).to_have_attribute("href", re.compile(f"/{project.name}/pull/1$"))
    expect(page.get_by_role("heading", level=1)).to_contain_text(HOSTILE)
    gate.open()
    expect(page.get_by_role("heading", name="Perf check: 1 regression")).to_be_visible(
        timeout=60_000
    )


def test_a_private_repository_shows_after_signing_in(bot, page):
    name, _ = history(bot, private=True)
    assert page.goto(series_url(name)).status == 404
    page.get_by_role("link", name="Sign in").click()
    for token in ("wrong", new_token(bot, name, write=False)):
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()
    expect(page.locator("#chart canvas")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("link", name=name)).to_have_count(0)
    page.go_back()
    expect(page.get_by_role("heading", name="Not Found")).to_be_visible()


def frame(page, name):
    return page.locator("g.frame").filter(has=page.get_by_text(name, exact=True))


def test_the_flame_graph_is_searched_and_zoomed_and_its_names_stay_text(page, lab):
    calls = {("main",): (10, 0), ("main", "parse"): (6000, 5), ("main", "check"): (1000, 0)}
    sides = tree(calls), tree(calls | {("main", "check", HOSTILE): (3000, 0)})
    results = [result_with(side) for side in sides]
    lay_out = partial(comparison_document, compare(*results), trees=profiles_by_case(results))
    page.goto(lab.write("report.html", standalone_html(lay_out)).as_uri())
    whole = page.locator(".frames").evaluate("area => area.clientWidth")

    def expect_share(name, share):
        width = re.compile(rf"^{int(whole * share)}(\.|$)")
        expect(frame(page, name).locator("rect")).to_have_attribute("width", width)

    expect_share(HOSTILE, 1)
    expect(frame(page, "parse")).to_have_count(0)
    page.get_by_label("Width").select_option("head")
    expect_share(HOSTILE, 3000 / 10_010)
    frame(page, "parse").click()
    expect_share("parse", 1)

    page.get_by_label("Search").fill("<IMG src=x")
    expect(page.locator(".details")).to_have_text("0 → 3,000 (+3,000) · 1 matching frame")
    page.get_by_label("Search").press("Enter")
    expect_share(HOSTILE, 1)
    page.get_by_role("button", name="Zoom out").click()
    expect_share("check", 4000 / 10_010)
    page.get_by_label("Metric").select_option("allocations")
    expect_share("parse", 1)
    assert page.evaluate("[window.hacked, document.images.length]") == [None, 0]


def test_a_jobs_page_draws_the_guilty_call_once_the_job_is_done(bot, page, make_project, gate):
    project = make_project()
    waits = {"GNUmakefile": "$(shell sh build.sh)\ninclude Makefile\n", **gate.files}
    head = project.git.branch("slower", "slower-check", waits)
    pull = bot.github.open_pull_request(project.repository, head)
    gate.wait_until_reached()
    page.goto(f"/jobs/{bot.jobs(pull)[0]['id']}")
    # The base is counted meanwhile.
    expect(page.locator("pre.log")).to_contain_text("(base)", timeout=60_000)
    expect(page.locator("p:has(progress)")).to_have_text("Building head")
    gate.open()
    expect(frame(page, "count_uses")).to_be_visible(timeout=90_000)
    link = page.get_by_role("listitem").filter(has_text="Path: main").get_by_role("link").first
    expect(link).to_have_attribute("href", re.compile(rf"/blob/{head}/src/check\.c#L\d+$"))
    page.reload()
    expect(frame(page, "count_uses")).to_be_visible()


def test_compare_writes_the_report_as_one_file(page, lab):
    repo = lab.repo()
    repo.branch("change", "slower-check")
    html = lab.run("compare", "main", "change", "--format", "html", cwd=repo.path).out
    page.goto(lab.write("report.html", html).as_uri())
    expect(page.locator(".bars")).to_contain_text("check")
    expect(page.get_by_role("cell", name="count_uses")).to_be_visible()
    assert page.evaluate("getComputedStyle(document.querySelector('.bars')).display") == "grid"
