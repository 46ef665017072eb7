"""The data layer of release 2."""
import sqlite3
from contextlib import contextmanager


def connect(path):
    db = sqlite3.connect(path, isolation_level=None, timeout=2)
    db.execute("PRAGMA foreign_keys = ON")
    return db


@contextmanager
def transaction(db):
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def checked(label):
    if not label or label != label.strip() or "," in label or ";" in label:
        raise ValueError(f"not a label: {label!r}")
    return label


def get(db, invoice_id):
    for ref, cents, note in db.execute("SELECT ref, cents, note FROM invoices WHERE id = ?", (invoice_id,)).fetchall():
        rows = db.execute("SELECT label FROM invoice_labels WHERE invoice_id = ?", (invoice_id,))
        return {"ref": ref, "cents": cents, "labels": sorted(label for label, in rows), "note": note}
    return None


def create(db, ref, cents, labels):
    with transaction(db):
        invoice_id = db.execute("INSERT INTO invoices (ref, cents) VALUES (?, ?)", (ref, int(cents))).lastrowid
        for label in labels:
            add_label(db, invoice_id, label)
    return invoice_id


def set_cents(db, invoice_id, cents):
    return db.execute("UPDATE invoices SET cents = ?, raw_amount = NULL WHERE id = ?", (int(cents), invoice_id)).rowcount


def set_details(db, invoice_id, ref, note):
    return db.execute("UPDATE invoices SET ref = ?, note = ? WHERE id = ?", (ref, note, invoice_id)).rowcount


def add_label(db, invoice_id, label):
    return db.execute("INSERT OR IGNORE INTO invoice_labels VALUES (?, ?)", (invoice_id, checked(label))).rowcount


def remove_label(db, invoice_id, label):
    return db.execute("DELETE FROM invoice_labels WHERE invoice_id = ? AND label = ?", (invoice_id, label)).rowcount


def rename_label(db, old, new):
    db.execute("UPDATE OR REPLACE invoice_labels SET label = ? WHERE label = ?", (checked(new), old))


def delete(db, invoice_id):
    return db.execute("DELETE FROM invoices WHERE id = ?", (invoice_id,)).rowcount
