"""Keep who said that a repository is public, and how far each one's events are caught up"""

from datetime import UTC, datetime, timedelta

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

# The testbeds of imports. A repository's first value tells whether an import made it.
MADE_BY_AN_UPLOAD = """
coalesce((
    SELECT NOT (testbed = 'dmd' OR testbed LIKE 'dmd %' OR testbed LIKE 'lnt %'
        OR testbed LIKE 'github-action-benchmark %')
    FROM measurements JOIN series ON series.id = series_id
    WHERE commit_id = (SELECT min(id) FROM commits WHERE repository_id = repositories.id)
    ORDER BY series_id LIMIT 1
), false)
"""


def upgrade() -> None:
    time = sa.DateTime(timezone=True)
    op.add_column("repositories", sa.Column("published", sa.Boolean(), nullable=True))
    for name in ("public_until", "visibility_heard_at", "caught_up_at"):
        op.add_column("repositories", sa.Column(name, time, nullable=True))

    op.execute("UPDATE repositories SET published = false WHERE github_id IS NULL AND private")
    op.execute(
        "UPDATE repositories SET published = true "
        f"WHERE github_id IS NULL AND NOT private AND {MADE_BY_AN_UPLOAD}"
    )
    # Long enough for the service, which asks GitHub as it starts.
    soon = sa.bindparam("soon", datetime.now(UTC) + timedelta(hours=1), time)
    op.execute(
        sa.text(
            "UPDATE repositories SET public_until = :soon "
            "WHERE github_id IS NOT NULL AND active AND NOT private"
        ).bindparams(soon)
    )
    op.drop_column("repositories", "private")

    # An export has no chores.
    op.execute(
        "UPDATE repositories SET caught_up_at = coalesce("
        "(SELECT last_started_at FROM chores WHERE name = 'catch-up'), "
        "(SELECT max(created_at) FROM jobs WHERE repository_id = repositories.id))"
    )

    op.execute("ALTER TABLE posts RENAME COLUMN doubted_at TO unanswered_at")
    op.add_column("posts", sa.Column("refusals", sa.Integer(), nullable=False, server_default="0"))
