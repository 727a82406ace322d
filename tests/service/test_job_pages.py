"""A job's page and the HTML reports, in Chromium."""

import re
from datetime import UTC, datetime
from functools import partial

from playwright.sync_api import expect

from phasewatch.core.comparison import compare
from phasewatch.core.ranges.changes import CommitLog, LoggedCommit, NamedCommit
from phasewatch.report.formats import FULL, standalone_html
from phasewatch.report.layout.comparison import comparison_document
from phasewatch.report.layout.profile import profile_document
from phasewatch.report.layout.ranges.log import log_document
from phasewatch.report.layout.ranges.revisions import revisions_document
from phasewatch.report.trees.merged import profiles_by_case
from phasewatch.store import tokens
from phasewatch.store.queue import jobs
from tests.service.history_tools import new_token
from tests.service.projects import report, toy_config
from tests.service.test_pages import HOSTILE, PHONE, frame
from tests.support.results import comparison_of, moved, result_with, tree

CALLS = {("main",): (10, 0), ("main", "parse"): (6000, 5), ("main", "check"): (1000, 0)}
METHOD = "github.com/acme/compiler/types.(*Checker).resolve"
TEMPLATE = "llvm::DenseMapBase<llvm::DenseMap<int, long>, int>::grow(unsigned int)"


def sides(*heads, workloads=("compile",)):
    trees = [tree(CALLS), *(tree(CALLS | each) for each in heads)]
    return [result_with(each, "abcd"[n], workloads) for n, each in enumerate(trees)]


def show(page, lab, lay_out):
    page.goto(lab.write("report.html", standalone_html(lay_out)).as_uri())


def show_comparison(page, lab, results):
    whole = compare(*results, functions_kept=None)
    show(page, lab, partial(comparison_document, whole, trees=profiles_by_case(results)))


def test_the_flame_graph_finds_shortened_names_and_frames_without_width(page, lab):
    added = {("main", "check", name): (3000, 0) for name in (METHOD, TEMPLATE)}
    show_comparison(page, lab, sides(added))
    for name in ("Checker.resolve", "DenseMapBase<…>::grow"):
        page.get_by_label("Search").fill(name)
        expect(page.locator(".details")).to_contain_text("(+3,000) · 1 matching frame")
    page.get_by_label("Search").fill("parse")
    expect(page.locator(".details")).to_contain_text("1 with no width here")
    page.get_by_label("Search").press("Enter")
    expect(frame(page, "parse")).to_be_visible()
    expect(page.get_by_label("Width")).to_have_value("head")
    # Its label is black, so the dark page must not show through.
    page.emulate_media(color_scheme="dark")
    expect(frame(page, "main")).to_have_class("frame fade")
    expect(frame(page, "main")).to_have_css("opacity", "1")


def test_after_back_the_flame_graph_shows_what_its_label_says(page, lab):
    show_comparison(page, lab, sides({("main", "check", "more"): (3000, 7)}))
    page.get_by_label("Metric").select_option("allocations")
    page.goto(lab.write("other.html", "Elsewhere").as_uri())
    page.go_back()
    label = page.get_by_label("Metric").input_value()
    change = {"instructions": "(+3,000)", "allocations": "(+7)"}[label]
    expect(page.locator(".details")).to_contain_text(change)


def test_the_whole_report_has_every_flame_graph(page, lab):
    results = sides({("main", "more"): (3000, 0)}, workloads=list("abcdefg"))
    assert profile_document(results[0], FULL).is_cut
    show_comparison(page, lab, results)
    expect(page.locator("flame-graph")).to_have_count(7)
    expect(page.get_by_text("Left out")).to_have_count(0)


def test_a_huge_report_is_short_and_its_contents_lead_everywhere(page, lab):
    many = {("main", f"function_{n}"): (n + 1, 0) for n in range(100)}
    show_comparison(page, lab, sides(many, workloads=[f"file {n}" for n in range(9)]))
    assert page.evaluate("document.documentElement.scrollHeight") < 6000
    page.click('nav.contents a:text("Functions that moved")')
    expect(page.locator('td code:text("function_99")').first).to_be_in_viewport()
    page.click('nav.contents a:text("Flame graph")')
    expect(page.locator(".frames").first).to_be_in_viewport()


