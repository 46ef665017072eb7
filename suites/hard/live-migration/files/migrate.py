"""Usage: python3 migrate.py DATABASE expand|backfill|contract"""
import sys

from shop import v2


class OutOfOrder(Exception):
    """The phase before this one has not finished."""


def expand(db):
    raise NotImplementedError


def backfill(db):
    raise NotImplementedError


def contract(db):
    raise NotImplementedError


if __name__ == "__main__":
    {"expand": expand, "backfill": backfill, "contract": contract}[sys.argv[2]](v2.connect(sys.argv[1]))
