"""The service's settings and database, for the commands that need nothing else of it."""

from phasewatch.settings import Settings, default_home, load_settings
from phasewatch.store.database import STALL_LIMIT_S, Database
from phasewatch.store.schema import migrate


def settings_from_environment() -> Settings:
    return load_settings(default_home())


def open_database(settings: Settings, stall_limit_s: float = STALL_LIMIT_S) -> Database:
    database = Database(settings.database, stall_limit_s=stall_limit_s)
    migrate(database)
    return database
