from datetime import datetime
from itertools import combinations


def moment(text):
    return datetime.fromisoformat(text)


def find_overlaps(bookings):
    ordered = sorted(bookings, key=lambda booking: moment(booking["start"]))
    return [
        (first["id"], second["id"])
        for first, second in combinations(ordered, 2)
        if first["room"] == second["room"] and moment(second["start"]) < moment(first["end"])
    ]
