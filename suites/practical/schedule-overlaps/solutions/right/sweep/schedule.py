from collections import defaultdict
from datetime import datetime


def find_overlaps(bookings):
    # At the same instant, an end (False) sorts before a start (True).
    events = sorted(
        (datetime.fromisoformat(booking[edge]).timestamp(), edge == "start", booking["room"], booking["id"])
        for booking in bookings
        for edge in ("start", "end")
    )
    inside, pairs = defaultdict(set), []
    for _, arrives, room, key in events:
        if arrives:
            pairs += [[key, other] for other in inside[room]]
        inside[room] ^= {key}
    return pairs[::-1]
