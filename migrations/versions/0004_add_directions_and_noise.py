"""Say which way a series is better, and how far its counts can be trusted"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("series", sa.Column("better", sa.Text(), server_default="lower", nullable=False))
    op.add_column("series", sa.Column("noise", sa.Double(), nullable=True))
    op.add_column("measurements", sa.Column("evidence", sa.JSON(none_as_null=True), nullable=True))
