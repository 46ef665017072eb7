import json
import sys
from graphlib import CycleError, TopologicalSorter

with open(sys.argv[1]) as file:
    graph = json.load(file)

try:
    order = list(TopologicalSorter(graph).static_order())
except CycleError as error:
    # graphlib lists each target before the one that needs it, and repeats the first.
    print(json.dumps({"cycle": error.args[1][:0:-1]}))
    sys.exit(1)
print(json.dumps({"order": order}))
