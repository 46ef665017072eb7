"""Recurses, and takes the whole way down to a cycle for the cycle."""
import json
import sys

graph = json.load(open(sys.argv[1]))
order = []


def visit(target, path):
    if target in path:
        print(json.dumps({"cycle": path}))
        sys.exit(1)
    if target not in order:
        for need in graph.get(target, []):
            visit(need, path + [target])
        order.append(target)


for name in graph:
    visit(name, [])
print(json.dumps({"order": order}))
