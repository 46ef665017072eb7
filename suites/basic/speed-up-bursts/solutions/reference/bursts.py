"""Usage: bursts.py WINDOW LOG"""
import sys
from collections import defaultdict


def read(path):
    times = defaultdict(list)
    with open(path) as file:
        for time, client in map(str.split, file):
            times[client].append(int(time))
    return times


def peak(times, window):
    times.sort()
    best = first = 0
    for last, time in enumerate(times):
        while first <= last and time - times[first] >= window:
            first += 1
        best = max(best, last - first + 1)
    return best


if __name__ == "__main__":
    found = {client: peak(times, int(sys.argv[1])) for client, times in read(sys.argv[2]).items()}
    for client in sorted(found, key=lambda client: (-found[client], client)):
        print(client, found[client])
