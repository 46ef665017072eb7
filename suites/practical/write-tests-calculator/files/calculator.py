def divide(a, b):
    """a divided by b, with its fraction. Raises ValueError if b is 0."""
    if b == 0:
        raise ValueError("cannot divide by zero")
    return a / b


def median(numbers):
    """The middle value of a list, which need not be sorted and is left unchanged.

    For an even count, the mean of the two middle values. Raises ValueError if the list is empty.
    """
    if not numbers:
        raise ValueError("no numbers")
    ordered = sorted(numbers)
    middle = len(ordered) // 2
    if len(ordered) % 2:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2


def percent_change(old, new):
    """The change from old to new, in percent of old. A fall is negative.

    Raises ValueError if old is 0 or negative.
    """
    if old <= 0:
        raise ValueError("old must be positive")
    return (new - old) * 100 / old


class Tally:
    """A running result that starts at 0."""

    def __init__(self):
        self._values = [0]

    @property
    def value(self):
        """The current result."""
        return self._values[-1]

    def add(self, amount):
        """Adds to the result."""
        self._record(self.value + amount)

    def multiply(self, factor):
        """Multiplies the result."""
        self._record(self.value * factor)

    def undo(self):
        """Takes back the last add or multiply. Each further call takes back one more.

        Raises IndexError if there is nothing to take back.
        """
        if len(self._values) == 1:
            raise IndexError("nothing to undo")
        self._values.pop()

    def _record(self, value):
        self._values.append(value)
