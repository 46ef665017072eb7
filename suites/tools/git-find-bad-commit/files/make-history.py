"""Builds the repository. The dates are fixed, so the hashes are the same every time."""
import os
import subprocess
from itertools import count
from pathlib import Path

os.remove(__file__)
days = count()


def git(*words):
    subprocess.run(["git", *words], check=True)


def commit(subject):
    os.environ["GIT_AUTHOR_DATE"] = os.environ["GIT_COMMITTER_DATE"] = f"{1704103200 + 86400 * next(days)} +0000"
    git("add", "-A")
    git("commit", "-qm", subject)


def change(subject, path, *pairs):
    text = Path(path).read_text()
    for old, new in pairs:
        assert old in text, old
        text = text.replace(old, new)
    Path(path).write_text(text)
    commit(subject)


def note(line):
    with open("README.md", "a") as readme:
        print(f"- {line}", file=readme)
    commit("Extend the README")


git("init", "-qb", "main")
git("config", "user.name", "dev")
git("config", "user.email", "dev@example.com")

Path(".gitignore").write_text("__pycache__/\n")
Path("README.md").write_text("# pages\n\nCounts the pages of a print job.\n\n")
Path("pages.py").write_text('''\
import sys


def parse(text):
    spans = []
    for part in text.split(","):
        first, _, last = part.partition("-")
        spans.append((int(first), int(last or first)))
    return spans


def count(spans):
    return len({page for first, last in spans for page in range(first, last + 1)})


def main():
    print(count(parse(sys.argv[1])))


if __name__ == "__main__":
    main()
''')
commit("Count the pages of a print job")
note("Ranges include both ends, and may come in any order.")
note("A page that is named more than once counts once.")
git("tag", "v1.0")

change("Rework the counting", "pages.py", ('''\
def count(spans):
    return len({page for first, last in spans for page in range(first, last + 1)})
''', '''\
def tidy(spans):
    spans = sorted(set(spans))
    return [a for a in spans if not any(b != a and b[0] <= a[0] and a[1] <= b[1] for b in spans)]


def count(spans):
    total = done = 0
    for first, last in tidy(spans):
        total += last - max(first - 1, done)
        done = last
    return total
'''))
change("Rework the parsing", "pages.py", ('text.split(",")', 'filter(None, text.split(","))'))
note("A stray comma does no harm.")
change("Rework the helpers", "pages.py", (
    "sorted(set(spans))", "sorted(set(spans), key=lambda span: (span[0], -span[1]))"))
change("Rework the command line", "pages.py", ("import sys", "import argparse"), (
    "    print(count(parse(sys.argv[1])))",
    '    parser = argparse.ArgumentParser()\n    parser.add_argument("ranges")\n'
    "    args = parser.parse_args()\n    print(count(parse(args.ranges)))"))
change("Rework the helpers", "pages.py", (
    "for a in spans if not any(b != a and b[0] <= a[0] and a[1] <= b[1] for b in spans)",
    "for i, a in enumerate(spans) if all(a[1] > b[1] for b in spans[:i])"))
change("Add --copies", "pages.py", (
    "    args =", '    parser.add_argument("--copies", type=int, default=1)\n    args ='), (
    "count(parse(args.ranges))", "count(parse(args.ranges)) * args.copies"))
note("`--copies N` multiplies the total.")

# From here the program crashes for a while, where a bisection looks first.
change("Rename some functions", "pages.py", ("def parse(", "def parse_ranges("))
change("Rename some variables", "pages.py", ("done", "reached"))
note("Pages are numbered from 1.")
change("Rework the parsing", "pages.py", ('part.partition("-")', 'part.strip().partition("-")'))
note("Spaces around a range are ignored.")
change("Rework the command line", "pages.py", ('"ranges")', '"ranges", help="such as 1-3,7")'))
change("Rename some functions", "pages.py", ("count(parse(", "count(parse_ranges("))

change("Rework the counting", "pages.py", ("last - max(first - 1, reached)", "last + 1 - max(first, reached + 1)"))
change("Rework the helpers", "pages.py", (
    "for i, a in enumerate(spans) if all(a[1] > b[1] for b in spans[:i])",
    "for a, b in zip(spans, [(0, 0), *spans]) if a[1] > b[1]"))
change("Rework the parsing", "pages.py", (
    "(int(first), int(last or first))", "tuple(sorted((int(first), int(last or first))))"))
note("A range may run backwards, as in `9-5`.")
change("Rename some variables", "pages.py", (
    "[a for a, b in", "[span for span, other in"), ("a[1] > b[1]", "span[1] > other[1]"))

text = Path("pages.py").read_text()
helpers = text[text.index("def tidy"):text.index("def main")]
Path("spans.py").write_text(helpers.rstrip() + "\n")
change("Split the module", "pages.py", (helpers, ""), ("import argparse\n", "import argparse\n\nfrom spans import count\n"))
change("Add --duplex", "pages.py", (
    "    args =", '    parser.add_argument("--duplex", action="store_true")\n    args ='), (
    "    print(count(parse_ranges(args.ranges)) * args.copies)",
    "    pages = count(parse_ranges(args.ranges))\n    print(((pages + 1) // 2 if args.duplex else pages) * args.copies)"))
note("`--duplex` counts sheets, with two pages on each. Every copy starts on a new sheet.")
change("Rework the helpers", "spans.py", ("sorted(set(spans),", "sorted(spans,"))
change("Rename some functions", "spans.py", ("tidy", "outermost"))
