"""What `compare` and `profile` share: finding the config and revisions, and measuring here."""

import os
import re
import shutil
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import typer

from phasewatch.core.config import CONFIG_FILE, Config
from phasewatch.core.config.file import MAX_CONFIG_BYTES, parse_config
from phasewatch.core.config.selection import Selection, select
from phasewatch.core.errors import Cancelled, ConfigError, InputError
from phasewatch.core.results import RevisionResult
from phasewatch.host_settings import default_home
from phasewatch.report.as_json import json_text
from phasewatch.report.document import Document, Limits
from phasewatch.report.terminal import terminal_text
from phasewatch_cli.console import Format
from phasewatch_cli.local.progress import progress_display, say
from phasewatch_workers.measure.git.repository import (
    Commit,
    GitError,
    Installed,
    Repository,
    Revision,
)
from phasewatch_workers.measure.host.machine import Machine, default_mounts
from phasewatch_workers.measure.host.workbench import Progress, Tracker
from phasewatch_workers.measure.purpose import JobSettings
from phasewatch_workers.measure.retries import measure

_ON_GITHUB = re.compile(
    r"(?:https://|ssh://)?(?:[^/@]*@)?github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


def read_config(path: Path) -> Config:
    try:
        with path.open("rb") as file:
            return parse_config(file.read(MAX_CONFIG_BYTES + 1), str(path))
    except OSError as error:
        raise ConfigError(
            f"Cannot read {path}: {error.strerror}. `phasewatch init` writes a first config."
        ) from error


def commits_and_config(
    repository: Repository, root: Path, names: Sequence[str], config_path: Path | None
) -> tuple[list[Commit], Config]:
    """As on a pull request, the base's config counts. A base without one uses the checkout's."""
    commits = [
        Commit(repository, repository.resolve(name), label=name, trusted=number == 0)
        for number, name in enumerate(names)
    ]
    if config_path:
        return commits, read_config(config_path)
    committed = repository.read_file(commits[0].sha, CONFIG_FILE)
    local = root / CONFIG_FILE
    if committed is None:
        return commits, read_config(local)
    if local.is_file() and (
        local.stat().st_size != len(committed) or local.read_bytes() != committed
    ):
        say(f"Using the config of {names[0]}. For the one in your checkout, add --config {local}")
    return commits, parse_config(committed)


def web_address(head: Revision) -> str | None:
    """The page of `origin`, if that is on GitHub and is known to have this commit."""
    if not isinstance(head, Commit):
        return None
    git = head.repository.git
    try:
        on_github = _ON_GITHUB.fullmatch(git("config", "remote.origin.url").strip())
        is_pushed = on_github and not git("rev-list", "-1", head.sha, "--not", "--remotes=origin")
    except GitError:
        return None
    return f"https://github.com/{on_github[1]}" if on_github and is_pushed else None


def narrowed(config: Config, **flags: object) -> Config:
    return select(config, selection_of(**flags))


def selection_of(**flags: object) -> Selection:
    return Selection.model_validate(
        {name: each for name, each in flags.items() if each is not None}
    )


def installed(path: str, config_path: Path) -> Installed:
    found = path if os.path.exists(path) else shutil.which(path)
    if found is None:
        raise InputError(f"There is no compiler at {path}.")
    # Not resolved: a driver such as clang++ acts on the name that it was started by.
    return Installed(Path(os.path.abspath(found)), config_path.resolve().parent, label=path)


def own_machine(
    revisions: Sequence[Revision] = (), *, writable: bool = False, pass_env: Sequence[str] = ()
) -> Machine:
    folders, checkouts = [Path.cwd()], []
    for revision in revisions:
        if isinstance(revision, Installed):
            folders += filter(None, [revision.path, revision.inputs])
            checkouts.append(revision.inputs)
        else:
            checkouts += [revision.repository.git_dir, *filter(None, [revision.repository.root])]
    return Machine.own(
        default_home(),
        mounts=default_mounts(),
        folders=folders,
        checkouts=checkouts,
        writable=writable,
        pass_env=pass_env,
    )


def measure_here(
    config: Config,
    revisions: Sequence[Revision],
    settings: JobSettings,
    *,
    writable: bool = False,
    callgrind: Path | None = None,
    pprof: Path | None = None,
    folded: Path | None = None,
    jobs: int | None = None,
    verbose: bool = False,
    pass_env: Sequence[str] = (),
) -> list[RevisionResult]:
    exports = None
    if callgrind or pprof or folded:
        from phasewatch_cli.local.exports import Exports

        exports = Exports(callgrind, pprof, folded)
        settings = replace(settings, call_trees="all", discovers=True)
    with progress_display(verbose=verbose) as display, stopping_on_signals() as stop:
        display.show(Progress("Preparing the counter", 0, 1))
        machine = own_machine(revisions, writable=writable, pass_env=pass_env)
        machine = replace(machine, cores=min(jobs or machine.cores, machine.cores))
        tracker = Tracker(display.show, display.log, display.follow)
        results = measure(config, revisions, machine, settings, tracker, stop.is_set)
    if exports:
        exports.write(results)
    return results


def print_report(
    form: Format,
    lay_out: Callable[[Limits], Document],
    data: object,
    notes: Sequence[str],
    *,
    everything: bool,
) -> None:
    if form is Format.JSON:
        typer.echo(json_text(data))
        # A person who pipes the JSON elsewhere should still see the notes.
        for note in dict.fromkeys(notes):
            say(note)
        return
    if form is Format.TEXT:
        text = terminal_text(lay_out, everything=everything)
    else:
        # Only now, since Jinja is slow to load.
        from phasewatch.report.formats import fitted_markdown, standalone_html

        text = standalone_html(lay_out) if form is Format.HTML else fitted_markdown(lay_out)
    typer.echo(text.rstrip("\n").encode())


@contextmanager
def stopping_on_signals() -> Iterator[threading.Event]:
    """Ends the running commands and removes their files before exiting."""
    stop = threading.Event()
    received = []

    def note(number: int, _: object) -> None:
        received.append(number)
        stop.set()

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    except Cancelled:
        pass
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if received:
        raise typer.Exit(128 + received[0])
