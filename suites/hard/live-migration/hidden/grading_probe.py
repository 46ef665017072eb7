"""Runs the phases on a watched connection. The tills write between two statements, whenever the write lock is free."""
import importlib
import itertools
import random
import sqlite3
import sys
import tempfile
import time
from pathlib import Path

from shop import v1, v2

time.sleep = lambda seconds: None
V1, V2 = (Path(f"schema/{name}.sql").read_text() for name in ("v1", "v2"))
PHASES = ("expand", "backfill", "contract")
LOCK_STEPS = 30_000
TICK = 100
FOLDER = tempfile.mkdtemp()
NUMBERS = itertools.count()

PLAIN = [0, 1999, -250, 19.99, 0.285, 1.005, -2.675, 0.125, -0.125, 12.0, 0.004999999999999999]
TYPED = ["12", "12.5", "12.05", "0.29", "007.10", "$1,204.5", "(12.50)", "($3)", "-$4.10", "$-4", "\t9\r\n", "1,2,3",
         "999999999999.99", "-0", "1$.5"]
UNREADABLE = [None, "", " ", "n/a", "12.", ".5", "1.234", "1.2.3", "1e3", "+5", "--5", "(-5)", "(5", "5)", "()", "-", "$ 5",
              "1 000", "12abc", "0x10", "1234567890123", "\u0661\u0662", "\u00a05", "5\x0b", b"12", b"\xff", "5-"]
LABELS = [None, "", "rush", "rush,gift", "a;b,c", " a ,\tb\r\n", "a,a, a;a", "Rush,rush", ",;,", "x,", "two words,7,07"]
ODD_LABELS = ['12" vinyl,it\'s', "back\\slash,\\", "caf\u00e9;\U0001f381", "in\tside,line\nbreak", "%,_,[a]", "null,\x01",
              "\u00a0kept\x0b", '","', "\\u002c,\\n"]
AMOUNTS = PLAIN + TYPED + UNREADABLE


def need(condition, problem):
    if not condition:
        raise AssertionError(problem)


def same(actual, expected, what):
    for key in sorted({*actual, *expected}):
        need(repr(actual.get(key)) == repr(expected.get(key)),
             f"{what} {key}: expected {expected.get(key)!r}, got {actual.get(key)!r}")


def orders(db):
    return {row[0]: row[1:] for row in db.execute("SELECT * FROM orders")}


def invoices(db):
    found = {row[0]: (*row[1:], []) for row in db.execute("SELECT id, ref, cents, raw_amount, note FROM invoices")}
    for invoice_id, label in sorted(db.execute("SELECT invoice_id, label FROM invoice_labels")):
        need(invoice_id in found, f"the label {label!r} of {invoice_id} has no invoice")
        found[invoice_id][-1].append(label)
    return found


def schema(db):
    objects = db.execute("SELECT name, type FROM sqlite_master WHERE name NOT GLOB 'sqlite_*'").fetchall()
    pragmas = ("table_info", "foreign_key_list", "index_info")
    return {name: (kind, [db.execute(f'PRAGMA {p}("{name}")').fetchall() for p in pragmas]) for name, kind in objects}


def alone(script):
    db = v2.connect(":memory:")
    db.executescript(script)
    return db


def outcome(function, db, args):
    try:
        return function(db, *args)
    except sqlite3.IntegrityError:
        return "IntegrityError"


def mixed(count, first=1):
    return [(first + n, f"R-{n}" if n % 9 else None, AMOUNTS[n % len(AMOUNTS)], LABELS[n % len(LABELS)]) for n in range(count)]


