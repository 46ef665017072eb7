"""Goes through the file column by column, and explains each problem."""
import csv
import json
import string
import sys
from datetime import datetime

SHAPE = str.maketrans(string.ascii_uppercase + string.digits, "A" * 26 + "9" * 10)


def problems(records):
    whole = {}
    for row, record in enumerate(records, 1):
        if None in record or None in record.values():
            yield row, None, "wrong number of fields"
        else:
            whole[row] = record
    first = {}
    for row, record in whole.items():
        if record["sku"].translate(SHAPE) != "AAA-9999" or first.setdefault(record["sku"], row) != row:
            yield row, "sku", "malformed or repeated"
    yield from ((row, "name", "blank") for row, record in whole.items() if not record["name"].split())
    for row, record in whole.items():
        units, point, cents = record["price"].partition(".")
        if not (record["price"].isascii() and units.isdigit() and (not point or cents.isdigit() and len(cents) < 3) and int(units + cents)):
            yield row, "price", "not a price"
    for row, record in whole.items():
        try:
            if datetime.strptime(record["added"], "%Y-%m-%d").date().isoformat() != record["added"]:
                yield row, "added", "not padded"
        except ValueError as error:
            yield row, "added", str(error)


with open(sys.argv[1], newline="") as source:
    found = [dict(message=why, column=column, row=row) for row, column, why in problems(csv.DictReader(source))]
json.dump(found, sys.stdout, indent=1)
sys.exit(bool(found))
