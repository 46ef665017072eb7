"""What agencies should bill, to check their invoices against."""
from dataclasses import dataclass

from ..core.money import for_minutes
from ..planning.schedule import site_shifts

QUARTER = 15


@dataclass(frozen=True)
class Charge:
    agency: str
    shift: str
    minutes: int
    amount: int


def quarters(span):
    length = span.end.replace(tzinfo=None) - span.start.replace(tzinfo=None)
    return -(-int(length.total_seconds()) // (QUARTER * 60))


def charges(records, site, week):
    for shift in site_shifts(records, site, week):
        if shift.person.agency:
            billed = max(quarters(shift.span) * QUARTER, records.settings.agency_minimum)
            yield Charge(shift.person.agency, shift.id, billed, for_minutes(billed, shift.person.rate))
