"""One happy path for each part."""
from calculator import Tally, divide, median, percent_change


def test_functions():
    assert divide(1, 4) == 0.25
    assert median([3, 1, 2]) == 2
    assert percent_change(100, 150) == 50


def test_tally():
    tally = Tally()
    tally.add(2)
    tally.multiply(5)
    assert tally.value == 10
