FREE_MINUTES = 15
DAY = 24 * 60
DAILY_CAP = 1800


def fee(minutes):
    if minutes <= FREE_MINUTES:
        return 0
    days, rest = divmod(minutes, DAY)
    hours = -(-rest // 60)
    return days * DAILY_CAP + min(hours * 250, DAILY_CAP)
