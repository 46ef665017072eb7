"""The best choice in a department store, in one pass over its departments."""
from .money import share
from .promotions import Basket, Run, choices
from .tax import rate_of

EVERYTHING = {}


def departments(basket, promotions):
    """Lists of promotions. No two lists share a line or an exclusive name."""
    def reach(promotion):
        owners = [] if promotion["kind"] == "shipping" else promotion.get("parts", [promotion])
        names = {promotion["exclusive"]} if "exclusive" in promotion else set()
        return names.union(*map(basket.targeted, owners))

    left = [(promotion, reach(promotion)) for promotion in promotions]
    while left:
        members = [left.pop()]
        for _, reached in members:
            members += [other for other in left if other[1] & reached]
            left = [other for other in left if not other[1] & reached]
        yield [promotion for promotion, _ in members]


def best_choice(shop, order, basket, promotions):
    """A state is what has been taken off at each of the two tax rates, and which shipping promotions run."""
    goods = basket.targeted(EVERYTHING)
    line_rates = [rate_of(shop, order, line) for line in basket.lines]
    low, high = (pick((line_rates[index] for index in goods), default=0) for pick in (min, max))

    def nets(lines):
        at_high = sum(lines[index]["net"] for index in goods if line_rates[index] == high)
        return sum(lines[index]["net"] for index in goods) - at_high, at_high

    full_low, full_high = nets(basket.lines)
    shippers = [each for each in promotions if each["kind"] == "shipping"]
    # Of two sets of ids, that with the smaller sum of these wins a tie.
    ids = sorted(each["id"] for each in promotions)
    weights = {name: (2 << len(ids)) - (1 << len(ids) - 1 - place) for place, name in enumerate(ids)}

    steps = []
    for members in departments(basket, promotions):
        steps.append([])
        for choice in choices(members):
            run = Run(basket, [each for each in choice if each["kind"] != "shipping"])
            net_low, net_high = nets(run.lines)
            running = sum(1 << bit for bit, each in enumerate(shippers) if each in choice)
            steps[-1].append((full_low - net_low, full_high - net_high, running, sum(map(weights.get, run.applied)), choice))
    # Shipping promotions come last, so that they do not multiply the states for long.
    steps.sort(key=lambda options: any(option[2] for option in options))

    low_worth, high_worth = 10_000 + low, 10_000 + high
    at_stake = basket.fee * (high_worth if shippers else high) + 3 * high_worth
    states = {(0, 0, 0): (0, None)}
    for options in steps:
        grown = {}
        least = max(a * low_worth + b * high_worth for a, b, _ in states)
        least += max(a * low_worth + b * high_worth for a, b, *_ in options) - at_stake
        for more_low, more_high, more_running, more_weight, choice in options:
            for (a, b, running), (weight, trail) in states.items():
                a, b, weight = a + more_low, b + more_high, weight + more_weight
                key = a, b, running | more_running
                if a * low_worth + b * high_worth >= least and (key not in grown or weight < grown[key][0]):
                    grown[key] = weight, (choice, trail)
        # At one spend, it is better to have saved at the high rate, once that is worth more than the roundings.
        most_high = {}
        for a, b, running in grown:
            most_high[a + b, running] = max(b, most_high.get((a + b, running), 0))
        states = {
            (a, b, running): value
            for (a, b, running), value in grown.items()
            if (most_high[a + b, running] - b) * (high - low) <= 20_000
        }

    def rank(state):
        net_low, net_high = full_low - state[0], full_high - state[1]
        spend, fee, weight = net_low + net_high, basket.fee, states[state][0]
        running = [each for bit, each in enumerate(shippers) if state[2] >> bit & 1]
        for each in sorted(running, key=lambda each: (-each.get("priority", 0), each["id"])):
            if spend >= each.get("min_spend", 0) and basket.method in each.get("methods", [basket.method]):
                off = min(share(fee, each.get("rate", 10_000)), each.get("max_discount", fee))
                fee, weight = fee - off, weight + (weights[each["id"]] if off else 0)
        tax = share(net_low, low) + share(net_high, high) + share(fee, high if net_high else low if net_low else 0)
        return spend + fee + tax, weight

    chosen, trail = [], states[min(states, key=rank)][1]
    while trail:
        chosen, trail = chosen + trail[0], trail[1]
    return chosen
