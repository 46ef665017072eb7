"""The absence score, which weighs many short spells more than one long one."""
from dataclasses import dataclass
from datetime import timedelta

from ..core.times import DAY, days_from
from ..records.store import of_person

PERIOD = timedelta(weeks=52)
ACTIONS = [(400, "review"), (125, "meeting"), (50, "talk")]


@dataclass(frozen=True)
class Absence:
    spells: int
    days: int

    @property
    def score(self):
        return self.spells**2 * self.days

    @property
    def action(self):
        return next((action for least, action in ACTIONS if self.score >= least), None)


def sick_days(records, person, today):
    """Notes may overlap, as when a doctor's note follows one's own."""
    return {
        day
        for note in of_person(records.sickness, person)
        for day in days_from(note.first, note.last)
        if today - PERIOD < day <= today
    }


def absence(records, person, today):
    days = sick_days(records, person, today)
    return Absence(spells=sum(1 for day in days if day - DAY not in days), days=len(days))
