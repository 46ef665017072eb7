"""Compares punches with the rota."""
from ..core.spans import Span
from ..core.times import minute_of_day, minutes
from ..planning.schedule import site_shifts
from .punches import punches_of


def arrival(records, shift):
    window = Span(shift.span.start - minutes(records.settings.early_arrival), shift.span.end)
    for punch in punches_of(records, shift.person):
        if punch.kind == "in" and punch.at in window:
            return punch.at
    return None


def delay(shift, arrived):
    """Negative for someone who is early."""
    days = arrived.toordinal() - shift.span.start.toordinal()
    return days * 1440 + minute_of_day(arrived) - minute_of_day(shift.span.start)


def exceptions(records, site, span):
    """(shift, minutes late), with None for someone who did not come."""
    for shift in site_shifts(records, site, span):
        arrived = arrival(records, shift)
        if arrived is None:
            yield shift, None
        elif delay(shift, arrived) > records.settings.grace:
            yield shift, delay(shift, arrived)
