import os
import sqlite3
import sys

db = sqlite3.connect(os.environ["NOTES_DB"])
db.executescript("""
    CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS tags (note INTEGER, tag TEXT NOT NULL);
""")


def show(condition, *values):
    for key, text in db.execute(f"SELECT id, text FROM notes WHERE {condition} ORDER BY id", values):
        print(f"{key}: {text}")


# argparse would take a phrase that starts with a dash for an option.
with db:
    match sys.argv[1:]:
        case ["add", text, *options]:
            key = db.execute("INSERT INTO notes (text) VALUES (?)", [text]).lastrowid
            db.executemany("INSERT INTO tags VALUES (?, ?)", [(key, tag) for tag in options[1::2]])
            print(key)
        case ["list"]:
            show("1")
        case ["list", "--tag", tag]:
            show("id IN (SELECT note FROM tags WHERE tag = ?)", tag)
        case ["search", phrase]:
            show("instr(lower(text), lower(?))", phrase)
        case ["delete", key]:
            if db.execute("DELETE FROM notes WHERE id = ?", [key]).rowcount == 0:
                sys.exit(f"no note {key}")
