"""The service's settings, read from PHASEWATCH_* environment variables."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from phasewatch.core.config.globs import covers_repository
from phasewatch.core.config.values import keyword
from phasewatch.core.errors import InputError
from phasewatch.core.text import parse_size


def _words(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _size(value: Any) -> Any:
    return parse_size(value) if isinstance(value, str) else value


def _web_address(url: str) -> str:
    if not re.match(r"https?://[^/]", url, re.IGNORECASE):
        raise ValueError("it must start with https:// or http://")
    return url.rstrip("/")


NameList = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_words)]
AbsolutePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
WebAddress = Annotated[str, AfterValidator(_web_address)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="PHASEWATCH_",
        allow_inf_nan=False,
        env_ignore_empty=True,
        frozen=True,
        str_strip_whitespace=True,
    )

    home: AbsolutePath
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    public_url: WebAddress | None = None
    log_format: Annotated[Literal["auto", "json", "text"], BeforeValidator(keyword)] = "auto"
    heartbeat_file: AbsolutePath | None = None
    log_limit: Annotated[int, BeforeValidator(_size)] = 256 << 20

    webhook_secret: SecretStr | None = None
    repositories: NameList = ()
    github_app_id: str | None = None
    github_private_key_file: AbsolutePath | None = None
    github_token: SecretStr | None = None
    github_api_url: WebAddress = "https://api.github.com"
    github_timeout_s: PositiveInt = 15

    sandbox: Annotated[bool, BeforeValidator(keyword)] = True
    worker_labels: NameList = ()
    workloads_per_part: PositiveInt = 4

    lease_s: PositiveFloat = 30
    sweep_s: PositiveFloat = 2
    retry_s: PositiveFloat = 1
    max_attempts: PositiveInt = 3
    catch_up_s: PositiveFloat = 600
    label_wait_s: PositiveFloat = 3600

    @field_validator("repositories")
    @classmethod
    def _name_an_owner(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for pattern in patterns:
            if pattern != "*" and pattern.count("/") != 1:
                raise ValueError(f"write {pattern!r} as owner/name, or owner/* for all of them")
        return patterns

    @field_validator("database_url")
    @classmethod
    def _known_database(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not re.match(r"(postgres|postgresql|sqlite)(\+\w+)?://", url.get_secret_value()):
            raise ValueError("it must start with postgresql://")
        return url

    @field_validator("redis_url")
    @classmethod
    def _known_broker(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("redis://", "rediss://")):
            raise ValueError("it must start with redis:// or rediss://")
        return url

    @model_validator(mode="after")
    def _come_in_pairs(self) -> Self:
        if bool(self.github_app_id) != bool(self.github_private_key_file):
            raise ValueError(
                "Set both PHASEWATCH_GITHUB_APP_ID and PHASEWATCH_GITHUB_PRIVATE_KEY_FILE."
            )
        if self.redis_url and not self.database_url:
            raise ValueError("PHASEWATCH_REDIS_URL needs PHASEWATCH_DATABASE_URL too.")
        return self

    @property
    def database(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self.home / 'database' / 'phasewatch.db'}"

    def allows(self, full_name: str) -> bool:
        """Whether a repository of this name may run code here."""
        return covers_repository(self.repositories, full_name)


def load_settings(default_home: Path) -> Settings:
    try:
        return Settings(home=Path(os.environ.get("PHASEWATCH_HOME") or default_home))
    except ValidationError as error:
        # Pydantic's own text quotes the values, which may be secrets.
        problems = [
            (f"PHASEWATCH_{str(each['loc'][0]).upper()}: " if each["loc"] else "")
            + each["msg"].removeprefix("Value error, ")
            for each in error.errors()
        ]
        raise InputError("\n".join(problems)) from None
