"""A compiler in each language, through the command, with no tuning in its config."""

import pytest

from tests.support.lab import row
from tests.support.languages import LANGUAGES, toy_repository

WITH_ALLOCATIONS = {"c", "cpp", "d", "go", "rust"}
SETTINGS = {
    "go": "GOMAXPROCS=4",
    "java": "-Xbatch",
    "javascript": "--predictable",
    "python": "PYTHONHASHSEED",
    "cpp": "took turns",
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_small_slowdown_is_found_and_no_change_is_none(lab, language):
    repo = toy_repository(lab, language)
    repo.branch("same", files={"README": "Only a word more.\n"})

    def compared(head):
        return lab.run("compare", "main", head, "--format=json", cwd=repo.path).json

    same, slower = compared("same"), compared("slower")

    assert row(same["rows"])["verdict"] == "unchanged"
    assert not row(same["rows"])["head_cached"]
    assert {each["verdict"] for each in same["rows"]} <= {"unchanged", "inconclusive"}
    total, check = row(slower["rows"]), row(slower["rows"], phase="check")
    assert total["verdict"] == check["verdict"] == "regressed"
    assert total["head"] / total["base"] < (1.03 if language == "go" else 1.015)
    # In Haskell, what the phase's functions call and allocate is not theirs.
    share = (check["head"] - check["base"]) / (total["head"] - total["base"])
    assert share > (0.5 if language == "haskell" else 0.8)
    phases = {each["phase"] for each in slower["rows"]}
    assert phases == {None, "parse", "check", "other", *["emit"] * (language != "haskell")}
    metrics = {each["metric"] for each in slower["rows"]}
    assert ("allocations" in metrics) == (language in WITH_ALLOCATIONS)
    assert ("allocated-bytes" in metrics) == (language != "zig")
    assert SETTINGS.get(language, "") in " ".join(slower["notes"])


def test_the_config_can_leave_a_runtime_as_it_is(lab):
    repo = toy_repository(lab, "go")
    config = repo.path / ".phasewatch.toml"
    repo.commit("Leave it", {config.name: f"repeatable = false\n{config.read_text()}"})

    notes = " ".join(lab.run("profile", "--format=json", cwd=repo.path).json["notes"])

    assert "GOMAXPROCS" not in notes
    assert "several threads" in notes
