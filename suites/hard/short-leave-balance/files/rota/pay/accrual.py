"""The leave that work earns."""
from collections import Counter
from dataclasses import dataclass

from ..attendance.sessions import sessions_of
from ..core.money import divide
from ..core.times import monday_of
from ..planning.leave import minutes_taken


@dataclass(frozen=True)
class Balance:
    opening: int
    accrued: int
    taken: int

    @property
    def left(self):
        return self.opening + self.accrued - self.taken


def paid_by_week(records, person, until):
    weeks = Counter()
    for session in sessions_of(records, person):
        day = session.span.start.date()
        if day <= until:
            weeks[monday_of(day)] += session.paid
    return weeks


def balance(records, person, until):
    share = 0 if person.agency else records.settings.accrual_per_10000
    accrued = sum(divide(paid * share, 10000) for paid in paid_by_week(records, person, until).values())
    return Balance(person.opening_leave, accrued, minutes_taken(records, person, until))
