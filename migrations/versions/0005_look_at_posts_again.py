"""Say when a post is to be looked at again, after a write that GitHub did not answer"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("posts", sa.Column("doubted_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("posts", sa.Column("recheck_at", sa.DateTime(timezone=True), nullable=True))
    op.create_index("ix_posts_recheck_at", "posts", ["recheck_at"])
