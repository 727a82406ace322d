"""A toolchain that changes behind a shim changes the testbed, and nothing cached outlives it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from phasewatch.core.config import Config
from phasewatch.core.config.file import parse_config
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.git.repository import Commit, Repository
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.plan import testbed_for as find_testbed_for
from tests.support.lab import row

CONFIG = """
    build.run = "%s > built"
    [[workload]]
    name = "copy"
    run = "cp {src}/built a.out"
    output = "a.out"
    metrics = "size"
"""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def install(lab, path, version):
    """A toolchain that answers everything with its version, which thus becomes the output."""
    lab.write(path, f"#!/bin/sh\nprintf {version}\n", executable=True)


class Rustup:
    command, pin = "rustc", "rust-toolchain"

    def __init__(self, lab, monkeypatch):
        self.lab = lab
        for name in ("usual", "other"):
            self.update(name, "1")
        lab.write("rustup/settings.toml", 'version = "12"\ndefault_toolchain = "usual"\n')
        (lab.folder / "bin").mkdir()
        (lab.folder / "bin/rustc").symlink_to(
            shutil.copy(shutil.which("rustup"), lab.folder / "bin")
        )
        monkeypatch.setenv("RUSTUP_HOME", str(lab.folder / "rustup"))
        monkeypatch.setenv("PATH", f"{lab.folder}/bin:/usr/bin:/bin")

    def update(self, name, version):
        install(self.lab, f"rustup/toolchains/{name}/bin/rustc", version)


class Pyenv:
    command, pin = "python3", ".python-version"

    def __init__(self, lab, monkeypatch):
        self.lab, root = lab, lab.folder / "pyenv"
        for name in ("usual", "other"):
            self.update(name, "1")
        lab.write("pyenv/version", "usual\n")
        shutil.copytree(Path(shutil.which("pyenv")).resolve().parent, root / "libexec")
        monkeypatch.setenv("PYENV_ROOT", str(root))
        monkeypatch.setenv("PATH", f"{root}/shims:/usr/bin:/bin")
        subprocess.run([root / "libexec/pyenv", "rehash"], check=True)

    def update(self, name, version):
        install(self.lab, f"pyenv/versions/{name}/bin/python3", version)


class InHome:
    """Finds its choice and its toolchains through HOME, as asdf does."""

    command, pin = "zig", ".tool-versions"

    def __init__(self, lab, monkeypatch):
        self.lab = lab
        for name in ("usual", "other"):
            self.update(name, "1")
        lab.write("user/.tool-versions", "usual\n")
        chosen = "$(cat .tool-versions 2>/dev/null || cat ~/.tool-versions)"
        shim = f"#!/bin/sh\nexec ~/.asdf/installs/zig/{chosen}/bin/zig\n"
        lab.write("user/.asdf/shims/zig", shim, executable=True)
        monkeypatch.delenv("ASDF_DATA_DIR", raising=False)
        monkeypatch.setenv("HOME", str(lab.folder / "user"))
        monkeypatch.setenv("PATH", f"{lab.folder}/user/.asdf/shims:/usr/bin:/bin")

    def update(self, name, version):
        install(self.lab, f"user/.asdf/installs/zig/{name}/bin/zig", version)


@pytest.fixture(
    params=[
        pytest.param(Rustup, marks=needs("rustup")),
        pytest.param(Pyenv, marks=needs("pyenv")),
        InHome,
    ]
)
def manager(request, lab, monkeypatch):
    return request.param(lab, monkeypatch)


def compared(lab, repo, head, on="own"):
    machine = (
        Machine.own(lab.home)
        if on == "own"
        else Machine.for_runner(lab.home, mounts=[], hidden=[], needs_sandbox=True)
    )
    comparison = lab.compare(repo, head, machine=machine)
    assert comparison.failures == []
    return row(comparison.rows, "size")


@pytest.mark.parametrize("on", ["own", "runner"])
def test_an_update_builds_the_base_again_and_changes_the_testbed(lab, manager, on):
    repo = lab.repo(CONFIG % manager.command)
    before = compared(lab, repo, repo.branch("first", files={"a": ""}), on)
    manager.update("usual", "22")
    after = compared(lab, repo, repo.branch("second", files={"b": ""}), on)
    assert (before["base"], after["base"], after["head"]) == (1, 2, 2)
    assert before["testbed"] != after["testbed"]
    # The first part is what earlier releases called this machine.
    assert before["testbed"].split("-")[0] == after["testbed"].split("-")[0]


def test_a_local_fetch_finds_the_managers_toolchain(lab, manager):
    fetch = f'fetch.run = "{manager.command} > {{fetched}}/version"\n'
    manager.update("usual", "22")
    assert compared(lab, lab.repo(fetch + CONFIG % "cat {fetched}/version"), "main")["base"] == 2


def test_the_toolchain_that_the_base_pins_is_the_one_that_counts(lab, manager):
    repo = lab.repo(CONFIG % manager.command, {manager.pin: "other\n"})
    testbeds = [compared(lab, repo, "main")["testbed"]]
    for name in ("usual", "other"):
        manager.update(name, "22")
        testbeds.append(compared(lab, repo, "main")["testbed"])
    assert testbeds[0] == testbeds[1] != testbeds[2]


def test_a_toolchain_that_only_the_head_pins_is_watched_too(lab, manager):
    repo = lab.repo(CONFIG % manager.command)
    head = repo.branch("head", files={manager.pin: "other\n"})
    before = compared(lab, repo, head)
    manager.update("other", "22")
    after = compared(lab, repo, head)
    assert (before["head"], after["head"], after["testbed"]) == (1, 2, before["testbed"])


@needs("rustup")
def test_a_toolchain_that_a_revision_points_to_runs_only_in_the_sandbox(lab, monkeypatch):
    Rustup(lab, monkeypatch)
    mark = lab.folder / "it ran outside"
    repo = lab.repo(
        CONFIG % "rustc", {"rust-toolchain.toml": '[toolchain]\npath = "/phasewatch/src/own"'}
    )
    lab.write("repo/own/bin/rustc", f"#!/bin/sh\ntouch '{mark}'; printf 333\n", executable=True)
    repo.commit("Bring a toolchain", {"own/lib/empty": ""})
    assert compared(lab, repo, "main")["base"] == 3
    assert not mark.exists()


def test_a_shim_has_no_size(lab, manager):
    config = lab.write(
        "perf.toml", 'workload = [{ name = "w", run = "{compiler}", metrics = "cpu" }]'
    )
    done = lab.run("profile", "--prebuilt", manager.command, "--config", config, "--format=json")
    assert [each["metric"] for each in done.json["rows"]] == ["cpu"]


@pytest.mark.parametrize(
    ("build", "run", "files", "asked"),
    [
        ("make", "{compiler} {inputs}/a.py b.js", {"Makefile": "node: a.o\n\tpython3 gen.py"}, []),
        ("cargo +nightly build", "true", {}, ["rustc +nightly in the tree", "rustc in the tree"]),
        ("dune build", "true", {}, ["ocamlc in the tree"]),
        ("make", "true", {"Makefile": "all:\n\tghc Main.hs"}, ["ghc in the tree"]),
        ("mvn package", "java -jar {src}/c.jar", {}, ["java", "java in the tree"]),
        ("true", "node {src}/main.js", {}, ["node"]),
        ("true", "{compiler} a", {"compiler": "#!/usr/bin/env python3\n"}, ["python3"]),
        ("true", "{compiler} a", {"compiler": '#!/bin/sh\nexec java Main "$@"\n'}, ["java"]),
        ("true", "{fetched}/venv/bin/python a", {}, ["python3"]),
    ],
)
def test_only_the_toolchains_in_use_are_asked(lab, monkeypatch, build, run, files, asked):
    for name in ("rustc", "ocamlc", "ghc", "java", "node", "python3"):
        install(lab, f"bin/{name}", "1")
    monkeypatch.setenv("PATH", f"{lab.folder}/bin{os.pathsep}/usr/bin:/bin")
    config = f"""
        fetch.run = "true"
        build = {{ run = "{build}", compiler = "compiler" }}
        workload = [{{ name = "w", run = "{run}" }}]
    """
    repository, _ = Repository.containing(lab.repo(config, files).path)
    machine = Machine.own(lab.home)
    with Cache(lab.home, fresh=False) as cache:
        sources = Sources(
            cache, Commit(repository, repository.resolve("main")), Config(), is_own=True
        )
        testbed = find_testbed_for(parse_config(config.encode()), machine, sources)
    assert list(testbed.toolchains) == [f"toolchain {name}" for name in asked]
