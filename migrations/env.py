"""Alembic's entry point. `phasewatch migrate` passes in the connection."""

from alembic import context

from phasewatch.store.schema import METADATA

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=METADATA,
    # SQLite can alter a table only by copying it.
    render_as_batch=True,
    render_item=context.config.attributes.get("render_item"),
)
with context.begin_transaction():
    context.run_migrations()
