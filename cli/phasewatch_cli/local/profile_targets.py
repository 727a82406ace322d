"""What `profile` measures: a command made into a workload, or a config's revision."""

import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from phasewatch.core.config import CONFIG_FILE, Config
from phasewatch.core.config.tables import Workload
from phasewatch.core.errors import InputError
from phasewatch.report.text_safety import shorten
from phasewatch_cli.local import measure
from phasewatch_cli.local.revisions import say_if_edits_are_left_out
from phasewatch_workers.measure.git.repository import GitError, Installed, Repository, Revision


def for_command(
    argv: Sequence[str],
    toolchain: str | None,
    phases: Sequence[str],
    allocators: Sequence[str],
    env: Sequence[str],
    timeout: str | None,
    sizes: str | None = None,
    setup: str | None = None,
) -> tuple[Revision, Config]:
    if shutil.which(argv[0]) is None:
        raise InputError(f"There is no program `{argv[0]}` to run.")
    functions: dict[str, list[str]] = {}
    for name, glob in _pairs("--phase", "NAME=GLOB", phases):
        functions.setdefault(name, []).append(glob)
    line, environment = shlex.join(argv), dict(_pairs("--env", "NAME=VALUE", env))
    split = {"functions": functions, "toolchain": toolchain, "allocators": allocators}
    table = {"name": shorten(line), "run": line, "cwd": str(Path.cwd()), "env": environment}
    more = {
        "sizes": _numbers(sizes or ""),
        "setup": [shlex.join(["sh", "-ec", setup])] if setup else [],
    }
    try:
        workload = Workload.model_validate(
            table | more | {"timeout": timeout, "phases": split, "profile": True}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(problem["msg"].removeprefix("Value error, ")) from error
    # Not validated as a whole, since braces in a user's own command are no typos of ours.
    return Installed(None, Path.cwd()), Config.model_construct(workloads=(workload,))


def checkout_config(folder: Path) -> Path:
    """The config that the user is editing, at the repository's root or else in `folder`."""
    with suppress(GitError):
        if not (folder / CONFIG_FILE).exists():
            return Repository.containing(folder)[1] / CONFIG_FILE
    return folder / CONFIG_FILE


def for_config(
    repo: Path, revision: str | None, prebuilt: str | None, config_path: Path | None
) -> tuple[Revision, Config]:
    if revision is None or prebuilt:
        config_path = config_path or checkout_config(repo)
        config = measure.read_config(config_path)
        if prebuilt:
            return measure.installed(prebuilt, config_path), config
        # Its workloads name installed programs, so there is nothing to build.
        if config.build == Config().build:
            return Installed(None, config_path.resolve().parent), config
    repository, root = Repository.containing(repo)
    [commit], config = measure.commits_and_config(
        repository, root, [revision or "HEAD"], config_path
    )
    say_if_edits_are_left_out([commit], root, [config_path] if config_path else [])
    return commit, config


def _numbers(sizes: str) -> list[int]:
    words = sizes.replace(",", " ").split()
    if not all(word.isdecimal() and word[0] != "0" for word in words):
        raise InputError(f"--sizes takes whole numbers, as in 250,500,1000, and not `{sizes}`.")
    return list(map(int, words))


def _pairs(option: str, shape: str, texts: Sequence[str]) -> list[tuple[str, str]]:
    for text in texts:
        if "=" not in text[1:]:
            raise InputError(f"{option} takes {shape}, not `{text}`.")
    return [(name, value) for text in texts for name, _, value in [text.partition("=")]]
