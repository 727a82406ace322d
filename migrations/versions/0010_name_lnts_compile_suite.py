"""Give the series of LNT's compile suite, in format 2, the names and units that format 1 has"""

import hashlib
import json

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

SECONDS = {"unit": "seconds"}
RENAMED = {
    "wall_time": SECONDS | {"metric": "wall"},
    "user_time": SECONDS | {"metric": "user"},
    "sys_time": SECONDS | {"metric": "sys"},
    "size_bytes": {
        "metric": "size",
        "subject": "output",
        "unit": "bytes",
        "threshold": 0.001,
        "repeats": True,
    },
}


def upgrade() -> None:
    connection, metadata = op.get_bind(), sa.MetaData()
    metadata.reflect(connection, only=["series", "measurements", "shifts"])
    series, values, shifts = (metadata.tables[e] for e in ("series", "measurements", "shifts"))
    imported = series.c.testbed.startswith("lnt "), series.c.metric.in_(RENAMED)
    query = series.select().where(*imported, series.c.unit == "value").order_by(series.c.id)
    for old in connection.execute(query).mappings().all():
        changes = RENAMED[old["metric"]]
        new = {**old, **changes}
        names = [new[e] for e in ("workload", "variant", "subject", "metric", "phase", "testbed")]
        digest = hashlib.sha256(json.dumps(names).encode()).hexdigest()[:32]
        same = sa.select(series.c.id).filter_by(repository_id=old["repository_id"], digest=digest)
        if (twin := connection.scalar(same)) is None:
            connection.execute(
                series.update().filter_by(id=old["id"]).values(**changes, digest=digest)
            )
            continue
        # Its machine has also reported in format 1.
        taken = sa.select(values.alias().c.commit_id).filter_by(series_id=twin)
        own = values.c.series_id == old["id"]
        connection.execute(values.delete().where(own, values.c.commit_id.in_(taken)))
        connection.execute(values.update().where(own).values(series_id=twin))
        connection.execute(shifts.update().filter_by(series_id=old["id"]).values(series_id=twin))
        connection.execute(series.delete().filter_by(id=old["id"]))
