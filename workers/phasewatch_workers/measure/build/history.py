"""A stand-in for the history that checkouts lack, for a build that asks git for its commit.

The real commit would differ from side to side, and so would each compiler that holds its id.
"""

import re

from phasewatch.core.config.tables import Step
from phasewatch_workers.measure.git.repository import FIXED_TIME_S

DEFAULT_TAG = "v0.0.0"
# From git itself, from make, and from the libraries that read a version from a repository.
_MISSED = re.compile(
    r"not a git (?:repo|checkout|dir)|[ '`/]\.git/(?:HEAD|index|refs|logs)\b"
    r"|unable to detect version|could not find repository",
    re.IGNORECASE,
)
# The commit has no files, so an edit changes nothing under .git, and no build is done again for it.
_MAKING = """[ -e .git ] || (
for role in AUTHOR COMMITTER; do
export GIT_${{role}}_NAME=phasewatch GIT_${{role}}_EMAIL= GIT_${{role}}_DATE='@{time_s} +0000'
done
export GIT_CONFIG_NOSYSTEM=1
git -c init.defaultBranch=main init --quiet --template=
git config status.showUntrackedFiles no
git update-ref HEAD "$(git commit-tree -m phasewatch "$(git mktree < /dev/null)")"
git tag --annotate -m phasewatch {tag}
)
"""


def script_of(step: Step) -> str:
    making = _MAKING.format(time_s=FIXED_TIME_S, tag=step.git_tag) if step.git_tag else ""
    return making + step.run


def in_key(step: Step) -> list[str]:
    """Nothing for a step without a tag, so that what was cached for it stays of use."""
    return [step.git_tag] if step.git_tag else []


def was_missed(log: str) -> bool:
    return bool(_MISSED.search(log))
