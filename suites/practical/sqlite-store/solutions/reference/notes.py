import argparse
import os
import sqlite3
import sys

parser = argparse.ArgumentParser()
commands = parser.add_subparsers(dest="command", required=True)
add = commands.add_parser("add")
add.add_argument("text")
add.add_argument("--tag", action="append", default=[])
commands.add_parser("list").add_argument("--tag")
commands.add_parser("delete").add_argument("id", type=int)
# A phrase may start with a dash, which argparse would take for an option.
if sys.argv[1:2] == ["search"]:
    args = argparse.Namespace(command="search", phrase=sys.argv[2])
else:
    args = parser.parse_args()

db = sqlite3.connect(os.environ["NOTES_DB"])
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS tags (note INTEGER REFERENCES notes ON DELETE CASCADE, tag TEXT NOT NULL);
""")


def show(condition, *values):
    for key, text in db.execute(f"SELECT id, text FROM notes WHERE {condition} ORDER BY id", values):
        print(f"{key}: {text}")


with db:
    if args.command == "add":
        key = db.execute("INSERT INTO notes (text) VALUES (?)", [args.text]).lastrowid
        db.executemany("INSERT INTO tags VALUES (?, ?)", [(key, tag) for tag in args.tag])
        print(key)
    elif args.command == "delete":
        if db.execute("DELETE FROM notes WHERE id = ?", [args.id]).rowcount == 0:
            sys.exit(f"no note {args.id}")
    elif args.command == "search":
        show("instr(lower(text), lower(?))", args.phrase)
    elif args.tag is None:
        show("1")
    else:
        show("id IN (SELECT note FROM tags WHERE tag = ?)", args.tag)
