import unittest
from datetime import date
from zoneinfo import ZoneInfo

from rota.core import money, spans, times

ZONE = ZoneInfo("Europe/London")


def at(clock):
    return times.parse_instant(f"2030-01-15T{clock}Z", ZONE)


def span(start, end):
    return spans.Span(at(start), at(end))


class Money(unittest.TestCase):
    def test_halves_go_up(self):
        self.assertEqual([money.divide(5, 2), money.divide(-5, 2), money.divide(7, 3)], [3, -3, 2])

    def test_each_band_has_its_own_share(self):
        self.assertEqual(money.banded(300, [(0, 0), (100, 10), (200, 50)]), 60)

    def test_a_small_debt_keeps_its_sign(self):
        self.assertEqual(money.show(-5), "-0.05")


class Times(unittest.TestCase):
    def test_rounding_reaches_the_next_hour(self):
        self.assertEqual(times.round_to(at("07:58"), 5), at("08:00"))

    def test_a_short_month_ends_early(self):
        self.assertEqual(times.add_months(date(2030, 1, 31), 1), date(2030, 2, 28))


class Spans(unittest.TestCase):
    def test_spans_that_touch_do_not_overlap(self):
        self.assertFalse(span("08:00", "09:00").overlaps(span("09:00", "10:00")))

    def test_spans_that_touch_are_merged(self):
        self.assertEqual(spans.merge([span("09:00", "10:00"), span("08:00", "09:00")]), [span("08:00", "10:00")])

    def test_cuts_outside_a_span_are_ignored(self):
        cut = spans.pieces(span("08:00", "10:00"), [at("07:00"), at("08:30")])
        self.assertEqual([piece.minutes for piece in cut], [30, 90])
