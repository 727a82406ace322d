"""A period's summary, and finding commits, series and repositories by their names."""

import random

import pytest

from phasewatch.store import repositories
from tests.service.feeding import Feed, row, sha_at
from tests.service.test_findings import count, on_both_databases, timed


def overall(summary):
    return {(each["metric"], each["of_build"]): each["change"] for each in summary["overall"]}


@pytest.mark.parametrize("noise", [0, 0.001])
def test_a_week_has_only_its_own_part_of_a_drift(feed, noise):
    chance = random.Random(1)
    for n in range(100):
        feed.store(timed(chance, 1.0005**n, noise=noise) if noise else count(1000 * 1.0005**n))
    feed.analyse()
    for head, before in ((100, 91), (50, 41)):
        summary = feed.get("summary", base=sha_at(head - 8), head=sha_at(head))
        [part], [whole] = summary["regressions"], summary["still_open"]
        assert part["change"] == pytest.approx(1.0005**8 - 1, rel=0.1)
        assert (part["id"], summary["open_from_before"]) == (whole["id"], 1)
        text = feed.get("summary", base=sha_at(head - 8), head=sha_at(head), format="markdown")
        assert "slow drift over 9 commits" in text
        assert f"slow drift over {before + 1} commits" in text


def test_a_commits_gains_are_not_counted_among_its_regressions(feed):
    for worse, better in ((100, 100), (150, 90)):
        feed.add(count(worse), *(count(better, f"w{n}") for n in range(9)))
    regressions, improvements = feed.get("summary", format="markdown").split("#### ")[1:3]
    assert "more" not in regressions and "and 8 more" in improvements


@pytest.mark.parametrize("late", [0, 1, 2])
def test_a_step_in_time_belongs_to_its_own_week(feed, late):
    chance = random.Random(1)
    for position in range(1, 41):
        level = (2 if position >= 32 - late else 1) * (1.1 if position >= 40 - late else 1)
        feed.store(timed(chance, level, noise=0.005))
    feed.analyse()
    [change] = feed.get("summary")["overall"]
    assert (change["change"], change["unconfirmed"]) == (pytest.approx(0.1, abs=0.02), late == 0)
    assert ("†" in feed.page("/summary").text) == (late == 0)


def test_build_time_stands_apart_from_compile_time(feed):
    for build in (100, 200):
        feed.add(row(None, "wall", build), row("a", "wall", 1))
    assert overall(feed.get("summary")) == {("wall", True): 1, ("wall", False): 0}
    assert "build time | 1 | +100" in feed.get("summary", format="markdown")


@on_both_databases
@pytest.mark.parametrize(("wrong", "day"), [(12, 39), (12, 9000), (36, 3), (40, 19), (40, 9000)])
def test_one_wrong_date_does_not_stretch_the_week(feed, wrong, day):
    for position in range(1, 41):
        feed.store(count(100), day=day if position == wrong else None)
    summary = feed.get("summary")
    assert feed.positions[summary["base"]["sha"]] in (31, 32)
    assert summary["head"]["sha"] == sha_at(40)
    assert feed.get("summary", until="2023-01-21")["head"]["sha"] == sha_at(19)
    assert "to 2023-02-" in feed.get("summary", format="markdown").partition("\n")[0]


@pytest.mark.parametrize(
    ("words", "found"),
    [("wall time", "a"), ("Peak RSS", "b"), ("build time", "the compiler itself"), ("wall b", "")],
)
def test_series_are_found_by_the_names_that_pages_show(feed, words, found):
    feed.add(
        row("a", "wall", 1), row("b", "peak-rss", 1), row(None, "size", 1), row(None, "wall", 1)
    )
    text = feed.page(q=words).text
    assert f"<td>{found}</td>" in text if found else "<td>a</td>" not in text


@on_both_databases
def test_a_number_is_a_pull_request_before_it_is_the_start_of_a_sha(feed):
    merged = feed.store(count(100), title="Inline more (#3041)")
    alike = feed.store(count(100), sha="3041" + "a" * 36, title="Follow #3041 (#30410)")
    other = feed.store(count(100), sha="77" + "a" * 38)
    for name, sha in (("3041", merged), ("#3041", merged), ("3041a", alike), ("77", other)):
        assert feed.get("compare", base=merged, head=name)["head"]["sha"] == sha
    assert [each["sha"] for each in feed.get("commits", q="3041")["items"]] == [merged, alike]


@pytest.mark.parametrize("path", ["/summary", "/compare", "/overlay"])
def test_words_that_fit_several_commits_offer_them(feed, path):
    shas = [feed.store(count(100), title=f"Rework the parser, part {n}") for n in (1, 2)]
    text = feed.page(path, head="parser").text
    assert all(f'{path}?head={sha}"' in text for sha in shas)


@on_both_databases
def test_a_former_name_leads_to_a_repository_while_that_may_be_seen(web):
    feed = Feed(web)
    feed.add(count(100))
    first = feed.name
    for name in (f"{first}-2", f"{first}-3"):
        with feed.database.transaction() as session:
            repositories.rename(session, repositories.lock(session, feed.id), name)
    for root in ("/repos", "/api/v1/repos"):
        moved = web.get(f"{root}/{first.upper()}/summary?head=a+b", follow_redirects=False)
        assert moved.headers["location"] == f"{root}/{name}/summary?head=a+b"
        assert web.get(f"{root}/{first}-2/summary").url.path == f"{root}/{name}/summary"
    with feed.database.transaction() as session:
        repositories.lock(session, feed.id).published = False
    hidden = web.get(f"/repos/{first}", follow_redirects=False)
    assert (hidden.status_code, name in hidden.text) == (404, False)
