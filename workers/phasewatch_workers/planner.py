"""Which config a comparison runs, and how far its base is trusted.

The service and the Action fetch in different ways, and both follow these rules.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from phasewatch.core.config import CONFIG_FILE, Config
from phasewatch.core.config.file import parse_config
from phasewatch.core.config.selection import RunOptions, select
from phasewatch.core.errors import ConfigError, InputError
from phasewatch_workers.measure.git.repository import Repository
from phasewatch_workers.measure.git.revisions import Commit


class NothingToMeasure(Exception):
    """Its text says why."""


class BadRequest(InputError):
    """A command asks for something that does not exist, or is not allowed."""


def config_at(files: Repository, sha: str) -> Config | None:
    data = files.read_file(sha, CONFIG_FILE)
    return None if data is None else parse_config(data)


def is_on_branch(history: Repository, sha: str, tip: str) -> bool:
    return sha == tip or not history.git("rev-list", "-1", sha, f"^{tip}")


def base_commit(files: Repository, sha: str, options: RunOptions, foreign_to: str | None) -> Commit:
    trusted = foreign_to is None and not options.head_config
    return Commit(files, sha, options.base or "", trusted=trusted, foreign_to=foreign_to)


@dataclass(frozen=True)
class Rules:
    """The steps of planning one comparison, in their order."""

    files: Repository
    head: str
    options: RunOptions
    is_asked_for: bool

    def base_branch_config(self, tip: str) -> Config:
        config = config_at(self.files, tip)
        if config is None and not self.options.head_config:
            missing = f"The base branch has no {CONFIG_FILE}."
            if self.is_asked_for:
                raise ConfigError(f"{missing} `/perf run config=head` tries the pull request's.")
            raise NothingToMeasure(missing)
        return config or Config()

    def changed_paths(self, trusted: Config, merge_base: str) -> list[str]:
        changed = self.files.changed_paths(merge_base, self.head)
        if not self.is_asked_for and changed and trusted.ignores(changed):
            raise NothingToMeasure("It changes only ignored paths.")
        return changed

    def config_to_run(self, trusted: Config, *, base_is_on_branch: bool) -> Config:
        if trusted.fetch and self.options.base and not base_is_on_branch:
            raise BadRequest(
                f"`{self.options.base}` is not part of the base branch, and the fetch step would "
                "run its code with a network. Choose a base that is."
            )
        config = trusted
        if self.options.head_config:
            if (own := config_at(self.files, self.head)) is None:
                raise ConfigError(f"The pull request has no {CONFIG_FILE}.")
            config = own.confined_by(trusted)
        try:
            return select(config, self.options.selection)
        except InputError as error:
            raise BadRequest(error) from error

    def warnings(self, changed: Sequence[str]) -> list[str]:
        """The pull request's own config is not used, but once merged it would stop every job."""
        try:
            if CONFIG_FILE in changed and not self.options.head_config:
                config_at(self.files, self.head)
        except InputError as error:
            return [
                "The base branch's config was used. The one in this pull request is broken, "
                f"and would stop the bot once merged: {error}"
            ]
        return []
