"""Amounts are whole pence or cents. Each line of a report is rounded once, with halves going up."""


def divide(numerator, denominator):
    """Integer division to the nearest whole number."""
    if numerator < 0:
        return -divide(-numerator, denominator)
    return (2 * numerator + denominator) // (2 * denominator)


def for_minutes(minutes, hourly_rate, percent=100):
    return divide(minutes * hourly_rate * percent, 60 * 100)


def percent_of(amount, percent):
    return divide(amount * percent, 100)


def banded(amount, bands):
    """The sum over (lower bound, percent) bands of the part of the amount in each."""
    total = 0
    uppers = [lower for lower, _ in bands[1:]] + [None]
    for (lower, percent), upper in zip(bands, uppers):
        top = amount if upper is None else min(amount, upper)
        total += max(0, top - lower) * percent
    return divide(total, 100)


def show(amount):
    sign = "-" if amount < 0 else ""
    whole, cents = divmod(abs(amount), 100)
    return f"{sign}{whole}.{cents:02d}"
