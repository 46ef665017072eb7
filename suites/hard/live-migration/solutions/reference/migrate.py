"""Usage: python3 migrate.py DATABASE expand|backfill|contract"""
import sys
from pathlib import Path

from shop import v2

SCHEMA = Path(__file__).parent / "schema"
BATCH_STEPS = 20_000


class OutOfOrder(Exception):
    """The phase before this one has not finished."""


def exists(db, table):
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchall())


def copied(db):
    if not exists(db, "invoices"):
        raise OutOfOrder("run expand first")
    return db.execute("SELECT done FROM migration_state").fetchall()[0][0]


def expand(db):
    if not exists(db, "invoices"):
        db.executescript(f"BEGIN IMMEDIATE; {(SCHEMA / 'v2.sql').read_text()} {(SCHEMA / 'sync.sql').read_text()} COMMIT;")


def next_batch(db):
    """The ids to copy next, cut off where their estimated cost reaches the budget."""
    ids, steps = [], 0
    for order_id, separators in db.execute(
        """SELECT id, ifnull(length(labels) - length(replace(replace(labels, ',', ''), ';', '')), 0) FROM orders
           WHERE id >= (SELECT next_id FROM migration_state) ORDER BY id LIMIT 40"""
    ).fetchall():
        steps += 600 + 70 * separators
        if ids and steps > BATCH_STEPS:
            return ids, order_id
        ids.append(order_id)
    return (ids[:-1], ids[-1]) if len(ids) == 40 else (ids, None)


def backfill(db):
    while exists(db, "orders") and not copied(db):
        with v2.transaction(db):
            ids, next_id = next_batch(db)
            db.execute("UPDATE migration_state SET syncing = 1")
            db.executemany("INSERT INTO migration_copy VALUES (?)", [(order_id,) for order_id in ids])
            db.execute("UPDATE migration_state SET syncing = 0, next_id = ?, done = ?", (next_id, next_id is None))


def contract(db):
    if not exists(db, "orders"):
        return
    if not copied(db):
        raise OutOfOrder("run backfill first")
    with v2.transaction(db):
        for kind, name in db.execute("SELECT type, name FROM sqlite_master WHERE name GLOB 'migration_*'").fetchall():
            db.execute(f"DROP {kind} IF EXISTS {name}")
        db.execute("DROP TABLE orders")


if __name__ == "__main__":
    {"expand": expand, "backfill": backfill, "contract": contract}[sys.argv[2]](v2.connect(sys.argv[1]))
