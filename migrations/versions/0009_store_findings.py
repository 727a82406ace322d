"""Keep each finding under an id, with its state and its marks, and a repository's former names"""

import hashlib
import sys
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

# A mark followed a noisy step by so many commits.
WANDERED_BY = 5
URGENCY = ("open", "accepted", "noise", "fixed", "withdrawn", None)
SAID = ("state", "reason", "marked_by")
UPDATED = ("before_id", "before_value", "withdrawn", "state", "reason", "decided_by")
Row = dict[str, Any]


def upgrade() -> None:
    connection = op.get_bind()
    old_marks = sa.Table("marks", sa.MetaData(), autoload_with=connection)
    newest_first = old_marks.select().order_by(old_marks.c.marked_at.desc())
    marks = [dict(row) for row in connection.execute(newest_first).mappings()]
    op.drop_table("marks")
    create_tables()
    fill_findings(connection, marks)
    # That search works out what was fixed or accepted, and finds what was dropped too early.
    op.execute(
        "UPDATE repositories SET whole_history_due = true, history_changes = history_changes + 1 "
        "WHERE id IN (SELECT repository_id FROM series)"
    )
    op.execute(
        "INSERT INTO former_names (name, repository_id) SELECT lower(admitted_as), max(id) "
        "FROM repositories WHERE lower(admitted_as) != lower(full_name) GROUP BY lower(admitted_as)"
    )