class Shop:
    """A database, and a twin with no migration that shows what release 1 should have stored."""

    def __init__(self, rows=(), copy_of=None):
        self.path = f"{FOLDER}/{next(NUMBERS)}.db"
        self.old = self.open(v1)
        if copy_of:
            copy_of.backup(self.old)
            self.old.execute("PRAGMA journal_mode = WAL").fetchall()
        else:
            self.old.executescript(V1)
            with v2.transaction(self.old):
                self.old.executemany("INSERT INTO orders VALUES (?, ?, ?, ?)", rows)
        self.old.execute("PRAGMA busy_timeout = 0")
        self.new = self.open(v2)
        self.reset_twin()

    def open(self, release):
        db = release.connect(self.path)
        db.execute("PRAGMA synchronous = OFF")
        return db

    def reset_twin(self):
        self.twin = alone(V1)
        if "orders" in schema(self.old):
            self.twin.executemany("INSERT INTO orders VALUES (?, ?, ?, ?)", self.old.execute("SELECT * FROM orders"))

    def is_locked(self):
        try:
            self.old.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
        self.old.execute("ROLLBACK")
        return False

    def phase(self, name, between=None, metered=False):
        """Runs a phase as a new process would. Gives the most steps for which it kept the write lock."""
        db = self.open(v2)
        locked, steps, most, errors = False, 0, 0, []

        def on_statement(_sql):
            nonlocal locked, steps
            if errors or locked and db.in_transaction:
                return
            locked = self.is_locked()
            if not locked:
                steps = 0
                try:
                    if between:
                        between(db)
                except Exception as error:  # sqlite3 would swallow it.
                    errors.append(error)

        def on_tick():
            nonlocal locked, steps, most
            locked = locked or self.is_locked()
            steps += TICK * locked
            most = max(most, steps)

        if between or metered:
            db.set_trace_callback(on_statement)
        if metered:
            db.set_progress_handler(on_tick, TICK)
        sys.modules.pop("migrate", None)
        try:
            getattr(importlib.import_module("migrate"), name)(db)
        finally:
            db.close()
        if errors:
            raise errors[0]
        return most

    def migrated(self):
        self.phase("expand")
        self.phase("backfill")
        return self.agrees()

    def agrees(self):
        stored = orders(self.old)
        same(stored, orders(self.twin), "order")
        expected = {key: (ref, v1.cents(amount), amount if v1.cents(amount) is None else None, v1.labels(text))
                    for key, (ref, amount, text) in stored.items()}
        same({key: (*row[:3], row[4]) for key, row in invoices(self.new).items()}, expected, "invoice")
        return self

    def write_old(self, name, *args):
        actual, expected = (outcome(getattr(v1, name), db, args) for db in (self.old, self.twin))
        need(actual == expected, f"v1.{name}{args}: expected {expected!r}, got {actual!r}")

    def write_new(self, name, *args):
        twin, before, typed = alone(V2), invoices(self.new), orders(self.old)
        for table in ("invoices", "invoice_labels"):
            for row in self.new.execute(f"SELECT * FROM {table}").fetchall():
                twin.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)
        actual, expected = (outcome(getattr(v2, name), db, args) for db in (self.new, twin))
        need(actual == expected, f"v2.{name}{args}: expected {expected!r}, got {actual!r}")
        after, stored = invoices(self.new), orders(self.old)
        same(after, invoices(twin), f"after v2.{name}{args}, invoice")
        for key in before.keys() & after.keys() & stored.keys():
            for column, field in enumerate((0, 1, 4)):
                need(before[key][field] != after[key][field] or repr(typed[key][column]) == repr(stored[key][column]),
                     f"v2.{name}{args} rewrote {typed[key][column]!r} in order {key} as {stored[key][column]!r}")
        self.reset_twin()
        self.agrees()

    def random_write(self, rng, kinds):
        ids = [row[0] for row in self.twin.execute("SELECT id FROM orders")]
        key, ref = rng.choice(ids), f"{rng.choice('Rr')}-{rng.randrange(len(ids) * 2)}"
        free = rng.choice([rng.choice(ids), rng.randrange(-400, 900)])
        amount, text, kind = rng.choice(AMOUNTS), rng.choice(LABELS), rng.choice(kinds)
        args = {"set_amount": (key, amount), "set_labels": (key, text), "delete": (key,), "take_ref": (key, ref),
                "renumber": (key, free), "restore": (free, ref, amount, text)}
        self.write_old(kind, *args.get(kind, (ref, amount, text)))

    def contracted(self):
        before = invoices(self.new)
        self.phase("contract")
        same(schema(self.new), schema(alone(V2)), "after contract, the object")
        same(invoices(self.new), before, "after contract, invoice")


EVERY_WRITE = ["create", "receive", "reissue", "restore", "set_amount", "set_labels", "take_ref", "renumber", "delete"]


