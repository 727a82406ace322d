"""What any machine that measures reads from PHASEWATCH_* environment variables."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_cache_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    ValidationError,
)

from phasewatch.core.errors import InputError
from phasewatch.core.text import parse_size

LEASE_S = 30
# The sandbox sets these, or they hold our own secrets or the runner's.
_NEVER_PASSED = r"HOME|PATH|TMPDIR|PHASEWATCH_.*|ACTIONS_.*|GITHUB_TOKEN"


def _words(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _folders(text: Any) -> Any:
    return [each.strip() for each in re.split("[,:]", text) if each.strip()] if text else ()


def _size(value: Any) -> Any:
    return parse_size(value) if isinstance(value, str) else value


def passable(names: tuple[str, ...]) -> tuple[str, ...]:
    """Of the variables that builds are to get from our environment."""
    for name in names:
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise ValueError("Give only the names of variables, such as CC,CXX.")
        if re.fullmatch(_NEVER_PASSED, name, re.IGNORECASE):
            raise ValueError(f"{name} cannot be passed on.")
    return names


Names = Annotated[tuple[str, ...], BeforeValidator(_words)]
AbsolutePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Size = Annotated[int, BeforeValidator(_size)]


class HostSettings(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, frozen=True)

    mounts: Annotated[tuple[AbsolutePath, ...], BeforeValidator(_folders)] = ()
    memory_limit: Size | None = None
    process_limit: Annotated[int, Field(gt=0, lt=10**9)] | None = None
    disk_limit: Size | None = None
    cache_limit: Size | None = None
    fetch_limit: Size = 10 << 30
    fetch_stall_s: PositiveFloat = 60
    lease_s: PositiveFloat = LEASE_S
    pass_env: Annotated[Names, AfterValidator(passable)] = ()


def default_home() -> Path:
    return Path(chosen_home() or user_cache_path("phasewatch")).expanduser()


def chosen_home() -> str:
    return os.environ.get("PHASEWATCH_HOME", "").strip()


def host_settings() -> HostSettings:
    # pydantic-settings, which the service uses, would add a tenth to a local command's start.
    given = {
        name.lower(): os.environ[name].strip()
        for name in os.environ
        if name.upper().startswith("PHASEWATCH_")
    }
    try:
        return HostSettings.model_validate(
            {name.removeprefix("phasewatch_"): text for name, text in given.items() if text}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        hint = problem.get("ctx", {}).get("error", "Give a whole number, such as 4096.")
        name = str(problem["loc"][0]).upper()
        raise InputError(f"PHASEWATCH_{name} is {problem['input']!r}. {hint}") from None
