import argparse

parser = argparse.ArgumentParser()
parser.add_argument("seconds", type=int)
seconds = parser.parse_args().seconds
if seconds < 0:
    parser.error("a duration cannot be negative")

amounts = zip((seconds // 86400, seconds // 3600 % 24, seconds // 60 % 60, seconds % 60), "dhms")
for word in [f"{amount}{unit}" for amount, unit in amounts if amount] or ["0s"]:
    print(word, end=" ")
