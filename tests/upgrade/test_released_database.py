"""A database that an earlier release wrote opens whole, and its series go on."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from phasewatch.core.results import RevisionInfo, RevisionResult, TestbedInfo
from phasewatch.store import tokens
from phasewatch.store.history import commits, measurements, testbeds
from phasewatch.store.profiles import forget_profiles
from phasewatch_workers.measure.host.testbed import Testbed
from tests.support.results import measurement
from tests.upgrade.conftest import of_both_releases, of_the_second_release, released_file

REPO = "/api/v1/repos/acme/toy"
UNUSED = ("c++", "g++", "ldc2", "mount /opt/empty")


@pytest.fixture
def old(database):
    with database.reading() as session:
        return session.scalars(select(testbeds.StoredTestbed)).one()


def history(web):
    found = web.get(f"{REPO}/history", params={"workload": "toy", "metric": "instructions"})
    return found.json()["items"]


def today(old, **changes):
    """The same machine as this release sees it, where the config uses nothing but cc."""
    facts = old.facts | changes
    unused = {name: facts.pop(name) for name in (*UNUSED, "go") if name in facts}
    return Testbed(facts, "any", unused=unused).info


def store(database, position, testbed: TestbedInfo):
    row = measurement(1506, workload="toy", testbed=testbed.id)
    result = RevisionResult(revision=RevisionInfo(), measurements=[row], testbed=testbed)
    with database.transaction() as session:
        commit = commits.add_commit(session, 1, f"{position:040x}", datetime.now(UTC), "Later")
        commit.position = position
        measurements.add_result(session, commit, testbeds.linked(session, 1, result))


@of_both_releases
def test_its_history_jobs_and_functions_are_all_there(web):
    first, _, last = history(web)
    assert last["value"] - first["value"] == 500
    [shift] = web.get(f"{REPO}/shifts?metric=instructions").json()["items"]
    assert shift["sha"] == last["sha"]

    between = web.get(f"{REPO}/compare", params={"base": first["sha"], "head": last["sha"]}).json()
    assert between["workloads"][0]["functions"] == [{"name": "work", "base": 1001, "head": 1501}]
    of_pull_request = web.get("/api/v1/jobs/4").json()["comparison"]
    assert of_pull_request["workloads"][0]["functions"][0]["head"] == 2001
    assert "_start" in web.get("/jobs/1").text


@pytest.mark.parametrize("at_the_upgrade", [{}, {"go": "1.22"}, {"ldc2": "newer"}])
def test_a_series_goes_on_whatever_becomes_of_unused_tools(web, database, old, at_the_upgrade):
    assert today(old).id != old.id
    store(database, 6, today(old, **at_the_upgrade))
    store(database, 7, today(old, go="1.23"))
    assert [each["testbed"] for each in history(web)] == [old.id] * 5


@pytest.mark.parametrize("changed", ["cc", "libc", "counter"])
def test_what_the_counts_depend_on_still_starts_a_new_series(web, database, old, changed):
    store(database, 6, today(old, **{changed: "another"}))
    store(database, 7, today(old))
    assert [each["testbed"] == old.id for each in history(web)] == [True] * 3 + [False, True]


@pytest.mark.parametrize("tells_facts", [True, False])
@pytest.mark.parametrize("points_between", [0, 1])
def test_the_first_toolchain_continues_a_series_and_its_update_starts_another(
    web, database, old, tells_facts, points_between
):
    machine = today(old)
    for _ in range(points_between):
        store(database, 6, machine)
    for position, version in enumerate(("1.80", "1.80", "1.81", "1.81", "1.80"), start=7):
        asked = Testbed(machine.facts, "any", toolchains={"toolchain rustc": version}).info
        facts = asked.facts if tells_facts else {}
        store(
            database, position, TestbedInfo(id=asked.id, former_id=machine.former_id, facts=facts)
        )
    went_on = [each["testbed"] == old.id for each in history(web)]
    assert went_on == [True] * (5 + points_between) + [False, False, True]


def test_asking_one_more_toolchain_continues_the_series(web, database, old):
    machine, rust = today(old), {"toolchain rustc": "1.80"}
    for position, toolchains in ((6, rust), (7, rust | {"toolchain node": "20"})):
        asked = Testbed(machine.facts, "any", toolchains=toolchains).info
        store(database, position, asked.model_copy(update={"former_id": machine.former_id}))
    assert [each["testbed"] for each in history(web)] == [old.id] * 5


def test_an_upload_names_its_former_testbed_and_so_continues_it(web, database, old):
    with database.transaction() as session:
        _, secret = tokens.create(session, "ci", ["acme/toy"], can_write=True)
    row = measurement(1506, workload="toy", testbed=today(old).id).model_dump(mode="json")
    upload = {"sha": "f" * 40, "committed_at": "2027-01-01", "position": 6}
    upload["rows"] = [row | {"former_testbed": today(old).former_id}]
    answer = web.post(f"{REPO}/results", json=upload, headers={"Authorization": f"Bearer {secret}"})
    assert answer.status_code == 201, answer.text
    assert [each["testbed"] for each in history(web)] == [old.id] * 4


@of_both_releases
def test_profiles_expire_and_all_else_stays(web, database):
    first, _, last = history(web)
    between = {"base": first["sha"], "head": last["sha"]}
    finished = datetime.fromisoformat(web.get("/api/v1/jobs/1").json()["finished_at"])

    for days, functions in ((-1, 1), (1, 0)):
        with database.transaction() as session:
            forget_profiles(session, before=finished + timedelta(days))
        comparison = web.get(f"{REPO}/compare", params=between).json()
        assert len(comparison["workloads"][0]["functions"]) == functions
        assert any(row["verdict"] == "regressed" for row in comparison["rows"])
    assert "<code>work</code>" in web.get("/jobs/4").text


class TestTheEmbeddedDatabase:
    @pytest.fixture
    def places(self, tmp_path):
        in_cache = released_file(tmp_path / "cache/phasewatch/database/phasewatch.db", "bbb247d")
        return in_cache, tmp_path / "data/phasewatch/database/phasewatch.db"

    def repositories(self, lab, home=""):
        folders = {"XDG_CACHE_HOME": lab.folder / "cache", "XDG_DATA_HOME": lab.folder / "data"}
        self.said = lab.run("migrate", env={**folders, "PHASEWATCH_HOME": home}).err
        [file] = lab.folder.rglob("phasewatch.db")
        with closing(sqlite3.connect(file)) as database:
            return file, database.execute("SELECT full_name FROM repositories").fetchall()

    def test_moves_out_of_the_cache_folder(self, lab, places):
        assert self.repositories(lab) == (places[1], [("acme/toy",)])

    def test_stays_in_a_home_that_was_chosen(self, lab, places):
        home = places[0].parents[1]
        assert self.repositories(lab, home) == (places[0], [("acme/toy",)])

    def test_waits_for_a_server_that_has_it_open_and_loses_none_of_its_writes(self, lab, places):
        with closing(sqlite3.connect(places[0], isolation_level=None)) as server:
            server.execute("PRAGMA journal_mode = WAL")
            server.execute("UPDATE repositories SET full_name = 'acme/renamed'")
            assert self.repositories(lab)[0] == places[0]
            assert "cannot move" in self.said
        assert self.repositories(lab) == (places[1], [("acme/renamed",)])


def test_its_series_are_better_lower_and_have_no_known_noise(web):
    found = web.get(f"{REPO}/series").json()["items"]
    assert {(each["better"], each["noise"]) for each in found} == {("lower", None)}


@of_the_second_release
def test_the_second_releases_series_go_on_and_its_marks_stay(web, database, old):
    store(database, 6, Testbed(old.facts, "any").info)
    points = history(web)
    assert (len(points), len({each["testbed"] for each in points})) == (4, 1)
    [marked] = web.get(f"{REPO}/regressions", params={"state": "accepted"}).json()["items"]
    assert (marked["sha"], marked["reason"]) == (points[2]["sha"], "It checks more")
    assert "the new pass is worth it" in web.get("/jobs/4").text
