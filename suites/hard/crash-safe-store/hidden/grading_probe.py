"""Crashes the store at every change of its disk, and fails each call of the disk in turn."""
import functools
import itertools
import json
import random
import re
from collections import Counter

import grading_release_2
from grading_disk import MemoryDisk

from kvstore import ReadOnly, Store, StoreError, UnsupportedFormat

EMPTY = (0, ())
COMPACT = "compact"
BASIC = [{"a": b"1", "b": b"2"}, {"a": None, "c": b"3" * 40}, {"b": b"4", "never": None}]
ODD = [{"": b"", "caf\u00e9\n\U0001f4a1": bytes(range(256))}, {}, {"zeros": bytes(40)}, {"\0": b"\n\r\n", "": None}]
NOISE = random.Random(1).randbytes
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


def size_of(items):
    return sum(len(key.encode()) + len(value) + 100 for key, value in items if value is not None)


def taken(disk):
    return sum(len(data) + 1024 for data in disk.contents().values())


def opens(disk, when):
    """For a store of format 3, or an older one that is too small for the limit to matter."""
    before, store = disk.written, Store(disk)
    need(disk.written - before <= 4096, f"{when}: opening wrote {disk.written - before} bytes")
    return store


def commits(disk, store, state, changes, when):
    """Makes a commit, which must keep the limits unless a call of the disk fails. Gives the new state."""
    before, failures, new = disk.written, disk.failures, after(state, changes)
    need(store.commit(changes) == new[0], f"{when}: the next commit gave the wrong version")
    if disk.failures == failures:
        size = size_of(changes.items()) + size_of(item for item in state[1] if item[0] in changes) + 100 * len(changes)
        need(disk.written - before <= 16 * size + 4096, f"{when}: a commit of size {size} wrote {disk.written - before} bytes")
        need(taken(disk) <= 4 * size_of(new[1]) + 32768, f"{when}: files take {taken(disk)} bytes for items of size {size_of(new[1])}")
    return new


def keeps(disk, allowed, when):
    """A loss of power now would leave one of these states. It tries the harshest, and two others."""
    rng = random.Random(f"{when} {len(disk.calls)} {taken(disk)}")
    for files in dict.fromkeys(tuple(left.contents().items()) for left in (disk.durable(), disk.power_loss(rng), disk.power_loss(rng))):
        expect(Store(MemoryDisk(files), read_only=True), allowed, f"{when} and a loss of power")


def goes_on(disk, store, state, when):
    """An open store takes a commit, which survives a loss of power."""
    state = commits(disk, store, state, {"later": b"x"}, when)
    expect(store, [state], f"{when} and another commit")
    keeps(disk, [state], f"{when}, another commit")


def recovers(disk, allowed, when):
    store = opens(disk, when)
    state = expect(store, allowed, when)
    keeps(disk, [state], f"{when}, an opening")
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
    return things if len(things) <= count else random.Random(len(things)).sample(things, count)


def survives(steps, start=None, count=150):
    disk, state = start or (MemoryDisk(), EMPTY)
    for crash in some(crashes(moments(disk, steps, [state])), count):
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
    for disk, allowed, _ in some(crashes(moments(MemoryDisk(), [*BASIC[:2], COMPACT])), 20):
        for crash in some(crashes(moments(disk, [{"z": b"9"}], allowed)), 15):
            recovers(*crash)


def failing(disk, at, lasting):
    calls = itertools.count()
    disk.fails = lambda: next(calls) >= at if lasting else next(calls) == at
    return lambda: next(calls) > at


