"""One class for each list of docs/data.md."""
from dataclasses import dataclass
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from ..core.spans import Span


@dataclass(frozen=True)
class Site:
    id: str
    name: str
    zone: ZoneInfo
    minimum_staff: int
    holidays: frozenset


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    site: Site
    rate: int
    grade: str
    agency: str | None
    opening_leave: int
    pension: bool

    @property
    def zone(self):
        return self.site.zone


@dataclass(frozen=True)
class Shift:
    id: str
    person: Person
    span: Span


@dataclass(frozen=True)
class Pattern:
    id: str
    person: Person
    first: date
    until: date | None
    skip: frozenset
    every_days: int
    start: time
    end: time | None
    minutes: int | None


@dataclass(frozen=True)
class Punch:
    person: Person
    kind: str
    at: datetime


@dataclass(frozen=True)
class Leave:
    person: Person
    first: date
    last: date
    asked: datetime


@dataclass(frozen=True)
class Offer:
    shift: str
    person: Person
    at: datetime


@dataclass(frozen=True)
class Override:
    person: Person
    span: Span


@dataclass(frozen=True)
class Rotation:
    site: Site
    first: date
    handover: time
    days: int
    people: tuple
    overrides: tuple


@dataclass(frozen=True)
class Alert:
    id: str
    site: Site
    raised: datetime
    answered: datetime | None


@dataclass(frozen=True)
class Round:
    resident: str
    site: Site
    first: datetime
    every: int
    done: tuple


@dataclass(frozen=True)
class Prescription:
    resident: str
    site: Site
    drug: str
    times: tuple
    gap: int
    most: int | None
    given: frozenset


@dataclass(frozen=True)
class Sickness:
    person: Person
    first: date
    last: date


@dataclass(frozen=True)
class Certificate:
    person: Person
    course: str
    passed: date


@dataclass(frozen=True)
class Expense:
    person: Person
    day: date
    miles: int
    amount: int
