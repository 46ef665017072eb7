"""Weekly estimates. The payroll bureau works out the final figures."""
from ..core.money import banded, percent_of

TAX_BANDS = [(0, 0), (24200, 20), (96700, 40)]
INSURANCE_BANDS = [(0, 0), (24200, 8), (96700, 2)]
PENSION_FROM = 12000
PENSION_PERCENT = 5


def pension(person, gross):
    if not person.pension:
        return 0
    return percent_of(max(0, gross - PENSION_FROM), PENSION_PERCENT)


def deductions(person, gross):
    """(name, amount) for each that is not zero. An agency makes its own."""
    if person.agency:
        return []
    saved = pension(person, gross)
    amounts = [
        ("pension", saved),
        ("tax", banded(gross - saved, TAX_BANDS)),
        ("insurance", banded(gross, INSURANCE_BANDS)),
    ]
    return [(name, amount) for name, amount in amounts if amount]
