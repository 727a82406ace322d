"""Keep what people decide about regressions, tags, and more of where a commit came from"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("commits", sa.Column("pr", sa.Integer(), nullable=True))
    op.add_column("commits", sa.Column("news_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("commits", sa.Column("follows", sa.Text(), nullable=True))
    op.add_column("commits", sa.Column("push_size", sa.Integer(), nullable=True))
    op.create_table(
        "tags",
        sa.Column("repository_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sha", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["repository_id"], ["repositories.id"], "fk_tags_repository_id"),
        sa.PrimaryKeyConstraint("repository_id", "name", name="pk_tags"),
    )
    op.create_table(
        "marks",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(32), nullable=False),
        sa.Column("before_id", sa.Integer(), nullable=False),
        sa.Column("after_id", sa.Integer(), nullable=False),
        sa.Column("difference", sa.Double(), nullable=False),
        sa.Column("state", sa.String(32), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("marked_by", sa.Text(), nullable=False),
        sa.Column("marked_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], "fk_marks_series_id"),
        sa.ForeignKeyConstraint(["before_id"], ["commits.id"], "fk_marks_before_id"),
        sa.ForeignKeyConstraint(["after_id"], ["commits.id"], "fk_marks_after_id"),
        sa.PrimaryKeyConstraint("id", name="pk_marks"),
        sa.UniqueConstraint(
            "series_id", "after_id", "kind", name="uq_marks_series_id_after_id_kind"
        ),
    )
    # Shifts now obey floors, and some imported series have new names. The next analysis sees to it.
    op.execute(
        "UPDATE repositories SET history_changes = history_changes + 1 "
        "WHERE id IN (SELECT repository_id FROM series)"
    )
