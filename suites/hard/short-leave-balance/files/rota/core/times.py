"""Reading, building and showing times. Every datetime in the program is aware."""
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from .errors import UsageError

MINUTE = timedelta(minutes=1)
HOUR = timedelta(hours=1)
DAY = timedelta(days=1)


def parse_day(text):
    try:
        return date.fromisoformat(text)
    except (TypeError, ValueError):
        raise UsageError(f"{text} is not a day such as 2030-10-21") from None


def parse_clock(text):
    try:
        return time.fromisoformat(text)
    except (TypeError, ValueError):
        raise UsageError(f"{text} is not a clock time such as 20:00") from None


def parse_instant(text, zone):
    """An instant, as the site sees it."""
    try:
        moment = datetime.fromisoformat(text)
    except (TypeError, ValueError):
        raise UsageError(f"{text} is not an instant such as 2030-10-21T08:00Z") from None
    if moment.tzinfo is None:
        raise UsageError(f"{text} has no offset")
    return moment.astimezone(zone)


def at_clock(day, clock, zone):
    return datetime.combine(day, clock, zone)


def midnight(day, zone):
    return at_clock(day, time(0), zone)


def monday_of(day):
    return day - timedelta(days=day.weekday())


def days_from(first, last):
    """Both ends are included."""
    for offset in range((last - first).days + 1):
        yield first + timedelta(days=offset)


def add_months(day, months):
    """The same day of a later month, or that month's last day."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    following = date(year + (month == 11), (month + 1) % 12 + 1, 1)
    return date(year, month + 1, min(day.day, (following - DAY).day))


def minutes(count):
    return timedelta(minutes=count)


def minutes_between(start, end):
    return (end - start) // MINUTE


def minute_of_day(moment):
    return moment.hour * 60 + moment.minute


def round_to(moment, step):
    """To the nearest multiple of `step` minutes past the hour."""
    if step <= 1:
        return moment
    past = (2 * moment.minute + step) // (2 * step) * step
    return moment.replace(minute=0) + minutes(past)


@lru_cache(maxsize=4096)
def stamp(moment, zone):
    """Long reports show the same few instants many times."""
    return moment.astimezone(zone).isoformat(" ", "minutes")


def show_length(count):
    sign = "-" if count < 0 else ""
    hours, rest = divmod(abs(count), 60)
    return f"{sign}{hours}h{rest:02d}"
