"""What the first release imported goes by today's names, units and directions."""

import json

import pytest

from phasewatch.imports.files import read_history
from phasewatch.jobs.history.analysis import analyse
from phasewatch.jobs.history.imported import store_imported
from phasewatch.store import tokens
from tests.service.test_moving import LNT_2, dmd
from tests.service.test_real_files import GO, data_js

REPO = "/api/v1/repos/acme/imported"


@pytest.fixture
def release():
    return "bbb247d bbb247d-imports"


@pytest.fixture
def get(web, database):
    with database.transaction() as session:
        web.headers["Authorization"] = (
            f"Bearer {tokens.create(session, '', ['*'], can_write=True)[1]}"
        )
    return lambda path, **query: web.get(f"{REPO}/{path}", params=query).json()["items"]


def everything(get):
    names = ("workload", "metric", "phase")
    return {
        (*(each[name] for name in names), each["unit"], each["better"]): [
            point["samples"] for point in get("history", **{n: each[n] for n in names if each[n]})
        ]
        for each in get("series")
    }


def test_each_value_is_in_the_series_that_an_import_would_choose_today(get, database):
    migrated = everything(get)
    assert migrated == {
        ("bin", "size", None, "bytes", "lower"): [[980_000]] * 5 + [[1_470_000]] * 5,
        ("speed", "ops/s", None, "ops/s", "higher"): [[900_000]] * 5 + [[600_000]] * 5,
        ("lex", "wall", None, "seconds", "lower"): [[1.5e-6], [1.501e-6]],
        ("lex", "allocated-bytes", None, "bytes", "lower"): [[320], [321]],
        ("lex", "allocations", None, "count", "lower"): [[4], [4]],
        ("compile_hello", "instructions", None, "count", "lower"): [[1000]],
        ("compile_hello_debug", "peak-rss", None, "bytes", "lower"): [[2048]],
        ("compile_hello_debug", "wall", None, "seconds", "lower"): [[0.002]],
        ("compile_hello_debug", "wall", "parse", "seconds", "lower"): [[0.0015]],
        ("dmd_self_build", "wall", None, "seconds", "lower"): [[9.392]],
        ("a", "score", None, "value", "higher"): [[3, 4]],
    }
    benches = [("bin", 980, "KB"), ("speed", 900, "ops/ms"), ("lex", 1500, GO.format(320, 4))]
    report = json.dumps(LNT_2 | {"tests": [{"name": "a", "score": [3.0, 4.0]}]})
    with database.transaction() as session:
        for text in (data_js(benches), dmd("a" * 40), report):
            store_imported(session, 2, read_history(text.encode(), "f").commits)
    assert everything(get) == migrated


def test_a_shift_goes_along_with_its_series(get):
    [shift] = get("shifts")
    assert (shift["series"]["metric"], shift["verdict"]) == ("ops/s", "regressed")
    assert (shift["before"], shift["after"]) == (900_000, 600_000)


@pytest.mark.parametrize("metric", ["points", "KB"])
def test_a_later_upload_is_never_renamed(web, get, database, metric):
    row = {"workload": "new", "metric": metric, "unit": metric, "better": "higher", "samples": [5]}
    upload = {"sha": "f" * 40, "committed_at": "2027-01-01", "position": 1}
    upload["rows"] = [row | {"testbed": "github-action-benchmark x"}]
    assert web.post(f"{REPO}/results", json=upload).status_code == 201
    analyse(database, 2, None)
    [series] = get("series", workload="new")
    assert (series["metric"], series["better"]) == (metric, "higher")
