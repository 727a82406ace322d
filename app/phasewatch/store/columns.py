"""What all tables are made of."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any

from pydantic import BaseModel
from sqlalchemy import JSON, DateTime, Dialect, Double, Enum, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


def utc_now() -> datetime:
    return datetime.now(UTC)


class UtcTime(TypeDecorator[datetime]):
    """A time in UTC. SQLite would forget the zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class JsonModel(TypeDecorator[Any]):
    """A pydantic model as JSON. Not JSONB, which would turn the float 1e22 into an integer."""

    impl = JSON(none_as_null=True)
    cache_ok = True

    def __init__(self, model: type[BaseModel]) -> None:
        super().__init__()
        self.model = model

    def process_bind_param(self, value: BaseModel | None, dialect: Dialect) -> Any:
        return (
            None if value is None else value.model_dump(mode="json", by_alias=True, round_trip=True)
        )

    def process_result_value(self, value: Any, dialect: Dialect) -> BaseModel | None:
        return None if value is None else self.model.model_validate(value)


Id = Annotated[int, mapped_column(primary_key=True)]
CreatedAt = Annotated[datetime, mapped_column(default=utc_now)]


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {
        str: Text,
        float: Double,
        datetime: UtcTime,
        list[str]: JSON,
        dict[str, Any]: JSON,
        StrEnum: Enum(
            StrEnum,
            native_enum=False,
            length=32,
            values_callable=lambda members: [member.value for member in members],
        ),
    }


class Leased(Base):
    """A row that is work for one worker at a time. See leases.py."""

    __abstract__ = True

    id: Mapped[Id] = mapped_column(sort_order=-1)
    # When a worker may next take it. None: there is nothing left to do.
    due_at: Mapped[datetime | None] = mapped_column(index=True)
    lease_token: Mapped[str | None]
    # Claims that did not end in an orderly way, counting the current one.
    attempts: Mapped[int] = mapped_column(default=0)
    # How often it was put off because something else was unavailable.
    retries: Mapped[int] = mapped_column(default=0)