def converts(amounts=(1,), texts=("a",)):
    """Values that are there at the start, and the same ones written by a till afterwards."""
    values = list(itertools.product(amounts, texts))
    shop = Shop([(n, f"R-{n}", *value) for n, value in enumerate(values)]).migrated()
    for n, (amount, text) in enumerate(values):
        shop.write_old("create", None, amount, text)
        shop.write_old("set_amount", (n + 1) % len(values), amount)
        shop.write_old("set_labels", (n + 1) % len(values), text)
    shop.agrees()


def live(*kinds):
    shop, rng = Shop(mixed(160)), random.Random(1)
    for name in PHASES[:2]:
        gaps, inside = itertools.count(), itertools.count()

        def between(db):
            # The writes end, and few of them spoil a transaction that has only read, so that a retry can succeed.
            if (not db.in_transaction or next(inside) < 2) and next(gaps) < 20:
                for _ in range(3):
                    shop.random_write(rng, kinds)

        shop.phase(name, between)
        for _ in range(10):
            shop.random_write(rng, kinds)
    shop.agrees()


def both(*writes):
    rows = [(1, "A", "$1,204.5", " b ;a,a"), (2, "B", "n/a", "a, c"), (3, None, 19.99, None), (4, "D", b"1", "ab;  b")]
    shop = Shop(rows).migrated()
    for release, *write in writes:
        (shop.write_old if release == 1 else shop.write_new)(*write)
        shop.agrees()
    return shop


def notes(expected, *writes):
    shop = both(*[(2, "set_details", n, f"N{n}", f"note {n}") for n in (1, 2, 3, 4)], *[(1, *write) for write in writes])
    same({key: row[3] for key, row in invoices(shop.new).items() if row[3]}, expected, "the note of")


def full_labels():
    shop = both((1, "set_labels", 1, "x" * 150), (2, "add_label", 1, "y" * 49), (1, "set_labels", 2, "z" * 201))
    for function, args in ((v2.add_label, (1, "more")), (v2.rename_label, ("y" * 49, "y" * 60))):
        try:
            function(shop.new, *args)
        except sqlite3.Error:
            pass
        shop.reset_twin()
        shop.agrees()
    shop.write_old("set_labels", 1, "short")
    shop.agrees()


def killed(name):
    """What a kill would leave after each commit of the phase. The tills go on, and then the phase runs again."""
    shop, states, versions = Shop(mixed(90)), [], set()
    for earlier in PHASES[:PHASES.index(name)]:
        shop.phase(earlier)

    def between(_db):
        version = shop.old.execute("PRAGMA data_version").fetchall()[0]
        if version not in versions:
            versions.add(version)
            states.append(sqlite3.connect(":memory:"))
            shop.old.backup(states[-1])

    shop.phase(name, between)
    between(None)
    rng = random.Random(2)
    for state in states if len(states) <= 8 else [*states[:2], *rng.sample(states[2:-2], 4), *states[-2:]]:
        again = Shop(copy_of=state)
        if name == "contract":
            same(invoices(again.new), invoices(shop.new), "after a kill, invoice")
            v2.add_label(again.new, v2.create(again.new, "NEW", 5, ["a"]), "b")
            v2.set_cents(again.new, 1, 7)
            v2.delete(again.new, 2)
            again.contracted()
            continue
        for _ in range(12):
            again.random_write(rng, EVERY_WRITE)
        for later in PHASES[PHASES.index(name):2]:
            again.phase(later)
        again.random_write(rng, ["set_amount"])
        again.agrees()


def unchanged_by(shop, name, error):
    before, raised = list(shop.new.iterdump()), None
    try:
        shop.phase(name)
    except Exception as caught:
        raised = type(caught).__name__
    need(raised == error, f"{name} raised {raised}, not {error}")
    need(list(shop.new.iterdump()) == before, f"{name} changed the database")


def too_early():
    for rows in (mixed(5), []):
        shop = Shop(rows)
        unchanged_by(shop, "backfill", "OutOfOrder")
        unchanged_by(shop, "contract", "OutOfOrder")
    shop = Shop(mixed(5))
    shop.phase("expand")
    shop.write_old("set_amount", 5, 1)
    unchanged_by(shop, "contract", "OutOfOrder")


