"""Usage: bursts.py WINDOW LOG

A request enters at its time and leaves one window later. At equal times, leaving sorts first.
"""
import sys
from collections import Counter

window = int(sys.argv[1])
events = []
with open(sys.argv[2]) as log:
    for line in log:
        time, client = line.split()
        events += [(int(time), 1, client), (int(time) + window, -1, client)]

inside, highest = Counter(), Counter()
for _, change, client in sorted(events):
    inside[client] += change
    highest[client] = max(highest[client], inside[client])

for client, count in sorted(sorted(highest.items()), key=lambda pair: -pair[1]):
    print(client, count)
