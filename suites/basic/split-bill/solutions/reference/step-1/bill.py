def split(cents, people):
    if people < 1:
        raise ValueError("a bill needs at least one person")
    if cents < 0:
        return [-share for share in split(-cents, people)]
    share, odd = divmod(cents, people)
    return [share + 1] * odd + [share] * (people - odd)
