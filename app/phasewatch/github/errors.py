"""The two ways in which a call to GitHub fails."""

from phasewatch.core.errors import PhasewatchError


class GitHubRefused(PhasewatchError):
    """Asking again would get the same answer."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class GitHubUnavailable(PhasewatchError):
    """Worth trying again, though GitHub may have carried out the request."""

    def __init__(self, message: str, retry_after_s: float = 0) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s
