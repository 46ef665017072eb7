import json
import sys
from collections import Counter
from pathlib import Path

counts, sums, problems = Counter(), Counter(), []
for index, data in enumerate(Path(sys.argv[1]).read_bytes().split(b"\n")):
    try:
        text = data.decode()
        match text.strip() and [json.loads(text, parse_constant=str)]:
            case "":
                pass
            case [{"sensor": str(name), "samples": list(values)}] if {*map(type, values)} <= {int, float}:
                sums[name] += sum(map(float, values))
                counts[name] += len(values)
            case _:
                problems.append(f"line {index + 1}: unexpected record {text[:60]}")
    except (ValueError, OverflowError, RecursionError):
        problems.append(f"line {index + 1}: invalid JSON")

for name in sorted(counts):
    print("%s count=%d sum=%.1f" % (name, counts[name], sums[name]))
if problems:
    print(*problems, sep="\n", file=sys.stderr)
    sys.exit(3)
