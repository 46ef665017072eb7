from collections import Counter

UNIT, PRICE = 60, 250


def fee(minutes):
    by_day = Counter()
    for start in range(0, minutes, UNIT):
        by_day[start // 1440] += PRICE
    return sum(min(cents, 1800) for cents in by_day.values()) if minutes > 15 else 0
