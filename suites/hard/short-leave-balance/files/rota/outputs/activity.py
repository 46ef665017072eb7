"""The log of a day that inspectors ask for."""
from ..attendance.punches import punches_of
from ..core.times import stamp
from ..records.store import of_site


def events(records, site):
    for person in records.people_at(site):
        for punch in punches_of(records, person):
            yield punch.at, f"{person.id} {punch.kind}"
    for alert in of_site(records.alerts, site):
        yield alert.raised, f"{alert.id} raised"
        if alert.answered:
            yield alert.answered, f"{alert.id} answered"
    for plan in of_site(records.rounds, site):
        for visit in plan.done:
            yield visit, f"{plan.resident} visited"


def log_lines(records, site, span):
    """Events of one minute are in alphabetical order."""
    return sorted(f"{stamp(moment, site.zone)} {text}" for moment, text in events(records, site) if moment in span)
