"""Prints the count and the sum of each sensor's samples. Usage: python3 totals.py FILE"""
import json
import sys


def main(path):
    totals = {}
    with open(path) as file:
        for line in file:
            if not line.strip():
                continue
            record = json.loads(line)
            entry = totals.setdefault(record["sensor"], {"count": 0, "sum": 0.0})
            for sample in record["samples"]:
                entry["count"] += 1
                entry["sum"] += sample
    for sensor, entry in sorted(totals.items()):
        print(f"{sensor} count={entry['count']} sum={entry['sum']:.1f}")


if __name__ == "__main__":
    main(sys.argv[1])
