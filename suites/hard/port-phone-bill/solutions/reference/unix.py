"""What the old tools made of text. Bytes are held as Latin-1, one character each, as in the C locale."""
import re
import string
from fractions import Fraction

NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)
LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def number(text):
    match = re.match(r"[ \t\n\r\f\v]*" + NUMBER, text)
    return float(match[0]) if match else 0.0


def is_numeric(text):
    return re.fullmatch(r"[ \t]*" + NUMBER + r"[ \t]*", text) is not None


def compare(text, other):
    """awk compares input as numbers only if both sides look like one."""
    a, b = (number(text), number(other)) if is_numeric(text) and is_numeric(other) else (text, other)
    return (a > b) - (a < b)


def is_true(text):
    return number(text) != 0 if is_numeric(text) else text != ""


def shown(value):
    return str(int(value)) if value == int(value) else "%.6g" % value


def sort_number(text):
    """sort -n knows no exponent and no plus sign."""
    match = re.match(r"[ \t]*(-?(?:[0-9]+\.?[0-9]*|\.[0-9]+))", text)
    return Fraction(match[1]) if match else 0


def lines(text):
    return text.removesuffix("\n").split("\n") if text else []


def fields(line, count, separator="|"):
    return (line.split(separator) + [""] * count)[:count]


def shell_read(text):
    """The three fields of each `read` without -r. A last line with no ending is lost."""
    line = []
    for piece in re.findall(r"\\.|.", text, re.S):
        if piece == "\n":
            # Only blanks that were not escaped separate fields.
            shape = "".join(" " if one in " \t" else "e" if one[1:] else "x" for one in line)
            # The last field ends at a blank that only blanks and escaped characters follow.
            match = re.fullmatch(r" *([xe]*) *([xe]*) *(.*?)(?: [ e]*)?", shape)
            yield ["".join(one[-1] for one in line[slice(*match.span(group))]) for group in (1, 2, 3)]
            line = []
        elif piece != "\\\n":
            line.append(piece)
