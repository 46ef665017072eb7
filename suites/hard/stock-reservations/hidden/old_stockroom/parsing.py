import re
from datetime import date


class Refused(Exception):
    pass


def name(text):
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", text):
        raise Refused(f"{text} is not a valid name")
    return text


def number(text, least=1):
    if not re.fullmatch(r"[0-9]+", text) or int(text) < least:
        raise Refused(f"{text} is not a whole number of {least} or more")
    return int(text)


def day(text):
    """Days are kept as text, which sorts as they do."""
    try:
        if date.fromisoformat(text).isoformat() == text:
            return text
    except ValueError:
        pass
    raise Refused(f"{text} is not a day such as 2030-01-31")


def pairs(words, least=1):
    """NAME=QUANTITY ... as a dict."""
    found = {}
    for word in words:
        key, _, quantity = word.partition("=")
        if name(key) in found:
            raise Refused(f"{key} is named twice")
        found[key] = number(quantity, least)
    if not found:
        raise Refused("give at least one NAME=QUANTITY")
    return found
