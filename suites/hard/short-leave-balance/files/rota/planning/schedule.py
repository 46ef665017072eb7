"""Single shifts and those of patterns, together."""
from ..core.times import DAY
from ..records.store import of_person
from .patterns import expand


def in_order(shifts):
    return sorted(shifts, key=lambda shift: (shift.span, shift.id))


def shifts_until(records, person, moment):
    """All of a person's shifts that start before that moment."""
    shifts = of_person(records.shifts, person)
    for pattern in of_person(records.patterns, person):
        shifts.extend(expand(pattern, moment.date() + DAY))
    return in_order(shift for shift in shifts if shift.span.start < moment)


def shifts_starting(records, person, span):
    return [shift for shift in shifts_until(records, person, span.end) if shift.span.start in span]


def shifts_touching(records, person, span):
    return [shift for shift in shifts_until(records, person, span.end) if shift.span.overlaps(span)]


def site_shifts(records, site, span, select=shifts_starting):
    return in_order(shift for person in records.people_at(site) for shift in select(records, person, span))
