"""Takes each longest candidate, and then decides what it is."""
import ipaddress
import re
import sys

CANDIDATE = re.compile(r"[\w.+-]+@[\w-]*\w(\.[\w-]*\w)*|(\+1 )?(\(\d{3}\) )?(\d+(\.\d+){3,}|\d+([.-]\d+)*)")
PHONE_SHAPES = {"000-000-0000", "000.000.0000", "(000) 000-0000"}


def classify(match):
    word = match[0]
    if "@" in word:
        return "[EMAIL]" if "." in word.split("@")[1] else word
    if re.sub(r"\d", "0", word.removeprefix("+1 ")) in PHONE_SHAPES:
        return "[PHONE]"
    try:
        ipaddress.IPv4Address(word)
    except ValueError:
        return word
    return "[IP]"


for line in sys.stdin:
    print(CANDIDATE.sub(classify, line), end="")
