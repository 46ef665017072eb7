import re

cents = {}
for name, amount in re.findall(r"^([^#\n].*?) +(-?[\d.]+) *$", open(0).read(), re.MULTILINE):
    whole, _, part = amount.partition(".")
    cents[name] = cents.get(name, 0) + int(whole + part.ljust(2, "0"))

alphabetical = sorted(cents.items())
for name, total in sorted(alphabetical, key=lambda pair: pair[1], reverse=True):
    print("%-20s %s%d.%02d" % (name + ":", "-" * (total < 0), *divmod(abs(total), 100)))
