"""What the runner tells a step, and what the step tells the runner."""

import json
import os
import re
from dataclasses import field
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from phasewatch.core.config.selection import RunOptions
from phasewatch.core.errors import InputError
from phasewatch.frozen import frozen
from phasewatch.report.provenance import Provenance

Model = TypeVar("Model", bound=BaseModel)

RESULT_FILE = "result.json"
COMMIT_ID = "[0-9a-f]{40}|[0-9a-f]{64}"
# pull_request_target is missing on purpose: it would run a fork's code beside a token that writes.
_EVENTS_OF_MODE = {
    "measure": ("pull_request", "merge_group", "push", "issue_comment"),
    "answer": ("issue_comment",),
    "post": ("workflow_run", "issue_comment"),
}


@frozen
class ActionJob:
    mode: str
    name: str
    comments: bool
    commit: str
    token: str = field(repr=False)
    event_name: str

    @classmethod
    def from_environment(cls) -> Self:
        # Taken out, so that git and whatever else we start do not inherit it.
        token = os.environ.pop("PHASEWATCH_ACTION_TOKEN", "").strip()
        _restore_library_path()
        mode, event_name = _input("mode", "|".join(_EVENTS_OF_MODE)), _variable("GITHUB_EVENT_NAME")
        if event_name not in _EVENTS_OF_MODE[mode]:
            raise InputError(
                f"The mode `{mode}` does not run on `{event_name}`. "
                f"It runs on: {', '.join(_EVENTS_OF_MODE[mode])}."
            )
        name = _input("name", "[a-z0-9][a-z0-9_.-]{0,39}")
        comments = _input("comment", "true|false") == "true"
        return cls(mode, name, comments, _input("commit", f"{COMMIT_ID}|"), token, event_name)

    def event(self, model: type[Model]) -> Model:
        payload: Any = json.loads(Path(_variable("GITHUB_EVENT_PATH")).read_bytes())
        try:
            return model.model_validate(payload)
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise InputError(f"The `{self.event_name}` event has no usable `{place}`.") from None

    @property
    def repository(self) -> str:
        return _variable("GITHUB_REPOSITORY")

    @property
    def api_url(self) -> str:
        return _variable("GITHUB_API_URL").rstrip("/")

    @property
    def run_id(self) -> int:
        return int(_variable("GITHUB_RUN_ID"))

    @property
    def workflow(self) -> str:
        """The file of the one that measures each push to a pull request."""
        return os.environ.get("PHASEWATCH_ACTION_WORKFLOW", "").strip().rpartition("/")[2]

    @property
    def own_workflow(self) -> str:
        return _variable("GITHUB_WORKFLOW_REF").partition("@")[0].rpartition("/")[2]

    @property
    def has_artifacts(self) -> bool:
        """Enterprise Server lacks the kind that github.com allows."""
        host = urlsplit(_variable("GITHUB_SERVER_URL")).hostname or ""
        return host == "github.com" or host.endswith(".ghe.com")

    @property
    def repository_url(self) -> str:
        return f"{_variable('GITHUB_SERVER_URL')}/{self.repository}"

    def run_url(self, run_id: int) -> str:
        return f"{self.repository_url}/actions/runs/{run_id}"

    def provenance(self, options: RunOptions | None) -> Provenance:
        return Provenance(self.repository_url, options or RunOptions(), is_remote=True)

    @property
    def artifact_name(self) -> str:
        return f"phasewatch-{self.name}"

    @property
    def home(self) -> Path:
        return self._folder("home")

    @property
    def plan_file(self) -> Path:
        return self._folder(f"runs/{self.name}") / "plan.json"

    @property
    def result_file(self) -> Path:
        return self.plan_file.with_name(RESULT_FILE)

    @property
    def runners_secrets(self) -> list[Path]:
        """Where tokens lie. It matters when the runner is installed in a folder such as /opt."""
        temp = Path(_variable("RUNNER_TEMP"))
        checkout = Path(_variable("GITHUB_WORKSPACE"), ".git")
        return [temp, checkout, *temp.parent.parent.glob(".credentials*")]

    def set_outputs(self, **values: object) -> None:
        """None of the values may be a pull request's text."""
        with open(_variable("GITHUB_OUTPUT"), "a", encoding="utf-8") as file:
            for name, value in values.items():
                text = str(value).lower() if isinstance(value, bool) else value
                file.write(f"{name.replace('_', '-')}={text}\n")

    def summarize(self, markdown: str) -> None:
        with open(_variable("GITHUB_STEP_SUMMARY"), "a", encoding="utf-8") as file:
            file.write(markdown + "\n")

    def _folder(self, name: str) -> Path:
        folder = Path(_variable("RUNNER_TEMP"), "phasewatch", name)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder


def _restore_library_path() -> None:
    """scripts/prepare-runner adds our Python's folder to it, which no build may inherit."""
    jobs_own = os.environ.pop("PHASEWATCH_ACTION_LIBRARY_PATH", None)
    if jobs_own:
        os.environ["LD_LIBRARY_PATH"] = jobs_own
    elif jobs_own is not None:
        os.environ.pop("LD_LIBRARY_PATH", None)


def _variable(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise InputError(f"{name} is not set. This command is a step of the GitHub Action.")
    return value


def _input(name: str, pattern: str) -> str:
    value = os.environ.get(f"PHASEWATCH_ACTION_{name.upper()}", "").strip().lower()
    if not re.fullmatch(pattern, value):
        raise InputError(f"The input `{name}` is `{value}`. It must match `{pattern}`.")
    return value
