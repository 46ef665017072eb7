FREE_MINUTES = 15
DAY = 24 * 60
DAILY_CAP = 1800


def fee(minutes):
    if minutes <= FREE_MINUTES:
        return 0
    days, rest = divmod(minutes, DAY)
    half_hours = -(-rest // 30)
    return days * DAILY_CAP + min(half_hours * 140, DAILY_CAP)
