"""The monthly phone bill: a port of legacy/bill.sh (dash, mawk, coreutils) that keeps its oddities.

All text is bytes, as it was under LC_ALL=C.
"""
import math
import os
import re
import sys
from decimal import Decimal

NUMBER = rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
LEADING_NUMBER = re.compile(rb"\s*(" + NUMBER + rb")")
WHOLE_NUMBER = re.compile(rb"[ \t]*(" + NUMBER + rb")[ \t]*")
MAX_INT = 2147483647


# How awk treats values

def num(text):
    match = LEADING_NUMBER.match(text)
    return float(match[1]) if match else 0.0


def strnum(text):
    """The value of a field that looks like a number, or None."""
    match = WHOLE_NUMBER.fullmatch(text)
    if not match:
        return None
    value = float(match[1])
    underflows = abs(value) < sys.float_info.min and re.match(rb"[^eE]*[1-9]", match[1])
    return None if underflows or math.isinf(value) else value


def compare(left, right):
    """As numbers if both look like numbers, and otherwise as text."""
    a, b = strnum(left), strnum(right)
    if a is None or b is None:
        a, b = left, right
    return (a > b) - (a < b)


def truth(text):
    value = strnum(text)
    return bool(text if value is None else value)


def whole(value):
    return int(max(-MAX_INT, min(MAX_INT, value)))


def show(value):
    return b"%d" % value if abs(value) <= MAX_INT and value == int(value) else b"%.6g" % value


# How the shell and its tools treat text

def read(path):
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def has_size(path):
    return os.path.exists(path) and os.path.getsize(path) > 0


def lines_of(data):
    lines = data.split(b"\n")
    return lines if lines[-1] else lines[:-1]


def padded(fields, count):
    return (fields + [b""] * count)[:count]


def sort_number(text):
    """sort -n knows no exponents."""
    match = re.match(rb"-?\d+(?:\.\d+)?", text)
    return Decimal(match[0].decode()) if match else Decimal(0)


def shell_read(data, count):
    """dash's `read` without -r. A last line with no newline is lost."""
    fields, word, cut, is_rest = [], b"", None, False
    for token in re.findall(rb"\\.|.", data, re.S):
        if token == b"\n":
            yield padded(fields + [word[:cut]], count)
            fields, word, cut, is_rest = [], b"", None, False
        elif len(token) == 2:
            # An escaped character does not save the blanks before it from being trimmed.
            if token != b"\\\n":
                word += token[1:]
        elif token not in b" \t":
            word += token
            cut = None
        elif is_rest or (word and len(fields) == count - 1):
            is_rest = True
            if cut is None:
                cut = len(word)
            word += token
        elif word:
            fields.append(word)
            word = b""


def usage():
    print("usage: bill.py [-q] [-m MONTH] [-d DEPARTMENT] [-t COUNT] FOLDER", file=sys.stderr)
    sys.exit(2)


def parse_arguments(arguments):
    options = {b"q": False, b"m": b"", b"d": b"", b"t": b"3"}
    while arguments and arguments[0].startswith(b"-") and arguments[0] != b"-":
        rest = arguments.pop(0)[1:]
        if rest == b"-":
            break
        while rest:
            letter, rest = rest[:1], rest[1:]
            if letter == b"q":
                options[letter] = True
            elif letter in options and (rest or arguments):
                options[letter], rest = rest or arguments.pop(0), b""
            else:
                usage()
    if len(arguments) != 1 or not options[b"t"].isdigit():
        usage()
    return options[b"q"], options[b"m"], options[b"d"], options[b"t"], arguments[0]


# The bill

def read_rates(path):
    """Of a prefix that is given twice, the last price and the first zone count."""
    prices, zones, last = {}, {}, b""
    for prefixes, price, zone in shell_read(read(path), 3):
        if not prefixes or prefixes.startswith(b"#"):
            continue
        zone = zone.partition(b"#")[0]
        while prefixes:
            prefix, _, prefixes = prefixes.partition(b",")
            row = b"|".join([prefix, price or last, zone or b"other"]).split(b"|")
            prices[row[0]] = row[1]
            zones.setdefault(row[0], row[2])
        last = price
    return prices, zones


