"""The logs of the wall terminals, which know the clock time and no offset."""
import re

from ..core.times import at_clock, parse_clock, parse_day
from ..records.models import Punch

LINE = re.compile(r"(\d{4}-\d\d-\d\d) (\d\d:\d\d) (\S+) (in|out)")


def read_terminal(records, row):
    site = row.parsed("site", records.site)
    previous = None
    for number, line in enumerate(row.typed("lines", list, [])):
        place = f"lines[{number}]"
        match = LINE.fullmatch(str(line).strip())
        if not match:
            row.fail(place, "is not a day, a clock time, a person and in or out")
        day = row.convert(place, parse_day, match[1])
        clock = row.convert(place, parse_clock, match[2])
        moment = at_clock(day, clock, site.zone)
        if previous and moment < previous:
            moment = moment.replace(fold=1)
        previous = moment
        person = row.convert(place, records.person, match[3])
        yield Punch(person, match[4], moment.astimezone(person.zone))
