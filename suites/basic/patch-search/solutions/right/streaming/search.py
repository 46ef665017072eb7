"""Prints the lines of a file that match a pattern. Exits with 1 if none does."""
import argparse
import re
import sys
from collections import deque


def select(lines, pattern, reach):
    """Yields (number, mark, line), holding back only the last few lines."""
    before = deque(maxlen=reach)
    owed = 0
    for number, line in enumerate(lines, 1):
        if pattern.search(line):
            while before:
                yield before.popleft()
            yield number, ":", line
            owed = reach
        elif owed:
            yield number, "-", line
            owed -= 1
        else:
            before.append((number, "-", line))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("-i", "--ignore-case", action="store_true")
parser.add_argument("-n", "--line-numbers", action="store_true")
parser.add_argument("-C", "--context", type=int)
parser.add_argument("pattern")
parser.add_argument("file")
args = parser.parse_args()

wanted = re.compile(args.pattern, re.IGNORECASE if args.ignore_case else 0)
parts = (part for line in open(args.file, encoding="utf-8") for part in line.splitlines())
last = 0
for number, mark, line in select(parts, wanted, args.context or 0):
    if args.context is not None and 0 < last < number - 1:
        print("--")
    print((f"{number}{mark}" if args.line_numbers else "") + line)
    last = number
sys.exit(0 if last else 1)
