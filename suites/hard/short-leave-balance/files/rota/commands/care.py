"""Commands about the care of residents."""
from ..care import alerts, medicines
from ..care import oncall as rotations
from ..care.rounds import outcomes
from ..care.training import courses
from ..core.spans import day_span, week_span
from ..core.times import parse_day, parse_instant, stamp
from ..outputs.activity import log_lines
from ..outputs.tables import words
from ..records.store import of_site


def name_of(person):
    return person.id if person else "nobody"


def oncall(records, site, instant):
    """Who is on call at an instant."""
    site = records.site(site)
    yield name_of(rotations.on_call(records.rotation(site), parse_instant(instant, site.zone)))


def duties(records, site, week):
    """A week's on-call duties."""
    site = records.site(site)
    for span, person in rotations.duties(records.rotation(site), week_span(parse_day(week), site.zone)):
        yield words(person.id, span.show(site.zone))


def pages(records, site, day):
    """The pages for a day's alerts."""
    site = records.site(site)
    for alert in alerts.alerts_in(records, site, day_span(parse_day(day), site.zone)):
        for moment, person in alerts.pages(records, alert):
            yield words(alert.id, stamp(moment, site.zone), name_of(person))


def responses(records, site, week):
    """How many minutes the answers to alerts took."""
    site = records.site(site)
    raised = alerts.alerts_in(records, site, week_span(parse_day(week), site.zone))
    for alert in raised:
        taken = alerts.response_minutes(alert)
        yield words(alert.id, "open" if taken is None else taken)
    typical = alerts.typical_response(raised)
    if typical is not None:
        yield words("median", f"{typical:g}")


def rounds(records, site, day):
    """The welfare rounds that were due on a day."""
    site = records.site(site)
    span = day_span(parse_day(day), site.zone)
    for plan in of_site(records.rounds, site):
        for due, visit in outcomes(records.settings, plan, span):
            yield words(plan.resident, stamp(due, site.zone), "met" if visit else "missed")


def doses(records, site, day):
    """The doses that were due on a day."""
    site = records.site(site)
    for chart in medicines.charts(records, site):
        for due, was_given in medicines.due_doses(records.settings, chart, parse_day(day)):
            yield words(chart.resident, chart.drug, stamp(due, site.zone), "given" if was_given else "missed")


def warnings(records, site, day):
    """Doses that were given too soon or too often."""
    site = records.site(site)
    for chart in medicines.charts(records, site):
        for dose, text in medicines.warnings(chart, day_span(parse_day(day), site.zone)):
            yield words(chart.resident, chart.drug, stamp(dose, site.zone), text)


def activity(records, site, day):
    """Everything that was recorded on a day."""
    site = records.site(site)
    return log_lines(records, site, day_span(parse_day(day), site.zone))


def training(records, person, day):
    """The standing of the courses that someone needs."""
    for course, standing, expires in courses(records, records.person(person), parse_day(day)):
        yield words(course, standing, expires)
