"""Commands about the rota."""
from ..core.spans import week_span
from ..core.times import parse_day, show_length, stamp
from ..outputs import ical
from ..outputs.reminders import reminders as reminders_of
from ..outputs.tables import aligned, words
from ..planning import cover as covering
from ..planning import leave as leaves
from ..planning import schedule, swaps
from ..planning.limits import breaches


def rota(records, site, week):
    """The shifts that start in a week."""
    site = records.site(site)
    for shift in schedule.site_shifts(records, site, week_span(parse_day(week), site.zone)):
        yield words(shift.id, shift.person.id, shift.span.show(site.zone), show_length(shift.span.minutes))


def limits(records, person, week):
    """Breaches of the working-time limits."""
    person = records.person(person)
    for breach in breaches(records, person, week_span(parse_day(week), person.zone)):
        yield words(breach.shift, breach.rule, breach.detail)


def cover(records, site, day):
    """People on shift, hour by hour."""
    site = records.site(site)
    for hour, count in covering.hourly_cover(records, site, parse_day(day)):
        yield words(stamp(hour.start, site.zone), count)


def gaps(records, site, day):
    """When a site is short of staff."""
    site = records.site(site)
    for gap in covering.gaps(records, site, parse_day(day)):
        yield words(gap.show(site.zone), show_length(gap.minutes))


def swap(records, shift):
    """What became of each offer for a shift."""
    for offer, outcome in swaps.decide(records, records.shift(shift)):
        yield words(offer.person.id, outcome)


def leave(records, person):
    """Booked leave, and the shifts that clash with it."""
    for booking in leaves.booked(records, records.person(person)):
        yield words(
            booking.first,
            f"{leaves.days_of(booking)}d",
            "late" if leaves.is_late(records.settings, booking) else "",
            *(shift.id for shift in leaves.clashes(records, booking)),
        )


def reminders(records, person, week):
    """When each shift's reminders go out."""
    person = records.person(person)
    for shift in schedule.shifts_starting(records, person, week_span(parse_day(week), person.zone)):
        for moment in reminders_of(records.settings, shift):
            yield words(shift.id, stamp(moment, person.zone))


def calendar(records, person, week):
    """A week's shifts as iCalendar."""
    person = records.person(person)
    return ical.calendar_lines(schedule.shifts_starting(records, person, week_span(parse_day(week), person.zone)))


def staff(records, site):
    """Who works at a site."""
    people = records.people_at(records.site(site))
    return aligned([person.id, person.name, person.grade, person.agency or ""] for person in people)
