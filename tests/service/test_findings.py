"""Findings and marks, as commits arrive one at a time."""

import random
import re
from contextlib import closing
from html import unescape

import pytest
from sqlalchemy import event

from phasewatch.core.comparison import Acceptance, compare
from phasewatch.core.results import RevisionInfo, RevisionResult
from phasewatch.jobs.history.triage import note_pull_request
from phasewatch.settings import Settings
from phasewatch.store.columns import Base
from phasewatch.store.history.commits import StoredCommit, find_commit
from phasewatch.store.models import PullRequest
from phasewatch.store.schema import open_database
from phasewatch.store.transfer import move_in
from tests.service.arriving import Story
from tests.service.feeding import Feed, row, sha_at, web_for

on_both_databases = pytest.mark.parametrize("web", ["sqlite", "postgres"], indirect=True)


def timed(chance, level, workload="a", noise=0.01):
    return row(workload, "wall", level * chance.gauss(1, noise))


def count(level, workload="a", **fields):
    return row(workload, "instructions", level * 10**6, **fields)


def test_no_finding_or_mark_is_lost_or_doubled_as_the_window_moves_on(postgres_web):
    story = Story(Feed(postgres_web, window=30), seed=2)
    story.run_to(110)
    assert len(story.ids) >= 3 and len(story.marks) >= 2


def test_nor_past_a_thousand_commits(feed):
    story = Story(feed, seed=5)
    story.skip_to(40)
    story.run_to(50)
    [first] = story.planted
    story.skip_to(first + 994)
    story.run_to(first + 1004)
    assert "wall" in story.planted[first] and len(story.ids) > 20


@on_both_databases
def test_a_mark_covers_the_time_that_shows_later(feed):
    chance = random.Random(1)
    for _ in range(12):
        feed.store(count(100), timed(chance, 1))
    sha = feed.add(count(120), timed(chance, 1.2))
    feed.mark(f"regressions/{sha}", reason="A new pass")
    for _ in range(4):
        feed.add(count(120), timed(chance, 1.2))
    [found] = feed.regressions()
    assert (found["state"], found["reason"], found["blamed"]) == ("accepted", "A new pass", True)
    assert [(each["state"], each["blamed"]) for each in found["shifts"]] == [("accepted", True)] * 2


@pytest.mark.parametrize(("metric", "apart"), [("instructions", 1), ("wall", 1), ("wall", 6)])
def test_a_staircase_is_a_regression_for_each_stair(feed, metric, apart):
    chance, stairs = random.Random(1), [1.02 * 1.008**n for n in range(11)]
    for level in [1] * 40 + [each for each in stairs for _ in range(apart)] + stairs[-1:] * 4:
        feed.store(row("a", metric, 1e9 * level * chance.gauss(1, 0.0001)))
        if feed.last > 40 and feed.last % apart == 0:
            feed.analyse()
    feed.analyse()
    assert feed.entries() == [(41 + n * apart, "open") for n in range(11)]


def test_a_blip_that_passes_the_edge_is_no_step(web):
    feed, chance = Feed(web, window=20), random.Random(1)
    for position in range(1, 100):
        feed.store(timed(chance, 0.5 if 30 <= position < 34 else 1))
        if position > 45:
            feed.analyse()
    assert feed.get("shifts")["items"] == feed.regressions(state="withdrawn") == []


@pytest.mark.parametrize("noise", [0, 0.002])
def test_a_creep_is_one_entry_whatever_steps_lie_in_it_and_opens_again_when_doubled(web, noise):
    feed, chance = Feed(web, window=50), random.Random(1)

    def creep_to(last, every=5):
        for position in range(feed.last + 1, last + 1):
            level = 1.0005 ** min(position, 200) * (1.5 if position >= 100 else 1)
            feed.store(timed(chance, level, noise=noise) if noise else count(1000 * level))
            if position % every == 0:
                feed.analyse()
        [drift] = [each for each in feed.regressions() if each["kind"] == "drift"]
        return drift

    seen = creep_to(75)
    creep_to(80)
    feed.mark(f"regressions/{seen['sha']}", kind="drift")
    assert creep_to(135)["state"] == "accepted"
    last = creep_to(300)
    assert (last["id"], last["state"], len(last["marks"])) == (seen["id"], "open", 1)
    assert last["change"] == pytest.approx(1.0005**198 - 1, rel=0.2 if noise else 0.01)
    assert 185 < feed.positions[last["sha"]] < 230
    assert len(feed.regressions()) == 2


