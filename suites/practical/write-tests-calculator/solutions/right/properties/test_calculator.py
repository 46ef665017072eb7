"""Properties over small ranges, as unittest cases."""
import itertools
import unittest

import calculator


class Properties(unittest.TestCase):
    def test_division_inverts_multiplication(self):
        for a, b in itertools.product(range(-3, 4), (-4, 0.5, 3)):
            self.assertAlmostEqual(calculator.divide(a, b) * b, a)

    def test_median_ignores_order(self):
        for values, middle in (((7,), 7), ((2, 2, 11), 2), ((-7, 2, 3.5, 4, 11), 3.5), ((2, 3, 8, 11), 5.5)):
            for order in itertools.permutations(values):
                given = list(order)
                self.assertEqual(calculator.median(given), middle)
                self.assertEqual(tuple(given), order)

    def test_applying_the_change_gives_the_new_value(self):
        for old, new in itertools.product((0.5, 3, 8), (-2, 3, 20)):
            self.assertAlmostEqual(old * (1 + calculator.percent_change(old, new) / 100), new)

    def test_refusals(self):
        self.assertRaises(ValueError, calculator.divide, 4, 0)
        self.assertRaises(ValueError, calculator.median, [])
        self.assertRaises(IndexError, calculator.Tally().undo)
        for old in range(-2, 1):
            self.assertRaises(ValueError, calculator.percent_change, old, 3)

    def test_tally_retraces_its_steps(self):
        tally, trail = calculator.Tally(), []
        add, multiply = tally.add, tally.multiply
        for step, number, result in ((add, 4, 4), (multiply, 3, 12), (add, -1, 11), (add, 0, 11), (multiply, 0, 0), (add, 2.5, 2.5),
                                     (multiply, 1, 2.5), (multiply, -0.5, -1.25)):
            trail.append(tally.value)
            step(number)
            tally.undo()
            step(number)
            self.assertEqual(tally.value, result)
        self.assertEqual(calculator.Tally().value, 0)
        while trail:
            tally.undo()
            self.assertEqual(tally.value, trail.pop())
        self.assertRaises(IndexError, tally.undo)
        self.assertEqual(tally.value, 0)
