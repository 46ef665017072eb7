"""Which promotions are open to an order, and what became of its codes."""
from datetime import date, datetime, timedelta, timezone

STATUSES = ["applied", "outbid", "no_effect", "used_up", "not_eligible", "inactive"]


def code_of(text):
    return "".join(text.split()).replace("-", "").casefold()


def minutes_of(text):
    hours, minutes = text.split(":")
    return int(hours) * 60 + int(minutes)


def is_active(shop, order, promotion):
    if not promotion.keys() & {"from", "until", "weekdays", "hours"}:
        return True
    placed = datetime.fromisoformat(order["placed_at"])
    if placed.tzinfo is not None:
        placed = placed.astimezone(timezone.utc)
    local = placed + timedelta(minutes=shop["utc_offset_minutes"])
    day, time = local.date(), local.hour * 60 + local.minute
    if "hours" in promotion:
        start, end = map(minutes_of, promotion["hours"])
        if start < end:
            if not start <= time < end:
                return False
        elif time < end:
            day -= timedelta(days=1)
        elif time < start:
            return False
    return (
        ("from" not in promotion or date.fromisoformat(promotion["from"]) <= day)
        and ("until" not in promotion or day <= date.fromisoformat(promotion["until"]))
        and ("weekdays" not in promotion or day.isoweekday() in promotion["weekdays"])
    )


def obstacle(shop, order, promotion):
    """The status for the first of the time, customer and uses tests that fails, if any does."""
    customer = order["customer"]
    if not is_active(shop, order, promotion):
        return "inactive"
    if "groups" in promotion and set(promotion["groups"]).isdisjoint(customer.get("groups", [])):
        return "not_eligible"
    if "max_uses" in promotion and customer.get("uses", {}).get(promotion["id"], 0) >= promotion["max_uses"]:
        return "used_up"
    return None


def open_promotions(shop, order):
    codes = {code_of(text) for text in order.get("codes", [])}
    return [
        promotion
        for promotion in shop.get("promotions", [])
        if ("code" not in promotion or code_of(promotion["code"]) in codes) and not obstacle(shop, order, promotion)
    ]


def code_statuses(shop, order, applied, works_by_itself):
    def status(promotion):
        if promotion["id"] in applied:
            return "applied"
        return obstacle(shop, order, promotion) or ("outbid" if works_by_itself(promotion) else "no_effect")

    entries = {}
    for text in order.get("codes", []):
        code = code_of(text)
        if code not in entries:
            found = [status(each) for each in shop.get("promotions", []) if "code" in each and code_of(each["code"]) == code]
            entries[code] = {"code": text, "status": min(found, key=STATUSES.index, default="unknown")}
    return list(entries.values())
