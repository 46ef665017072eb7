"""Stretches of time. A span includes its start and not its end."""
from dataclasses import dataclass
from datetime import datetime, timedelta

from .times import DAY, midnight, minutes_between, monday_of, stamp


@dataclass(frozen=True, order=True)
class Span:
    start: datetime
    end: datetime

    @property
    def minutes(self):
        return minutes_between(self.start, self.end)

    def __contains__(self, moment):
        return self.start <= moment < self.end

    def overlaps(self, other):
        return self.start < other.end and other.start < self.end

    def clip(self, other):
        """The part that both have, or None."""
        if not self.overlaps(other):
            return None
        return Span(max(self.start, other.start), min(self.end, other.end))

    def shared_minutes(self, other):
        shared = self.clip(other)
        return shared.minutes if shared else 0

    def show(self, zone):
        return f"{stamp(self.start, zone)} to {stamp(self.end, zone)}"


def day_span(day, zone):
    start = midnight(day, zone)
    return Span(start, start + DAY)


def week_span(day, zone):
    start = midnight(monday_of(day), zone)
    return Span(start, start + timedelta(weeks=1))


def merge(spans):
    """The fewest spans that cover the same time, in order."""
    merged = []
    for span in sorted(spans):
        if merged and span.start <= merged[-1].end:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def pieces(whole, cuts):
    """The span, cut at each of those moments that lies inside it."""
    edges = sorted({whole.start, whole.end, *(cut for cut in cuts if cut in whole)})
    return [Span(start, end) for start, end in zip(edges, edges[1:])]


def total_minutes(spans, within):
    return sum(span.shared_minutes(within) for span in merge(spans))
