def split(cents, people):
    if people <= 0:
        raise ValueError(people)
    sign = -1 if cents < 0 else 1
    return [sign * ((abs(cents) + people - 1 - person) // people) for person in range(people)]
