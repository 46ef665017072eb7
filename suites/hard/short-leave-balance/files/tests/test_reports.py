import unittest
from pathlib import Path

from rota.cli import run
from rota.core.errors import NotFound, UsageError

DATA = str(Path(__file__).parent.parent / "data" / "october.json")


def report(command):
    return run([DATA, *command.split()])


class Planning(unittest.TestCase):
    def test_a_pattern_skips_days(self):
        days = [line.split()[0] for line in report("rota elm 2030-10-14") if line.startswith("days")]
        self.assertEqual(days, ["days/2030-10-14", "days/2030-10-15", "days/2030-10-16", "days/2030-10-18"])

    def test_a_short_rest_is_a_breach(self):
        self.assertIn("s2 rest 8h00", report("limits bob 2030-10-14"))

    def test_cover_counts_people(self):
        self.assertIn("2030-10-15 10:00+01:00 2", report("cover elm 2030-10-15"))

    def test_a_swap_goes_to_someone_who_is_free(self):
        self.assertEqual(report("swap s1"), ["bob busy", "ann accepted"])

    def test_leave_at_short_notice_is_marked(self):
        self.assertEqual(report("leave bob"), ["2030-10-17 1d late"])

    def test_the_calendar_is_in_utc(self):
        self.assertIn("DTSTART:20301015T110000Z", report("calendar dev 2030-10-14"))


class Pay(unittest.TestCase):
    def test_punches_are_rounded(self):
        self.assertEqual(
            report("timesheet ann 2030-10-14"),
            ["2030-10-19 20:00+01:00 to 2030-10-20 08:00+01:00 11h30"],
        )

    def test_a_forgotten_punch_is_assumed(self):
        self.assertEqual(
            report("timesheet dev 2030-10-14"),
            ["2030-10-15 07:10-04:00 to 2030-10-15 15:10-04:00 7h30 auto"],
        )

    def test_nights_earn_more(self):
        self.assertIn("night 8h00 28.80", report("payslip ann 2030-10-14"))

    def test_work_earns_leave(self):
        self.assertIn("left 16h23", report("balance ann 2030-10-20"))

    def test_an_agency_bills_its_minimum(self):
        self.assertEqual(report("agency elm 2030-10-14"), ["Relief s1 4h00 104.00"])


class Care(unittest.TestCase):
    def test_an_override_takes_the_later_pages(self):
        self.assertEqual([line.split()[-1] for line in report("pages elm 2030-10-15")], ["ann", "ann", "cat"])

    def test_a_late_visit_misses_its_round(self):
        self.assertEqual([line.split()[-1] for line in report("rounds elm 2030-10-15")], ["met", "missed", "missed"])

    def test_a_course_is_due_before_it_expires(self):
        self.assertIn("first-aid due 2030-11-01", report("training ann 2030-10-15"))


class Medicines(unittest.TestCase):
    def test_a_dose_may_be_a_little_late(self):
        self.assertEqual([line.split()[-1] for line in report("doses elm 2030-10-15")], ["given", "missed"])

    def test_an_extra_dose_gives_warnings(self):
        self.assertEqual(
            report("warnings elm 2030-10-15"),
            [
                "room-4 paracetamol 2030-10-15 11:00+01:00 after 2h40",
                "room-4 paracetamol 2030-10-15 11:00+01:00 3 in 24h",
            ],
        )


class Sickness(unittest.TestCase):
    def test_notes_that_follow_one_another_are_one_spell(self):
        self.assertEqual(report("sickness elm 2030-10-15"), ["bob 2 spells 6 days 24"])

    def test_old_spells_drop_out(self):
        self.assertEqual(report("sickness elm 2031-03-01"), ["bob 1 spells 2 days 2"])


class Errors(unittest.TestCase):
    def test_an_unknown_person(self):
        self.assertRaises(NotFound, report, "leave zed")

    def test_a_missing_argument(self):
        self.assertRaises(UsageError, report, "rota elm")