@pytest.mark.parametrize("counted", [0, 1, 20])
def test_twenty_noisy_workloads_make_one_entry_and_only_a_count_names_the_commit(feed, counted):
    chance = random.Random(1)
    for position in range(1, 81):
        level = 1.06 if position >= 50 else 1
        times = (timed(chance, level, f"w{n}", noise=0.02) for n in range(20))
        feed.store(*times, *(count(100 * level, f"w{n}") for n in range(counted)))
        if position in (53, 54, 56, 60, 80):
            feed.analyse()
            [found] = feed.regressions()
    first, last = (feed.positions[found[end]] for end in ("before_sha", "last_sha"))
    assert (found["sha"], found["blamed"]) == (sha_at(50), bool(counted))
    assert (first, last) == (49, 50) if counted else first < 49 and 50 < last < 55
    assert len(found["shifts"]) == 20 + counted
    assert ("likeliest this one" in feed.page().text) == (not counted)
    assert not any(e["blamed"] for e in feed.get("shifts")["items"] if e["sha"] != sha_at(50))


def test_a_series_that_was_fixed_stays_so_when_its_entry_is_marked(feed):
    for a, b in ((100, 100), (150, 110), (150, 110), (100, 110)):
        feed.add(count(a), count(b, "b"))
    for state in ("accepted", "open"):
        marked = feed.mark(f"regressions/{sha_at(2)}", state)
        states = {each["series"]["workload"]: each["state"] for each in marked["shifts"]}
        assert (marked["state"], states) == (state, {"a": "fixed", "b": state})
    feed.add(count(100), count(100, "b"))
    assert feed.entries() == [(2, "fixed")]
    assert feed.mark(f"regressions/{sha_at(2)}", "open")["state"] == "open"


@on_both_databases
def test_the_steps_that_a_bisection_finds_in_a_marked_range_keep_its_mark(feed):
    feed.add(count(100))
    id = feed.mark(f"regressions/{feed.add(count(160), at=5)}")["id"]
    feed.add(count(110), at=2)
    feed.add(count(160), at=3)
    feed.add(count(200))
    assert feed.entries() == [(2, "accepted"), (3, "accepted"), (6, "open")]
    assert feed.get(f"findings/{id}")["sha"] == sha_at(3)


@on_both_databases
def test_what_proves_to_be_none_is_withdrawn_with_its_marks_and_can_come_back(feed):
    feed.add(count(100))
    id = feed.mark(f"regressions/{feed.add(count(150))}", reason="Meant")["id"]

    def status():
        found = feed.get(f"findings/{id}")
        assert [each["reason"] for each in found["marks"]] == ["Meant"]
        assert "Meant" in feed.page(f"/findings/{id}").text
        return found["state"], found["reason"], len(feed.regressions())

    feed.add(count(100))
    assert status() == ("withdrawn", "The very next commit took it back.", 0)
    feed.add(count(150), at=3, sha="e" * 40)
    assert status() == ("accepted", "Meant", 1)
    feed.add(count(100), at=2, sha="f" * 40)
    assert status() == ("withdrawn", "A force push took its commit off the branch.", 0)
    assert "A force push" in feed.page(show="withdrawn").text


@pytest.mark.parametrize("output_bytes", [0, 40])
@pytest.mark.parametrize(("level", "lost"), [(120, []), (150, [(6, "open")])])
def test_giving_up_is_no_gain_and_fixes_nothing(feed, output_bytes, level, lost):
    for value, size in (
        (100, 100),
        (120, 100),
        (120, 100),
        *[(10, output_bytes)] * 2,
        (level, 100),
    ):
        feed.add(count(value), row("a", "size", size * 1000, subject="output"), output_bytes=size)
    assert feed.entries() == [(2, "open"), *lost]
    assert [each["change"] for each in feed.regressions()] == [0.25] * len(lost) + [0.2]
    assert feed.get("summary")["improvements"] == []
    assert "the compiler may give up early" in feed.page(show="all").text
    compared = feed.get("compare", base=sha_at(3), head=sha_at(4))
    assert "improved" not in {each["verdict"] for each in compared["rows"]}


