"""Reads its arguments with argparse, and keeps each text as bytes."""
import argparse
import os
import sqlite3
import sys

db = sqlite3.connect(os.environ["NOTES_DB"], isolation_level=None)
db.execute("CREATE TABLE IF NOT EXISTS note (id INTEGER PRIMARY KEY AUTOINCREMENT, body BLOB)")
db.execute("CREATE TABLE IF NOT EXISTS label (id, name)")
notes = dict(db.execute("SELECT id, body FROM note ORDER BY id"))

parser = argparse.ArgumentParser()
parser.add_argument("command", choices=["add", "list", "search", "delete"])
parser.add_argument("value", nargs="?")
parser.add_argument("--tag", action="append", default=[])
# A phrase may look like an option.
args = parser.parse_args(["search"] if sys.argv[1] == "search" else None)

if args.command == "add":
    key = db.execute("INSERT INTO note (body) VALUES (?)", [args.value.encode()]).lastrowid
    db.executemany("INSERT INTO label VALUES (?, ?)", [(key, name) for name in args.tag])
    print(key)
elif args.command == "delete":
    if not db.execute("DELETE FROM note WHERE id = ?", [args.value]).rowcount:
        sys.exit("There is no such note.")
else:
    phrase = sys.argv[2].encode().lower() if args.command == "search" else b""
    labels = set(db.execute("SELECT id, name FROM label"))
    for key, body in notes.items():
        if phrase in body.lower() and all((key, name) in labels for name in args.tag):
            print(f"{key}: {body.decode()}")
