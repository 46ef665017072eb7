"""Runs promotions. Units are counted and never listed, as a line may have 10^11 of them."""
from itertools import product

from .catalog import ancestry, is_gift_card, sku_of
from .money import allocate, share

STAGES = {"percent": 0, "amount": 0, "multibuy": 0, "bundle": 0, "spend": 1, "shipping": 2}


def choices(promotions):
    """Each set of the open promotions that may run together."""
    common, alone, rivals = [], [], {}
    for promotion in promotions:
        if promotion.get("alone"):
            alone.append(promotion)
        elif "exclusive" in promotion:
            rivals.setdefault(promotion["exclusive"], [None]).append(promotion)
        else:
            common.append(promotion)
    for picks in product(*rivals.values()):
        yield common + [pick for pick in picks if pick is not None]
    for promotion in alone:
        yield [promotion] + [other for other in common if other["kind"] == "shipping"]


def capped(amount, promotion, field):
    return min(amount, promotion.get(field, amount))


class Basket:
    """Undiscounted lines and a shipping fee, on which any number of runs can be tried."""

    def __init__(self, shop, method, lines, fee):
        self.method, self.lines, self.fee = method, lines, fee
        products = [shop["products"][line["sku"]] for line in lines]
        self.floors = [each.get("floor", 0) * line["quantity"] for each, line in zip(products, lines)]
        self._categories = {
            index: {above for category in each["categories"] for above in ancestry(shop, category)}
            for index, each in enumerate(products)
            if not is_gift_card(shop, each)
        }
        self._targeted = {}

    def targeted(self, owner):
        """The indexes of the lines that a promotion or a bundle's part is about."""
        if id(owner) not in self._targeted:
            self._targeted[id(owner)] = list(self._matching(owner.get("target", {})))
        return self._targeted[id(owner)]

    def _matching(self, target):
        skus, except_skus = ({sku_of(text) for text in target.get(field, [])} for field in ("skus", "except_skus"))
        takes_all = "skus" not in target and "categories" not in target
        for index, categories in self._categories.items():
            sku = self.lines[index]["sku"]
            if sku in except_skus:
                continue
            if sku in skus:
                yield index
            elif takes_all or not categories.isdisjoint(target.get("categories", [])):
                if categories.isdisjoint(target.get("except_categories", [])):
                    yield index


