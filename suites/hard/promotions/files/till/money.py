"""Amounts are whole cents, and rates are basis points: 10,000 is all."""


def share(amount, rate):
    """A rate of an amount, with halves going to the even cent."""
    whole, rest = divmod(amount * rate, 10_000)
    return whole + (rest > 5_000 or rest == 5_000 and whole % 2 == 1)


def allocate(amount, weights):
    """Splits an amount in proportion. Odd cents go to the largest remainders, and among equal ones to the earliest."""
    total = sum(weights)
    if total == 0:
        return [0] * len(weights)
    parts = [amount * weight // total for weight in weights]
    by_remainder = sorted(range(len(weights)), key=lambda index: -(amount * weights[index] % total))
    for index in by_remainder[:amount - sum(parts)]:
        parts[index] += 1
    return parts
