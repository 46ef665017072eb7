"""Commands about hours and money."""
from ..attendance.lateness import exceptions
from ..attendance.sessions import sessions_in
from ..attendance.sickness import absence
from ..core.money import show
from ..core.spans import day_span, week_span
from ..core.times import parse_day, show_length
from ..outputs.tables import as_text, csv_lines, words
from ..pay import accrual, payslips
from ..pay.agency import charges
from ..pay.expenses import claims


def timesheet(records, person, week):
    """A week's sessions, with their paid time."""
    person = records.person(person)
    for session in sessions_in(records, person, week_span(parse_day(week), person.zone)):
        yield words(session.span.show(person.zone), show_length(session.paid), "auto" if session.is_auto else "")


def late(records, site, day):
    """Who was late or absent."""
    site = records.site(site)
    for shift, delay in exceptions(records, site, day_span(parse_day(day), site.zone)):
        yield words(shift.id, shift.person.id, "absent" if delay is None else show_length(delay))


def sickness(records, site, day):
    """Absence scores on a day."""
    for person in records.people_at(records.site(site)):
        found = absence(records, person, parse_day(day))
        if found.days:
            yield words(person.id, f"{found.spells} spells", f"{found.days} days", found.score, found.action)


def payslip(records, person, week):
    """One person's pay for a week."""
    slip = payslips.payslip(records, records.person(person), parse_day(week))
    for earning in slip.earnings:
        yield words(earning.name, show_length(earning.minutes), show(earning.amount))
    for name, amount in slip.deductions:
        yield words(name, show(-amount))
    if slip.expenses:
        yield words("expenses", show(slip.expenses))
    yield words("net", show(slip.net))


def payroll(records, site, week):
    """The CSV file for the payroll bureau."""
    rows = [["id", "name", "gross", "expenses"]]
    for person in records.people_at(records.site(site)):
        if not person.agency:
            slip = payslips.payslip(records, person, parse_day(week))
            rows.append([as_text(person.id), as_text(person.name), show(slip.gross), show(slip.expenses)])
    return csv_lines(rows)


def balance(records, person, day):
    """Leave in hand at the end of a day."""
    found = accrual.balance(records, records.person(person), parse_day(day))
    for name in ("opening", "accrued", "taken", "left"):
        yield words(name, show_length(getattr(found, name)))


def agency(records, site, week):
    """What agencies should bill for a week."""
    site = records.site(site)
    for charge in charges(records, site, week_span(parse_day(week), site.zone)):
        yield words(charge.agency, charge.shift, show_length(charge.minutes), show(charge.amount))


def expenses(records, person):
    """All of a person's claims."""
    for expense, amount in claims(records, records.person(person)):
        yield words(expense.day, f"{expense.miles} miles" if expense.miles else "receipt", show(amount))
