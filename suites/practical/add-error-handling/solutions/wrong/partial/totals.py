"""Wraps the loop's body in a try, so whatever a record added before it failed stays in the totals."""
import json
import sys

totals = {}
status = 0
for number, line in enumerate(open(sys.argv[1], errors="replace"), 1):
    if not line.strip():
        continue
    try:
        record = json.loads(line)
        entry = totals.setdefault(record["sensor"], {"count": 0, "sum": 0.0})
        for sample in record["samples"]:
            entry["count"] += 1
            entry["sum"] += sample
    except Exception as error:
        print(f"line {number}: {error}", file=sys.stderr)
        status = 3
for sensor, entry in sorted(totals.items()):
    print(f"{sensor} count={entry['count']} sum={entry['sum']:.1f}")
sys.exit(status)
