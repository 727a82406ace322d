"""Expected failures. Each message is meant for a user, and names the next step."""

import errno


class PhasewatchError(Exception):
    """Something that a user can act on, shown without a traceback."""


class InputError(PhasewatchError):
    """Bad usage, a bad config or a bad file."""


class ConfigError(InputError):
    """The config cannot be used."""


class MeasurementError(PhasewatchError):
    """A build or a workload gave no number that can be trusted."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


class SandboxUnavailable(PhasewatchError):
    """Untrusted code cannot be confined on this machine."""


class Cancelled(Exception):
    """The caller asked for the work to stop."""


class PassingFault(Exception):
    """Ours or the machine's, and never the author's. The work is tried again.

    It is no PhasewatchError, so that no step can report it as the failure of a side.
    """


class GitUnavailable(PassingFault):
    """The git server is away, hangs, or broke off."""


class DiskFull(PassingFault):
    """The disk of PHASEWATCH_HOME has no room."""

    def __init__(self) -> None:
        super().__init__("The disk of the machine that measures is full.")


class MirrorDamaged(PassingFault):
    """Our copy of a repository was thrown away, and the next try fetches it again."""

    def __init__(self) -> None:
        super().__init__("phasewatch's own copy of a repository was damaged.")


class CacheDamaged(PassingFault):
    """An entry changed under the job that was using it. The next try makes it again."""

    def __init__(self) -> None:
        super().__init__("phasewatch's cache was damaged while it was measuring.")


class GitHubRefused(PhasewatchError):
    """Asking GitHub again would get the same answer."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class GitHubUnavailable(PhasewatchError):
    """Worth trying again, though GitHub may have carried out the request."""

    def __init__(self, message: str, retry_after_s: float = 0) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


def system_fault_text(error: OSError) -> str:
    """What the operating system refused, in a line."""
    file = error.filename2 or error.filename
    text = f"{error.strerror or error}: {file}." if file else f"{error.strerror or error}."
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    return f"{text} Make room on the disk, and try again." if is_full else text
