import pytest

from calculator import Tally, divide, median, percent_change


def test_divide_keeps_the_fraction():
    assert divide(7, 2) == 3.5
    assert divide(1, -3) == pytest.approx(-1 / 3)


def test_divide_by_zero():
    with pytest.raises(ValueError):
        divide(1, 0)


def test_median_of_an_unsorted_list():
    numbers = [9, 1, 4]
    assert median(numbers) == 4
    assert numbers == [9, 1, 4]


def test_median_of_an_even_count():
    assert median([1, 2, 7, 20]) == 4.5


def test_median_counts_repeated_values():
    assert median([1, 1, 8]) == 1


def test_median_of_one_number():
    assert median([5]) == 5


def test_median_of_nothing():
    with pytest.raises(ValueError):
        median([])


def test_percent_change():
    assert percent_change(50, 75) == 50
    assert percent_change(50, 40) == -20
    assert percent_change(8, 9) == 12.5
    assert percent_change(4, 0) == -100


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


def test_steps_with_zero_can_be_taken_back():
    tally = Tally()
    tally.add(7)
    tally.add(-2)
    tally.add(0)
    tally.multiply(0)
    for expected in (0, 5, 5, 7):
        assert tally.value == expected
        tally.undo()


def test_tallies_are_independent():
    Tally().add(1)
    assert Tally().value == 0


def test_undo_on_a_new_tally():
    with pytest.raises(IndexError):
        Tally().undo()
