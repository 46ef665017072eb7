"""One table of JSON documents. A deleted note leaves an empty row, which keeps its id taken."""
import json
import os
import sqlite3
import sys

db = sqlite3.connect(os.environ["NOTES_DB"], isolation_level=None)
db.execute("CREATE TABLE IF NOT EXISTS entry (document)")
live = {key: json.loads(text) for key, text in db.execute("SELECT rowid, document FROM entry") if text}
shown = []

match sys.argv[1:]:
    case ["add", text, *options]:
        print(db.execute("INSERT INTO entry VALUES (?)", [json.dumps({"text": text, "tags": options[1::2]})]).lastrowid)
    case ["list"]:
        shown = live
    case ["list", "--tag", tag]:
        shown = [key for key in live if tag in live[key]["tags"]]
    case ["search", phrase]:
        shown = [key for key in live if phrase.encode().lower() in live[key]["text"].encode().lower()]
    case ["delete", key] if key.isdecimal() and int(key) in live:
        db.execute("UPDATE entry SET document = NULL WHERE rowid = ?", [int(key)])
        print("Deleted.")
    case _:
        sys.exit("Unknown note or command.")

for key in sorted(shown):
    print(key, live[key]["text"], sep=": ")
