"""Turns repeating patterns into shifts."""
from datetime import timedelta

from ..core.spans import Span
from ..core.times import DAY, at_clock, minutes
from ..records.models import Shift


def end_of(pattern, start):
    if pattern.minutes is not None:
        return start + minutes(pattern.minutes)
    end = start.replace(hour=pattern.end.hour, minute=pattern.end.minute)
    return end if pattern.end > pattern.start else end + DAY


def expand(pattern, last_day):
    """The pattern's shifts, up to those that start on that day."""
    if pattern.until:
        last_day = min(last_day, pattern.until)
    start = at_clock(pattern.first, pattern.start, pattern.person.zone)
    while start.date() <= last_day:
        if start.date() not in pattern.skip:
            yield Shift(f"{pattern.id}/{start.date()}", pattern.person, Span(start, end_of(pattern, start)))
        start += timedelta(days=pattern.every_days)
