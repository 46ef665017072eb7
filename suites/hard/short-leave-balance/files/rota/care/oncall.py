"""Who is on call."""
from datetime import timedelta

from ..core.spans import Span, pieces
from ..core.times import at_clock


def handover(rotation, turn):
    """When a turn starts. The first is turn 0."""
    return at_clock(rotation.first, rotation.handover, rotation.site.zone) + timedelta(days=turn * rotation.days)


def turn_at(rotation, moment):
    seconds = moment.timestamp() - handover(rotation, 0).timestamp()
    return int(seconds // timedelta(days=rotation.days).total_seconds())


def on_call(rotation, moment):
    """None before the rotation begins."""
    overrides = [override for override in rotation.overrides if moment in override.span]
    if overrides:
        return max(overrides, key=lambda override: override.span.start).person
    turn = turn_at(rotation, moment)
    return rotation.people[turn % len(rotation.people)] if turn >= 0 else None


def duties(rotation, span):
    """(span, person) in order, with one entry for as long as the person stays the same."""
    turns = range(turn_at(rotation, span.start), turn_at(rotation, span.end) + 2)
    cuts = [handover(rotation, turn) for turn in turns]
    cuts += [edge for override in rotation.overrides for edge in (override.span.start, override.span.end)]
    found = []
    for piece in pieces(span, cuts):
        person = on_call(rotation, piece.start)
        if found and found[-1][1] is person:
            piece = Span(found.pop()[0].start, piece.end)
        found.append((piece, person))
    return [(piece, person) for piece, person in found if person]


def minutes_on_call(records, person, span):
    return sum(
        piece.minutes
        for rotation in records.rotations.values()
        for piece, holder in duties(rotation, span)
        if holder is person
    )
