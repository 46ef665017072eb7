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
LOCK_STEPS, TILL_STEPS = 30_000, 10_000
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
# Few, so that rivals abound. NOCASE folds only ASCII.
REFS = [None, "ab", "Ab", "aB", "AB", "cd", "Cd", "CD", "\u00e9", "\u00c9", "7", "07", ""]


def need(condition, problem):
    if not condition:
        raise AssertionError(problem)


def same(actual, expected, what):
    for key in sorted({*actual, *expected}):
        if repr(actual.get(key)) != repr(expected.get(key)):
            raise AssertionError(f"{what} {key}: expected {expected.get(key)!r:.200}, got {actual.get(key)!r:.200}")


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
    return [(first + n, f"{'Rr'[n % 2]}-{n // 2 % 40}-{n // 80}" if n % 9 else None, AMOUNTS[n % len(AMOUNTS)], LABELS[n % len(LABELS)])
            for n in range(count)]


def many_labels(count, prefix="x"):
    return ",".join(f"{prefix}{n * 7919 % count}" for n in range(count))


def spelling(number):
    return "".join(letter.upper() if number >> at & 1 else letter for at, letter in enumerate("webshoporders"))


def awarded(stored):
    """The ref that each order's invoice must have."""
    lowest = {row[0].encode().lower(): key for key, row in sorted(stored.items(), reverse=True) if row[0] is not None}
    return {**dict.fromkeys(stored), **{key: stored[key][0] for key in lowest.values()}}


def within_till_budget(db, function, args):
    ticks = []
    db.set_progress_handler(lambda: ticks.append(1), TICK)
    result = outcome(function, db, args)
    db.set_progress_handler(None, TICK)
    need(len(ticks) * TICK <= TILL_STEPS * 1.1, f"{function.__module__}.{function.__name__}{args!r:.80} took {len(ticks) * TICK} steps")
    return result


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
        self.notes = {}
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
        refs = awarded(stored)
        expected = {key: (refs[key], v1.cents(amount), amount if v1.cents(amount) is None else None, self.notes.get(key), v1.labels(text))
                    for key, (_, amount, text) in stored.items()}
        same(invoices(self.new), expected, "invoice")
        return self

    def write_old(self, name, *args, is_long=False):
        function = getattr(v1, name)
        actual = outcome(function, self.old, args) if is_long else within_till_budget(self.old, function, args)
        expected = outcome(function, self.twin, args)
        need(actual == expected, f"v1.{name}{args!r:.80}: expected {expected!r}, got {actual!r}")
        if self.notes:
            if name == "renumber" and actual == 1:
                self.notes[args[1]] = self.notes.pop(args[0], None)
            replaced = args[0] if name == "restore" else actual if name == "reissue" else None
            self.notes = {key: self.notes.get(key) for key in orders(self.twin) if key != replaced}

    def write_new(self, name, *args):
        function, twin, before, typed = getattr(v2, name), alone(V2), invoices(self.new), orders(self.old)
        for table, marks in (("invoices", "?, ?, ?, ?, ?"), ("invoice_labels", "?, ?")):
            twin.executemany(f"INSERT INTO {table} VALUES ({marks})", self.new.execute(f"SELECT * FROM {table}"))
        actual = outcome(function, self.new, args) if name == "rename_label" else within_till_budget(self.new, function, args)
        is_taken = name == "set_details" and args[0] in typed and args[1] is not None and any(
            row[0] == args[1] for key, row in typed.items() if key != args[0])
        expected = "IntegrityError" if is_taken else outcome(function, twin, args)
        need(actual == expected, f"v2.{name}{args}: expected {expected!r}, got {actual!r}")
        written, stored = invoices(twin), orders(self.old)
        need(stored.keys() == written.keys(), f"after v2.{name}{args}, the orders are {sorted(stored)}")
        for key, row in written.items():
            for column, (field, read) in enumerate(((0, lambda ref: ref), (1, v1.cents), (4, v1.labels))):
                value = stored[key][column]
                is_kept = key in before and before[key][field] == row[field]
                need(repr(value) == repr(typed[key][column]) if is_kept else read(value) == row[field],
                     f"after v2.{name}{args}, order {key} has {value!r:.80}, and was {typed.get(key)!r:.80}")
        self.notes = {key: row[3] for key, row in written.items()}
        self.reset_twin()
        self.agrees()

    def random_write(self, rng, kinds, refs=None):
        rows = self.twin.execute("SELECT id, ref FROM orders").fetchall() or [(1, None)]
        key, (other, ref) = rng.choice(rows)[0], rng.choice(rows)
        ref = rng.choice(refs or [ref, (ref or "r").swapcase(), f"N-{rng.randrange(99)}"])
        free = rng.choice([other, rng.randrange(-400, 900)])
        amount, text, kind = rng.choice(AMOUNTS), rng.choice(LABELS), rng.choice(kinds)
        args = {"set_amount": (key, amount), "set_labels": (key, text), "delete": (key,), "take_ref": (key, ref),
                "renumber": (key, free), "restore": (free, ref, amount, text)}
        self.write_old(kind, *args.get(kind, (ref, amount, text)))

    def random_write_new(self, rng):
        key, ref, labels = rng.choice([*orders(self.old), 0]), rng.choice(REFS), rng.choices(["a", "b", "rush", "Rush", "7"], k=2)
        shown = v2.get(self.new, key) or {"ref": None, "cents": 0}
        self.write_new(*rng.choice([
            ("create", ref, 5, labels), ("set_cents", key, rng.choice([-1, shown["cents"] or 0])), ("delete", key),
            ("set_details", key, ref, f"note {key}"), ("set_details", key, shown["ref"], f"note {key}"),
            ("set_details", key, shown["ref"] and shown["ref"].swapcase(), None),
            ("add_label", key, labels[0]), ("remove_label", key, labels[0]), ("rename_label", *labels),
        ]))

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


