"""Shifts for a phone's calendar."""
from datetime import time
from functools import lru_cache

from ..core.times import at_clock

LINE_LENGTH = 75


@lru_cache(maxsize=None)
def offset_on(day, zone):
    return at_clock(day, time(12), zone).utcoffset()


def utc_text(moment, zone):
    return f"{moment.replace(tzinfo=None) - offset_on(moment.date(), zone):%Y%m%dT%H%M%S}Z"


def escape(text):
    for special in "\\;,":
        text = text.replace(special, "\\" + special)
    return text.replace("\n", "\\n")


def wrap(line):
    """A long line goes on in lines that start with a space."""
    yield line[:LINE_LENGTH]
    for start in range(LINE_LENGTH, len(line), LINE_LENGTH - 1):
        yield " " + line[start : start + LINE_LENGTH - 1]


def event(shift):
    site = shift.person.site
    return [
        "BEGIN:VEVENT",
        f"UID:{escape(shift.id)}",
        f"DTSTART:{utc_text(shift.span.start, site.zone)}",
        f"DTEND:{utc_text(shift.span.end, site.zone)}",
        f"SUMMARY:{escape(site.name)}",
        "END:VEVENT",
    ]


def calendar_lines(shifts):
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0"]
    for shift in shifts:
        lines += event(shift)
    lines.append("END:VCALENDAR")
    return [part for line in lines for part in wrap(line)]
