"""One person's punches from all sources, cleaned up."""
from ..core.times import minutes
from ..records.store import of_person


def distinct(punches):
    """The phone app sends a punch again if it gets no reply."""
    seen = set()
    for punch in punches:
        key = f"{punch.kind} {punch.at:%Y%m%d%H%M}"
        if key not in seen:
            seen.add(key)
            yield punch


def is_double(settings, earlier, punch):
    return earlier.kind == punch.kind and punch.at - earlier.at <= minutes(settings.double_punch)


def punches_of(records, person):
    """In order. Of two at one moment the `out` comes first, so that one session can follow another."""
    ordered = sorted(distinct(of_person(records.punches, person)), key=lambda punch: (punch.at, punch.kind == "in"))
    kept = []
    for punch in ordered:
        if not (kept and is_double(records.settings, kept[-1], punch)):
            kept.append(punch)
    return kept