def notes(*writes):
    both(*[(2, "set_details", n, f"N{n}", f"note {n}") for n in (1, 2, 3, 4)], *[(1, *write) for write in writes])


def any_writes(kinds):
    shop, rng = both(), random.Random(3)
    for _ in range(500):
        if rng.random() < 0.5:
            shop.random_write_new(rng)
        else:
            shop.random_write(rng, kinds, REFS)
            shop.agrees()


LONG = [(10, "Ab", 1, "a"), (20, "ab", "2", many_labels(2400)), (30, "AB", "?", many_labels(900, "y")), (40, None, 4, "b")]


def half_copied(*writes):
    """The tills write when backfill has copied only some of the labels of order 20, and then it goes on, or starts anew."""
    shop, copies = Shop(LONG), []
    shop.phase("expand")

    def write(to):
        for name, *args in writes:
            to.write_old(name, *args, is_long=name not in ("set_amount", "take_ref"))

    def between(db):
        if not copies and not db.in_transaction and shop.old.execute("SELECT 1 FROM invoice_labels WHERE invoice_id = 20").fetchall():
            copies.append(Shop(copy_of=shop.old))
            write(shop)

    shop.phase("backfill", between)
    shop.agrees()
    for again in copies:
        write(again)
        again.phase("backfill")
        again.agrees()


def stalled(name):
    """The phase stalls before one of its statements, while another run and the tills get ahead of it."""
    def start():
        shop = Shop(mixed(45))
        for earlier in PHASES[:PHASES.index(name)]:
            shop.phase(earlier)
        return shop

    found = []
    start().phase(name, lambda db: db.in_transaction or found.append(len(found)))
    for at in found if len(found) <= 8 else found[:4] + found[-4:]:
        for contracts in {True, name == "contract"}:
            shop, rng, gaps, dumps = start(), random.Random(at), itertools.count(), []

            def between(db):
                if db.in_transaction or next(gaps) != at:
                    return
                if name != "contract":
                    shop.migrated()
                    for _ in range(6):
                        shop.random_write(rng, EVERY_WRITE)
                    shop.write_new("set_details", max(orders(shop.old)), "late", "kept")
                if contracts:
                    shop.contracted()
                dumps.append(list(shop.new.iterdump()))

            try:
                shop.phase(name, between)
            except Exception as error:
                raise AssertionError(f"after a stall outside a transaction: {error!r}") from None
            if dumps and contracts:
                need(list(shop.new.iterdump()) == dumps[0], f"{name} woke after contract and changed the database")
            elif dumps:
                shop.agrees().contracted()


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


def within_budget(rows, *writes):
    """The writes are made before backfill and after it, and cost a till little either way."""
    shop = Shop(rows)
    for name in PHASES:
        steps = shop.phase(name, metered=True)
        # The handler fires only every TICK steps, so the count is not exact.
        need(steps <= LOCK_STEPS * 1.1, f"{name} kept the write lock for {steps} steps")
        for release, function, *args in writes if name != "contract" else ():
            if release == 1:
                shop.write_old(function, *args)
            elif name == "backfill":
                shop.write_new(function, *args)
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
        "rivals": lambda: Shop([(n * 7 % 13 - 5, ref, 1, "") for n, ref in enumerate(REFS)]).migrated(),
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
        "a half-copied order is updated": lambda: half_copied(("set_amount", 20, 5), ("take_ref", 20, "new"), ("set_amount", 30, 6)),
        "a half-copied order is relabelled": lambda: half_copied(("set_labels", 20, many_labels(1200, "a") + ",x5")),
        "a half-copied order is renumbered": lambda: half_copied(("renumber", 20, 5)),
        "a half-copied order is replaced": lambda: half_copied(("renumber", 30, 20)),
        "a half-copied order is deleted": lambda: half_copied(("delete", 20)),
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
        "any writes of both, among rivals": lambda: any_writes(EVERY_WRITE),
        "notes outlive updates": lambda: notes(
            ("set_amount", 1, "5"), ("set_labels", 1, "k"), ("take_ref", 1, "Z"), ("renumber", 2, 9), ("renumber", 3, 4),
            ("receive", "Z", 1, "")),
        "notes go with their orders": lambda: notes(
            ("restore", 1, "N1", 5, ""), ("delete", 4), ("create", "N4", 1, ""), ("reissue", "N2", 1, ""), ("take_ref", 1, "N3")),
    },
    "phases": {
        **{f"{name} is killed": lambda name=name: killed(name) for name in PHASES},
        **{f"{name} stalls": lambda name=name: stalled(name) for name in PHASES},
        "a phase is run too early": too_early,
        "a phase is run again": run_again,
    },
    "lock": {
        "many orders, all of them rivals": lambda: within_budget(
            [(n, spelling(n), n, None) for n in range(5000)], (1, "reissue", spelling(0), 1, "a"), (1, "take_ref", 9, spelling(1)),
            (1, "renumber", 3000, 2), (1, "delete", 3), (1, "restore", -1, "new", 1, many_labels(20)), (2, "delete", 2)),
        "orders with many labels": lambda: within_budget(
            mixed(60) + [(100 + n, None, "$1.50", ",".join(map(str, range(65)))) for n in range(40)]),
        "orders with thousands of labels": lambda: within_budget(
            [*LONG, (50, None, 1, many_labels(12_000)), (60, None, 1, "a;" * 3000)], (1, "set_amount", 20, "7"), (1, "take_ref", 50, "aB"),
            (1, "delete", 10), (2, "set_cents", 50, 1), (2, "set_details", 20, "other", "note")),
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
