"""Working-time limits."""
from dataclasses import dataclass

from ..core.spans import Span, total_minutes
from ..core.times import DAY, minutes_between, show_length
from .schedule import shifts_until


@dataclass(frozen=True)
class Breach:
    shift: str
    rule: str
    detail: str


def against_earlier(settings, shift, earlier):
    if not earlier:
        return
    last = max(earlier, key=lambda other: other.span.end)
    if last.span.overlaps(shift.span):
        yield Breach(shift.id, "overlap", last.id)
        return
    rest = minutes_between(last.span.end, shift.span.start)
    if rest < settings.least_rest:
        yield Breach(shift.id, "rest", show_length(rest))


def against_load(settings, shift, shifts):
    window = Span(shift.span.start, shift.span.start + DAY)
    load = total_minutes([other.span for other in shifts], window)
    if load > settings.most_in_24_hours:
        yield Breach(shift.id, "load", show_length(load))


def breaches(records, person, week):
    """Those of the shifts that start in the week. Shifts around it count towards them."""
    shifts = shifts_until(records, person, week.end + 2 * DAY)
    for index, shift in enumerate(shifts):
        if shift.span.start in week:
            yield from against_earlier(records.settings, shift, shifts[:index])
            yield from against_load(records.settings, shift, shifts)
