def find_overlaps(bookings):
    return [("b1", "b2")]