class Run:
    """The `lines`, `shipping` and `applied` that some promotions make of a basket, before tax."""

    def __init__(self, basket, promotions):
        self.basket = basket
        self.lines = [{**line, "discounts": {}} for line in basket.lines]
        self.shipping = {"fee": basket.fee, "discounts": {}, "net": basket.fee}
        self.applied = []
        self.prices = [line["unit_price"] for line in self.lines]
        self.free = [line["quantity"] for line in self.lines]
        self.reduced = set()
        stages = [self.on_units, self.on_spend, self.on_shipping]
        for promotion in sorted(promotions, key=lambda each: (STAGES[each["kind"]], -each.get("priority", 0), each["id"])):
            stages[STAGES[promotion["kind"]]](promotion)

    def headroom(self, index):
        return max(0, self.lines[index]["net"] - self.basket.floors[index])

    def spend(self, indexes):
        return sum(self.lines[index]["net"] for index in indexes)

    def take_off(self, promotion, part, amount):
        if amount:
            part["discounts"][promotion["id"]] = amount
            part["net"] -= amount
            if self.applied[-1:] != [promotion["id"]]:
                self.applied.append(promotion["id"])

    def in_order(self, owner):
        indexes = [index for index in self.basket.targeted(owner) if self.free[index]]
        return sorted(indexes, key=lambda index: -self.prices[index])

    def on_units(self, promotion):
        claim = {"multibuy": self.multibuy, "bundle": self.bundle}.get(promotion["kind"], self.per_unit)
        claims, discounts = claim(promotion)
        indexes = sorted(discounts)
        amounts = [min(discounts[index], self.headroom(index)) for index in indexes]
        if "max_discount" in promotion and sum(amounts) > promotion["max_discount"]:
            amounts = allocate(promotion["max_discount"], amounts)
        if not any(amounts):
            return
        for index, amount in zip(indexes, amounts):
            self.free[index] -= claims[index]
            self.take_off(promotion, self.lines[index], amount)
            if amount:
                self.reduced.add(index)

    def per_unit(self, promotion):
        indexes, claims, discounts = self.in_order(promotion), {}, {}
        left = capped(sum(self.free[index] for index in indexes), promotion, "max_units")
        for index in indexes:
            units = claims[index] = min(left, self.free[index])
            left -= units
            if promotion["kind"] == "percent":
                discounts[index] = share(units * self.prices[index], promotion["rate"])
            else:
                discounts[index] = units * min(promotion["off"], self.prices[index])
        return claims, discounts

    def multibuy(self, promotion):
        indexes, claims, discounts = self.in_order(promotion), {}, {}
        buy, get = promotion["buy"], promotion["get"]
        if buy + get == 0:
            return claims, discounts

        def rewarded(among_first):
            sets, rest = divmod(among_first, buy + get)
            return sets * get + max(0, rest - buy)

        sets = capped(sum(self.free[index] for index in indexes) // (buy + get), promotion, "max_times")
        start = 0
        for index in indexes:
            end = min(start + self.free[index], sets * (buy + get))
            claims[index] = end - start
            discounts[index] = share((rewarded(end) - rewarded(start)) * self.prices[index], promotion.get("rate", 10_000))
            start = end
        return claims, discounts

    def bundle(self, promotion):
        # Each part's lines are a stack, with its first on top.
        parts = [(self.in_order(part)[::-1], part["quantity"]) for part in promotion["parts"]]
        free, claims, discounts, made = list(self.free), {}, {}, 0
        while made != promotion.get("max_times"):
            taken = next_bundle(parts, free)
            indexes = sorted(taken)
            costs = [taken[index] * self.prices[index] for index in indexes]
            if sum(costs) <= promotion["price"]:
                break
            # The same bundle comes again until one of its lines runs low.
            times = capped(made + min(free[index] // taken[index] for index in indexes), promotion, "max_times") - made
            for index, saving in zip(indexes, allocate(sum(costs) - promotion["price"], costs)):
                free[index] -= times * taken[index]
                claims[index] = claims.get(index, 0) + times * taken[index]
                discounts[index] = discounts.get(index, 0) + times * saving
            made += times
        return claims, discounts

    def on_spend(self, promotion):
        indexes = self.basket.targeted(promotion)
        if promotion.get("full_price_only"):
            indexes = [index for index in indexes if index not in self.reduced]
        spend = self.spend(indexes)
        reached = [tier for tier in promotion["tiers"] if tier["spend"] <= spend]
        if not reached:
            return
        tier = max(reached, key=lambda each: each["spend"])
        if "rate" in tier:
            amount = share(spend, tier["rate"])
        else:
            amount = tier["off"] * (spend // tier["spend"] if tier.get("repeat") else 1)
        room = {index: self.headroom(index) for index in indexes if self.headroom(index)}
        amount = min(capped(amount, promotion, "max_discount"), sum(room.values()))
        while True:
            shares = dict(zip(room, allocate(amount, [self.lines[index]["net"] for index in room])))
            full = [index for index in room if shares[index] > room[index]]
            if not full:
                break
            for index in full:
                amount -= room[index]
                self.take_off(promotion, self.lines[index], room.pop(index))
        for index, part in shares.items():
            self.take_off(promotion, self.lines[index], part)

    def on_shipping(self, promotion):
        indexes = self.basket.targeted(promotion)
        if not indexes or self.spend(indexes) < promotion.get("min_spend", 0):
            return
        if "methods" in promotion and self.basket.method not in promotion["methods"]:
            return
        net = self.shipping["net"]
        amount = min(net, share(net, promotion.get("rate", 10_000)))
        self.take_off(promotion, self.shipping, capped(amount, promotion, "max_discount"))


def next_bundle(parts, free):
    """How many units one bundle takes of each line. Empty if a part comes up short."""
    taken = {}
    for stack, wanted in parts:
        while stack and not free[stack[-1]]:
            stack.pop()
        for index in reversed(stack):
            if not wanted:
                break
            units = min(wanted, free[index] - taken.get(index, 0))
            if units:
                taken[index] = taken.get(index, 0) + units
                wanted -= units
        if wanted:
            return {}
    return taken
