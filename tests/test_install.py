"""The package as users install it: away from the checkout, and from the tests' own libraries."""

import ast
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

from tests.service.bot import Bot
from tests.service.projects import Project, report, toy_config
from tests.service.servers import Postgres, Redis
from tests.support.paths import ROOT

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
WHEEL = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]
PACKAGES = [path.partition("/")[2] for path in WHEEL["packages"]]
NOT_SOURCE = shutil.ignore_patterns(".git", ".venv", "__pycache__", ".*_cache")


def install_as_the_dockerfile_does(folder):
    """Runs the COPY and RUN lines of its stage `installing`. Returns the new environment."""
    source, environment = folder / "source", folder / "environment"
    source.mkdir()
    dockerfile = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    stage = dockerfile.partition(" AS installing\n")[2].partition("\nFROM ")[0]
    for instruction, text in re.findall("^([A-Z]+) (.*)", stage, re.MULTILINE):
        if instruction == "COPY":
            *names, target = text.split()
            for name in names:
                if (ROOT / name).is_dir():
                    shutil.copytree(ROOT / name, source / target, ignore=NOT_SOURCE)
                else:
                    shutil.copy(ROOT / name, source / target)
        elif instruction == "RUN":
            line = text.replace("/opt/phasewatch", str(environment))
            subprocess.run(line, shell=True, cwd=source, check=True)
        else:
            assert instruction == "WORKDIR"
    shutil.rmtree(source)
    return environment


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return install_as_the_dockerfile_does(tmp_path_factory.mktemp("plain"))


def files_of_ours(libraries):
    paths = (path for name in PACKAGES for path in (libraries / name).rglob("*"))
    return {path.relative_to(libraries) for path in paths if "__pycache__" not in path.parts}


def plain_name(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_each_library_that_we_import_is_declared():
    imported = set()
    for folder in (*WHEEL["packages"], *WHEEL["force-include"]):
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.Import):
                    imported |= {each.name.partition(".")[0] for each in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    libraries = imported - {*PACKAGES, *sys.stdlib_module_names}
    needed = {plain_name(providers[name][0]) for name in libraries}
    assert "celery" in needed
    assert needed - set(map(plain_name, PYPROJECT["project"]["dependencies"])) == set()


def test_every_module_imports(lab, environment):
    script = f"""
import importlib, pkgutil
for name in {PACKAGES}:
    for module in pkgutil.walk_packages(importlib.import_module(name).__path__, name + "."):
        if not module.name.startswith("phasewatch.migrations"):
            print(importlib.import_module(module.name).__file__)
"""
    files = lab.run("-c", script, command=environment / "bin/python").out.splitlines()
    sources = [path for folder in WHEEL["packages"] for path in (ROOT / folder).rglob("*.py")]
    assert len(files) == len(sources) - len(PACKAGES)
    assert all(file.startswith(str(environment)) for file in files)


def test_compare_builds_its_counter_and_reports(lab, environment):
    repo = lab.repo()
    repo.branch("change", "slower-check")
    env, program = {"PHASEWATCH_HOME": str(lab.folder / "new-home")}, environment / "bin/phasewatch"
    done = lab.run("compare", "main", "change", cwd=repo.path, env=env, command=program)
    assert "instructions: check +" in done.out


def test_a_pull_request_gets_its_comment_on_postgres_and_celery(
    tmp_path, environment, tools_folder, request
):
    request.addfinalizer((postgres := Postgres()).remove)
    request.addfinalizer((redis := Redis()).stop)
    urls = {"database_url": postgres.new_database(), "redis_url": redis.url}
    program = environment / "bin/phasewatch"
    with Bot(tmp_path, as_app=True, program=program, tools=tools_folder, **urls) as bot:
        bot.run("worker")
        bot.serve()
        pull = Project(bot, tmp_path / "toy", toy_config()).open(2000)
        bot.wait_for(lambda: pull.bot_comments or "Traceback" in bot.log_text(), "the comment")
        assert "Traceback" not in bot.log_text(), bot.log_text()
    assert "1 regression" in report(pull)


def test_an_install_from_git_has_the_same_files(tmp_path, environment):
    source, target = tmp_path / "source", tmp_path / "libraries"
    shutil.copytree(ROOT, source, ignore=NOT_SOURCE)
    identity = ("-c", "user.name=tests", "-c", "user.email=tests@phasewatch.invalid")
    for arguments in (["init"], ["add", "--all"], [*identity, "commit", "--message=All"]):
        subprocess.run(["git", *arguments], cwd=source, check=True, capture_output=True)
    options = ["--quiet", "--no-deps", "--no-compile", "--target", target]
    subprocess.run(
        [environment / "bin/pip", "install", *options, f"git+file://{source}"], check=True
    )
    [libraries] = environment.glob("lib/*/site-packages")
    assert files_of_ours(target) == files_of_ours(libraries)