def read_accounts(path):
    """extension: [name, department, free minutes]"""
    accounts = {}
    for line in lines_of(read(path))[1:]:
        cells = re.sub(rb" *, *", b",", line.replace(b"\r", b"", 1)).lstrip(b"0").split(b",")
        row = padded(b"|".join(cells[:2] + cells[3:5]).split(b"|"), 4)
        accounts.setdefault(row[0], row[1:])
    return accounts


def read_logs(folder):
    if folder.startswith(b"-"):  # cat took these for options
        return b""
    try:
        names = sorted(os.listdir(folder + b"/calls"))
    except OSError:
        return b""
    return b"".join(read(folder + b"/calls/" + name) for name in names if name.endswith(b".log") and name[:1] != b".")


def dotted_day(day, month, year):
    century = 2000 if compare(year, b"70") < 0 else 1900 if compare(year, b"100") < 0 else 0
    return b"%04d-%02d-%02d" % (whole(num(year) + century), whole(num(month)), whole(num(day)))


def clean(data, month, reject):
    """[extension, day, hour, number, seconds, B or P] for each call."""
    day = hour = b""
    seen = set()
    for place, line in enumerate(lines_of(data), 1):
        line = line.removesuffix(b"\r")
        if not line or line.startswith(b"#"):
            continue
        fields = line.split(b";")
        if len(fields) < 4:
            reject(place, b"short", line)
            continue
        when, extension, number, duration, private = padded(fields, 5)

        date, clock = padded(re.findall(rb"[^ \t]+", when), 2)
        if date.count(b".") == 2:
            day = dotted_day(*date.split(b"."))
        elif re.fullmatch(rb"\d+-\d\d-\d\d", date):
            day = date
        elif date != b'"':
            reject(place, b"date", line)
            continue
        if clock:
            hour = show(math.modf(num(clock))[1])
        if not day.startswith(month):
            continue

        extension = num(extension)
        if not 1 <= extension <= 9999 or extension != int(extension):
            reject(place, b"extension", line)
            continue

        number = re.sub(rb"\(0\)|[^0-9+]", b"", number)
        number = re.sub(rb"^(\+|00)49", b"0", number)
        number = re.sub(rb"^\+", b"00", number)

        if strnum(duration) == 0:  # not answered
            continue
        seconds = 0.0
        for part in duration.split(b":"):
            seconds = seconds * 60 + num(part)
        if seconds <= 0:
            reject(place, b"duration", line)
            continue

        # The two exchanges both log a call that passes between them.
        key = day, clock, extension, number
        if key not in seen:
            seen.add(key)
            yield [show(extension), day, hour, number, show(seconds), b"P" if truth(private) else b"B"]


def clean_logs(folder, month, rejects_path):
    """An old rejects.txt stays, unless there is something new to reject."""
    calls, file = [], None

    def reject(place, why, line):
        nonlocal file
        file = file or open(rejects_path, "wb")
        file.write(b"%d: %s: %s\n" % (place, why, line))

    try:
        for call in clean(read_logs(folder), month, reject):
            calls.append(call)
    except OSError as error:  # awk stopped here, and the script went on
        print(error, file=sys.stderr)
    if file:
        file.close()
    return calls