def create_tables() -> None:
    op.add_column(
        "repositories",
        sa.Column("whole_history_due", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.create_table(
        "former_names",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("repository_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["repository_id"], ["repositories.id"], "fk_former_names_repository_id"
        ),
        sa.PrimaryKeyConstraint("name", name="pk_former_names"),
    )
    op.create_table(
        "findings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("repository_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("kind", sa.String(32), nullable=False),
        sa.Column("commit_id", sa.Integer(), nullable=False),
        sa.Column("state", sa.String(32), nullable=True),
        sa.Column("size", sa.Double(), nullable=False),
        sa.Column("stands", sa.Boolean(), nullable=False),
        sa.Column("merged_into", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["repository_id"], ["repositories.id"], "fk_findings_repository_id"
        ),
        sa.ForeignKeyConstraint(["commit_id"], ["commits.id"], "fk_findings_commit_id"),
        sa.PrimaryKeyConstraint("id", name="pk_findings"),
        sa.UniqueConstraint("repository_id", "key", name="uq_findings_repository_id_key"),
    )
    for name in ("commit_id", "merged_into"):
        op.create_index(f"ix_findings_{name}", "findings", [name])
    op.create_index(
        "ix_findings_repository_id_state_size", "findings", ["repository_id", "state", "size"]
    )
    op.create_table(
        "marks",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("finding_id", sa.Integer(), nullable=False),
        sa.Column("size", sa.Double(), nullable=False),
        sa.Column("state", sa.String(32), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("marked_by", sa.Text(), nullable=False),
        sa.Column("marked_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["finding_id"], ["findings.id"], "fk_marks_finding_id"),
        sa.PrimaryKeyConstraint("id", name="pk_marks"),
    )
    op.create_index("ix_marks_finding_id", "marks", ["finding_id"])
    references = dict.fromkeys(("surely_before_id", "surely_after_id", "fixed_at_id"), "commits")
    with op.batch_alter_table("shifts") as shifts:
        shifts.drop_constraint("uq_shifts_series_id_after_id_kind", type_="unique")
        for name, table in (references | {"finding_id": "findings", "mark_id": "marks"}).items():
            shifts.add_column(sa.Column(name, sa.Integer(), nullable=True))
            shifts.create_foreign_key(f"fk_shifts_{name}", table, [name], ["id"])
        for name in ("withdrawn", "state"):
            shifts.add_column(sa.Column(name, sa.String(32), nullable=True))
        for name in ("reason", "decided_by"):
            shifts.add_column(sa.Column(name, sa.Text(), nullable=False, server_default=""))
        for name in ("series_id", "finding_id"):
            shifts.create_index(f"ix_shifts_{name}", [name])


def fill_findings(connection: sa.Connection, marks: list[Row]) -> None:
    metadata = sa.MetaData()
    metadata.reflect(connection, only=["shifts", "measurements"])
    tables = metadata.tables

    def by_id(table: str, *columns: str) -> dict[int, Row]:
        chosen = tables[table].c[("id", *columns)] if columns else tables[table].c
        return {row["id"]: dict(row) for row in connection.execute(sa.select(*chosen)).mappings()}

    def insert(table: str, **values: Any) -> int:
        added = tables[table].insert().values(values).returning(tables[table].c.id)
        return int(connection.execute(added).scalar_one())

    commits = by_id("commits", "sha", "position")
    series = by_id("series", "repository_id", "digest", "better", "repeats", "noise")
    own_shifts: dict[tuple[int, str], list[Row]] = defaultdict(list)
    for shift in by_id("shifts").values():
        own_shifts[shift["series_id"], shift["kind"]].append(shift)
    for row in (*marks, *(shift for own in own_shifts.values() for shift in own)):
        row["first"], row["last"] = (commits[row[e]]["position"] for e in ("before_id", "after_id"))
    for (_, kind), own in own_shifts.items():
        for double in without_doubles(own) if kind == "drift" else ():
            connection.execute(tables["shifts"].delete().filter_by(id=double["id"]))

    for mark in marks:
        own, about = own_shifts[mark["series_id"], mark["kind"]], series[mark["series_id"]]
        is_noisy = not about["repeats"] and about["noise"] is None
        covered = [each for each in own if covers(mark, each, own, is_noisy)]
        if not covered:
            # Its shift was deleted. It comes back as withdrawn, until a search sees it again.
            values = tables["measurements"]
            value = sa.select(sa.func.coalesce(values.c.real, values.c.whole))
            at = {"series_id": mark["series_id"], "commit_id": mark["before_id"]}
            old = connection.scalar(value.select_from(values).filter_by(**at)) or 0
            lost = {name: mark[name] for name in ("series_id", "kind", "before_id", "after_id")}
            lost |= {"before_value": old, "after_value": old + mark["difference"]}
            lost |= {"withdrawn": "unconfirmed", "coincides_with": None}
            covered = [lost | {"id": insert("shifts", **lost), **ends_of(mark)}]
            own += covered
        for shift in covered:
            shift.setdefault("marks", []).append(mark)

    groups: dict[tuple[int, str], list[Row]] = defaultdict(list)
    for shift in (shift for own in own_shifts.values() for shift in own):
        groups[shift["after_id"], shift["kind"]].append(shift)
    for (commit_id, kind), own in groups.items():
        for shift in own:
            judge(shift, series[shift["series_id"]]["better"])
        lead = min(own, key=lambda e: (URGENCY.index(e["state"]), -e["size"], e["series_id"]))
        name = f"{series[lead['series_id']]['digest']} {kind} {commits[commit_id]['sha']} 0"
        finding_id = insert(
            "findings",
            repository_id=series[lead["series_id"]]["repository_id"],
            key=hashlib.sha256(name.encode()).hexdigest()[:12],
            kind=kind,
            commit_id=commit_id,
            state=lead["state"],
            size=lead["size"],
            stands=any(not each["withdrawn"] for each in own),
        )
        # One decision was stored once for each series. Now it is stored once.
        decisions: dict[tuple[str, ...], Row] = {}
        for shift, mark in ((each, one) for each in own for one in each.get("marks", ())):
            size = share(mark["difference"], shift["before_value"])
            known = decisions.setdefault(said(mark), {"size": size, "marked_at": mark["marked_at"]})
            known["size"] = max(size, known["size"])
            known["marked_at"] = max(mark["marked_at"], known["marked_at"])
        ids = {
            key: insert("marks", finding_id=finding_id, **dict(zip(SAID, key, strict=True)), **rest)
            for key, rest in decisions.items()
        }
        for shift in own:
            kept = {name: shift[name] for name in UPDATED}
            mark_id = ids[said(shift["marks"][0])] if "marks" in shift else None
            update = tables["shifts"].update().filter_by(id=shift["id"])
            connection.execute(update.values(finding_id=finding_id, mark_id=mark_id, **kept))


def said(mark: Row) -> tuple[str, ...]:
    return tuple(mark[name] for name in SAID)


def ends_of(row: Row) -> Row:
    return {"first": row["first"], "last": row["last"]}


def share(difference: float, level: float) -> float:
    return abs(difference / level) if level else sys.float_info.max


def without_doubles(drifts: list[Row]) -> list[Row]:
    """A long drift was stored once more for each commit. The newest takes the oldest one's start.

    Returns the others, which are taken out of `drifts`.
    """
    doubles, kept = [], {}
    placed = [each for each in drifts if None not in (each["first"], each["last"])]
    for drift in sorted(placed, key=lambda each: each["last"]):
        rises = drift["after_value"] > drift["before_value"]
        if (earlier := kept.get(rises)) and drift["first"] < earlier["last"]:
            if earlier["first"] < drift["first"]:
                drift.update({e: earlier[e] for e in ("first", "before_id", "before_value")})
            doubles.append(earlier)
        kept[rises] = drift
    gone = {each["id"] for each in doubles}
    drifts[:] = [each for each in drifts if each["id"] not in gone]
    return doubles


def covers(mark: Row, shift: Row, own: list[Row], is_noisy: bool) -> bool:
    """As the last release matched them."""
    if None in (*ends_of(mark).values(), *ends_of(shift).values()):
        return bool(shift["after_id"] == mark["after_id"])
    if mark["difference"] * (shift["after_value"] - shift["before_value"]) <= 0:
        return False
    if mark["kind"] == "drift":
        return bool(shift["first"] < mark["last"] and mark["first"] < shift["last"])
    has_moved = is_noisy and all(each["after_id"] != mark["after_id"] for each in own)
    is_near = has_moved and abs(shift["last"] - mark["last"]) <= WANDERED_BY
    return bool(mark["first"] < shift["last"] <= mark["last"] or is_near)


def judge(shift: Row, better: str) -> None:
    """Gives it a size, and the state that its newest mark says."""
    difference = shift["after_value"] - shift["before_value"]
    shift["size"] = share(difference, shift["before_value"])
    if shift["last"] is None:
        shift["withdrawn"] = "off-branch"
    status: tuple[str | None, ...] = None, "", ""
    if not shift["coincides_with"] and (difference > 0) == (better == "lower"):
        status = said(shift["marks"][0]) if "marks" in shift else ("open", "", "")
        status = ("withdrawn", "", "") if shift["withdrawn"] else status
    shift["state"], shift["reason"], shift["decided_by"] = status