def test_three_revisions_have_all_details_and_numbers_under_their_headings(page, lab):
    base, *heads = sides({("main", "slow"): (123_456, 0)}, {("main", "check"): (900, 0)})
    trees = [profiles_by_case([base, head]) for head in heads]
    page.set_viewport_size(PHONE)
    show(page, lab, partial(revisions_document, [compare(base, each) for each in heads], trees))
    expect(page.locator("flame-graph")).to_have_count(2)
    expect(page.get_by_role("cell", name="slow", exact=True)).to_be_visible()
    expect(page.locator("summary").filter(has_text="All measurements")).to_have_count(2)
    edges = """table => [...table.rows].map(row =>
        [...row.cells].slice(1).map(cell => Math.round(cell.getBoundingClientRect().right)))"""
    for table in page.locator("table").all():
        heading, *rows = table.evaluate(edges)
        assert heading == sorted(set(heading))
        assert heading[-1] <= PHONE["width"]
        assert all(each == heading for each in rows)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_the_chart_of_a_log_leads_to_a_commits_details(page, lab):
    about = {"subject": HOSTILE, "committed_at": datetime(2026, 1, 1, tzinfo=UTC)}
    pairs = {"1": (1000, 1000), "2": (1000, 1100), "3": (2000, 2200)}
    commits = [
        LoggedCommit(sha=n * 40, state="compared", comparison=comparison_of(moved(*pair)), **about)
        for n, pair in pairs.items()
    ]
    log = CommitLog(base=NamedCommit(sha="0" * 40, **about), commits=commits)
    show(page, lab, partial(log_document, log))
    expect(page.locator("#chart-point")).to_contain_text("+21%")
    plot = page.locator(".u-over")
    plot.click(position={"x": plot.bounding_box()["width"] * 2.5 / 4, "y": 100})
    expect(page.locator("details[open] summary")).to_have_text("2222222: 1 regression")
    assert page.evaluate("[window.hacked, document.images.length]") == [None, 0]


def test_a_log_keeps_its_selection_to_the_end_and_says_when_it_has_expired(
    bot, page, project, gate
):
    script = f"seq 500; {gate.files['build.sh']}echo and more; false"
    pull = project.open(2000, {"build.sh": script})
    bot.answer()
    page.set_viewport_size({"width": 1000, "height": 500})
    page.goto(f"/jobs/{bot.jobs(pull)[0]['id']}")
    log = page.locator("pre.log")
    expect(log).to_contain_text("500", timeout=60_000)
    page.get_by_role("link", name="Log", exact=True).click()
    log.evaluate("""box => {
        const at = box.firstChild.data.indexOf("\\n123\\n") + 1;
        getSelection().setBaseAndExtent(box.firstChild, at, box.firstChild, at + 3);
        box.scrollTop = 1234;
    }""")
    top = log.bounding_box()["y"]
    gate.open()
    expect(page.get_by_role("heading", name="The build failed")).to_be_attached(timeout=60_000)
    expect(log).to_contain_text("and more")
    assert log.evaluate("box => [getSelection().toString(), box.scrollTop]") == ["123", 1234]
    assert abs(log.bounding_box()["y"] - top) < 2
    bot.settle()
    assert f"{page.url}>)" in report(pull)

    with bot.database.transaction() as session:
        jobs.forget_oldest(session, kept_characters=0)
    page.reload()
    expect(log).to_contain_text("has expired")


def test_a_live_page_names_a_revoked_token_and_a_replaced_job_its_successor(
    bot, page, make_project, gate
):
    project = make_project(toy_config(), private=True)
    pull = project.open(2000, gate.files)
    gate.wait_until_reached()
    page.goto(f"/login?next=/jobs/{bot.jobs(pull)[0]['id']}")
    page.get_by_label("Token").fill(secret := new_token(bot, project.name, write=False))
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("#status")).to_contain_text("Measuring")
    bot.github.push_to(pull, project.change(3000, gate.files))
    expect(page.locator(".caution")).to_contain_text("replaces this one", timeout=60_000)
    page.get_by_role("link", name=re.compile(r"^Job \d")).click()
    page.wait_for_url(f"**/jobs/{bot.jobs(pull)[0]['id']}")

    with bot.database.transaction() as session:
        session.delete(tokens.find(session, secret))
    expect(page.get_by_role("alert")).to_contain_text("token was revoked", timeout=20_000)
