"""Usage: python3 bill.py [-q] [-m MONTH] [-d DEPARTMENT] [-t COUNT] FOLDER"""
import getopt
import os
import re
import sys
from itertools import groupby
from pathlib import Path

from unix import LOWER, UPPER, compare, fields, is_true, lines, number, shell_read, shown, sort_number


def read(path):
    return path.read_bytes().decode("latin-1") if path.is_file() else ""


def read_rates(text):
    prices, zones, last = {}, {}, ""
    for prefixes, price, zone in shell_read(text):
        if prefixes and not prefixes.startswith("#"):
            for prefix in prefixes.removesuffix(",").split(","):
                key, value, name = fields(f"{prefix}|{price or last}|{zone.partition('#')[0] or 'other'}", 3)
                prices[key] = value
                zones.setdefault(key, name)
            last = price
    return prices, zones


def read_accounts(text):
    accounts = {}
    for line in lines(text)[1:]:
        cells = re.sub(" *, *", ",", line.replace("\r", "", 1)).lstrip("0").split(",")
        extension, *details = fields("|".join(cells[:2] + cells[3:5]), 4)
        accounts.setdefault(extension, details)
    return accounts


def clean(text, month, rejects):
    day, hour, seen = "", "", set()
    for count, line in enumerate(lines(text), 1):
        line = line.removesuffix("\r")
        if not line or line.startswith("#"):
            continue

        def reject(why):
            rejects.append(f"{count}: {why}: {line}\n")

        if line.count(";") < 3:
            reject("short")
            continue
        when, extension, dialled, duration, private = fields(line, 5, ";")
        date, time = (re.findall(r"[^ \t]+", when) + ["", ""])[:2]
        if date.count(".") == 2:
            d, m, y = date.split(".")
            century = 2000 if compare(y, "70") < 0 else 1900 if compare(y, "100") < 0 else 0
            day = "%04d-%02d-%02d" % (number(y) + century, number(m), number(d))
        elif re.fullmatch("[0-9]+-[0-9]{2}-[0-9]{2}", date):
            day = date
        elif date != '"':
            reject("date")
            continue
        if time:
            hour = shown(int(number(time)))
        if not day.startswith(month):
            continue
        extension = number(extension)
        if not 1 <= extension <= 9999 or extension % 1:
            reject("extension")
            continue
        dialled = re.sub(r"^\+", "00", re.sub(r"^(\+|00)49", "0", re.sub(r"\(0\)|[^0-9+]", "", dialled)))
        if compare(duration, "0") == 0:
            continue
        seconds = 0
        for part in duration.split(":"):
            seconds = seconds * 60 + number(part)
        if seconds <= 0:
            reject("duration")
        elif (day, time, extension, dialled) not in seen:
            seen.add((day, time, extension, dialled))
            yield [shown(extension), day, hour, dialled, shown(seconds), "P" if is_true(private) else "B"]


def priced(calls, accounts, prices, zones, wanted):
    period, free = (None, None), 0
    for extension, *call in sorted(calls, key=lambda call: (call[0], call[1], sort_number(call[2]), "|".join(call))):
        joined = [value or "?" for value in accounts.get(extension, ["", "", ""]) + call]
        name, department, minutes, day, hour, dialled, duration, kind = joined
        if wanted and department.translate(LOWER) != wanted.translate(LOWER):
            continue
        if (extension, day[:7]) != period:
            free = number(minutes) * 60 + min(free if extension == period[0] else 0, number(minutes) * 30)
            period = extension, day[:7]
        prefix = next((dialled[:n] for n in range(len(dialled), 0, -1) if dialled[:n] in prices), "default")
        price, zone = prices.get(prefix, ""), zones.get(prefix, "")
        step = 1 if compare(price, "1") > 0 else 60
        seconds = int((number(duration) + step - 1) / step) * step
        if kind == "B" and is_true(price) and not zone.startswith(("Int", "int")):
            used = min(seconds, free)
            free, seconds = free - used, seconds - used
        cost = seconds / 60 * number(price)
        if compare(hour, "8") < 0 or compare(hour, "18") >= 0:
            cost *= 0.75
        yield [department, extension, name, zone, duration, shown(cost), kind]


def add_up(texts):
    """Newer versions of sum() are more exact than awk."""
    total = 0.0
    for text in texts:
        total += number(text)
    return total


def report(rows, quiet):
    departments, total = [], 0
    for row in sorted(rows, key=lambda row: (row[0].translate(UPPER), int(row[1]))):
        if not departments or compare(row[0], departments[-1][0][0]):
            departments.append([])
        departments[-1].append(row)
    for members in departments:
        department, costs = members[0][0], []
        if not quiet:
            yield department[:1].translate(UPPER) + department[1:]
        for extension, calls in groupby(members, lambda row: int(row[1])):
            calls = list(calls)
            costs.append("%.2f" % add_up(call[5] for call in calls))
            private = add_up(call[5] for call in calls if call[6] == "P")
            if not quiet:
                yield "  %4d %-14.14s %3d call%s %4d min %9s%s" % (
                    extension, calls[0][2], len(calls), " " if len(calls) == 1 else "s",
                    add_up(call[4] for call in calls) / 60 + 0.5, costs[-1], f" (private {shown(private)})" if private else "")
        yield "  %-38s %9.2f" % ("Total " + department, add_up(costs))
        total += add_up(costs)
    yield "%-40s %9s" % ("TOTAL", f"{total:,.2f}")


def dearest(rows, count):
    yield "Dearest calls"
    for rank, row in enumerate(sorted(rows, key=lambda row: (-sort_number(row[5]), "|".join(row)))[:count], 1):
        yield "%2d. %-10s %-12.12s %d:%02d %s" % (rank, row[2], row[3], number(row[4]) / 60, number(row[4]) % 60, row[5])


def main():
    try:
        pairs, (folder,) = getopt.getopt(sys.argv[1:], "qm:d:t:")
    except (getopt.GetoptError, ValueError):
        return 2
    options = {name: os.fsencode(value).decode("latin-1") for name, value in pairs}
    month, top, quiet, folder = options.get("-m", ""), options.get("-t", "3"), "-q" in options, Path(folder)
    if not re.fullmatch("[0-9]+", top):
        return 2
    if not (folder / "accounts.csv").is_file() or not read(folder / "rates.conf"):
        return 3
    logs = sorted((path for path in folder.glob("calls/*.log") if not path.name.startswith(".")), key=os.fsencode)
    rejects = []
    calls = list(clean("".join(map(read, logs)), month, rejects))
    accounts = read_accounts(read(folder / "accounts.csv"))
    rows = list(priced(calls, accounts, *read_rates(read(folder / "rates.conf")), options.get("-d", "")))

    output = [f"Phone bill, {month or 'all months'}", *(report(rows, quiet) if rows else ["No calls"])]
    if rows and not quiet and top != "0":
        output += dearest(rows, int(top))
    if rejects:
        (folder / "rejects.txt").write_bytes("".join(rejects).encode("latin-1"))
    rejected = read(folder / "rejects.txt")
    if rejected:
        output.append("%d rejected, see rejects.txt" % rejected.count("\n"))
    sys.stdout.buffer.write("".join(line + "\n" for line in output).encode("latin-1"))
    return 1 if rejected else 0


if __name__ == "__main__":
    sys.exit(main())
