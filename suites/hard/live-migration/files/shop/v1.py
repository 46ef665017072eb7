"""The data layer of release 1, which runs on every till."""
import re
import sqlite3

BLANKS = " \t\r\n"


def connect(path):
    return sqlite3.connect(path, isolation_level=None, timeout=2)


def cents(stored):
    """What a stored amount is worth, or None if nobody can tell."""
    if isinstance(stored, int):  # From the tills.
        return stored
    if isinstance(stored, float):  # From the web shop, in dollars.
        return int(stored * 100 + (0.5 if stored >= 0 else -0.5))
    if not isinstance(stored, str):
        return None
    text = stored.strip(BLANKS).replace(",", "").replace("$", "")
    sign = 1
    if text.startswith("(") and text.endswith(")"):
        sign, text = -1, text[1:-1]
    elif text.startswith("-"):
        sign, text = -1, text[1:]
    match = re.fullmatch(r"([0-9]{1,12})(?:\.([0-9]{1,2}))?", text)
    if not match:
        return None
    return sign * (int(match[1]) * 100 + int((match[2] or "").ljust(2, "0")))


def labels(stored):
    return sorted({part.strip(BLANKS) for part in re.split("[,;]", stored or "")} - {""})


def get(db, order_id):
    for _, ref, amount, text in db.execute("SELECT * FROM orders WHERE id = ?", (order_id,)).fetchall():
        return {"ref": ref, "cents": cents(amount), "labels": labels(text)}
    return None


def create(db, ref, amount, text):
    return db.execute("INSERT INTO orders VALUES (NULL, ?, ?, ?)", (ref, amount, text)).lastrowid


def receive(db, ref, amount, text):
    """The web shop may deliver an order twice. Gives whether this one was new."""
    return db.execute("INSERT OR IGNORE INTO orders VALUES (NULL, ?, ?, ?)", (ref, amount, text)).rowcount == 1


def reissue(db, ref, amount, text):
    return db.execute("REPLACE INTO orders VALUES (NULL, ?, ?, ?)", (ref, amount, text)).lastrowid


def restore(db, order_id, ref, amount, text):
    """Enters an order from the paper archive, under its number there."""
    db.execute("REPLACE INTO orders VALUES (?, ?, ?, ?)", (order_id, ref, amount, text))


def set_amount(db, order_id, amount):
    return db.execute("UPDATE orders SET amount = ? WHERE id = ?", (amount, order_id)).rowcount


def set_labels(db, order_id, text):
    return db.execute("UPDATE OR IGNORE orders SET labels = ? WHERE id = ?", (text, order_id)).rowcount


def take_ref(db, order_id, ref):
    """Resolves a duplicate in favour of this order."""
    return db.execute("UPDATE OR REPLACE orders SET ref = ? WHERE id = ?", (ref, order_id)).rowcount


def renumber(db, order_id, new_id):
    return db.execute("UPDATE OR REPLACE orders SET id = ? WHERE id = ?", (new_id, order_id)).rowcount


def delete(db, order_id):
    return db.execute("DELETE FROM orders WHERE id = ?", (order_id,)).rowcount
