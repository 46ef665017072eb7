def split(cents, people):
    weights = [1] * people if isinstance(people, int) else people
    if not weights:
        raise ValueError("a bill needs at least one person")
    if cents < 0:
        return [-share for share in split(-cents, people)]
    whole = sum(weights)
    shares = [cents * weight // whole for weight in weights]
    by_loss = sorted(range(len(weights)), key=lambda person: -(cents * weights[person] % whole))
    for person in by_loss[: cents - sum(shares)]:
        shares[person] += 1
    return shares
