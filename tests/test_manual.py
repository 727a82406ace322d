"""The manual's configs, commands and links. tests/examples/test_jobs.py runs its recipes."""

import re

import pytest
from typer.main import get_command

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
    repo.git("merge", "--quiet", repo.branch("change", "slower-check"))
    *_, checked, compared = (lab.run(*each, cwd=repo.path) for each in commands(ROOT / "README.md"))
    assert "parse_program" in checked.out
    assert "instructions: check +" in compared.out
