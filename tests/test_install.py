"""The package as users install it, away from the checkout."""

import shutil
import site
import subprocess
import sys

import pytest

from tests.service.bot import Bot
from tests.service.projects import Project, report, toy_config
from tests.support.paths import ROOT


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    """The `phasewatch` command of a new virtual environment."""
    folder = tmp_path_factory.mktemp(request.param)
    source = folder / "source"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".git", ".venv", "__pycache__", ".*_cache")
    )
    if request.param == "wheel":
        pip("wheel", "--no-deps", "--wheel-dir", folder, source)
        [package] = folder.glob("*.whl")
    else:
        identity = ("-c", "user.name=tests", "-c", "user.email=tests@phasewatch.invalid")
        for arguments in (["init"], ["add", "--all"], [*identity, "commit", "--message=All"]):
            subprocess.run(["git", *arguments], cwd=source, check=True, capture_output=True)
        package = f"git+file://{source}"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    pip("--python", folder / "venv/bin/python", "install", "--no-deps", package)
    shutil.rmtree(source)
    # It borrows the libraries. Their .pth files are not read, so the checkout stays out of reach.
    [packages] = folder.glob("venv/lib/*/site-packages")
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    return folder / "venv/bin/phasewatch"


def test_compare_builds_its_counter_and_reports(lab, installed):
    repo = lab.repo()
    repo.branch("change", "slower-check")
    env = {"PHASEWATCH_HOME": str(lab.folder / "new-home")}
    done = lab.run("compare", "main", "change", cwd=repo.path, env=env, command=installed)
    assert "instructions: check +" in done.out


def test_serve_migrates_measures_and_comments(tmp_path, installed, tools_folder):
    with Bot(tmp_path, program=installed, tools=tools_folder) as bot:
        bot.serve()
        pull = Project(bot, tmp_path / "toy", toy_config()).open(2000)
        bot.settle()
    assert "1 regression" in report(pull)
