import json
import sys
from functools import reduce
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from statistics import fmean


def keep_sales(orders):
    return list(filter(lambda o: o["quantity"] > 0 and o["status"] in {"shipped", "paid"}, orders))


def to_sales(orders):
    fields = map(itemgetter("id", "region", "quantity", "unit_cents"), orders)
    return [dict(amount=cents * 0.01 * n, region=place.lower().strip(), id=key) for key, place, n, cents in fields]


def summarize(sales):
    summary = {}
    for region, group in groupby(sorted(sales, key=itemgetter("region")), itemgetter("region")):
        amounts = [sale["amount"] for sale in group]
        summary[region] = dict(average=round(fmean(amounts), 1), total=sum(amounts), count=len(amounts))
    return summary


if __name__ == "__main__":
    orders = json.loads(Path(sys.argv[1]).read_text())
    json.dump(reduce(lambda data, stage: stage(data), (keep_sales, to_sales, summarize), orders), sys.stdout, indent=4)
