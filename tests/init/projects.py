"""Repositories that have no config yet, and what `init` makes of them."""

from phasewatch.core.config.file import parse_config
from phasewatch_cli.local.init.draft import first_draft
from phasewatch_cli.local.init.reading.existing import read_existing
from phasewatch_cli.local.init.reading.survey import survey
from phasewatch_cli.local.init.trial import DraftTrial
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.git.repository import Commit, Repository
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.host.workbench import Tracker
from tests.support.example import MINIC
from tests.support.languages import source_program, toy_files

_WITHOUT_MINIC = {
    str(path.relative_to(MINIC)): None
    for path in MINIC.rglob("*")
    if path.is_file() and not {"build", "__pycache__"} & set(path.relative_to(MINIC).parts)
}
SAMPLES = {"examples/large.toy": source_program(2000), "examples/small.toy": source_program(3)}


def minic(lab, files=None):
    return lab.repo(files={".phasewatch.toml": None, **(files or {})}, name="minic")


def project(lab, files):
    """A repository named `toy`, with these files alone."""
    return lab.repo(files=_WITHOUT_MINIC | files, name="toy")


def toy_source(language):
    [text] = [text for name, text in toy_files(language).items() if name.lower().startswith("toy.")]
    return text


def script_project(lab, script, files=None):
    """Its compiler is a shell script, which is quick to build."""
    makefile = "bin/toy: toy.in\n\tinstall -D toy.in bin/toy\n"
    return project(lab, {"Makefile": makefile, "toy.in": f"#!/bin/sh\n{script}", **(files or {})})


def tried_draft(lab, repo, probing_s=0):
    """The draft that `init` would write. Its first profile would take most of a test's time."""
    repository, root = Repository.containing(repo.path)
    found, head = survey(repository, root), Commit(repository, repo.base, trusted=True)
    machine = Machine.own(lab.home)
    with Cache(machine.home, fresh=False) as cache:
        trial = DraftTrial(
            found, head, machine, cache, Tracker(print, print), lambda: False, probing_s
        )
        draft = trial.finish(first_draft(found, read_existing(found)), [])
    assert draft, [(each.what, each.log) for each in trial.failed_steps]
    return draft


def config_text(repo):
    return (repo.path / ".phasewatch.toml").read_text()


def config_of(repo):
    return parse_config(config_text(repo).encode())
