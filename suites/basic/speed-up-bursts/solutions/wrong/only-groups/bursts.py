"""Still quadratic in the requests of one client."""
import sys

window = int(sys.argv[1])
times = {}
for time, client in map(str.split, open(sys.argv[2])):
    times.setdefault(client, []).append(int(time))

found = {
    client: max(sum(start <= time < start + window for time in own) for start in own) for client, own in times.items()
}
for client in sorted(found, key=lambda client: (-found[client], client)):
    print(client, found[client])
