"""Pairs punches into sessions of work."""
from dataclasses import dataclass

from ..core.spans import Span
from ..core.times import minutes, round_to
from .punches import punches_of


@dataclass(frozen=True)
class Session:
    span: Span
    is_auto: bool
    unpaid: int

    @property
    def paid(self):
        return self.span.minutes - self.unpaid


def closing(settings, punch, following):
    """When the session that this punch opens ends, and whether that had to be assumed."""
    if following and following.kind == "out" and following.at <= punch.at + minutes(settings.longest_session):
        return following.at, False
    end = punch.at + minutes(settings.auto_close)
    if following and following.kind == "in":
        end = min(end, following.at)
    return end, True


def sessions_of(records, person):
    settings = records.settings
    punches = punches_of(records, person)
    for punch, following in zip(punches, [*punches[1:], None]):
        if punch.kind != "in":
            continue
        end, is_auto = closing(settings, punch, following)
        span = Span(round_to(punch.at, settings.rounding), round_to(end, settings.rounding))
        if span.minutes > 0:
            unpaid = settings.break_length if span.minutes > settings.break_after else 0
            yield Session(span, is_auto, unpaid)


def sessions_in(records, person, span):
    return [session for session in sessions_of(records, person) if session.span.start in span]
