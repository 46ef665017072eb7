"""Welfare rounds: looking in on a resident at fixed intervals."""
from bisect import bisect_left

from ..core.times import minutes


def due_times(plan, span):
    step = minutes(plan.every)
    skipped = max(0, -((plan.first - span.start) // step))
    moment = plan.first + skipped * step
    while moment < span.end:
        yield moment
        moment += step


def visit_for(settings, visits, due):
    """The first visit that meets the round, from visits in order."""
    tolerance = minutes(settings.round_tolerance)
    index = bisect_left(visits, due - tolerance)
    if index < len(visits) and visits[index] <= due + tolerance:
        return visits[index]
    return None


def outcomes(settings, plan, span):
    visits = sorted(plan.done, key=lambda visit: visit.timetuple()[:5])
    for due in due_times(plan, span):
        yield due, visit_for(settings, visits, due)
