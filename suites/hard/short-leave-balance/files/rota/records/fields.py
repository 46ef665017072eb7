"""Typed access to one object of the data file, with errors that say where the fault is."""
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from ..core import times
from ..core.errors import DataError, NotFound, UsageError
from ..core.spans import Span

REQUIRED = object()


class Fields:
    def __init__(self, place, values):
        if not isinstance(values, dict):
            raise DataError(place or "the file", "must be an object")
        self.place = place
        self.values = values

    def path(self, name):
        return f"{self.place}.{name}" if self.place else name

    def fail(self, name, problem):
        raise DataError(self.path(name), problem)

    def typed(self, name, kind, default=REQUIRED):
        value = self.values.get(name)
        if value is None:
            if default is REQUIRED:
                self.fail(name, "is missing")
            return default
        if type(value) is not kind:
            self.fail(name, f"must be of type {kind.__name__}")
        return value

    def text(self, name, default=REQUIRED):
        return self.typed(name, str, default)

    def number(self, name, default=REQUIRED, least=0):
        value = self.typed(name, int, default)
        if value is not None and value < least:
            self.fail(name, f"must be at least {least}")
        return value

    def choice(self, name, choices, default=REQUIRED):
        value = self.text(name, default)
        if value not in choices:
            self.fail(name, f"must be one of {', '.join(choices)}")
        return value

    def convert(self, name, parse, value):
        try:
            return parse(value)
        except (UsageError, NotFound) as error:
            self.fail(name, str(error))

    def parsed(self, name, parse, default=REQUIRED):
        value = self.text(name, default)
        return None if value is None else self.convert(name, parse, value)

    def each(self, name, parse):
        return tuple(self.convert(name, parse, value) for value in self.typed(name, list, []))

    def day(self, name, default=REQUIRED):
        return self.parsed(name, times.parse_day, default)

    def clock(self, name, default=REQUIRED):
        return self.parsed(name, times.parse_clock, default)

    def instant(self, name, zone, default=REQUIRED):
        return self.parsed(name, lambda text: times.parse_instant(text, zone), default)

    def span(self, zone):
        start, end = self.instant("start", zone), self.instant("end", zone)
        if end <= start:
            self.fail("end", "must be after the start")
        return Span(start, end)

    def zone(self, name):
        try:
            return ZoneInfo(self.text(name))
        except (ZoneInfoNotFoundError, ValueError):
            self.fail(name, "is not a time zone")

    def objects(self, name):
        values = self.typed(name, list, [])
        return [Fields(f"{self.path(name)}[{index}]", value) for index, value in enumerate(values)]
