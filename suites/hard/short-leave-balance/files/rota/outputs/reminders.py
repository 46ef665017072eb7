"""When the text messages about a shift go out."""
from datetime import time

from ..core.times import DAY, minute_of_day, minutes

EVENING = time(18)
QUIET_FROM = time(23)
QUIET_UNTIL = time(6)
BEFORE_QUIET = time(22, 30)


def evening_before(shift):
    start = shift.span.start
    return start - minutes(minute_of_day(start)) - DAY + minutes(minute_of_day(EVENING))


def last_call(settings, shift):
    moment = shift.span.start - minutes(settings.reminder_lead)
    if QUIET_UNTIL <= moment.time() < QUIET_FROM:
        return moment
    if moment.time() < QUIET_UNTIL:
        moment -= DAY
    return moment.replace(hour=BEFORE_QUIET.hour, minute=BEFORE_QUIET.minute)


def reminders(settings, shift):
    return sorted([evening_before(shift), last_call(settings, shift)])
