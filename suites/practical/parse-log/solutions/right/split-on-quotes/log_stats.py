import fileinput
import json
import sys

clients, statuses, hits, total = set(), {}, {}, 0
for line in fileinput.input(encoding="utf-8", errors="ignore"):
    try:
        head, rest = line.split('] "')
        request, tail = rest.rsplit('"', 1)
        client, _ident, _user, _time, _zone = head.split()
        _method, target, _version = request.split()
        status, size = (0 if word == "-" else int(word) for word in tail.split())
    except ValueError:
        print(f"skipping line {fileinput.lineno()}", file=sys.stderr)
        continue
    clients.add(client)
    statuses[status] = statuses.get(status, 0) + 1
    path = target.split("?")[0]
    hits[path] = hits.get(path, 0) + 1
    total += size

ranked = sorted(sorted(hits), key=hits.get, reverse=True)
report = dict(top_paths=ranked[:3], bytes=total, statuses=statuses, clients=len(clients), requests=sum(hits.values()))
json.dump(report, sys.stdout, indent=2)
