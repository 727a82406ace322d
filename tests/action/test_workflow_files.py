import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.action.runner import ACTION, WORKFLOWS
from tests.support.paths import ROOT


@pytest.fixture
def lint(tmp_path):
    """In a repository that holds the Action, so that its inputs and outputs are checked too."""
    folder = tmp_path / ".github/workflows"
    folder.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)

    def lint(text):
        (folder / "test.yml").write_text(text.replace("your-org/phasewatch@main", "./"))
        program = Path(sys.executable).with_name("actionlint")
        assert program.exists(), "actionlint is not installed. `make test` installs it."
        done = subprocess.run([program], cwd=tmp_path, capture_output=True, text=True, check=False)
        return done.stdout + done.stderr

    return lint


@pytest.mark.parametrize("name", sorted(path.name for path in WORKFLOWS.iterdir()))
def test_actionlint_accepts_the_workflow(lint, name):
    assert lint((WORKFLOWS / name).read_text()) == ""


def test_actionlint_would_notice_an_unknown_input(lint):
    assert "is not defined" in lint((WORKFLOWS / "perf-forks.yml").read_text() + " " * 10 + "x: y")


def test_actionlint_accepts_the_actions_own_steps(lint):
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: each["value"] for name, each in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-24.04", "steps": ACTION["runs"]["steps"], "outputs": outputs}
    assert lint(yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}})) == ""


def test_no_script_holds_an_expression():
    assert not [step for step in ACTION["runs"]["steps"] if re.search(r"\${{", step.get("run", ""))]


def test_shellcheck_accepts_the_scripts():
    scripts = (ROOT / "scripts").iterdir()
    subprocess.run(["shellcheck", *scripts], check=True)


def test_every_action_that_ours_uses_is_pinned_to_a_commit():
    used = [step["uses"] for step in ACTION["runs"]["steps"] if "uses" in step]
    assert used and all(re.fullmatch(r"actions/[\w/-]+@[0-9a-f]{40}", each) for each in used)


def test_no_action_that_we_use_is_of_a_release_for_node_20():
    first_for_node_24 = {"setup-python": 6, "cache": 5, "upload-artifact": 6}
    text = "".join(file.read_text() for file in (ROOT / "action.yml", *WORKFLOWS.iterdir()))
    used = re.findall(r"uses: actions/([\w-]+)\S*(?: # v(\d+))?", text)
    assert {name for name, _ in used} == set(first_for_node_24)
    assert [name for name, major in used if int(major) < first_for_node_24[name]] == []


def test_only_the_job_that_answers_may_cancel_runs():
    allowed = [
        name
        for file in WORKFLOWS.iterdir()
        for workflow in [yaml.safe_load(file.read_text())]
        for name, job in workflow["jobs"].items()
        if job.get("permissions", workflow["permissions"]).get("actions") == "write"
    ]
    assert allowed == ["answer"]


def test_a_failed_package_install_is_tried_again(lab):
    lab.write("bin/sudo", '#!/bin/sh\nexec "$@"\n', executable=True)
    flaky = (
        '#!/bin/sh\n[ "$1" = update ] && exit 100\necho >> "$0.log"; [ $(wc -l < "$0.log") = 2 ]'
    )
    tools = lab.write("bin/apt-get", flaky, executable=True).parent
    env = {"PATH": f"{tools}:/usr/bin:/bin"}
    subprocess.run([ROOT / "scripts/install-packages", "no-such-package"], env=env, check=True)
    assert (tools / "apt-get.log").read_text() == "\n\n"
