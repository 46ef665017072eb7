import csv
import json
import re
import sys
from datetime import date


def is_date(text):
    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text)


seen = set()
RULES = {
    "sku": lambda text: re.fullmatch(r"[A-Z]{3}-[0-9]{4}", text) and text not in seen,
    "name": str.strip,
    "price": lambda text: re.fullmatch(r"[0-9]+(\.[0-9][0-9]?)?", text) and float(text) > 0,
    "added": is_date,
}

with open(sys.argv[1], newline="") as file:
    header, *records = csv.reader(file)

problems = []
for row, fields in enumerate(records, 1):
    if len(fields) != len(header):
        problems.append({"row": row, "column": None})
        continue
    record = dict(zip(header, fields))
    problems += [{"row": row, "column": column} for column, text in record.items() if not RULES[column](text)]
    seen.add(record["sku"])

print(json.dumps(problems))
sys.exit(1 if problems else 0)
