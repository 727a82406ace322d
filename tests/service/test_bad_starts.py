"""Ctrl-C, a full disk and a database that is away end any command without a traceback."""

import sys

import psycopg
import pytest

from phasewatch.store.database import Database
from phasewatch.store.schema import migrate
from tests.service.bot import Bot
from tests.service.servers import Redis
from tests.support.lab import COMMAND

# Starts the program as its script would, and acts when a given module is about to be imported.
INTERRUPTED_IMPORT = """
import pkgutil, signal, sys, tomllib

def press():
    signal.raise_signal(signal.SIGINT)

def press_in_a_library():
    try:
        press()
    except KeyboardInterrupt:
        raise ImportError("The library cannot be loaded.") from None

def press_in_a_finalizer():
    type("Finalized", (), {"__del__": lambda _: press()})()

signal.signal(signal.SIGINT, signal.default_int_handler)
_, pyproject, module, how, *sys.argv[1:] = sys.argv
entry = tomllib.load(open(pyproject, "rb"))["project"]["scripts"]["phasewatch"]
sys.addaudithook(lambda event, about: event == "import" and about[0] == module and globals()[how]())
pkgutil.resolve_name(entry)()
"""


@pytest.mark.parametrize(
    ("module", "how", "command"),
    [
        ("typer", "press", "--help"),
        ("phasewatch", "press", "compare"),
        ("phasewatch_cli.console", "press_in_a_finalizer", "schema"),
        ("pydantic", "press_in_a_library", "schema"),
        ("sqlalchemy", "press", "worker"),
    ],
)
def test_ctrl_c_while_modules_load_ends_it_quietly(lab, pytestconfig, module, how, command):
    arguments = "-c", INTERRUPTED_IMPORT, pytestconfig.inipath, module, how, command
    done = lab.run(*arguments, command=sys.executable, status=130)
    assert (done.out, done.err.strip()) == ("", "")


def on_a_full_disk(folder, home):
    """A program like `phasewatch`, for which `home` has neither room nor a file to spare."""
    steps = f"mount -t tmpfs -o size=4k,nr_inodes=3 none {home} && mkdir {home}/database"
    script = f'{steps} && echo > {home}/filler && exec {COMMAND} "$@"'
    (program := folder / "on-a-full-disk").write_text(
        f"#!/bin/sh\nexec unshare --map-root-user --mount sh -c '{script}' - \"$@\"\n"
    )
    program.chmod(0o755)
    return program


@pytest.mark.parametrize("command", ["doctor --no-build", "compare main main", "token list"])
def test_a_full_disk_is_named(lab, command):
    program = on_a_full_disk(lab.folder, lab.home)
    done = lab.run(*command.split(), command=program, cwd=lab.repo().path, status=3)
    assert "No space left on device" in done.err or "is full" in done.err


def test_output_that_has_no_room_is_named(lab):
    done = lab.run("-c", f"{COMMAND} schema > /dev/full", command="sh", status=3)
    assert done.err.startswith("phasewatch: No space left on device. Make room")


def test_a_worker_that_starts_on_a_full_disk_says_so_and_stays(tmp_path, postgres, request):
    request.addfinalizer((redis := Redis()).stop)
    urls = {"database_url": postgres.new_database(), "redis_url": redis.url}
    with Bot(tmp_path, heartbeat_file=tmp_path / "home/heartbeat", **urls) as bot:
        worker = bot.run(
            "worker", "--queue=measure", program=on_a_full_disk(tmp_path, tmp_path / "home")
        )
        bot.wait_for(lambda: bot.log_text().count("home/heartbeat") >= 3, "its complaints")
        assert worker.process.poll() is None
    assert "Traceback" not in bot.log_text()


def test_a_database_that_goes_away_after_the_first_connection_is_named(lab, postgres):
    migrate(database := Database(url := postgres.new_database()))
    database.close()
    with psycopg.connect(url) as connection:
        connection.execute(
            "CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS "
            "'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NEW; END';"
            "CREATE TRIGGER hang_up BEFORE INSERT ON chores EXECUTE FUNCTION hang_up();"
            "CREATE TRIGGER hang_up BEFORE INSERT ON tokens EXECUTE FUNCTION hang_up()"
        )
    for command in ("serve --port 0", "token create ci --repository acme/cc"):
        done = lab.run(*command.split(), env={"PHASEWATCH_DATABASE_URL": url}, status=2)
        assert "phasewatch: Cannot use the database: terminating connection" in done.err
