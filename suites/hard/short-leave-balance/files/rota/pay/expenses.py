"""Mileage and receipts, which are paid back without deductions."""
from ..core.times import monday_of
from ..records.store import of_person

FULL_RATE = 45
REDUCED_RATE = 25
FULL_RATE_MILES = 10000


def mileage(miles, driven_before):
    full = max(0, min(miles, FULL_RATE_MILES - driven_before))
    return full * FULL_RATE + (miles - full) * REDUCED_RATE


def claims(records, person):
    """(expense, amount) by day. The miles at the full rate start again each year."""
    driven = {}
    for expense in sorted(of_person(records.expenses, person), key=lambda expense: expense.day):
        before = driven.get(expense.day.year, 0)
        driven[expense.day.year] = before + expense.miles
        yield expense, expense.amount + mileage(expense.miles, before)


def owed_for_week(records, person, day):
    return sum(amount for expense, amount in claims(records, person) if monday_of(expense.day) == monday_of(day))
