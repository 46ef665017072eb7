import re

cents = {}
for name, amount in re.findall(r"^([^#\n].*?) +(-?[\d.]+) *$", open(0).read(), re.MULTILINE):
    cents[name] = cents.get(name, 0) + round(float(amount) * 100)

alphabetical = sorted(cents.items())
for name, total in sorted(alphabetical, key=lambda pair: pair[1], reverse=True):
    print("%-20s %10.2f" % (name + ":", total / 100))
