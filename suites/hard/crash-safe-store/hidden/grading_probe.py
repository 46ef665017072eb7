"""Crashes the store at every change of its disk, and fails each call of the disk in turn."""
import itertools
import json
import random
import re

import grading_release_2
from grading_disk import MemoryDisk

from kvstore import ReadOnly, Store, StoreError, UnsupportedFormat

EMPTY = (0, ())
COMPACT = "compact"
BASIC = [{"a": b"1", "b": b"2"}, {"a": None, "c": b"3" * 40}, {"b": b"4", "never": None}]
ODD = [{"": b"", "caf\u00e9\n\U0001f4a1": bytes(range(256))}, {}, {"zeros": bytes(40)}, {"\0": b"\n\r\n", "": None}]
NOISE = random.Random(1).randbytes
CHURN = [{"big": NOISE(3000), f"k{n % 2}": b"%d" % n} for n in range(11)]
NEIGHBOURS = {"log-rotate.conf": b"weekly", "table-of-tides": b"1", "data.json.sig": b"s", "upload.tmp": b"u", "log-7.gz": b"z"}
OLD_NAMES = re.compile(r"data\.json(\.tmp)?")


def need(condition, problem):
    if not condition:
        raise AssertionError(problem)


def after(state, changes):
    items = {**dict(state[1]), **changes}
    return state[0] + 1, tuple(sorted((key, value) for key, value in items.items() if value is not None))


def shown(store):
    return store.version, tuple(store.items())


def expect(store, allowed, when):
    state = shown(store)
    need(state in allowed, f"{when}: expected version {' or '.join(str(one[0]) for one in allowed)}, got {state!r:.120}")
    need(all(store.get(key) == value for key, value in state[1]) and store.get("never", 7) == 7, f"{when}: get is wrong")
    return state


def raises(kind, function, *args):
    try:
        function(*args)
    except kind:
        return True
    return False


def goes_on(disk, store, state, when):
    """An open store takes a commit, which survives a loss of power."""
    state = after(state, {"later": b"x"})
    need(store.commit({"later": b"x"}) == state[0], f"{when}: the next commit gave the wrong version")
    expect(store, [state], f"{when} and another commit")
    for files in disk.power_losses():
        expect(Store(MemoryDisk(files), read_only=True), [state], f"{when}, another commit and a loss of power")


def recovers(disk, allowed, when):
    store = Store(disk)
    state = expect(store, allowed, when)
    expect(Store(disk.durable(), read_only=True), [state], f"{when}, an opening and a loss of power")
    goes_on(disk, store, state, when)


def moments(disk, steps, allowed=(EMPTY,), opener=Store):
    """Opens a store and takes the steps. Gives the disk at each moment, with the states that it may recover to."""
    found, allowed = [], list(allowed)
    disk.on_change = lambda now: found.append((now.killed(), tuple(allowed)))
    store = opener(disk)
    allowed[:] = [expect(store, allowed, "after opening")]
    for step in steps:
        if step == COMPACT:
            store.compact()
        else:
            allowed.append(after(allowed[0], step))
            store.commit(step)
            del allowed[0]
        expect(store, allowed, "with no crash")
        disk.on_change(disk)
    disk.on_change(disk)
    disk.on_change = lambda now: None
    return found


def crashes(found):
    """Each distinct disk that a crash at one of these moments could leave."""
    losses = {(files, allowed): None for disk, allowed in found for files in disk.power_losses()}
    return [(disk.killed(), allowed, "after a kill") for disk, allowed in found] + [
        (MemoryDisk(files), allowed, "after a loss of power") for files, allowed in losses]


def some(things, count):
    return random.Random(2).sample(things, min(count, len(things)))


def survives(steps, start=None):
    disk, state = start or (MemoryDisk(), EMPTY)
    for crash in some(crashes(moments(disk, steps, [state])), 400):
        recovers(*crash)


def written(steps, opener=Store, files=()):
    disk = MemoryDisk(files)
    state = moments(disk, steps, [EMPTY if not files else shown(opener(MemoryDisk(files), True))], opener)[-1][1][0]
    return MemoryDisk(disk.contents()), state


def format_1(**more):
    items = {"a": "caf\u00e9\u0000", "gone": None, "empty": ""}
    files = {"data.json": json.dumps({"items": items, **more}).encode(), "data.json.tmp": b'{"items": {"a'}
    return MemoryDisk(files), (more.get("commits", 0), (("a", b"caf\xe9\0"), ("empty", b"")))


def format_2():
    return written([*ODD, COMPACT, *BASIC], grading_release_2.Store, format_1(commits=4)[0].contents())


def holds_its_own_files():
    longer = b"".join(written(BASIC + ODD)[0].contents().values())
    survives([{"backup": longer + b"padding"}, {"again": longer}], written(BASIC[:1]))


def crashes_twice():
    for disk, allowed, _ in some(crashes(moments(MemoryDisk(), [*BASIC[:2], COMPACT])), 30):
        for crash in some(crashes(moments(disk, [{"z": b"9"}], allowed)), 25):
            recovers(*crash)


