"""Freight prices, in pence, and delivery days."""
import datetime
import math
import re
import sys

RATES = {
    "letter": [[100, 85], [250, 165], [750, 240]],
    "parcel": {"base": 420, "per_kg": 55},
    "pallet": {"base": 4800, "per_100_kg": 350},
}
ZONE_PERCENT = {"local": 100, "national": 115, "remote": 170}
FUEL_PERCENT = 10
REMOTE = ["HS", "ZE", "IV4"]
HOLIDAYS = ["2030-12-25", "2030-12-26"]
DISCOUNTS = {"acme": 10, "Brill": 15}

WARNINGS = []
last_zone = None


def today():
    return datetime.date.today()


def log(text):
    print("freight: " + text, file=sys.stderr)


def zone_of(postcode):
    global last_zone
    code = postcode.upper().replace(" ", "")
    if not re.match(r"[A-Z]{1,2}\d", code):
        raise KeyError(postcode)
    last_zone = "national"
    if code.startswith("LS"):
        last_zone = "local"
    for prefix in REMOTE:
        if code.startswith(prefix):
            last_zone = "remote"
    return last_zone


def quote_letter(grams, postcode, signed=False):
    if grams <= 0:
        raise ValueError("grams must be positive")
    for limit, price in RATES["letter"]:
        if grams <= limit:
            break
    else:
        log("%s g is too heavy for a letter" % grams)
        return None
    if zone_of(postcode) == "remote":
        price += 50
    price += int(price * FUEL_PERCENT / 100)
    if signed:
        price += 150
    return price


def quote_parcel(items, postcode, express=False, account=None):
    zone = zone_of(postcode)
    grams = 0
    for item in items:
        charged = item["grams"]
        if charged > 30000:
            raise ValueError("an item is over 30 kg")
        if item.get("cm"):
            length, width, height = item["cm"]
            charged = max(charged, length * width * height // 5)
        item["charged"] = charged
        grams += charged
    if not grams:
        return 0
    price = RATES["parcel"]["base"] + RATES["parcel"]["per_kg"] * math.ceil(grams / 1000)
    price = price * ZONE_PERCENT[zone] // 100
    if express and zone == "remote":
        WARNINGS.append("no express to remote")
    elif express:
        price += max(300, price // 2)
    price += round(price * FUEL_PERCENT / 100)
    if account:
        if account.lower() in DISCOUNTS:
            price -= price * DISCOUNTS[account.lower()] // 100
        else:
            WARNINGS.append("unknown account " + account)
    return price


def quote_pallet(kg, postcode, tail_lift=False, account=None):
    if kg > 1000:
        sys.exit("a pallet takes 1000 kg at most")
    zone = zone_of(postcode)
    price = RATES["pallet"]["base"] + RATES["pallet"]["per_100_kg"] * int(kg // 100)
    price = price * ZONE_PERCENT[zone] // 100
    price -= price * DISCOUNTS.get(account, 0) // 100
    if tail_lift:
        price += 1500
    price += math.ceil(price * FUEL_PERCENT / 100)
    if zone == "remote":
        WARNINGS.append("ferry booking needed")
        log("book the ferry for " + postcode)
    return price


def delivery(postcode, express=False):
    zone = zone_of(postcode)
    days = {"local": 1, "remote": 5}.get(zone, 2)
    if express and zone != "remote":
        days = 1
    day = today()
    while days:
        day += datetime.timedelta(days=1)
        if day.weekday() < 5 and day.isoformat()[:10] not in HOLIDAYS:
            days -= 1
    return day.isoformat()[:10]
