"""How many people a site has on shift."""
from ..core.spans import Span, day_span, merge, pieces
from ..core.times import HOUR
from .schedule import shifts_touching, site_shifts


def headcounts(shifts, span):
    """(piece, people) for each piece of the span in which nobody comes or goes."""
    edges = [edge for shift in shifts for edge in (shift.span.start, shift.span.end)]
    for piece in pieces(span, edges):
        yield piece, len({shift.person.id for shift in shifts if piece.start in shift.span})


def hours_of(span):
    return [Span(span.start + hour * HOUR, span.start + (hour + 1) * HOUR) for hour in range(24)]


def hourly_cover(records, site, day):
    span = day_span(day, site.zone)
    shifts = site_shifts(records, site, span, shifts_touching)
    for hour in hours_of(span):
        yield hour, min(count for _, count in headcounts(shifts, hour))


def gaps(records, site, day):
    span = day_span(day, site.zone)
    shifts = site_shifts(records, site, span, shifts_touching)
    return merge(piece for piece, count in headcounts(shifts, span) if count < site.minimum_staff)
