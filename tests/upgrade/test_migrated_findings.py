"""The shifts and marks that earlier releases stored become findings, and none is lost."""

import pytest

from phasewatch.jobs.history.following import follow_history
from tests.upgrade.conftest import of_both_releases

REPO = "/api/v1/repos/acme/long"
with_marks = pytest.mark.parametrize("release", ["fb88dbe long-history long-history-marks"])
without_marks = pytest.mark.parametrize("release", ["bbb247d long-history"])


def by_workload(web, repository=REPO, **query):
    found = web.get(f"{repository}/regressions", params=query).json()["items"]
    named = {each["shifts"][0]["series"]["workload"]: each for each in found}
    assert len(named) == len(found)
    return named


def states(found):
    return {name: (each["state"], each["reason"]) for name, each in found.items()}


def analysed(web):
    follow_history(web.app.state.service, None)
    return by_workload(web)


@of_both_releases
def test_the_first_search_changes_no_finding(web):
    before = by_workload(web, "/api/v1/repos/acme/toy")
    follow_history(web.app.state.service, None)
    assert by_workload(web, "/api/v1/repos/acme/toy") == before != {}


@without_marks
def test_a_drift_is_one_finding_and_a_dropped_step_is_found_again(web, monkeypatch):
    monkeypatch.setattr("phasewatch.jobs.history.analysis.RECENT_COMMITS", 20)
    before, after = by_workload(web), analysed(web)
    assert {name: each["id"] for name, each in before.items()}.items() < {
        name: each["id"] for name, each in after.items()
    }.items()
    assert states(after) == {
        **dict.fromkeys(("creeps", "dropped", "bisected"), ("open", "")),
        "fixed": ("fixed", "0000000 took it back."),
    }
    assert after["creeps"]["change"] == pytest.approx(0.0595, abs=0.0001)


@with_marks
def test_every_mark_is_kept_also_one_whose_shift_was_dropped(web):
    said = {"creeps": ("accepted", "It grows"), "bisected": ("accepted", "Meant")}
    assert states(by_workload(web)) == said | {"fixed": ("open", "")}
    [dropped] = by_workload(web, state="withdrawn").values()
    after = analysed(web)
    assert states(after).items() > (said | {"dropped": ("noise", "A new disk")}).items()
    assert after["dropped"]["id"] == dropped["id"]
    marks = [(each["marked_by"], each["marked_at"][:10]) for each in after["bisected"]["marks"]]
    assert marks == [("cy", "2026-02-03"), ("di", "2026-02-04")]


@without_marks
def test_lnts_compile_suite_gets_its_units_and_a_former_name_leads_on(web):
    found = web.get("/api/v1/repos/acme/former/series", params={"workload": "a"}).json()["items"]
    named = [(each["subject"], each["metric"], each["unit"]) for each in found]
    assert named == [("output", "size", "bytes"), ("compiler", "wall", "seconds")]
    query = {"workload": "a", "metric": "wall", "limit": 1000}
    assert len(web.get(f"{REPO}/history", params=query).json()["items"]) == 120
