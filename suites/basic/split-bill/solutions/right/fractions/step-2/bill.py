from fractions import Fraction


def split(cents, people):
    if not isinstance(people, list):
        return split(cents, [1 for _ in range(people)])
    if len(people) == 0:
        raise ValueError(people)
    whole = sum(people)
    exact = [Fraction(cents * weight, whole) for weight in people]
    paid = [int(amount) for amount in exact]
    step = -1 if cents < 0 else 1
    owed = [abs(amount - share) for amount, share in zip(exact, paid)]
    while sum(paid) != cents:
        person = owed.index(max(owed))
        paid[person] += step
        owed[person] = 0
    return paid
