"""Who takes over a shift that was put up for a swap."""
from ..core.times import minutes
from .schedule import shifts_touching


def objection(records, shift, offer):
    if offer.person is shift.person:
        return "own shift"
    if offer.at > shift.span.start - minutes(records.settings.swap_notice):
        return "too late"
    if shifts_touching(records, offer.person, shift.span):
        return "busy"
    return None


def decide(records, shift):
    """(offer, outcome) for each offer, from first to last."""
    offers = [offer for offer in records.offers if offer.shift == shift.id]
    is_taken = False
    for offer in sorted(offers, key=lambda offer: offer.at):
        reason = objection(records, shift, offer)
        if reason:
            yield offer, reason
        elif is_taken:
            yield offer, "taken"
        else:
            is_taken = True
            yield offer, "accepted"