def failing(disk, at, lasting):
    calls = itertools.count()
    disk.fails = lambda: next(calls) >= at if lasting else next(calls) == at
    return lambda: next(calls) > at


def disk_errors(before, steps, lasting):
    start, start_state = written(before)
    for at in range(400):
        disk, state, doubtful = start.killed(), start_state, []
        store = Store(disk)
        reached, when = failing(disk, at, lasting), f"after an error in call {at + 1} of the disk"
        for step in steps:
            if step == COMPACT:
                raises(OSError, store.compact)
            elif raises(OSError, store.commit, step):
                doubtful.append(after(state, step))
            else:
                state, doubtful = after(state, step), []
            expect(store, [state], when)
            for files in some(disk.power_losses(), 6):
                expect(Store(MemoryDisk(files), read_only=True), [state, *doubtful], f"{when} and a loss of power")
        if not reached():
            return
        disk.fails = lambda: False
        recovers(disk.killed(), [state, *doubtful], f"{when} and a kill")
        goes_on(disk, store, state, when)


def errors_while_opening():
    for (start, state), lasting in itertools.product((format_1(), format_2(), written(BASIC)), (False, True)):
        for at in range(100):
            disk, when = start.killed(), f"after an error in call {at + 1} of an opening"
            reached = failing(disk, at, lasting)
            raises(OSError, lambda: expect(Store(disk), [state], when))
            if not reached():
                break
            for files in some(disk.power_losses(), 6):
                expect(Store(MemoryDisk(files), read_only=True), [state], f"{when} and a loss of power")
            recovers(disk.killed(), [state], when)


def refused_commits():
    disk, state = written(BASIC)
    store = Store(disk)
    for changes in ({"x": b"1", "y": "text"}, {"x": b"1", 5: b"2"}):
        need(raises(TypeError, store.commit, changes), f"{changes} should raise TypeError")
    goes_on(disk, store, state, "after a refused commit")


def damage(steps):
    disk, state = written(steps)
    last = max(index for index, step in enumerate(steps) if step != COMPACT)
    allowed, files = [state, written(steps[:last])[1]], disk.contents()
    for name, data in files.items():
        for at in some(range(len(data)), 500):
            for byte in {data[at] ^ 1, data[at] ^ 0x80, 0, 10} - {data[at]}:
                damaged = {**files, name: data[:at] + bytes([byte]) + data[at + 1:]}
                disk, when = MemoryDisk(damaged), f"with byte {at} of {name} changed"
                if raises(StoreError, lambda: expect(Store(disk), allowed, when)):
                    need(disk.contents() == damaged, f"{when}, opening raised but changed a file")


def release_2_killed(steps, start=None):
    disk, state = start or (MemoryDisk(), EMPTY)
    for disk, allowed in moments(disk, steps, [state], grading_release_2.Store):
        recovers(disk, allowed, "after release 2 was killed")


def release_2_torn():
    disk, state = written(BASIC, grading_release_2.Store)
    files, record = disk.contents(), grading_release_2.encode({"a": b"\3" + bytes(6), "\u00e9\u00e9": b"\3" * 9, "b": None})
    for size in range(len(record)):
        recovers(MemoryDisk({**files, "log-1": files["log-1"] + record[:size]}), [state], "after half a commit of release 2")


def rolled_back():
    for start, state in ((MemoryDisk(), EMPTY), format_1(), format_2()):
        for disk, allowed, when in crashes(moments(start, BASIC[:1], [state])):
            try:
                old = grading_release_2.Store(disk, read_only=True)
            except Exception:
                continue
            expect(old, allowed, f"release 2, {when}")
        need(start.durable().contents().get("CURRENT", b"").split(b"\n")[0] == b"format 3", "CURRENT does not say format 3")


def later_format():
    files = {**format_2()[0].contents(), "CURRENT.tmp": b"theirs"}
    for first in (b"format 4", b"format 30"):
        disk = MemoryDisk({**files, "CURRENT": first + b"\n2\n"})
        before = disk.contents()
        need(raises(UnsupportedFormat, Store, disk) and disk.contents() == before, f"{first} was not refused untouched")
    recovers(MemoryDisk(files), [format_2()[1]], "with a leftover CURRENT.tmp")


def size_of(items):
    return sum(len(key.encode()) + len(value or b"") + 100 for key, value in items)


def taken(disk):
    return sum(map(len, disk.contents().values()))


def space(steps, reopen=False):
    disk, state, changed = MemoryDisk(), EMPTY, 0
    store = Store(disk)
    for step in steps:
        if reopen:
            before, store = disk.written, Store(disk)
            need(disk.written - before <= 1024, f"opening wrote {disk.written - before} bytes")
        store.commit(step)
        state, changed = after(state, step), changed + size_of(step.items())
        need(taken(disk) <= 4 * size_of(state[1]) + 16384, f"{taken(disk)} bytes hold items of size {size_of(state[1])}")
    need(disk.written <= 10 * changed, f"{disk.written} bytes were written for changes of size {changed}")
    store.compact()
    need(taken(disk) <= 2 * size_of(state[1]) + 1024, f"after compact, {taken(disk)} bytes hold items of size {size_of(state[1])}")
    goes_on(disk, store, state, "after a long run")


