import sys

UNITS = [("d", 86400), ("h", 3600), ("m", 60), ("s", 1)]

if len(sys.argv) != 2 or not sys.argv[1].isdecimal():
    print("usage: duration.py SECONDS", file=sys.stderr)
    sys.exit(2)

left = int(sys.argv[1])
parts = []
for letter, size in UNITS:
    count, left = divmod(left, size)
    if count:
        parts.append(f"{count}{letter}")
print(" ".join(parts) or "0s")
