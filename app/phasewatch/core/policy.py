"""The config's [github] table: when the bot measures and when it speaks."""

from typing import Literal

from phasewatch.core.config_values import Table


class GitHubPolicy(Table):
    """When the bot measures a pull request, and when it comments."""

    comment: Literal["on-change", "always"] = "on-change"
