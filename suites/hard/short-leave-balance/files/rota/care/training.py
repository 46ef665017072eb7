"""Courses that staff must keep up."""
from datetime import timedelta

from ..core.times import add_months
from ..records.store import of_person

VALID_MONTHS = {"first-aid": 36, "moving": 12, "safeguarding": 24, "medicines": 12}
NEEDED = {
    "carer": ("first-aid", "moving"),
    "senior": ("first-aid", "moving", "safeguarding"),
    "nurse": ("first-aid", "safeguarding", "medicines"),
}
WARNING = timedelta(days=30)


def expiry(records, person, course, today):
    """The first day on which the latest pass no longer counts."""
    passes = [
        certificate.passed
        for certificate in of_person(records.certificates, person)
        if certificate.course == course and certificate.passed <= today
    ]
    return add_months(max(passes), VALID_MONTHS[course]) if passes else None


def standing(expires, today):
    if expires is None:
        return "missing"
    if expires <= today:
        return "expired"
    return "due" if expires - today <= WARNING else "valid"


def courses(records, person, today):
    for course in NEEDED[person.grade]:
        expires = expiry(records, person, course, today)
        yield course, standing(expires, today), expires
