"""One person's pay for one week."""
from dataclasses import dataclass

from ..attendance.sessions import sessions_in
from ..care.oncall import minutes_on_call
from ..core.money import for_minutes
from ..core.spans import week_span
from .deductions import deductions
from .expenses import owed_for_week
from .premiums import premiums


@dataclass(frozen=True)
class Earning:
    name: str
    minutes: int
    amount: int


@dataclass(frozen=True)
class Payslip:
    earnings: list
    deductions: list
    expenses: int

    @property
    def gross(self):
        return sum(earning.amount for earning in self.earnings)

    @property
    def net(self):
        return self.gross - sum(amount for _, amount in self.deductions) + self.expenses


def earnings(records, person, week):
    settings = records.settings
    sessions = sessions_in(records, person, week)
    paid = sum(session.paid for session in sessions)
    yield Earning("basic", paid, for_minutes(paid, person.rate))
    for name, percent, count in premiums(settings):
        earned = sum(count(session.span, person.site) for session in sessions)
        yield Earning(name, earned, for_minutes(earned, person.rate, percent))
    overtime = max(0, paid - settings.overtime_after)
    yield Earning("overtime", overtime, for_minutes(overtime, person.rate, settings.overtime_percent))
    standby = minutes_on_call(records, person, week)
    yield Earning("standby", standby, for_minutes(standby, settings.standby_rate))


def payslip(records, person, day):
    earned = [one for one in earnings(records, person, week_span(day, person.zone)) if one.minutes]
    gross = sum(one.amount for one in earned)
    return Payslip(earned, deductions(person, gross), owed_for_week(records, person, day))
