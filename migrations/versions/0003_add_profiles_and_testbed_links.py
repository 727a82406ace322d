"""Add profiles and testbed links, and say which series repeat"""

from collections.abc import Iterator

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_PARTS = sa.table("parts", sa.column("id"), sa.column("result", sa.JSON(none_as_null=True)))


def upgrade() -> None:
    op.create_table(
        "testbed_links",
        sa.Column(
            "repository_id", sa.Integer(), sa.ForeignKey("repositories.id"), primary_key=True
        ),
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("former_id", sa.Text(), nullable=True),
        sa.Column("continues", sa.Text(), nullable=False),
    )
    profiles = op.create_table(
        "profiles",
        sa.Column("part_id", sa.Integer(), sa.ForeignKey("parts.id"), primary_key=True),
        sa.Column("revision", sa.Integer(), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("calls", sa.JSON(none_as_null=True), nullable=False),
    )
    op.add_column(
        "series", sa.Column("repeats", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.execute(
        "UPDATE series SET repeats = TRUE WHERE unit IN ('count', 'bytes') "
        "AND metric NOT IN ('peak-rss', 'wall', 'cpu', 'page-faults')"
    )
    database = op.get_bind()
    # One at a time, since a result can have megabytes.
    for id in database.scalars(sa.select(_PARTS.c.id).where(_PARTS.c.result.is_not(None))).all():
        result = database.scalar(sa.select(_PARTS.c.result).where(_PARTS.c.id == id))
        if rows := [{"part_id": id, **row} for row in _take_profiles(result["revisions"])]:
            database.execute(profiles.insert(), rows)
            database.execute(_PARTS.update().where(_PARTS.c.id == id).values(result=result))


def _take_profiles(revisions: list[dict]) -> Iterator[dict]:
    for place, result in enumerate(revisions):
        totals = {
            (each["workload"], each["variant"]): each["samples"][0]
            for each in result["measurements"]
            if (each["subject"], each["metric"], each["phase"])
            == ("compiler", "instructions", None)
        }
        for number, details in enumerate(result["details"]):
            functions, details["functions"] = details["functions"], {}
            # A large job kept only the largest. Two sides at least kept the same ones.
            total = totals.get((details["workload"], details["variant"]))
            calls = {
                "names": list(functions),
                "callers": [None] * len(functions),
                "costs": {"instructions": list(functions.values())},
                "complete": len(revisions) > 1 or sum(functions.values()) == total,
            }
            if functions:
                yield {"revision": place, "number": number, "calls": calls}
