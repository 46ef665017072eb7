import argparse
from datetime import datetime, timedelta

parser = argparse.ArgumentParser()
parser.add_argument("seconds", type=int)
seconds = parser.parse_args().seconds
if seconds < 0:
    parser.error("a duration cannot be negative")

span = timedelta(seconds=seconds)
clock = datetime.min + span
amounts = zip((span.days, clock.hour, clock.minute, clock.second), "dhms")
for word in [f"{amount}{unit}" for amount, unit in amounts if amount] or ["0s"]:
    print(word, end=" ")
