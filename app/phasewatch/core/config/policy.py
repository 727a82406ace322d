"""The config's [github] table: when the bot measures, when it speaks and when its check fails."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import BeforeValidator

from phasewatch.core.config.values import ConfigTable, Keywords, Phrases, keyword

ANY_METRIC = "any"


class GitHubPolicy(ConfigTable):
    """When the bot measures a pull request, when it comments, and when its check fails."""

    comment: Annotated[Literal["on-change", "always"], BeforeValidator(keyword)] = "on-change"
    """Whether a pull request in which nothing moved gets a comment."""
    forks: Annotated[Literal["on-request", "contributors", "always"], BeforeValidator(keyword)] = (
        "on-request"
    )
    """Whose forks are measured without a /perf from someone with write access."""
    drafts: bool = True
    """Whether drafts are measured."""
    labels: Phrases = ()
    """If given, only a pull request with one of these labels is measured."""
    skip_labels: Phrases = ()
    """A pull request with one of these labels is not measured."""
    fail_on: Keywords = ()
    """The metrics in which a regression fails the check, or "any"."""

    def reason_to_skip(self, *, draft: bool, labels: Iterable[str]) -> str | None:
        present = {label.casefold() for label in labels}
        if draft and not self.drafts:
            return "Drafts are not measured."
        for label in self.skip_labels:
            if label.casefold() in present:
                return f"It has the label `{label}`."
        if self.labels and not present & {label.casefold() for label in self.labels}:
            return f"It needs the label {' or '.join(f'`{label}`' for label in self.labels)}."
        return None

    def fails_on(self, metric: str) -> bool:
        return ANY_METRIC in self.fail_on or metric in self.fail_on
