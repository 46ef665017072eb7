import pytest
from pytest import approx

from calculator import Tally, divide, median, percent_change


def test_divide_keeps_the_fraction():
    assert divide(7, 2) == approx(3.5)
    assert divide(1, -3) == approx(-1 / 3)
    assert divide(-1.5, 0.5) == approx(-3)
    assert divide(0, 4) == 0


def test_divide_by_zero():
    with pytest.raises(ValueError):
        divide(1, 0)


def test_median_of_an_unsorted_list():
    numbers = [10, 4.5, -9, 30, 1]
    assert median(numbers) == 4.5
    assert numbers == [10, 4.5, -9, 30, 1]


def test_median_of_an_even_count():
    assert median([7, 20, 1, 2]) == approx(4.5)


def test_median_counts_repeated_values():
    assert median([1, 1, 8]) == 1


def test_median_of_one_number():
    assert median([5]) == 5


def test_median_of_nothing():
    with pytest.raises(ValueError):
        median([])


def test_percent_change():
    assert percent_change(50, 75) == approx(50)
    assert percent_change(50, 40) == approx(-20)
    assert percent_change(3, 4) == approx(100 / 3)
    assert percent_change(0.5, 2) == approx(300)
    assert percent_change(4, 4) == approx(0)
    assert percent_change(4, 0) == approx(-100)
    assert percent_change(4, -2) == approx(-150)


@pytest.mark.parametrize("old", [0, -5])
def test_percent_change_needs_a_positive_start(old):
    with pytest.raises(ValueError):
        percent_change(old, 1)


def test_tally_undoes_step_by_step():
    tally = Tally()
    tally.add(5)
    tally.multiply(3)
    for expected in (15, 5):
        assert tally.value == expected
        tally.undo()
    assert tally.value == 0
    with pytest.raises(IndexError):
        tally.undo()
    assert tally.value == 0


def test_steps_after_an_undo():
    tally = Tally()
    tally.add(2.5)
    tally.add(1)
    tally.undo()
    tally.multiply(-0.5)
    for expected in (-1.25, 2.5):
        assert tally.value == approx(expected)
        tally.undo()


def test_steps_with_zero_and_one_can_be_taken_back():
    tally = Tally()
    tally.add(7)
    tally.add(-2)
    tally.add(0)
    tally.multiply(1)
    tally.multiply(0)
    for expected in (0, 5, 5, 5, 7):
        assert tally.value == expected
        tally.undo()


def test_tallies_are_independent():
    Tally().add(1)
    assert Tally().value == 0


def test_undo_on_a_new_tally():
    with pytest.raises(IndexError):
        Tally().undo()