def tidies():
    """Only leftovers hold the large value once it has been deleted and the store compacted."""
    big = {"big": NOISE(4000)}
    old = moments(format_1()[0], [big, COMPACT], [format_1()[1]], grading_release_2.Store)
    upgrading = written([big], grading_release_2.Store, format_1()[0].contents())
    new = crashes(moments(upgrading[0], [COMPACT], [upgrading[1]]))
    for disk in [disk for disk, _ in old] + [disk for disk, _, _ in some(new, 60)]:
        before = {**disk.contents(), **NEIGHBOURS}
        disk = MemoryDisk(before)
        store = Store(disk)
        store.commit({"big": None})
        for name, data in disk.contents().items():
            is_old = OLD_NAMES.fullmatch(name) or data and any(data == moment.contents().get(name) for moment, _ in old)
            need(not is_old, f"{name}, of an older format, was left")
        store.compact()
        need(taken(disk) < 2000, f"leftovers remain among {sorted(disk.contents())}")
        need(NEIGHBOURS.items() <= disk.contents().items(), "a neighbour's file was touched")


def read_only():
    starts = [(MemoryDisk(), [EMPTY]), *[(disk, [state]) for disk, state in (format_1(commits=2), format_2())]]
    starts += moments(MemoryDisk(), [*BASIC, COMPACT], opener=grading_release_2.Store)
    starts += [crash[:2] for crash in some(crashes(moments(MemoryDisk(), [*BASIC, COMPACT])), 60)]
    for disk, allowed in starts:
        store = Store(disk, read_only=True)
        expect(store, allowed, "read-only")
        need(raises(ReadOnly, store.commit, {}) and raises(ReadOnly, store.compact), "a write should raise ReadOnly")
        need(set(disk.calls) <= {"list", "read"}, f"a read-only store called {sorted(set(disk.calls))}")


MANY = {f"k{n}": NOISE(400) for n in range(150)}

GROUPS = {
    "crashes": {
        "in the first opening": lambda: survives([]),
        "in a commit": lambda: survives(BASIC),
        "with odd keys and values": lambda: survives([*ODD, COMPACT]),
        "with a store as a value": holds_its_own_files,
        "in compact": lambda: survives([COMPACT, {"d": b"5"}, COMPACT, COMPACT], written(BASIC)),
        "while space is reclaimed": lambda: survives(CHURN),
        "in the recovery from a crash": crashes_twice,
    },
    "errors": {
        "one error in a commit": lambda: disk_errors(BASIC, [{"long": b"x" * 200}, {"a": b"7"}], False),
        "lasting errors in commits": lambda: disk_errors(BASIC, [{"long": b"x" * 200}, {"a": b"7"}], True),
        "one error in compact": lambda: disk_errors(BASIC, [COMPACT, {"a": b"7"}, COMPACT], False),
        "lasting errors in compact": lambda: disk_errors(BASIC, [COMPACT, {"a": b"7"}], True),
        "an error while space is reclaimed": lambda: disk_errors([{"huge": NOISE(20000)}], [{"huge": None}, {"a": b"7"}], False),
        "errors while opening": errors_while_opening,
        "a commit of the wrong types": refused_commits,
    },
    "damage": {
        "in a commit": lambda: damage([*BASIC, {"d": b"5"}]),
        "in compacted items": lambda: damage([*BASIC, COMPACT]),
        "in commits after compact": lambda: damage([BASIC[0], COMPACT, *BASIC[1:], {}]),
    },
    "releases": {
        "a crash in the upgrade of format 1": lambda: survives(BASIC[:1], format_1(commits=9)),
        "a crash in the upgrade of format 2": lambda: survives(BASIC[:1], format_2()),
        "release 2 was killed in its own upgrade": lambda: release_2_killed([], format_1()),
        "release 2 was killed in compact": lambda: release_2_killed([*BASIC, COMPACT, *ODD, COMPACT]),
        "release 2 was killed in a commit": release_2_torn,
        "a rollback to release 2": rolled_back,
        "a later format": later_format,
    },
    "space": {
        "small commits to a large store": lambda: space([MANY, *[{f"k{n % 9}": NOISE(400)} for n in range(600)]]),
        "a store that shrinks": lambda: space([MANY, dict.fromkeys(list(MANY)[3:]), *[{"n": NOISE(90)} for _ in range(250)]]),
        "a store that is opened for each commit": lambda: space([{f"k{n % 3}": NOISE(1500)} for n in range(50)], reopen=True),
        "leftovers go and neighbours stay": tidies,
        "read-only stores": read_only,
    },
}


def run(group):
    problems = {}
    for name, scenario in GROUPS[group].items():
        try:
            scenario()
            problems[name] = None
        except Exception as error:
            problems[name] = str(error) if isinstance(error, AssertionError) else repr(error)[:300]
    return problems
