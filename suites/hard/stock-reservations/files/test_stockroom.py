import os
import tempfile
import unittest

from stockroom.cli import run
from stockroom.parsing import Refused


class Stockroom(unittest.TestCase):
    def setUp(self):
        self.path = os.path.join(self.enterContext(tempfile.TemporaryDirectory()), "state.json")
        self.do("receive T1 tea 5")
        self.do("receive T2 tea 3 2030-02-01")

    def do(self, command):
        return run(self.path, command.split())

    def test_what_expires_first_goes_first(self):
        self.assertEqual(self.do("ship tea 4"), ["T2 3", "T1 1"])

    def test_a_held_lot_is_not_shipped(self):
        self.do("hold T1")
        self.assertRaises(Refused, self.do, "ship tea 4")

    def test_a_kit_ships_its_parts(self):
        self.do("receive J1 jam 2 2030-01-10")
        self.do("kit hamper tea=2 jam=1")
        self.assertEqual(self.do("ship hamper 1"), ["J1 1", "T2 2"])

    def test_undo_takes_back_movements(self):
        self.do("count T1 1")
        self.assertEqual(self.do("undo"), ["undid count"])
        self.assertEqual(len(self.do("movements")), 2)