def run_again():
    shop = both((2, "set_details", 1, "A", "kept"), (2, "create", "E", 5, ["e"]), (1, "create", "F", "6", "f"))
    for name in PHASES[:2]:
        unchanged_by(shop, name, None)
    shop.contracted()
    for name in PHASES:
        unchanged_by(shop, name, None)


def within_budget(rows):
    shop = Shop(rows)
    for name in PHASES:
        steps = shop.phase(name, metered=True)
        # The handler fires only every TICK steps, so the count is not exact.
        need(steps <= LOCK_STEPS * 1.1, f"{name} kept the write lock for {steps} steps")
        if name == "backfill":
            shop.agrees()


GROUPS = {
    "data": {
        "amounts that are numbers": lambda: converts(PLAIN),
        "amounts that were typed": lambda: converts(TYPED),
        "unreadable amounts": lambda: converts(UNREADABLE),
        "separators, blanks and repeats in labels": lambda: converts(texts=LABELS),
        "odd characters in labels": lambda: converts(texts=ODD_LABELS),
        "ids of any size": lambda: Shop([(n, None, n, "a") for n in (-2**63, -7, 0, 3, 9 * 10**11, 2**63 - 1)]).migrated(),
        "no orders": lambda: Shop().migrated().contracted(),
    },
    "live": {
        "new orders": lambda: live("create", "receive"),
        "updates": lambda: live("set_amount", "set_labels"),
        "deletions": lambda: live("delete", "create"),
        "reissued orders": lambda: live("reissue"),
        "restored orders": lambda: live("restore"),
        "refs that are taken over": lambda: live("take_ref"),
        "renumbered orders": lambda: live("renumber"),
    },
    "both": {
        "new and deleted invoices": lambda: both(
            (2, "create", "E", -5, ["x", "x", 'q"']), (2, "create", "a", 1, []), (2, "delete", 5), (1, "create", "E", 1, ""),
            (2, "delete", 1), (2, "create", None, 0, [])),
        "amounts": lambda: both((2, "set_cents", 2, 50), (2, "set_cents", 1, 120450), (2, "set_cents", 3, -1),
                                (1, "set_amount", 3, "?"), (1, "set_amount", 3, "??")),
        "refs": lambda: both((2, "set_details", 1, "a", None), (2, "set_details", 2, None, "n"),
                             (2, "set_details", 3, "d", "n"), (2, "set_details", 4, "D", "n"), (1, "take_ref", 4, "d")),
        "labels": lambda: both((2, "add_label", 1, "a"), (2, "remove_label", 1, "z"), (2, "add_label", 3, "n"),
                               (2, "remove_label", 4, "b"), (2, "remove_label", 4, "ab"), (2, "add_label", 2, "C")),
        "renamed labels": lambda: both((2, "rename_label", "c", "c"), (2, "rename_label", "a", "b"), (2, "rename_label", "b", "z")),
        "labels that do not fit": full_labels,
        "notes outlive updates": lambda: notes(
            {1: "note 1", 9: "note 2", 4: "note 3"},
            ("set_amount", 1, "5"), ("set_labels", 1, "k"), ("take_ref", 1, "Z"), ("renumber", 2, 9), ("renumber", 3, 4),
            ("receive", "z", 1, "")),
        "notes go with their orders": lambda: notes(
            {}, ("restore", 1, "N1", 5, ""), ("delete", 4), ("create", "N4", 1, ""), ("reissue", "n2", 1, ""), ("take_ref", 1, "n3")),
    },
    "phases": {
        **{f"{name} is killed": lambda name=name: killed(name) for name in PHASES},
        "a phase is run too early": too_early,
        "a phase is run again": run_again,
    },
    "lock": {
        "many orders": lambda: within_budget([(n, f"R-{n}", n, None) for n in range(5000)]),
        "orders with many labels": lambda: within_budget(
            mixed(60) + [(100 + n, None, "$1.50", ",".join(map(str, range(65)))) for n in range(40)]),
    },
}


def run(group):
    problems = {}
    for name, scenario in GROUPS[group].items():
        try:
            scenario()
            problems[name] = None
        except Exception as error:
            problems[name] = str(error) if isinstance(error, AssertionError) else repr(error)
    return problems
