"""Builds Records from the data file. Sites and staff come first, since all else refers to them."""
import json

from ..attendance.terminals import read_terminal
from ..core import times
from ..core.errors import DataError
from ..core.settings import read_settings
from . import models
from .fields import Fields
from .store import Records

GRADES = ("carer", "senior", "nurse")


def load_file(path):
    try:
        with open(path, encoding="utf-8") as file:
            return load(json.load(file))
    except OSError as error:
        raise DataError(path, error.strerror) from None
    except json.JSONDecodeError as error:
        raise DataError(path, f"is not JSON: {error}") from None


def load(data):
    top = Fields("", data)
    records = Records(read_settings(top.typed("settings", dict, {})))
    for row in top.objects("sites"):
        add_unique(records.sites, row, "id", read_site(row))
    for row in top.objects("staff"):
        add_unique(records.staff, row, "id", read_person(records, row))
    for row in top.objects("rotations"):
        add_unique(records.rotations, row, "site", read_rotation(records, row))
    for name, read in LISTS.items():
        getattr(records, name).extend(read(records, row) for row in top.objects(name))
    for row in top.objects("terminals"):
        records.punches.extend(read_terminal(records, row))
    return records


def add_unique(table, row, field, value):
    key = row.text(field)
    if key in table:
        row.fail(field, f"{key} is used twice")
    table[key] = value


def read_site(row):
    return models.Site(
        id=row.text("id"),
        name=row.text("name", row.text("id")),
        zone=row.zone("zone"),
        minimum_staff=row.number("minimum_staff", 1),
        holidays=frozenset(row.each("holidays", times.parse_day)),
    )


def read_person(records, row):
    return models.Person(
        id=row.text("id"),
        name=row.text("name", row.text("id")),
        site=row.parsed("site", records.site),
        rate=row.number("rate"),
        grade=row.choice("grade", GRADES, "carer"),
        agency=row.text("agency", None),
        opening_leave=row.number("opening_leave", 0),
        pension=row.typed("pension", bool, False),
    )


def read_shift(records, row):
    person = row.parsed("staff", records.person)
    return models.Shift(row.text("id"), person, row.span(person.zone))


def read_pattern(records, row):
    pattern = models.Pattern(
        id=row.text("id"),
        person=row.parsed("staff", records.person),
        first=row.day("first"),
        until=row.day("until", None),
        skip=frozenset(row.each("skip", times.parse_day)),
        every_days=row.number("every_days", least=1),
        start=row.clock("start"),
        end=row.clock("end", None),
        minutes=row.number("minutes", None, least=1),
    )
    if (pattern.end is None) == (pattern.minutes is None):
        row.fail("end", "give either this or minutes")
    return pattern


def read_punch(records, row):
    person = row.parsed("staff", records.person)
    return models.Punch(person, row.choice("kind", ("in", "out")), row.instant("at", person.zone))


def read_leave(records, row):
    person = row.parsed("staff", records.person)
    leave = models.Leave(person, row.day("first"), row.day("last"), row.instant("asked", person.zone))
    if leave.last < leave.first:
        row.fail("last", "must not be before the first day")
    return leave


def read_offer(records, row):
    person = row.parsed("staff", records.person)
    return models.Offer(row.text("shift"), person, row.instant("at", person.zone))


def read_rotation(records, row):
    site = row.parsed("site", records.site)
    people = row.each("people", records.person)
    if not people:
        row.fail("people", "must name someone")
    overrides = tuple(
        models.Override(one.parsed("staff", records.person), one.span(site.zone)) for one in row.objects("overrides")
    )
    return models.Rotation(site, row.day("first"), row.clock("handover"), row.number("days", least=1), people, overrides)


def read_alert(records, row):
    site = row.parsed("site", records.site)
    raised, answered = row.instant("raised", site.zone), row.instant("answered", site.zone, None)
    if answered and answered < raised:
        row.fail("answered", "must not be before the alert was raised")
    return models.Alert(row.text("id"), site, raised, answered)


def read_round(records, row):
    site = row.parsed("site", records.site)
    return models.Round(
        resident=row.text("resident"),
        site=site,
        first=row.instant("first", site.zone),
        every=row.number("every", least=1),
        done=row.each("done", lambda text: times.parse_instant(text, site.zone)),
    )


def read_prescription(records, row):
    site = row.parsed("site", records.site)
    return models.Prescription(
        resident=row.text("resident"),
        site=site,
        drug=row.text("drug"),
        times=row.each("times", times.parse_clock),
        gap=row.number("gap", 0),
        most=row.number("most", None, least=1),
        # Both the nurse and the witness record each dose.
        given=frozenset(row.each("given", lambda text: times.parse_instant(text, site.zone))),
    )


def read_sickness(records, row):
    sickness = models.Sickness(row.parsed("staff", records.person), row.day("first"), row.day("last"))
    if sickness.last < sickness.first:
        row.fail("last", "must not be before the first day")
    return sickness


def read_certificate(records, row):
    return models.Certificate(row.parsed("staff", records.person), row.text("course"), row.day("passed"))


def read_expense(records, row):
    person = row.parsed("staff", records.person)
    return models.Expense(person, row.day("day"), row.number("miles", 0), row.number("amount", 0))


LISTS = {
    "shifts": read_shift,
    "patterns": read_pattern,
    "punches": read_punch,
    "leave": read_leave,
    "offers": read_offer,
    "alerts": read_alert,
    "rounds": read_round,
    "prescriptions": read_prescription,
    "sickness": read_sickness,
    "certificates": read_certificate,
    "expenses": read_expense,
}
