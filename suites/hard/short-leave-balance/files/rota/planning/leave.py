"""Booked leave."""
from datetime import timedelta

from ..core.spans import Span
from ..core.times import DAY, midnight
from ..records.store import of_person
from .schedule import shifts_touching

SECONDS_A_DAY = 24 * 60 * 60


def span_of(leave):
    zone = leave.person.zone
    return Span(midnight(leave.first, zone), midnight(leave.last + DAY, zone))


def days_of(leave):
    span = span_of(leave)
    return int(span.end.timestamp() - span.start.timestamp()) // SECONDS_A_DAY


def is_late(settings, leave):
    return leave.asked > span_of(leave).start - timedelta(days=settings.leave_notice_days)


def booked(records, person):
    return sorted(of_person(records.leave, person), key=lambda leave: leave.first)


def clashes(records, leave):
    """Shifts that still need someone else."""
    return shifts_touching(records, leave.person, span_of(leave))


def minutes_taken(records, person, until):
    """Leave counts in full from its first day."""
    days = sum(days_of(leave) for leave in booked(records, person) if leave.first <= until)
    return days * records.settings.leave_day
