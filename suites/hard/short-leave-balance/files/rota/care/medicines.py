"""The medicines chart."""
from ..core.times import DAY, at_clock, minutes, minutes_between, show_length
from ..records.store import of_site


def charts(records, site):
    return sorted(of_site(records.prescriptions, site), key=lambda one: (one.resident, one.drug))


def due_doses(settings, prescription, day):
    """(moment, whether it was given)"""
    tolerance = minutes(settings.dose_tolerance)
    for due in sorted(at_clock(day, clock, prescription.site.zone) for clock in prescription.times):
        yield due, any(abs(dose - due) <= tolerance for dose in prescription.given)


def too_soon(prescription, dose, earlier):
    if not earlier:
        return None
    waited = minutes_between(earlier[-1], dose)
    return f"after {show_length(waited)}" if waited < prescription.gap else None


def too_many(prescription, dose, earlier):
    if prescription.most is None:
        return None
    since = at_clock(dose.date() - DAY, dose.time(), prescription.site.zone)
    count = 1 + sum(1 for other in earlier if other > since)
    return f"{count} in 24h" if count > prescription.most else None


def warnings(prescription, span):
    """(dose, text) for the doses that were given in the span."""
    doses = sorted(prescription.given)
    for index, dose in enumerate(doses):
        if dose not in span:
            continue
        for rule in (too_soon, too_many):
            text = rule(prescription, dose, doses[:index])
            if text:
                yield dose, text
