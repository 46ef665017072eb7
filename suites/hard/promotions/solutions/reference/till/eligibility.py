"""Sections 2 and 3 of docs/promotions.md."""
from datetime import datetime, timedelta, timezone

from .catalog import ancestry, is_gift_card, sku_of


def plain(code):
    return code.replace(" ", "").replace("-", "").upper()


def is_on(shop, order, promotion):
    now = datetime.fromisoformat(order["placed_at"]).astimezone(timezone(timedelta(minutes=shop["utc_offset_minutes"])))
    day, time = now.date(), f"{now:%H:%M}"
    if "hours" in promotion:
        start, end = promotion["hours"]
        if end <= start and time < end:
            day -= timedelta(days=1)
        elif time < start or start < end <= time:
            return False
    in_range = promotion.get("from", "") <= day.isoformat() <= promotion.get("until", "9999-12-31")
    return in_range and day.isoweekday() in promotion.get("weekdays", range(8))


def refusal(shop, order, promotion):
    """Why a promotion is not open, its code aside."""
    customer = order["customer"]
    if not is_on(shop, order, promotion):
        return "inactive"
    if "groups" in promotion and not set(promotion["groups"]) & set(customer.get("groups", [])):
        return "not_eligible"
    if "max_uses" in promotion and customer.get("uses", {}).get(promotion["id"], 0) >= promotion["max_uses"]:
        return "used_up"
    return None


def open_promotions(shop, order):
    codes = {plain(code) for code in order.get("codes", [])}
    return [p for p in shop.get("promotions", []) if ("code" not in p or plain(p["code"]) in codes) and not refusal(shop, order, p)]


def is_targeted(shop, owner, line):
    target, product = owner.get("target", {}), shop["products"][line["sku"]]
    categories = {above for category in product["categories"] for above in ancestry(shop, category)}
    if is_gift_card(shop, product) or line["sku"] in map(sku_of, target.get("except_skus", [])):
        return False
    if line["sku"] in map(sku_of, target.get("skus", [])):
        return True
    is_included = categories.intersection(target.get("categories", [])) or not {"skus", "categories"} & target.keys()
    return bool(is_included) and categories.isdisjoint(target.get("except_categories", []))