def price_calls(calls, accounts, prices, zones, only):
    """[department, extension, name, zone, seconds, cost, B or P] for each call."""
    current = month = None
    free = 0.0
    for call in sorted(calls, key=lambda call: (call[0], call[1], sort_number(call[2]), b"|".join(call))):
        joined = [field or b"?" for field in call + accounts.get(call[0], [b""] * 3)]
        extension, day, hour, number, length, kind, name, department, allowance = joined
        if only and department.lower() != only.lower():
            continue
        if extension != current or day[:7] != month:
            # What is left of the free minutes carries over, up to half.
            carried = free if extension == current else 0.0
            current, month = extension, day[:7]
            free = num(allowance) * 60 + min(carried, num(allowance) * 30)

        prefix = next((number[:n] for n in range(len(number), 0, -1) if number[:n] in prices), b"default")
        price, zone = prices.get(prefix, b""), zones.get(prefix, b"")
        step = 1 if compare(price, b"1") > 0 else 60
        seconds = math.modf((num(length) + step - 1) / step)[1] * step
        if kind == b"B" and truth(price) and not zone.startswith((b"Int", b"int")):
            used = min(seconds, free)
            free -= used
            seconds -= used
        cost = seconds / 60 * num(price)
        if compare(hour, b"8") < 0 or compare(hour, b"18") >= 0:
            cost *= 0.75
        yield [department, extension, name, zone, length, show(cost), kind]


def runs(rows, column):
    """Neighbours that awk takes to be equal in that column."""
    found = []
    for row in rows:
        if not found or compare(row[column], found[-1][0][column]):
            found.append([])
        found[-1].append(row)
    return found


def report(priced, quiet):
    total = 0.0
    for rows in runs(sorted(priced, key=lambda row: (row[0].upper(), int(row[1]))), 0):
        department = rows[0][0]
        if not quiet:
            yield department[:1].upper() + department[1:]
        subtotal = 0.0
        for calls in runs(rows, 1):
            seconds = cost = private = 0.0
            for call in calls:
                seconds += num(call[4])
                cost += num(call[5])
                if call[6] == b"P":
                    private += num(call[5])
            if not quiet:
                yield b"  %4d %-14.14s %3d call%s %4d min %9.2f%s" % (
                    int(calls[-1][1]), calls[-1][2], len(calls), b" " if len(calls) == 1 else b"s",
                    whole(seconds / 60 + 0.5), cost, b" (private %s)" % show(private) if private else b"",
                )
            subtotal += float("%.2f" % cost)
        yield b"  %-38s %9.2f" % (b"Total " + department, subtotal)
        total += subtotal
    text = b"%.2f" % total
    while match := re.search(rb"\d{4}[.,]", text):
        text = text[: match.start() + 1] + b"," + text[match.start() + 1 :]
    yield b"%-40s %9s" % (b"TOTAL", text)


def dearest(priced, count):
    yield b"Dearest calls"
    if count >= 2**64:  # head refused it
        return
    rows = sorted(priced, key=lambda row: (-sort_number(row[5]), b"|".join(row)))
    for place, (_, _, name, zone, length, cost, _) in enumerate(rows[:count], 1):
        seconds = num(length)
        yield b"%2d. %-10s %-12.12s %d:%02d %s" % (place, name, zone, whole(seconds / 60), whole(seconds % 60), cost)


def main(arguments):
    quiet, month, department, top, folder = parse_arguments([os.fsencode(word) for word in arguments])
    accounts, rates, rejects = folder + b"/accounts.csv", folder + b"/rates.conf", folder + b"/rejects.txt"
    if not (os.path.isfile(accounts) and has_size(rates)):
        print("no accounts or no rates in the folder", file=sys.stderr)
        return 3

    prices, zones = read_rates(rates)
    known = read_accounts(accounts)
    priced = list(price_calls(clean_logs(folder, month, rejects), known, prices, zones, department))

    lines = [b"Phone bill, " + (month or b"all months")]
    if priced:
        lines += report(priced, quiet)
        if not quiet and top != b"0":
            lines += dearest(priced, int(top))
    else:
        lines.append(b"No calls")
    has_rejects = has_size(rejects)
    if has_rejects:
        lines.append(b"%d rejected, see rejects.txt" % read(rejects).count(b"\n"))
    sys.stdout.buffer.write(b"".join(line + b"\n" for line in lines))
    return 1 if has_rejects else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
