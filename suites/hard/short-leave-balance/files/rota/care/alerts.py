"""Call-bell alerts that nobody on the floor took."""
from statistics import median

from ..core.times import minutes
from ..records.store import of_site
from .oncall import on_call


def alerts_in(records, site, span):
    alerts = [alert for alert in of_site(records.alerts, site) if alert.raised in span]
    return sorted(alerts, key=lambda alert: (alert.raised, alert.id))


def pages(records, alert):
    """(moment, person). The first page goes out even if the answer comes in the same minute."""
    rotation = records.rotation(alert.site)
    moment = alert.raised
    for _ in range(records.settings.most_pages):
        yield moment, on_call(rotation, moment)
        moment += minutes(records.settings.page_every)
        if alert.answered and alert.answered <= moment:
            return


def response_minutes(alert):
    if alert.answered is None:
        return None
    return int((alert.answered - alert.raised).total_seconds()) // 60


def typical_response(alerts):
    answered = [response_minutes(alert) for alert in alerts if alert.answered]
    return median(answered) if answered else None
