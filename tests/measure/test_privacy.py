"""What the machine's other users can read of ours, and what a local fetch can read of a user's."""

import os
import stat
from contextlib import closing

import pytest

from phasewatch.core.errors import InputError
from phasewatch.store.database import Database
from phasewatch.store.schema import migrate
from phasewatch_workers.measure.git.mirror import Mirror
from phasewatch_workers.measure.host.machine import Machine

WORKLOAD = """
    [[workload]]
    name = "copy"
    run = "cp {src}/README.md a.out"
    output = "a.out"
    metrics = "size"
"""


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def open_to_others(folder):
    return [each.name for each in folder.iterdir() if mode(each) & 0o077]


def test_a_new_home_is_closed_even_if_a_mirror_is_its_first_use(lab):
    Mirror(lab.folder / "new/home", "key")
    assert mode(lab.folder / "new/home") == mode(lab.folder / "new/home/mirrors") == 0o700


def test_a_new_home_is_closed_even_if_the_database_is_its_first_use(lab):
    Database(f"sqlite:///{lab.folder}/new/database/phasewatch.db").close()
    assert mode(lab.folder / "new") == mode(lab.folder / "new/database") == 0o700


@pytest.mark.parametrize("use", [Machine.own, lambda home: Mirror(home, "key")])
def test_a_home_that_was_open_is_closed(lab, use):
    for name in ("mirrors/old.git", "locks", "database", "cache", "trash"):
        (lab.home / name).mkdir(parents=True)
    use(lab.home)
    assert (mode(lab.home), open_to_others(lab.home)) == (0o700, [])


@pytest.mark.parametrize(("before", "theirs"), [(0o1777, []), (0o755, ["notes"])])
def test_a_folder_that_is_not_ours_alone_keeps_its_mode_and_shows_nothing(lab, before, theirs):
    lab.home.chmod(before)
    for name in theirs:
        (lab.home / name).mkdir()
    library = lab.repo(name="library")
    repo = lab.repo(f'repositories.library.url = "{library.path}"\n{WORKLOAD}')
    lab.run("compare", "main", "main", cwd=repo.path)
    assert {"cache", "locks", "mirrors", "trash"} < set(os.listdir(lab.home))
    assert (mode(lab.home), open_to_others(lab.home)) == (before, theirs)


def test_another_users_folder_in_a_shared_home_is_refused(lab, monkeypatch):
    lab.home.chmod(0o1777)
    monkeypatch.setattr(os, "getuid", lambda: os.geteuid() + 1)
    with pytest.raises(InputError, match="belongs to another user"):
        Mirror(lab.home, "key")


def test_an_sqlite_file_is_closed_wherever_it_lies(lab):
    (folder := lab.folder / "shared").mkdir()
    with closing(Database(f"sqlite:///{folder}/bot.db")) as database:
        migrate(database)
        files = [folder / name for name in ("bot.db", "bot.db-wal", "bot.db-shm")]
        assert [*map(mode, files)] == [0o600] * 3
        for file in files:
            file.chmod(0o644)
        Database(f"sqlite:///{folder}/bot.db").close()
        assert [*map(mode, [folder, *files])] == [0o755, 0o600, 0o600, 0o600]


@pytest.mark.parametrize("command", [("compare", "main", "main"), ("profile",), ("doctor",)])
def test_a_local_fetch_sees_toolchains_and_mounts_and_no_other_file(lab, command):
    seen = [lab.write(name, "shown-") for name in ("user/sdk/lib/a", "mounted/b", "user/ca.pem")]
    hidden = [lab.write(name, "secret") for name in ("user/.netrc", "user/sdk/credentials")]
    files = " ".join(map(str, [*seen, *hidden, lab.folder / "repo/.env"]))
    script = f'#!/bin/sh\necho "[$(cat {files} 2>/dev/null)]"; exit 1'
    tool = lab.write("user/sdk/bin/get", script, executable=True)
    repo = lab.repo(f'fetch.run = "get"\n{WORKLOAD}', {".gitignore": ".env"})
    lab.write("repo/.env", "secret")
    env = {
        "PATH": f"{tool.parent}:{repo.path}:{os.environ['PATH']}",
        "HOME": str(lab.folder / "user"),
        "PHASEWATCH_MOUNTS": str(seen[1].parent),
        "SSL_CERT_FILE": str(seen[2]),
    }
    done = lab.run(*command, cwd=repo.path, env=env, status=3)
    assert "[shown-shown-shown-]" in done.out + done.err
    assert "PHASEWATCH_MOUNTS" in done.out + done.err


def test_a_local_fetch_can_run_a_program_that_is_linked_onto_the_path(lab, monkeypatch):
    lab.write("user/zig-1/lib/std", "")
    script = '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/lib/std"'
    (lab.folder / "user/bin").mkdir()
    (lab.folder / "user/bin/zig").symlink_to(lab.write("user/zig-1/zig", script, executable=True))
    monkeypatch.setenv("PATH", f"{lab.folder}/user/bin:/usr/bin:/bin")
    repo = lab.repo(f'fetch.run = "zig"\n{WORKLOAD}')
    assert lab.compare(repo, "main", machine=Machine.own(lab.home)).failures == []


@pytest.mark.parametrize("mounted", ["user", "user/checkout", "user/checkout/settings"])
def test_a_mount_shows_a_local_fetch_what_would_be_hidden(lab, monkeypatch, mounted):
    file, checkout = lab.write("user/checkout/settings/registry", ""), lab.folder / "user/checkout"
    # That puts the checkout among the folders that are shown, as one under /opt is.
    monkeypatch.setenv("PATH", f"{checkout}:/usr/bin:/bin")
    machine = Machine.own(lab.home, mounts=[lab.folder / mounted], checkouts=[checkout])
    repo = lab.repo(f'fetch.run = "cat {file}"\n{WORKLOAD}')
    assert lab.compare(repo, "main", machine=machine).failures == []
