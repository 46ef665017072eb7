"""Prints the count and the sum of each sensor's samples. Usage: python3 totals.py FILE"""
import json
import sys


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


def parse(line):
    # Bytes that are not UTF-8 were read as surrogates, which encode() refuses.
    record = json.loads(line.encode().decode(), parse_int=float, parse_constant=refuse)
    if not isinstance(record, dict):
        raise ValueError("not an object")
    sensor, samples = record.get("sensor"), record.get("samples")
    if not isinstance(sensor, str):
        raise ValueError("sensor must be a string")
    if not isinstance(samples, list) or any(type(sample) is not float for sample in samples):
        raise ValueError("samples must be a list of numbers")
    return sensor, samples


def main(path):
    totals = {}
    status = 0
    with open(path, errors="surrogateescape") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                sensor, samples = parse(line)
            except (ValueError, RecursionError) as error:
                print(f"line {number}: {error}", file=sys.stderr)
                status = 3
                continue
            totals.setdefault(sensor, []).extend(samples)
    for sensor, samples in sorted(totals.items()):
        print(f"{sensor} count={len(samples)} sum={sum(samples):.1f}")
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
