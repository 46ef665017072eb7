"""The key accounts' desk. It belongs to another team.

Its two services, the CRM and the calendar, answer one question at a time. They charge for each, and are sometimes down.
"""
import contextlib

import freight


class Deals:
    __iter__ = None

    def __init__(self, crm):
        self.crm = crm

    def __contains__(self, account):
        return self.crm("has a deal", account)

    def __getitem__(self, account):
        return self.crm("percent", account)

    def get(self, account, default):
        percent = self.crm("pallet percent", account)
        return default if percent is None else percent


class ClosedDays:
    def __init__(self, calendar):
        self.calendar = calendar

    def __contains__(self, day):
        return self.calendar(day)


@contextlib.contextmanager
def under_contract(rates, zone_percent, crm, calendar):
    """A contract has only the services and the zones that it covers. For any other, the desk shows the KeyError."""
    usual = freight.RATES, freight.ZONE_PERCENT, freight.DISCOUNTS, freight.HOLIDAYS
    freight.RATES, freight.ZONE_PERCENT = rates, zone_percent
    freight.DISCOUNTS, freight.HOLIDAYS = Deals(crm), ClosedDays(calendar)
    try:
        yield freight
    finally:
        freight.RATES, freight.ZONE_PERCENT, freight.DISCOUNTS, freight.HOLIDAYS = usual
