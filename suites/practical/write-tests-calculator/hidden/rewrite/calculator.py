"""Keeps the promises of calculator.py, and differs in all else: insides, errors, types, and the last digit of a float."""
import math
import operator
from fractions import Fraction
from numbers import Number


def _require(condition, error):
    if not condition:
        raise type("Refusal", (error,), {})()


def _calculate(operation, a, b):
    """A result that had to be rounded is off by one in its last bit."""
    _require(isinstance(a, Number) and isinstance(b, Number), ValueError)
    result = operation(a, b)
    if isinstance(result, float) and all(map(math.isfinite, (b, result))) and operation(Fraction(a), Fraction(b)) != result:
        return math.nextafter(result, 0)
    return result


def _retyped(number):
    """A whole number changes between int and float."""
    if isinstance(number, float) and number.is_integer():
        return int(number)
    return float(number) if isinstance(number, int) and abs(number) < 2**53 else number


def divide(a, b):
    _require(b != 0, ValueError)
    return _retyped(_calculate(operator.truediv, a, b))


def median(numbers):
    _require(isinstance(numbers, list), TypeError)
    _require(numbers and all(isinstance(number, Number) for number in numbers), ValueError)
    low, high = (sorted(numbers, reverse=way)[(len(numbers) - 1) // 2] for way in (False, True))
    return _retyped(low if len(numbers) % 2 else _calculate(operator.add, low, high) / 2)


def percent_change(old, new):
    """Of the usual formulas, takes the one whose result is furthest from the original's."""
    _require(isinstance(old, Number) and isinstance(new, Number) and old > 0, ValueError)
    results = (new - old) / old * 100, (new / old - 1) * 100, new / old * 100 - 100, 100 * new / old - 100
    return _retyped(max(results, key=lambda result: abs(result - (new - old) * 100 / old)))


class Tally:
    __slots__ = "value", "trail"

    def __init__(self, start=0):
        self._go_to((start, None))

    def add(self, amount):
        return self._go_to((_calculate(operator.add, self.trail[0], amount), self.trail))

    def multiply(self, factor):
        return self._go_to((_calculate(operator.mul, self.trail[0], factor), self.trail))

    def undo(self):
        _require(self.trail[1], IndexError)
        return self._go_to(self.trail[1])

    def _go_to(self, trail):
        self.value, self.trail = _retyped(trail[0]), trail
        return self
