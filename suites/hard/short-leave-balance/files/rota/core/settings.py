"""The figures of docs/rules.md. Lengths are in minutes unless their name says otherwise."""
from dataclasses import dataclass, fields, replace

from .errors import DataError


@dataclass(frozen=True)
class Settings:
    double_punch: int = 2
    longest_session: int = 16 * 60
    auto_close: int = 8 * 60
    rounding: int = 5
    break_after: int = 6 * 60
    break_length: int = 30
    grace: int = 5
    early_arrival: int = 2 * 60

    least_rest: int = 11 * 60
    most_in_24_hours: int = 13 * 60
    swap_notice: int = 48 * 60
    leave_notice_days: int = 14
    leave_day: int = 450

    night_percent: int = 25
    weekend_percent: int = 20
    holiday_percent: int = 100
    overtime_percent: int = 50
    overtime_after: int = 40 * 60
    accrual_per_10000: int = 1207
    agency_minimum: int = 4 * 60
    standby_rate: int = 150

    page_every: int = 15
    most_pages: int = 4
    round_tolerance: int = 20
    dose_tolerance: int = 60
    reminder_lead: int = 3 * 60


def read_settings(given):
    known = {field.name for field in fields(Settings)}
    for name, value in given.items():
        if name not in known:
            raise DataError(f"settings.{name}", "is not a setting")
        if type(value) is not int or value < 0:
            raise DataError(f"settings.{name}", "must be a whole number, 0 or more")
    return replace(Settings(), **given)
