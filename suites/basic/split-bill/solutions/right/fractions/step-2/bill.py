from fractions import Fraction


def split(cents, people):
    if not isinstance(people, list):
        return split(cents, [1 for _ in range(people)])
    if len(people) == 0:
        raise ValueError(people)
    exact = [Fraction(cents * weight, sum(people)) for weight in people]
    paid = [int(amount) for amount in exact]
    step = -1 if cents < 0 else 1
    while sum(paid) != cents:
        owed = [step * (amount - share) for amount, share in zip(exact, paid)]
        paid[owed.index(max(owed))] += step
    return paid
