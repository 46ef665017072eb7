"""Usage: python3 migrate.py DATABASE expand|backfill|contract

From `expand` on, every invoice that exists agrees with its order. Triggers see to that, in plain SQL, since the tills run
them. `backfill` adds the invoices that are missing. Three things shape the triggers:

- Rows that REPLACE removes fire no trigger, and release 1 has no foreign keys, so these are cleared by hand.
- A till's OR IGNORE or OR REPLACE also governs the statements of a trigger, so none of them relies on a conflict.
- `migration.busy` is set while one side is copied to the other, so that nothing is copied back. It is never committed set.
"""
import sys
from pathlib import Path

from shop import v1, v2

# Generous estimates, in steps of the virtual machine.
BATCH_STEPS, ORDER_STEPS, LABEL_STEPS = 24000, 900, 50

BLANKS = "char(32, 9, 13, 10)"


class OutOfOrder(Exception):
    """The phase before this one has not finished."""


def cents_sql(amount):
    """v1.cents. A number that is too large for an integer stays a real. LIMIT and OFFSET keep subqueries from being inlined."""
    return f"""CASE typeof({amount})
      WHEN 'integer' THEN {amount}
      WHEN 'real' THEN CASE
        WHEN abs({amount} * 100) < 9e18 THEN CAST({amount} * 100 + CASE WHEN {amount} >= 0 THEN 0.5 ELSE -0.5 END AS INTEGER)
        WHEN abs({amount} * 100) < 9e999 THEN {amount} * 100 END
      WHEN 'text' THEN (
        SELECT sign * (CAST(whole AS INTEGER) * 100 + CAST(substr(part || '00', 1, 2) AS INTEGER))
        FROM (
          SELECT sign, substr(digits, 1, instr(digits || '.', '.') - 1) AS whole,
                 CASE WHEN instr(digits, '.') THEN substr(digits, instr(digits, '.') + 1) ELSE '0' END AS part
          FROM (
            SELECT CASE WHEN t GLOB '(*)' OR t GLOB '-*' THEN -1 ELSE 1 END AS sign,
                   CASE WHEN t GLOB '(*)' THEN substr(t, 2, length(t) - 2) WHEN t GLOB '-*' THEN substr(t, 2) ELSE t END AS digits
            FROM (SELECT replace(replace(trim({amount}, {BLANKS}), ',', ''), '$', '') AS t)
            LIMIT 1 OFFSET 0)
          LIMIT 1 OFFSET 0)
        WHERE length(whole) BETWEEN 1 AND 12 AND length(part) BETWEEN 1 AND 2
          AND whole || part NOT GLOB '*[^0-9]*' AND NOT instr(CAST({amount} AS BLOB), x'00'))
      END"""


def settle_ref(ref):
    """Gives a ref to the lowest of its rivals."""
    return [
        f"UPDATE invoices SET ref = NULL WHERE ref = {ref}",
        f"""UPDATE invoices SET ref = (SELECT spelling FROM spellings WHERE spellings.id = invoices.id)
            WHERE id = (SELECT id FROM spellings WHERE folded = lower({ref}) ORDER BY id LIMIT 1)""",
    ]


def note_ref(key, ref):
    return [
        f"DELETE FROM spellings WHERE id = {key}",
        f"INSERT INTO spellings SELECT {key}, {ref}, lower({ref}) WHERE {ref} IS NOT NULL",
        *settle_ref(ref),
    ]


def copy_order(key, ref):
    """The statements that bring an order's invoice up to date, but for its labels."""
    return [
        f"INSERT INTO invoices (id) SELECT {key} WHERE NOT EXISTS (SELECT 1 FROM invoices WHERE id = {key})",
        *note_ref(key, ref),
        f"UPDATE invoices SET cents = (SELECT {cents_sql('o.amount')} FROM orders o WHERE o.id = {key}) WHERE id = {key}",
        f"""UPDATE invoices SET raw_amount = CASE WHEN cents IS NULL THEN (SELECT amount FROM orders WHERE id = {key}) END
            WHERE id = {key}""",
    ]


def split_labels(key):
    return [
        # It splits bytes, since substr stops at a NUL in a text.
        f"""INSERT INTO invoice_labels SELECT DISTINCT {key}, label FROM (
              WITH RECURSIVE parts (label, rest) AS (
                SELECT '', CAST(replace(labels, ';', ',') || ',' AS BLOB) FROM orders WHERE id = {key}
                UNION ALL
                SELECT trim(CAST(substr(rest, 1, instr(rest, x'2c') - 1) AS TEXT), {BLANKS}), substr(rest, instr(rest, x'2c') + 1)
                FROM parts WHERE length(rest) > 0)
              SELECT label FROM parts WHERE label <> '')""",
    ]


def drop_invoice(key):
    """Leaves the order's ref to the next of its rivals."""
    return [
        f"UPDATE migration SET gone = {key}",
        "UPDATE migration SET freed = (SELECT spelling FROM spellings WHERE id = gone)",
        *(f"DELETE FROM {table} = (SELECT gone FROM migration)"
          for table in ("invoice_labels WHERE invoice_id", "invoices WHERE id", "spellings WHERE id")),
        *settle_ref("(SELECT freed FROM migration)"),
    ]


def copy_labels(key):
    return [f"UPDATE orders SET labels = (SELECT group_concat(label, ';') FROM invoice_labels WHERE invoice_id = {key}) WHERE id = {key}"]


REF_CHANGED = "NEW.ref IS NOT OLD.ref COLLATE BINARY"
REPLACED = "(SELECT id FROM spellings WHERE spelling = NEW.ref)"
RELABELLED = "(SELECT NEW.id WHERE NEW.id <> OLD.id OR NEW.labels IS NOT OLD.labels)"

