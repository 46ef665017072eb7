import json
import re
import sys
from collections import Counter

ENTRY = re.compile(r'(\S+) \S+ \S+ \[[^\]]+\] "\S+ (\S+) [^"]+" (\d{3}) (\d+|-)')

with open(sys.argv[1], errors="replace") as file:
    rows = file.read().splitlines()
entries = [match.groups() for match in map(ENTRY.fullmatch, rows) if match]
paths = Counter(target.partition("?")[0] for _, target, _, _ in entries)

report = {
    "requests": len(entries),
    "clients": len({client for client, _, _, _ in entries}),
    "statuses": Counter(status for _, _, status, _ in entries),
    "bytes": sum(int(size) for _, _, _, size in entries if size != "-"),
    "top_paths": sorted(paths, key=lambda path: (-paths[path], path))[:3],
}
print(json.dumps(report))