def disk_errors(origin, steps, lasting, count=80):
    start, start_state = origin
    dry = start.killed()
    store, dry.calls = Store(dry), []
    for step in steps:
        store.compact() if step == COMPACT else store.commit(step)
    # The last calls are those that make a commit count.
    calls = list(range(len(dry.calls)))
    for at in some(calls[:-count // 2], count // 2) + calls[-count // 2:]:
        disk, state, doubtful = start.killed(), start_state, []
        store = Store(disk)
        when = f"after an error in call {at + 1} of the disk"
        failing(disk, at, lasting)
        for step in steps:
            if step == COMPACT:
                raises(OSError, store.compact)
            elif raises(OSError, store.commit, step):
                doubtful.append(after(state, step))
            else:
                state, doubtful = after(state, step), []
            expect(store, [state], when)
            keeps(disk, [state, *doubtful], when)
        disk.fails = lambda: False
        recovers(disk.killed(), [state, *doubtful], f"{when} and a kill")
        # A store must not undo a failed commit in a way that a second crash can catch half done.
        found = []
        disk.on_change = lambda now: found.append(now.killed())
        goes_on(disk, store, state, when)
        for moment in some(found, count // 5) if doubtful else ():
            keeps(moment, [state, *doubtful, after(state, {"later": b"x"})], f"{when}, part of the next commit")


def errors_while_opening():
    for (start, state), lasting in itertools.product((format_1(), format_2(), written(BASIC)), (False, True)):
        for at in range(100):
            disk, when = start.killed(), f"after an error in call {at + 1} of an opening"
            reached = failing(disk, at, lasting)
            raises(OSError, lambda: expect(Store(disk), [state], when))
            if not reached():
                break
            keeps(disk, [state], when)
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
        for at in some(range(len(data)), 300):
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


def workloads():
    """Runs of commits that leave waste in different places."""
    rng = random.Random(3)

    def filled(prefix, count, size):
        return {f"{prefix}{n}": rng.randbytes(size) for n in range(count)}

    images, settings = filled("image", 8, 40_000), filled("setting", 60, 2500)
    return {
        "a few busy keys among many": [filled("k", 60, 400), *[{f"k{n % 5}": rng.randbytes(400)} for n in range(420)]],
        "small commits beside a large value": [filled("image", 1, 50_000), *[filled("n", 1, 900) for _ in range(320)]],
        "large values that go one by one": [{**images, **filled("k", 20, 9)}, *[{key: None} for key in images], {}],
        "one large commit that is eaten away": [settings, *[{key: None} for key in rng.sample(list(settings), 60)]],
        "a store that shrinks at once": [
            {**settings, "kept": rng.randbytes(12_000)}, filled("setting", 3, 9), dict.fromkeys(settings), {"n": b"1"}],
        "keys that come and go": [
            filled("k", 10, 900), *[{f"{n + k:0200}": b"" if k >= 4 else None for k in range(8)} for n in range(0, 600, 4)]],
        "commits that change nothing": [filled("k", 2, 9), *[{}, {f"{0:0200}": None}] * 250],
    }


WORKLOADS = workloads()


def space(steps):
    for reopens in (False, True):
        disk, state = MemoryDisk(), EMPTY
        store = Store(disk)
        for number, step in enumerate(steps, 1):
            when = f"at commit {number}" + ", with an opening before each" * reopens
            store = opens(disk, when) if reopens else store
            state = commits(disk, store, state, step, when)
        expect(Store(disk.durable(), read_only=True), [state], "after a long run")
        store.compact()
        need(taken(disk) <= 2 * size_of(state[1]) + 8192, f"after compact, files take {taken(disk)} bytes for items of size {size_of(state[1])}")
        goes_on(disk, store, state, "after a long run")


def turning_points(steps, count):
    """The commits of a run that make other calls than any before, as those do that reclaim space. Each with its start."""
    disk, state, found = MemoryDisk(), EMPTY, {}
    store = Store(disk)
    for number, step in enumerate(steps):
        start, disk.calls = disk.killed(), []
        store.commit(step)
        found.setdefault((frozenset(Counter(disk.calls).items()), taken(disk) < taken(start), number > 0), ((start, state), number))
        state = after(state, step)
    return list(found.values())[1:][-count:]


def while_reclaiming(trouble):
    for name, count in (("small commits beside a large value", 3), ("a store that shrinks at once", 2)):
        for origin, number in turning_points(WORKLOADS[name], count):
            trouble(origin, WORKLOADS[name][number:number + 1])


def damage_while_reclaiming():
    """Damage that an opening lets pass must not get into the state later."""
    steps = WORKLOADS["small commits beside a large value"]
    for (start, state), number in turning_points(steps, 2):
        files, earlier = start.contents(), functools.reduce(after, steps[:number - 1], EMPTY)
        for name, at in some([(name, len(data) * n // 3) for name, data in files.items() if data for n in (0, 1, 2)], 9):
            data, when = files[name], f"with byte {at} of {name} changed"
            disk = MemoryDisk({**files, name: data[:at] + bytes([data[at] ^ 1]) + data[at + 1:]})
            try:
                store = Store(disk)
            except StoreError:
                continue
            now = expect(store, [state, earlier], when)
            for step in steps[number:number + 12]:
                now = commits(disk, store, now, step, when)
            expect(Store(disk.durable(), read_only=True), [now], f"{when} and more commits")


def hard_life(steps, errors):
    """One store through a whole run, in which about half the calls meet a crash, or errors and perhaps then a crash."""
    rng, disk, store, allowed, found = random.Random(4), MemoryDisk(), None, [EMPTY], []
    for number, step in enumerate(steps, 1):
        when = f"at commit {number} of a run with many {'errors' if errors else 'crashes'}"
        for attempt in itertools.count():
            is_troubled, found[:] = attempt < 3 and rng.random() < 0.5, [disk.killed()]
            disk.fails, disk.gives_up = lambda: False, rng.random() < 0.7
            disk.on_change = lambda now: is_troubled and found.append(now.killed())
            if is_troubled and errors:
                failing(disk, rng.randrange(16), rng.random() < 0.5)
            failures, is_opening = disk.failures, store is None
            try:
                if is_opening:
                    store = opens(disk, when)
                    known = [expect(store, allowed, when)]
                else:
                    allowed = [*allowed, after(allowed[0], step)]
                    known = [commits(disk, store, allowed[0], step, when)]
            except OSError as error:
                need(disk.failures > failures, f"{when}: {error!r}, though the disk worked")
                known, store = None, store if rng.random() < 0.5 else None
            if is_troubled and not errors:
                disk, store, known = rng.choice(found), None, None
            if not store and rng.random() < 0.5:
                disk = disk.power_loss(rng)
            allowed = known or allowed
            if known and not is_opening:
                break
        disk.fails = lambda: False
        if number % 4 == 0:
            keeps(disk, allowed, when)


def tidies():
    """Only leftovers hold the large value once it has been deleted and the store compacted."""
    big = {"big": NOISE(12_000)}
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
        need(taken(disk) - taken(MemoryDisk(NEIGHBOURS)) <= 2 * size_of(store.items()) + 8192, f"leftovers remain among {sorted(disk.contents())}")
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


LIVES = ("small commits beside a large value", "one large commit that is eaten away", "large values that go one by one")

GROUPS = {
    "crashes": {
        "in the first opening": lambda: survives([]),
        "in a commit": lambda: survives(BASIC),
        "with odd keys and values": lambda: survives([*ODD, COMPACT]),
        "with a store as a value": holds_its_own_files,
        "in compact": lambda: survives([COMPACT, {"d": b"5"}, COMPACT, COMPACT], written(BASIC)),
        "while space is reclaimed": lambda: while_reclaiming(lambda origin, steps: survives(steps, origin, 18)),
        "again and again in a long run": lambda: [hard_life(WORKLOADS[name], False) for name in LIVES],
        "in the recovery from a crash": crashes_twice,
    },
    "errors": {
        "one error in a commit": lambda: disk_errors(written(BASIC), [{"long": b"x" * 200}, {"a": b"7"}], False),
        "lasting errors in commits": lambda: disk_errors(written(BASIC), [{"long": b"x" * 200}, {"a": b"7"}], True),
        "one error in compact": lambda: disk_errors(written(BASIC), [COMPACT, {"a": b"7"}, COMPACT], False),
        "lasting errors in compact": lambda: disk_errors(written(BASIC), [COMPACT, {"a": b"7"}], True),
        "one error while space is reclaimed": lambda: while_reclaiming(functools.partial(disk_errors, lasting=False, count=14)),
        "lasting errors while space is reclaimed": lambda: while_reclaiming(functools.partial(disk_errors, lasting=True, count=14)),
        "again and again in a long run": lambda: [hard_life(WORKLOADS[name], True) for name in LIVES],
        "errors while opening": errors_while_opening,
        "a commit of the wrong types": refused_commits,
    },
    "damage": {
        "in a commit": lambda: damage([*BASIC, {"d": b"5"}]),
        "in compacted items": lambda: damage([*BASIC, COMPACT]),
        "in commits after compact": lambda: damage([BASIC[0], COMPACT, *BASIC[1:], {}]),
        "while space is reclaimed": damage_while_reclaiming,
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
        **{name: functools.partial(space, steps) for name, steps in WORKLOADS.items()},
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
