"""The minutes of a session that earn more."""
from ..core.spans import Span, day_span
from ..core.times import DAY, midnight, minute_of_day, monday_of

NIGHT_START = 22 * 60
NIGHT_END = 6 * 60


def night_minutes(span, site):
    first = minute_of_day(span.start)
    clock = ((first + offset) % 1440 for offset in range(span.minutes))
    return sum(1 for minute in clock if minute >= NIGHT_START or minute < NIGHT_END)


def weekend_minutes(span, site):
    saturday = midnight(monday_of(span.start.date()) + 5 * DAY, site.zone)
    return span.shared_minutes(Span(saturday, saturday + 2 * DAY))


def holiday_minutes(span, site):
    return sum(span.shared_minutes(day_span(day, site.zone)) for day in site.holidays)


def premiums(settings):
    """(name, percent, what counts its minutes)"""
    return [
        ("night", settings.night_percent, night_minutes),
        ("weekend", settings.weekend_percent, weekend_minutes),
        ("holiday", settings.holiday_percent, holiday_minutes),
    ]
