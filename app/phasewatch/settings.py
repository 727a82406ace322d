"""The service's settings, read from PHASEWATCH_* environment variables."""

import re
import ssl
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import parse_qsl, urlencode

from platformdirs import user_cache_path, user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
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
from phasewatch.database_move import move_database
from phasewatch.host_settings import LEASE_S, AbsolutePath, Names, Size, chosen_home, default_home

_DATABASE_FILE = "database/phasewatch.db"

# Celery verifies nothing unless the address tells it to.
_VERIFYING = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}


def _starting_with(pattern: str, examples: str) -> AfterValidator:
    def check(url: str | SecretStr) -> str | SecretStr:
        if not re.match(pattern, url if isinstance(url, str) else url.get_secret_value()):
            raise ValueError(f"it must start with {examples}")
        return url.rstrip("/") if isinstance(url, str) else url

    return AfterValidator(check)


def _verifying(url: SecretStr) -> SecretStr:
    """A rediss:// address with which every client checks the server's certificate and name."""
    address, _, query = url.get_secret_value().partition("?")
    options = dict(parse_qsl(query))
    if not address.startswith("rediss://"):
        if any(name.startswith("ssl_") for name in options):
            raise ValueError("options for TLS need an address that starts with rediss://")
        return url
    for name, value in _VERIFYING.items():
        if options.get(name, value).lower().removeprefix("cert_") != value:
            raise ValueError(
                f"the server is always verified. Remove {name}, and name a private authority "
                "with ?ssl_ca_certs=/path/to/ca.pem"
            )
    if file := options.get("ssl_ca_certs"):
        try:
            ssl.create_default_context(cafile=file)
        except OSError as error:
            raise ValueError(f"cannot read a certificate from {file}: {error.strerror}") from None
    return SecretStr(f"{address}?{urlencode(options | _VERIFYING)}")


NameList = Annotated[Names, NoDecode]
WebAddress = Annotated[str, _starting_with("(?i)https?://[^/]", "https:// or http://")]
_SecretAddress = Annotated[SecretStr, _starting_with("(?i)https?://[^/]", "https:// or http://")]
_Database = Annotated[
    SecretStr, _starting_with(r"(postgres(ql)?|sqlite)(\+\w+)?://", "postgresql://")
]
_Broker = Annotated[
    SecretStr, _starting_with("rediss?://", "redis:// or rediss://"), AfterValidator(_verifying)
]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="PHASEWATCH_",
        allow_inf_nan=False,
        env_ignore_empty=True,
        frozen=True,
        str_strip_whitespace=True,
    )

    home: AbsolutePath
    # For the embedded database. None: it is kept in `home`, beside the caches.
    data_home: AbsolutePath | None = None
    database_url: _Database | None = None
    redis_url: _Broker | None = None
    public_url: WebAddress | None = None
    log_format: Annotated[Literal["auto", "json", "text"], BeforeValidator(keyword)] = "auto"
    heartbeat_file: AbsolutePath | None = None
    log_limit: Size = 256 << 20
    profile_days: Annotated[float, Field(gt=0, le=100_000)] | None = None

    webhook_secret: SecretStr | None = None
    repositories: NameList = ()
    github_app_id: str | None = None
    github_private_key_file: AbsolutePath | None = None
    github_token: SecretStr | None = None
    github_api_url: WebAddress = "https://api.github.com"
    github_timeout_s: PositiveInt = 15

    alert_issues: NameList = ()
    alert_webhook: _SecretAddress | None = None

    sandbox: Annotated[bool, BeforeValidator(keyword)] = True
    worker_labels: NameList = ()
    workloads_per_part: PositiveInt = 4

    lease_s: PositiveFloat = LEASE_S
    sweep_s: PositiveFloat = 2
    retry_s: PositiveFloat = 1
    max_attempts: PositiveInt = 3
    catch_up_s: PositiveFloat = 600
    label_wait_s: PositiveFloat = 3600

    @field_validator("repositories", "alert_issues")
    @classmethod
    def _name_an_owner(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for pattern in patterns:
            if pattern != "*" and pattern.count("/") != 1:
                raise ValueError(f"write {pattern!r} as owner/name, or owner/* for all of them")
        return patterns

    @model_validator(mode="after")
    def _come_in_pairs(self) -> Self:
        # Compose always names a key's file, which goes unread beside a token.
        wants_an_app = self.github_app_id or (
            self.github_private_key_file and not self.github_token
        )
        if wants_an_app and not (self.github_app_id and self.github_private_key_file):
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
        return f"sqlite:///{(self.data_home or self.home) / _DATABASE_FILE}"

    def allows(self, full_name: str) -> bool:
        """Whether a repository of this name may run code here."""
        return covers_repository(self.repositories, full_name)


def load_settings(default_home: Path) -> Settings:
    """Also moves a database out of the user's cache folder, which anybody may empty."""
    try:
        settings = Settings(home=Path(chosen_home() or default_home))
    except ValidationError as error:
        # Pydantic's own text quotes the values, which may be secrets.
        problems = [
            (f"PHASEWATCH_{str(each['loc'][0]).upper()}: " if each["loc"] else "")
            + each["msg"].removeprefix("Value error, ")
            for each in error.errors()
        ]
        raise InputError("\n".join(problems)) from None
    data_home = settings.data_home
    if not (data_home or chosen_home()) and default_home == user_cache_path("phasewatch"):
        data_home = user_data_path("phasewatch").absolute()
    if data_home and not settings.database_url:
        is_there = move_database(settings.home / _DATABASE_FILE, data_home / _DATABASE_FILE)
        return settings.model_copy(update={"data_home": data_home if is_there else None})
    return settings


def settings_from_environment() -> Settings:
    return load_settings(default_home())
