"""Usage: bursts.py WINDOW LOG

Prints the most requests that each client made within WINDOW seconds, highest first.
Each line of the log is a time in whole seconds and a client, in no particular order.
"""
import sys


def read(path):
    with open(path) as file:
        return [(int(time), client) for time, client in map(str.split, file)]


def peaks(requests, window):
    best = {}
    for start, client in requests:
        count = 0
        for time, other in requests:
            if other == client and start <= time < start + window:
                count += 1
        best[client] = max(best.get(client, 0), count)
    return best


if __name__ == "__main__":
    found = peaks(read(sys.argv[2]), int(sys.argv[1]))
    for client in sorted(found, key=lambda client: (-found[client], client)):
        print(client, found[client])
