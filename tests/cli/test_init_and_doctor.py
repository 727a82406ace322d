import json
import os
import tomllib

import pytest
from jsonschema import Draft202012Validator

from tests.support.paths import ROOT


def test_without_a_config_doctor_points_to_init_which_writes_it_at_the_root(lab):
    repo = lab.repo(files={".phasewatch.toml": None})
    assert "phasewatch init" in lab.run("doctor", cwd=repo.path).out
    lab.run("init", "--no-build", cwd=repo.path / "src")
    assert "GUESS" in (repo.path / ".phasewatch.toml").read_text()


@pytest.mark.parametrize(
    ("before", "after", "status", "message"),
    [
        ("compiler =", "compilr =", 2, "unknown key `compilr`"),
        ("check_program", "chek_program", 2, "`chek_program` matches no function"),
        ("check_program", "chek_program", 2, "Did you mean `check_program`?"),
        ("make -j", "false -j", 3, "Mend [build] in the config"),
    ],
)
def test_doctor_names_a_problem_in_the_config_being_edited(lab, before, after, status, message):
    path = lab.repo().path / ".phasewatch.toml"
    path.write_text(path.read_text().replace(before, after))
    assert message in lab.run("doctor", cwd=path.parent, status=status).out


def test_doctor_says_how_to_mend_the_sandbox(lab):
    lab.write("bin/bwrap", "#!/bin/sh\nexit 1\n", executable=True)
    env = {"PATH": f"{lab.folder}/bin:{os.environ['PATH']}"}
    assert "apparmor_restrict_unprivileged_userns" in lab.run("doctor", env=env, status=2).out


def test_the_published_schema_is_current_and_agrees_with_the_examples(lab):
    schema = json.loads((ROOT / "docs/phasewatch.schema.json").read_text())
    assert schema == lab.run("schema").json, "Run: phasewatch schema > docs/phasewatch.schema.json"
    validator = Draft202012Validator(schema)
    for path in ROOT.glob("examples/*/*.toml"):
        validator.validate(tomllib.loads(path.read_text()))
    assert not validator.is_valid({"workload": [{"name": "w", "run": "cc", "timout": 1}]})


@pytest.mark.parametrize(("own", "is_noted"), [("", True), ("phases.allocators = []", False)])
def test_doctor_points_out_a_workload_that_loses_the_allocators(lab, own, is_noted):
    config = f"""
        phases.allocators = ["take"]
        [[workload]]
        name = "own"
        run = "true"
        phases.functions = {{ all = "main" }}
        {own}
    """
    done = lab.run("doctor", "--no-build", cwd=lab.repo(config).path)
    assert ("`own` has its own `phases`" in done.out) == is_noted
