"""Give the series that the first release imported the names, units and directions of today

The tables of units are a copy, since a migration must not change with the readers.
"""

import hashlib
import json
import re
from fractions import Fraction

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

ACTION_BENCHMARK = "github-action-benchmark "
DMD_RUNS = {"hello": "compile_hello_debug", "phobos": "compile_phobos", "vibed": "compile_vibed"}
SECONDS = {
    name: size
    for names, size in (
        ("ps", Fraction(1, 10**12)),
        ("ns nsec nanosecond nanoseconds", Fraction(1, 10**9)),
        ("us µs μs usec microsecond microseconds", Fraction(1, 10**6)),
        ("ms msec millisecond milliseconds", Fraction(1, 10**3)),
        ("s sec secs second seconds", Fraction(1)),
        ("min mins minute minutes", Fraction(60)),
    )
    for name in names.split()
}
BYTES = {
    name: Fraction(step**power)
    for step, prefixes, mark in (
        (1000, "kilo mega giga tera", ""),
        (1024, "kibi mebi gibi tebi", "i"),
    )
    for power, prefix in enumerate(["", *prefixes.split()])
    for short in [prefix and prefix[0] + mark]
    for name in (f"{short}b", f"{short}bytes", f"{prefix}byte", f"{prefix}bytes")
}
# Go prints more numbers after the first unit, as in "ns/op  320 B/op  4 allocs/op".
FURTHER = re.compile(r"\s([0-9]{1,20}(?:\.[0-9]{1,20})?)\s+([^\s/]+/\S+)")


def upgrade() -> None:
    connection, tables = op.get_bind(), sa.MetaData()
    tables.reflect(connection, only=["series", "measurements", "shifts", "marks"])
    series, repositories = tables.tables["series"], tables.tables["repositories"]
    # The second release did this whenever it analysed a repository, and 0006 asked it to.
    unanalysed = sa.select(repositories.c.id).where(repositories.c.history_changes > 0)
    starts = (series.c.testbed.startswith(each) for each in ("dmd", "lnt ", ACTION_BENCHMARK))
    imported = series.select().where(series.c.repository_id.in_(unanalysed), sa.or_(*starts))
    for old in map(dict, connection.execute(imported.order_by(series.c.id)).mappings().all()):
        if targets := named_today(old):
            move(connection, tables.tables, old, targets)


def named_today(old):
    """For each series that it becomes: what differs, a factor, and any value from its name."""
    testbed, metric = old["testbed"], old["metric"]
    if testbed.partition(" ")[0] == "dmd":
        is_joined = old["workload"] in DMD_RUNS and metric in ("peak-rss", "wall")
        return [({"workload": DMD_RUNS[old["workload"]]}, 1, None)] if is_joined else []
    if testbed.startswith("lnt "):
        return [({"better": "higher"}, 1, None)] if metric == "score" else []
    if not testbed.startswith(ACTION_BENCHMARK):
        return []
    tool = testbed.removeprefix(ACTION_BENCHMARK).lower()
    higher = {"better": "higher"} if tool in ("custombiggerisbetter", "benchmarkjs") else {}
    if metric != old["unit"]:
        return [(higher, 1, None)] if higher else []
    first, *further = FURTHER.split(metric)
    targets = []
    for value, unit in zip([None, *further[::3]], [first.strip(), *further[1::3]], strict=True):
        name, our_unit, factor, is_rate = converted(unit)
        changes = {"metric": name, "unit": our_unit} | ({"better": "higher"} if is_rate else higher)
        targets.append((changes, factor, value))
    return targets


def converted(unit):
    """Its metric, our unit, the factor to that, and whether it is a rate."""
    what, _, per = (part.strip() for part in unit.lower().replace(" per ", "/").partition("/"))
    is_each = per in ("op", "iter")
    if what in SECONDS and (is_each or not per):
        return "wall", "seconds", SECONDS[what], False
    if what in BYTES and (is_each or not per):
        return "allocated-bytes" if is_each else "size", "bytes", BYTES[what], False
    if what in ("allocs", "allocations") and is_each:
        return "allocations", "count", 1, False
    if per in SECONDS:
        name = f"{'bytes' if what in BYTES else what}/s"
        return name, name, BYTES.get(what, 1) / SECONDS[per], True
    return unit or "value", unit or "value", 1, what in ("hz", "qps", "rps")


def move(connection, tables, old, targets):
    series, values = tables["series"], tables["measurements"]
    ids = [series_for(connection, series, old, changes) for changes, _, _ in targets]
    if old["id"] in ids:
        return
    stored = connection.execute(values.select().filter_by(series_id=old["id"])).all()
    for new_id, (changes, factor, fixed) in zip(ids, targets, strict=True):
        taken = set(connection.scalars(sa.select(values.c.commit_id).filter_by(series_id=new_id)))
        unit, rows = changes.get("unit", old["unit"]), []
        for each in (each for each in stored if each.commit_id not in taken):
            value = scaled(fixed or (each.real if each.whole is None else each.whole), factor, unit)
            is_whole = isinstance(value, int) and abs(value) < 2**63
            samples = None if fixed else each.samples
            rows.append(
                {
                    "series_id": new_id,
                    "commit_id": each.commit_id,
                    "whole": value if is_whole else None,
                    "real": None if is_whole else float(value),
                    "samples": [scaled(n, factor, unit) for n in samples] if samples else sa.null(),
                }
            )
        if rows:
            connection.execute(values.insert(), rows)
    # Only recent shifts are looked for again, so the others go along with their series.
    for name, columns in (("shifts", ("before_value", "after_value")), ("marks", ("difference",))):
        table, twin = tables[name], tables[name].alias()
        is_there = sa.exists().where(
            twin.c.series_id == ids[0],
            twin.c.after_id == table.c.after_id,
            twin.c.kind == table.c.kind,
        )
        levels = {column: table.c[column] * float(targets[0][1]) for column in columns}
        own = table.c.series_id == old["id"]
        connection.execute(table.update().where(own, ~is_there).values(series_id=ids[0], **levels))
        connection.execute(table.delete().where(own))
    connection.execute(values.delete().filter_by(series_id=old["id"]))
    connection.execute(series.delete().filter_by(id=old["id"]))


def series_for(connection, series, old, changes):
    new = {name: value for name, value in (old | changes).items() if name != "id"}
    names = [new[each] for each in ("workload", "variant", "subject", "metric", "phase", "testbed")]
    new["digest"] = hashlib.sha256(json.dumps(names).encode()).hexdigest()[:32]
    same = {"repository_id": new["repository_id"], "digest": new["digest"]}
    known = series.update().filter_by(**same).values(better=new["better"]).returning(series.c.id)
    return connection.scalar(known) or connection.scalar(
        series.insert().values(new).returning(series.c.id)
    )


def scaled(number, factor, unit):
    """By the digits as written, so that 1.02 MB is a whole number of bytes."""
    exact = Fraction(str(number)) * factor
    return int(exact) if exact.denominator == 1 and unit != "seconds" else float(exact)