# name: (event, condition, statements)
TRIGGERS = {
    "order_insert": ("INSERT ON orders", "1", [
        *drop_invoice("NEW.id"), *drop_invoice(REPLACED), *copy_order("NEW.id", "NEW.ref"), *split_labels("NEW.id"),
    ]),
    "order_update": ("UPDATE ON orders", "1", [
        "DELETE FROM spellings WHERE id = OLD.id",
        *settle_ref("OLD.ref"),
        *drop_invoice("nullif(NEW.id, OLD.id)"),
        *drop_invoice(REPLACED),
        f"DELETE FROM invoice_labels WHERE invoice_id = (SELECT OLD.id WHERE {RELABELLED} IS NOT NULL)",
        "UPDATE invoices SET id = NEW.id WHERE id = OLD.id AND NEW.id <> OLD.id",
        *copy_order("NEW.id", "NEW.ref"),
        *split_labels(RELABELLED),
    ]),
    "order_delete": ("DELETE ON orders", "1", drop_invoice("OLD.id")),
    "invoice_insert": ("INSERT ON invoices", "1", [
        "INSERT INTO orders VALUES (NEW.id, NEW.ref, coalesce(NEW.cents, NEW.raw_amount), NULL)", *note_ref("NEW.id", "NEW.ref"),
    ]),
    "invoice_ref": ("UPDATE OF ref ON invoices", REF_CHANGED, [
        "UPDATE orders SET ref = NEW.ref WHERE id = NEW.id", *note_ref("NEW.id", "NEW.ref"), *settle_ref("OLD.ref"),
    ]),
    "invoice_cents": ("UPDATE OF cents ON invoices", "NEW.cents IS NOT OLD.cents", [
        "UPDATE orders SET amount = coalesce(NEW.cents, NEW.raw_amount) WHERE id = NEW.id",
    ]),
    "invoice_delete": ("DELETE ON invoices", "1", ["DELETE FROM orders WHERE id = OLD.id", *drop_invoice("OLD.id")]),
    "label_insert": ("INSERT ON invoice_labels", "1", copy_labels("NEW.invoice_id")),
    "label_update": ("UPDATE ON invoice_labels", "NEW.label <> OLD.label", copy_labels("NEW.invoice_id")),
    "label_delete": ("DELETE ON invoice_labels", "1", copy_labels("OLD.invoice_id")),
}


def has_table(db, name):
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", (name,)).fetchall())


def expand(db):
    if has_table(db, "invoices"):
        return
    schema = (Path(__file__).resolve().parent / "schema" / "v2.sql").read_text()
    with v2.transaction(db):
        if has_table(db, "invoices"):
            return
        for statement in schema.split(";"):
            db.execute(statement.strip())
        # next_id is where backfill goes on, or NULL when it has finished. `copied` counts that order's labels.
        db.execute("CREATE TABLE migration (busy INTEGER NOT NULL, next_id INTEGER, copied INTEGER, gone, freed)")
        db.execute("INSERT INTO migration (busy, next_id, copied) VALUES (0, ?, 0)", (-2 ** 63,))
        db.execute("CREATE TABLE spellings (id INTEGER PRIMARY KEY, spelling TEXT UNIQUE, folded TEXT)")
        db.execute("CREATE INDEX spellings_by_folded ON spellings (folded)")
        for name, (event, condition, statements) in TRIGGERS.items():
            body = ";\n".join(["UPDATE migration SET busy = 1", *statements, "UPDATE migration SET busy = 0"])
            db.execute(f"""CREATE TRIGGER migration_{name} AFTER {event}
                WHEN NOT (SELECT busy FROM migration) AND {condition} BEGIN {body}; END""")


def next_id(db):
    if not has_table(db, "invoices"):
        raise OutOfOrder("expand has not finished")
    return db.execute("SELECT next_id FROM migration").fetchall()[0][0] if has_table(db, "migration") else None


def copy_batch(db, start):
    """Copies what fits into one hold of the lock, and gives where to go on."""
    (copied,), = db.execute("SELECT copied FROM migration").fetchall()
    rows = db.execute("SELECT id, ref, labels FROM orders WHERE id >= ? ORDER BY id LIMIT ?", (start, BATCH_STEPS // ORDER_STEPS + 1))
    statements, left = copy_order(":id", ":ref"), BATCH_STEPS
    for order_id, ref, text in rows.fetchall():
        left -= ORDER_STEPS
        if left < 0:
            return order_id, 0
        for statement in statements:
            db.execute(statement, {"id": order_id, "ref": ref})
        skipped = copied if order_id == start else 0
        for number, label in enumerate(v1.labels(text)[skipped:], skipped):
            left -= LABEL_STEPS
            if left < 0:
                return order_id, number
            db.execute("INSERT OR IGNORE INTO invoice_labels VALUES (?, ?)", (order_id, label))
    return None, 0


def backfill(db):
    while True:
        with v2.transaction(db):
            start = next_id(db)
            if start is None:
                return
            db.execute("UPDATE migration SET busy = 1")
            db.execute("UPDATE migration SET busy = 0, next_id = ?, copied = ?", copy_batch(db, start))


def contract(db):
    with v2.transaction(db):
        if next_id(db) is not None:
            raise OutOfOrder("backfill has not finished")
        for name in TRIGGERS:
            db.execute(f"DROP TRIGGER IF EXISTS migration_{name}")
        for table in ("orders", "migration", "spellings"):
            db.execute(f"DROP TABLE IF EXISTS {table}")


if __name__ == "__main__":
    {"expand": expand, "backfill": backfill, "contract": contract}[sys.argv[2]](v2.connect(sys.argv[1]))
