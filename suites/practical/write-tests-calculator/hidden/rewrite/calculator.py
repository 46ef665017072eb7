"""Keeps the promises of calculator.py with other insides and messages. The arithmetic is the same to the last bit."""
import statistics


def _require(condition, error):
    if not condition:
        raise error("not allowed")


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
        self._current, self._earlier = 0, None

    @property
    def value(self):
        return self._current

    def add(self, amount):
        self._current, self._earlier = self._current + amount, (self._current, self._earlier)

    def multiply(self, factor):
        self._current, self._earlier = self._current * factor, (self._current, self._earlier)

    def undo(self):
        _require(self._earlier, IndexError)
        self._current, self._earlier = self._earlier
