import json
import sys

needs = json.load(open(sys.argv[1]))
built = {}
for root in sorted(needs, reverse=True):
    # Maps each target on the way down to the needs that it has yet to visit.
    path = {root: iter(needs[root])}
    while path:
        current = next(reversed(path))
        need = next(path[current], None)
        if need is None:
            built[path.popitem()[0]] = True
        elif need in path:
            names = list(path)
            loop = names[names.index(need):]
            json.dump({"cycle": loop[1:] + loop[:1]}, sys.stdout, indent=2)
            raise SystemExit(1)
        elif need not in built:
            path[need] = reversed(needs.get(need, []))
json.dump({"order": list(built)}, sys.stdout, indent=2)
