import json
import sys
from collections import Counter
from pathlib import Path

counts, sums, problems = Counter(), Counter(), []
for index, text in enumerate(Path(sys.argv[1]).read_text(errors="replace").split("\n")):
    try:
        match text.strip() and [json.loads(text, parse_constant=str)]:
            case "":
                pass
            case [{"sensor": str(name), "samples": list(values)}] if {*map(type, values)} <= {int, float}:
                counts[name] += len(values)
                sums[name] += sum(values)
            case _:
                problems.append(f"line {index + 1}: unexpected record {text}")
    except (json.JSONDecodeError, RecursionError):
        problems.append(f"line {index + 1}: invalid JSON")

for name in sorted(counts):
    print("%s count=%d sum=%.1f" % (name, counts[name], sums[name]))
if problems:
    print(*problems, sep="\n", file=sys.stderr)
    sys.exit(3)
