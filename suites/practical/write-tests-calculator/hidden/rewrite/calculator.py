"""Keeps the promises of calculator.py with other insides and errors. The arithmetic is the same to the last bit."""
import statistics


def _require(condition, error):
    if not condition:
        raise type("Refusal", (error,), {})("not allowed")


def divide(a, b):
    _require(b != 0, ValueError)
    return a / b


def median(numbers):
    _require(len(numbers) > 0, ValueError)
    return statistics.median(numbers)


def percent_change(old, new):
    _require(old > 0, ValueError)
    return 100 * (new - old) / old


class Tally:
    def __init__(self):
        self.value, self._earlier = 0, None

    def add(self, amount):
        self.value, self._earlier = self.value + amount, (self.value, self._earlier)
        return self

    def multiply(self, factor):
        self.value, self._earlier = self.value * factor, (self.value, self._earlier)
        return self

    def undo(self):
        _require(self._earlier, IndexError)
        self.value, self._earlier = self._earlier
        return self
