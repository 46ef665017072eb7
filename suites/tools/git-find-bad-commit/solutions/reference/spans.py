def count(spans):
    total = reached = 0
    for first, last in sorted(spans):
        total += max(0, last + 1 - max(first, reached + 1))
        reached = max(reached, last)
    return total
