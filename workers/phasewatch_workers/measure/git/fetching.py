"""Runs one `git fetch`, and ends it if it stalls or grows past its limit."""

import os
import re
import resource
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from phasewatch.core.errors import Cancelled, GitUnavailable
from phasewatch.core.text import size_text
from phasewatch.host_settings import host_settings
from phasewatch_workers.measure.files.disk import says_full
from phasewatch_workers.measure.git.repository import GitError, git_environment, git_error
from phasewatch_workers.measure.sandbox import footprint
from phasewatch_workers.measure.sandbox.process import Exit

_POLL_S = 0.2
_MOST_THREADS = 1000
# Git also polls while it waits, but that takes far less of a core than this.
_WORKING_SHARE = 0.02
_COMPLAINT_BYTES = 1 << 14
_PROGRESS_LINE = re.compile(r"(remote: )?(\w+ (objects|deltas)|Total \d|Checking connectivity)")
# A bare `error: 403` may go on with "bytes of body are still expected".
_NOT_ALLOWED = re.compile(r"Authentication failed|could not read Username|returned error: 40[13]")
_NOT_THERE = re.compile(
    r"couldn't find remote ref|not our ref|unadvertised object|not found|Host key"
    r"|returned error: 4(?!08|29)\d\d|not appear to be a git repository|not support shallow"
    r"|Permission denied \(|cannot run ssh|URL (rejected|using bad)"
)
_OTHER_HASH = re.compile(r"^fatal: (mismatched algorithms|Server does not .* object format)", re.M)
_BROKE_OFF = re.compile(
    r"unable to (access|connect|look up)|RPC failed|early EOF|unexpected disconnect|hung up"
    r"|Connection (reset|refused|closed|timed out)|Could not resolve|protocol error|expected flush"
    r"|expected '\w+'|expected response end|bad line length|are still expected|were received"
)


class FetchRefused(GitError):
    """The server answered, and said no."""

    # Whether another token might help.
    is_about_access = False


class OtherHash(GitError):
    """One of the two repositories uses SHA-1, and the other SHA-256."""


class FetchTooLarge(GitError):
    def __init__(self) -> None:
        super().__init__(
            f"A fetch passed the limit of {size_text(host_settings().fetch_limit)} "
            "(`PHASEWATCH_FETCH_LIMIT`)."
        )


def run_fetch(
    git_dir: Path, arguments: Sequence[str], env: Mapping[str, str], cancelled: Callable[[], bool]
) -> None:
    """The caller is the repository's only writer."""
    settings, packs = host_settings(), git_dir / "objects/pack"
    # As one pack, all that arrives is one file, whose size the kernel can limit.
    command = ["git", f"--git-dir={git_dir}", "-c", "fetch.unpackLimit=1", "fetch", "--progress"]
    with tempfile.TemporaryFile() as log:
        try:
            git = subprocess.Popen(
                [*command, "--no-auto-gc", *arguments],
                env=git_environment() | dict(env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        except (FileNotFoundError, ValueError) as error:
            raise GitError(f"git could not run: {type(error).__name__}.") from error

        def received() -> tuple[int, int]:
            return os.fstat(log.fileno()).st_size, _unfinished_bytes(packs)

        try:
            with suppress(ProcessLookupError, ValueError):
                resource.prlimit(git.pid, resource.RLIMIT_FSIZE, (settings.fetch_limit,) * 2)
            _watch(git.pid, received, settings.fetch_stall_s, cancelled)
        finally:
            # It has no process group of its own, in which ssh could not ask for a passphrase.
            for process in _processes(git.pid):
                with suppress(ProcessLookupError):
                    os.kill(int(Path(process).parts[2]), signal.SIGKILL)
            git.wait()
            log_bytes, pack_bytes = received()
            for unfinished in packs.glob("tmp_*"):
                unfinished.unlink(missing_ok=True)
        if git.returncode and pack_bytes >= settings.fetch_limit:
            raise FetchTooLarge
        if git.returncode:
            log.seek(max(0, log_bytes - _COMPLAINT_BYTES))
            raise _failure(log.read().decode(errors="replace"), was_killed=git.returncode < 0)


def _watch(
    pid: int, received: Callable[[], object], stall_s: float, cancelled: Callable[[], bool]
) -> None:
    ending, seen, cpu_s, moved_at = Exit(pid), received(), 0.0, time.monotonic()
    while not ending.comes_within(_POLL_S):
        if cancelled():
            raise Cancelled
        now_seen = received()
        now_cpu_s = sum(map(footprint.cpu_s, _processes(pid)))
        if now_seen != seen or abs(now_cpu_s - cpu_s) > _WORKING_SHARE * stall_s:
            seen, cpu_s, moved_at = now_seen, now_cpu_s, time.monotonic()
        elif time.monotonic() - moved_at > stall_s:
            raise GitUnavailable(f"The git server sent nothing for {stall_s:g} s.")


def _processes(pid: int) -> list[str]:
    return footprint.descendants(pid, _MOST_THREADS).processes


def _unfinished_bytes(packs: Path) -> int:
    total = 0
    for path in packs.glob("tmp_*"):
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


def _failure(log: str, *, was_killed: bool) -> Exception:
    complaint = "\n".join(line for line in log.splitlines() if not _PROGRESS_LINE.match(line))
    error = git_error(complaint)
    if _OTHER_HASH.search(complaint):
        return OtherHash(str(error))
    # A ref's name or a URL may hold any words.
    own_words = re.sub(r"'[^'\s]*/[^'\s]*'", "", complaint)
    if _NOT_ALLOWED.search(own_words) or _NOT_THERE.search(own_words):
        refusal = FetchRefused(str(error))
        refusal.is_about_access = bool(_NOT_ALLOWED.search(own_words))
        return refusal
    if was_killed or _BROKE_OFF.search(own_words):
        fault = GitUnavailable("The git server cannot be reached, or broke off.")
        fault.__cause__ = error
        # What we write fails in the same words as what we read.
        return error if says_full(complaint) else fault
    return error