def test_a_smaller_output_for_the_same_work_is_a_gain(feed):
    for size in (100, 40):
        feed.add(count(100), row("a", "size", size * 1000, subject="output"), output_bytes=size)
    assert len(feed.get("summary")["improvements"]) == 1


def test_the_overview_reads_only_the_findings_on_its_page(web):
    def rows_loaded(commits):
        feed, loaded = Feed(web), []
        for n in range(commits):
            feed.store(count(100 * 1.01**n))
        feed.analyse()
        event.listen(Base, "load", note := lambda each, _: loaded.append(each), propagate=True)
        assert f"open ({commits - 1})" in feed.page().text
        event.remove(Base, "load", note)
        return sum(not isinstance(each, StoredCommit) for each in loaded)

    assert rows_loaded(150) == rows_loaded(15)


def test_an_entry_leads_to_the_testbed_that_moved(feed):
    for level in (100, 200):
        feed.add(count(level, testbed="arm"), count(100, testbed="x86"))
    [link] = re.findall(r'href="([^"]*/compare\?[^"]*)"', feed.page().text)
    assert "1 regression" in feed.web.get(unescape(link)).text


@on_both_databases
def test_a_time_that_a_late_count_settles_joins_its_finding_with_its_marks(feed):
    chance = random.Random(1)
    for position in range(1, 20):
        feed.store(
            timed(chance, 1.2 if position >= 12 else 1), count(100 + 50 * (position > 12), "b")
        )
    feed.analyse()
    counted, noisy = feed.regressions()
    for state in ("noise", "accepted"):
        feed.mark(f"findings/{noisy['id']}", state)
    for position, level in ((12, 100), (13, 120)):
        feed.add(count(level), at=position)
    [joined] = feed.regressions()
    assert joined == feed.get(f"findings/{noisy['id']}")
    assert (joined["id"], joined["state"]) == (counted["id"], "open")
    assert [each["state"] for each in joined["marks"]] == ["noise", "accepted"]
    assert [each["state"] for each in joined["shifts"]] == ["open", "open", "accepted"]


@pytest.mark.parametrize(("accepted", "state"), [(120, "accepted"), (105, "open")])
def test_an_acceptance_before_the_merge_covers_the_time_if_it_covers_the_count(
    feed, accepted, state
):
    chance = random.Random(1)
    for level in [1] * 12 + [1.2] * 4:
        feed.store(count(100 * level), timed(chance, level))
    feed.analyse()
    sides = (
        RevisionResult(revision=RevisionInfo(), measurements=[count(n)]) for n in (100, accepted)
    )
    acceptance = Acceptance(by="ann", reason="Meant", rows=compare(*sides).regressions)
    texts = dict.fromkeys(("title", "author", "base_branch", "head_branch", "head_sha"), "")
    flags = dict.fromkeys(("is_open", "is_fork", "draft"), False)
    with feed.database.transaction() as session:
        pull = PullRequest(repository_id=feed.id, number=7, labels=[], **texts, **flags)
        pull.acceptance = acceptance
        session.add(pull)
        note_pull_request(session, find_commit(session, feed.id, sha_at(13)), 7)
    [found] = feed.regressions()
    assert [each["state"] for each in found["shifts"]] == [state] * 2


def test_a_finding_keeps_its_id_and_marks_in_another_database(postgres_web, tmp_path):
    other = Feed(postgres_web)
    for level in (100, 110):
        other.add(count(level))
    settings = Settings(home=tmp_path)
    with closing(open_database(settings)) as source:
        feed = Feed(web_for(settings, source))
        for level in (100, 150, 150, 200, 200, 150):
            feed.add(count(level))
        feed.mark(f"regressions/{sha_at(2)}")
        before = feed.regressions()
        for _ in range(2):
            with source.reading() as reading, other.database.transaction() as writing:
                move_in(reading, writing)
    feed.web = postgres_web
    assert feed.regressions() == before
    assert [each["state"] for each in before] == ["accepted", "fixed"]
