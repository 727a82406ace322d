"""The manual's configs, commands and links. tests/examples/test_jobs.py runs its recipes."""

import re
import sys

import pytest
from typer.main import get_command

import phasewatch
from phasewatch.core.config.file import parse_config
from phasewatch_cli.main import app
from tests.support.manual import PAGES, blocks, commands
from tests.support.paths import ROOT

on_every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
WORKLOAD = '\n[[workload]]\nname = "for a fragment"\nrun = "true"\n'


@on_every_page
def test_every_config_is_valid(page):
    for text in blocks(page, "toml"):
        assert parse_config((text + WORKLOAD).encode(), page.name).workloads


@on_every_page
def test_every_command_exists_with_its_options(page):
    for arguments in commands(page):
        command = get_command(app)
        while hasattr(command, "commands"):
            command, arguments = command.commands[arguments[0]], arguments[1:]
        assert command.make_context(command.name, arguments).args == []


@on_every_page
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_readmes_first_steps_work_on_a_compiler_without_a_config(lab):
    repo = lab.repo(files={".phasewatch.toml": None})
    repo.git("checkout", "--quiet", repo.branch("change", "slower-check"))
    *_, compared = (lab.run(*each, cwd=repo.path) for each in commands(ROOT / "README.md"))
    assert "1 regression" in compared.out


def test_the_python_page_runs_and_names_the_whole_interface(lab):
    page, repo = ROOT / "docs/python.md", lab.repo()
    repo.branch("slower-check", "slower-check")
    [example], [printed] = blocks(page, "python"), blocks(page, "text")
    assert lab.run("-c", example, command=sys.executable, cwd=repo.path).out == printed
    for name in phasewatch.__all__:
        assert getattr(phasewatch, name).__name__ == name
        assert f"`{name}" in page.read_text()
    assert lab.run("--version").out == f"phasewatch {phasewatch.__version__}\n"


def test_each_source_path_in_the_manual_exists():
    for page in PAGES:
        for path in re.findall(r"`((?:app|workers|cli|tests)/[\w./]+)`", page.read_text()):
            assert (ROOT / path).exists(), (page.name, path)
