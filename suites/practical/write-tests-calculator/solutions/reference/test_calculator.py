import pytest

from calculator import Tally, divide, median, percent_change


def test_divide_keeps_the_fraction():
    assert divide(7, 2) == 3.5


def test_divide_by_zero():
    with pytest.raises(ValueError):
        divide(1, 0)


def test_median_of_an_unsorted_list():
    numbers = [9, 1, 4]
    assert median(numbers) == 4
    assert numbers == [9, 1, 4]


def test_median_of_an_even_count():
    assert median([1, 2, 6, 10]) == 4


def test_median_of_nothing():
    with pytest.raises(ValueError):
        median([])


def test_percent_change():
    assert percent_change(50, 75) == 50
    assert percent_change(50, 40) == -20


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


def test_undo_on_a_new_tally():
    with pytest.raises(IndexError):
        Tally().undo()
