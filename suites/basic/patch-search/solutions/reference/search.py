"""Prints the lines of a file that match a pattern. Exits with 1 if none does."""
import argparse
import re
import sys


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-i", "--ignore-case", action="store_true")
    parser.add_argument("-n", "--line-numbers", action="store_true")
    parser.add_argument("--context", type=int, metavar="N")
    parser.add_argument("pattern")
    parser.add_argument("file")
    args = parser.parse_args()

    pattern = re.compile(args.pattern, re.IGNORECASE if args.ignore_case else 0)
    with open(args.file, encoding="utf-8") as file:
        lines = file.read().splitlines()

    matches = [index for index, line in enumerate(lines) if pattern.search(line)]
    reach = args.context or 0
    shown = []
    for match in matches:
        shown += range(max(0, match - reach), min(len(lines), match + reach + 1))

    previous = None
    for index in sorted(set(shown)):
        if args.context is not None and previous is not None and index > previous + 1:
            print("--")
        mark = ":" if index in matches else "-"
        print(f"{index + 1}{mark}{lines[index]}" if args.line_numbers else lines[index])
        previous = index
    return 0 if matches else 1


if __name__ == "__main__":
    sys.exit(main())
