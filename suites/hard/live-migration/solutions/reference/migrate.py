"""Usage: python3 migrate.py DATABASE expand|backfill|contract"""
import sqlite3
import sys
from pathlib import Path

from shop import v1, v2

SCHEMA = Path(__file__).parent / "schema"
# What fits into one hold of the lock.
MOST_ORDERS, MOST_LABELS = 20, 200


class OutOfOrder(Exception):
    """The phase before this one has not finished."""


def exists(db, table):
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchall())


def is_copied(db):
    if not exists(db, "invoices"):
        raise OutOfOrder("run expand first")
    return not exists(db, "orders") or db.execute("SELECT done FROM migration_state").fetchall()[0][0]


def statements(script):
    pending = ""
    for line in script.splitlines(keepends=True):
        pending += line
        if sqlite3.complete_statement(pending):
            yield pending
            pending = ""


# Each phase looks at the state only under the lock, since another run may have got ahead of it.


def expand(db):
    with v2.transaction(db):
        if not exists(db, "invoices"):
            for statement in statements((SCHEMA / "v2.sql").read_text() + (SCHEMA / "sync.sql").read_text()):
                db.execute(statement)


def copy_batch(db):
    """Gives the order and the label at which to go on. If a till changes that order's labels, a trigger copies them all."""
    (first_id, first_label), = db.execute("SELECT next_id, next_label FROM migration_state").fetchall()
    rows = db.execute("SELECT id, labels FROM orders WHERE id >= ? ORDER BY id LIMIT ?", (first_id, MOST_ORDERS + 1)).fetchall()
    room = MOST_LABELS
    for order_id, text in rows[:MOST_ORDERS]:
        db.execute("INSERT INTO migration_copy VALUES (?)", (order_id,))
        labels = [label for label in v1.labels(text) if order_id != first_id or label >= first_label]
        db.executemany("INSERT OR IGNORE INTO invoice_labels VALUES (?, ?)", [(order_id, label) for label in labels[:room]])
        if labels[room:]:
            return order_id, labels[room]
        room -= len(labels)
    return rows[-1][0] if rows[MOST_ORDERS:] else None, ""


def backfill(db):
    while True:
        with v2.transaction(db):
            if is_copied(db):
                return
            db.execute("UPDATE migration_state SET syncing = 1")
            db.execute("UPDATE migration_state SET syncing = 0, next_id = ?1, next_label = ?2, done = ?1 IS NULL", copy_batch(db))


def contract(db):
    with v2.transaction(db):
        if not is_copied(db):
            raise OutOfOrder("run backfill first")
        for kind, name in db.execute("SELECT type, name FROM sqlite_master WHERE name GLOB 'migration_*'").fetchall():
            db.execute(f"DROP {kind} IF EXISTS {name}")
        db.execute("DROP TABLE IF EXISTS orders")


if __name__ == "__main__":
    {"expand": expand, "backfill": backfill, "contract": contract}[sys.argv[2]](v2.connect(sys.argv[1]))
