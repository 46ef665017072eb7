"""Scenarios for the pool. Each runs under several schedules, and ends by proving that no room was lost."""
import random
from functools import partial

from grading_scheduler import Scheduler

import mailpool

GROUPS = {}


def need(condition, problem):
    if not condition:
        raise AssertionError(problem)


class Gate:
    """Holds one slow call until it is opened. Its target is a host, a connection's name, or None for any."""

    def __init__(self, call, target):
        self.call, self.target = call, target
        self.entered, self.opened, self.result, self.connection = False, False, None, None


class Connection:
    def __init__(self, world, host):
        self.world, self.host = world, host
        self.name = f"{host}{sum(other.host == host for other in world.connections) + 1}"
        self.busy, self.leased, self.dirty, self.closed, self.calls = False, False, False, False, []
        self.stale = False

    def slow(self, call):
        world = self.world
        world.expect(not (self.busy or self.leased or self.closed), f"{call} on {self.name}, which is in use or closed")
        self.busy = True
        self.calls.append(call)
        task = world.scheduler.running
        task.has_called = True
        world.during(call, self)
        gate = next((g for g in world.gates if not g.entered and g.call == call and g.target in (None, self.host, self.name)), None)
        if gate:
            gate.entered, gate.connection, gate.task = True, self, task
        world.scheduler.block(lambda: not gate or gate.opened)
        result = gate.result if gate else world.mishap()
        self.busy, self.dirty = False, self.dirty and call != "reset"
        self.closed |= call == "close" or call == "connect" and isinstance(result, BaseException)
        if isinstance(result, BaseException):
            raise result
        return result

    def ping(self):
        return self.slow("ping")

    def reset(self):
        self.slow("reset")

    def close(self):
        self.slow("close")


class World:
    def __init__(self, seed, size, per_host):
        self.scheduler, self.rng = Scheduler(seed), random.Random(seed)
        self.size, self.per_host, self.closed = size, per_host, False
        self.connections, self.gates, self.leases, self.problems = [], [], [], []
        self.mishap = self.during = lambda *_: None
        self.pool = mailpool.Pool(self.connect, size=size, per_host=per_host, ping_after=30)

    def expect(self, condition, problem):
        """For the pool's threads, where an exception could be swallowed."""
        if not condition:
            self.problems.append(problem)

    def open_names(self):
        return " ".join(sorted(c.name for c in self.connections if not c.closed))

    def connect(self, host):
        hosts = [c.host for c in self.connections if not c.closed]
        self.expect(len(hosts) < self.size and hosts.count(host) < self.per_host,
                    f"connected to {host} with no room, beside {self.open_names()}")
        connection = Connection(self, host)
        self.connections.append(connection)
        connection.slow("connect")
        return connection

    def settle(self):
        self.scheduler.settle()
        need(not self.problems, self.problems[:1] and self.problems[0])

    def call(self, name, function, settle=True):
        task = self.scheduler.spawn(name, function)
        if settle:
            self.settle()
        return task

    def lease(self, host, timeout=None):
        return self.accept(self.pool.acquire(host, timeout=timeout), host)

    def lease_all(self, hosts, timeout=None):
        leases = self.pool.acquire_all(list(hosts), timeout=timeout)
        self.expect(len(leases) == len(hosts), f"a caller for {len(hosts)} connections got {len(leases)}")
        return [self.accept(lease, host) for lease, host in zip(leases, hosts)]

    def accept(self, lease, host):
        c = lease.connection
        self.expect(c.host == host.lower().rstrip("."), f"a caller for {host} got {c.name}")
        self.expect(not (c.busy or c.leased or c.closed or c.dirty), f"{c.name} was leased while in use, closed or not reset")
        self.expect(not c.stale, f"{c.name} was leased after its host had been invalidated")
        c.leased = c.dirty = True
        self.leases.append((lease, c))
        return lease

    def end(self, lease, how="release"):
        for entry in [entry for entry in self.leases if entry[0] is lease]:
            self.leases.remove(entry)
            entry[1].leased = False
        how(lease) if callable(how) else getattr(lease, how)()

    def acquire(self, host, timeout=None, settle=True):
        return self.call(f"acquire({host!r})", lambda: self.lease(host, timeout), settle)

    def acquire_all(self, hosts, timeout=None):
        return self.call(f"acquire_all({list(hosts)})", lambda: self.lease_all(hosts, timeout))

    def release(self, holder, how="release", settle=True):
        returned(holder)
        return self.call(f"the end of the lease of {holder.name}", lambda: self.end(holder.value, how), settle)

    def take(self, hosts):
        return [returned(self.acquire(host)) for host in hosts]

    def idle(self, hosts):
        for holder in self.take(hosts):
            returned(self.release(holder))
            self.advance(1)

    def invalidate(self, host):
        for c in self.connections:
            c.stale |= c.host == host.lower().rstrip(".")
        return self.call("invalidate", lambda: self.pool.invalidate(host))

    def resize(self, size):
        self.size = size
        return self.call("resize", lambda: self.pool.resize(size))

    def close(self, settle=True):
        self.closed = True
        return self.call("close", self.pool.close, settle)

    def hold(self, call, target):
        self.gates.append(Gate(call, target))
        return self.gates[-1]

    def fail(self, call, target, result):
        gate = self.hold(call, target)
        gate.opened, gate.result = True, result

    def finish(self, gate, result=None):
        need(gate.entered, f"expected a call of {gate.call} for {gate.target}")
        gate.opened, gate.result = True, result
        self.settle()

    def advance(self, seconds, settle=True):
        self.scheduler.now += seconds
        if settle:
            self.settle()

    def has_open(self, names):
        need(self.open_names() == names, f"expected the open connections to be [{names}], not [{self.open_names()}]")

    def release_all(self):
        while self.leases:
            returned(self.call("release", partial(self.end, self.leases[0][0])))

    def wind_up(self):
        for gate in self.gates:
            gate.opened = gate.entered = True
        self.settle()
        self.release_all()
        need(not self.scheduler.tasks, f"{[task.name for task in self.scheduler.tasks]} never returned")
        if not self.closed:
            hosts = [f"last-{n}-" for n in range(self.size)]
            gates = [self.hold("connect", host) for host in hosts]
            for host in hosts:
                self.acquire(host, 0)
            need(all(gate.entered for gate in gates), f"afterwards, the pool could not open {self.size} connections at once")
            returned(self.invalidate("unknown"))
            for gate in gates:
                self.finish(gate)
            self.release_all()
        returned(self.close())
        raised(self.acquire("a"), "PoolClosed")
        self.has_open("")


def state(task):
    return "is still waiting" if not task.done else f"raised {task.error!r}" if task.error else "returned"


def returned(task):
    need(state(task) == "returned", f"{task.name} should have returned, but {state(task)}")
    return task


def got(task, name):
    value = returned(task).value
    actual = " ".join(lease.connection.name for lease in (value if isinstance(value, list) else [value]))
    need(actual == name, f"{task.name} should have got {name}, but got {actual}")
    return task


def waiting(*tasks):
    for task in tasks:
        need(not task.done, f"{task.name} should be waiting, but {state(task)}")


def raised(task, name):
    need(type(task.error).__name__ == name, f"{task.name} should have raised {name}, but {state(task)}")


def scenario(group, size, per_host, schedules=3):
    def register(function):
        GROUPS.setdefault(group, {})[function.__name__.replace("_", " ")] = (function, size, per_host, schedules)
    return register


@scenario("turns", 1, 1, 12)
def a_newcomer_cannot_jump_the_queue(w):
    holder, first, second = w.acquire("a"), w.acquire("a"), w.acquire("a")
    w.release(holder, settle=False)
    newcomer = w.acquire("a")
    got(first, "a1")
    waiting(second, newcomer)
    w.release(first, "discard")
    got(second, "a2")
    waiting(newcomer)


@scenario("turns", 3, 1)
def a_full_host_holds_nobody_up(w):
    a, b = w.take("ab")
    for_a = w.acquire("A.")
    got(w.acquire("c"), "c1")
    for_d, for_b = w.acquire("d"), w.acquire("b")
    w.release(b)
    got(for_d, "d1")
    waiting(for_a, for_b)
    w.release(a)
    got(for_a, "a1")


@scenario("turns", 4, 2)
def reuses_the_newest_and_evicts_the_oldest(w):
    w.idle("abac")
    got(w.acquire("a"), "a2")
    got(w.acquire("d"), "d1")
    w.has_open("a2 b1 c1 d1")


@scenario("turns", 1, 1)
def a_timeout_is_for_the_whole_wait(w):
    holder, first, second = w.acquire("a"), w.acquire("a"), w.acquire("a", 10)
    raised(w.acquire("a", 0), "PoolTimeout")
    w.advance(6)
    w.release(holder)
    w.advance(3.5)
    waiting(second)
    w.advance(1)
    raised(second, "PoolTimeout")
    w.release(first)
    got(w.acquire("a", 0), "a1")


@scenario("turns", 1, 1, 24)
def a_timeout_races_with_a_release(w):
    holder, hasty, patient = w.acquire("a"), w.acquire("a", 5), w.acquire("a")
    w.advance(5, settle=False)
    w.release(holder)
    if hasty.error:
        raised(hasty, "PoolTimeout")
    else:
        w.release(hasty)
    got(patient, "a1")


@scenario("turns", 1, 1)
def a_turn_outlasts_the_timeout(w):
    w.idle("a")
    closing, opening = w.hold("close", "a"), w.hold("connect", "b")
    first, second = w.acquire("b", 0), w.acquire("a", 5)
    w.advance(9)
    raised(second, "PoolTimeout")
    w.finish(closing)
    w.finish(opening)
    got(first, "b1")


@scenario("groups", 4, 2)
def it_takes_all_at_once_or_nothing(w):
    w.idle("b")
    holder, _ = w.take("aa")
    raised(w.acquire_all("ab", 0), "PoolTimeout")
    group = w.acquire_all(["c", "A.", "b"])
    w.has_open("a1 a2 b1")
    w.release(holder)
    got(group, "c1 a1 b1")
    got(w.acquire_all([]), "")


@scenario("groups", 4, 2)
def it_evicts_only_what_it_cannot_use(w):
    w.idle("bacd")
    returned(w.acquire_all("ebb"))
    w.has_open("b1 b2 d1 e1")


@scenario("groups", 3, 1)
def it_closes_before_it_opens(w):
    w.idle("abc")
    w.hold("connect", None)
    waiting(w.acquire_all("de"))
    w.release(got(w.acquire("a"), "a2"))
    got(w.acquire("b"), "b2")


@scenario("groups", 3, 3)
def a_claim_lasts_as_long_as_the_wait(w):
    w.take("aa")
    group, later = w.acquire_all("bc", 5), w.acquire("d")
    waiting(group, later)
    w.advance(5)
    raised(group, "PoolTimeout")
    got(later, "d1")


@scenario("groups", 6, 2)
def a_claim_holds_back_only_those_that_compete(w):
    a, _ = w.take("aa")
    w.idle("b")
    group = w.acquire_all("abb")
    raised(w.acquire("b", 0), "PoolTimeout")
    got(w.acquire("c"), "c1")
    later = w.acquire("d")
    waiting(later)
    w.release(a)
    returned(group)
    got(later, "d1")


@scenario("groups", 3, 2)
def a_claim_comes_and_goes_with_the_size(w):
    holder = w.acquire("a")
    never, group, later = w.acquire_all("bbb"), w.acquire_all("cde"), w.acquire("f")
    waiting(group, later)
    w.resize(2)
    w.release(got(later, "f1"))
    w.resize(3)
    raised(w.acquire("f", 0), "PoolTimeout")
    w.release(holder)
    returned(group)
    w.close()
    raised(never, "PoolClosed")


@scenario("groups", 3, 1)
def slow_calls_get_past_a_claim(w):
    def during(call, c):
        if c.host == "a":
            for _ in range(2):
                w.end(w.lease("proxy", 0), "discard")
            passed.append(call)

    def work():
        w.end(w.lease("a"), "discard")
        w.end(w.lease("b", 0))

    holder, passed = w.acquire("a"), []
    group = w.acquire_all("xyz", 99)
    w.during = during
    w.fail("reset", "a", ValueError())
    returned(w.release(holder))
    need(passed == ["reset", "close"], f"of reset and close, only {passed} could use the pool")
    returned(group)
    w.release_all()
    # Here the claim comes during a connect, and counts again once that has ended.
    w.take("x")
    opening = w.hold("connect", "proxy")
    worker, group = w.call("a worker", work), w.acquire_all("xyz")
    w.finish(opening)
    need(passed[2:] == ["connect", "close"], f"of connect and close, only {passed[2:]} could use the pool")
    raised(worker, "PoolTimeout")


@scenario("groups", 2, 1)
def invalidate_reaches_what_it_has_already_got(w):
    w.idle("a")
    opening = w.hold("connect", "b")
    group = w.acquire_all("ab")
    returned(w.invalidate("a"))
    again = w.hold("connect", "a")
    w.finish(opening)
    returned(w.invalidate("b"))
    w.finish(again)
    got(group, "a2 b2")


@scenario("groups", 3, 1)
def a_failure_leaves_idle_connections_as_they_were(w):
    w.idle("ac")
    w.fail("connect", "b", OSError())
    raised(w.acquire_all("ab"), "OSError")
    returned(w.acquire_all("de"))
    w.has_open("c1 d1 e1")
    w.release_all()
    w.advance(30)
    for hosts in ("cb", "bc"):
        w.fail("connect", "b", OSError())
        raised(w.acquire_all(hosts), "OSError")
    got(w.acquire("c"), "c1")
    need(w.connections[1].calls == ["connect", "reset", "ping"], f"c1 had the calls {w.connections[1].calls}")


@scenario("groups", 3, 1)
def a_failure_frees_the_whole_turn_at_once(w):
    w.idle("ab")
    opening, closing = w.hold("connect", "c"), w.hold("close", None)
    group = w.acquire_all("abc")
    w.invalidate("a")
    w.invalidate("b")
    w.finish(opening, OSError())
    need(closing.entered, "no invalidated connection was closed")
    for host in "abc":
        if host != closing.connection.host:
            got(w.acquire(host, 0), f"{host}2")
    w.finish(closing)
    raised(group, "OSError")


@scenario("groups", 4, 1)
def a_failure_after_shrinking_closes_just_enough(w):
    w.idle("abc")
    opening = w.hold("connect", "d")
    group = w.acquire_all("dabc")
    returned(w.resize(1))
    returned(w.invalidate("c"))
    w.finish(opening, OSError())
    raised(group, "OSError")
    need(w.open_names() in ("a1", "b1"), f"expected a1 or b1 to stay, not [{w.open_names()}]")


@scenario("groups", 4, 2)
def a_full_host_gets_the_room_that_only_it_can_use(w):
    w.idle("aabb")
    gates = [w.hold("close", "a"), w.hold("close", "b")]
    waiting(w.invalidate("a"), w.invalidate("b"))
    returned(w.acquire_all("ca", 0))
    need(all(gate.entered for gate in gates), "invalidate closed nothing")


@scenario("slow", 3, 3)
def a_hanging_close_does_not_hold_up_those_behind_it(w):
    w.idle("aaa")
    first, second = w.hold("close", "a"), w.hold("close", "a")
    invalidating, for_a = w.invalidate("a"), w.acquire("a", 0)
    got(w.acquire("b", 0), "b1")
    w.finish(first)
    waiting(invalidating, for_a)
    w.finish(second)
    returned(invalidating)
    got(for_a, "a4")


@scenario("slow", 5, 1)
def four_hanging_calls_hold_nobody_else_up(w):
    w.idle("a")
    w.advance(30)
    b, c = w.take("bc")
    gates = [w.hold("ping", "a"), w.hold("reset", "b"), w.hold("close", "c"), w.hold("connect", "d")]
    waiting(w.acquire("a"), w.release(b), w.release(c, "discard"), w.acquire("d"))
    need(all(gate.entered for gate in gates), "one slow call held up another")
    returned(w.release(got(w.acquire("e"), "e1")))
    for host in "abcd":
        raised(w.acquire(host, 0), "PoolTimeout")


@scenario("slow", 2, 1)
def an_evicted_connection_counts_until_it_is_closed(w):
    w.idle("ab")
    closing, _ = w.hold("close", "a"), w.hold("connect", "c")
    for_c, for_a, second_c = w.acquire("c"), w.acquire("a"), w.acquire("c", 0)
    raised(second_c, "PoolTimeout")
    waiting(for_c, for_a)
    w.has_open("a1 b1")
    w.finish(closing)
    got(for_a, "a2")


@scenario("slow", 2, 2)
def the_room_of_an_evicted_connection_is_not_stolen(w):
    a, b = w.take("ab")
    first, second = w.acquire("c"), w.acquire("d")
    closing = w.hold("close", "a")
    returned(w.release(a))
    w.finish(closing)
    got(first, "c1")
    waiting(second)


@scenario("slow", 2, 1)
def connect_may_use_the_pool(w):
    w.during = lambda call, c: (call, c.host) == ("connect", "inner") and w.end(w.lease("proxy"))
    got(w.acquire("inner"), "inner1")
    got(w.acquire("proxy"), "proxy1")


@scenario("slow", 1, 1)
def pings_only_after_a_long_rest(w):
    holder = w.acquire("a")
    w.advance(100)
    resetting = w.hold("reset", "a")
    w.release(holder)
    w.advance(100)
    w.finish(resetting)
    for rest, pings in ((29, 0), (30, 1), (29, 1)):
        w.advance(rest)
        w.release(got(w.acquire("a"), "a1"))
        need(w.connections[0].calls.count("ping") == pings, f"expected {pings} pings in all after a rest of {rest} s")


@scenario("slow", 2, 2, 24)
def a_lease_ends_only_once(w):
    holder = w.acquire("a")
    ends = [w.release(holder, settle=False), w.release(holder, settle=False), w.release(holder)]
    for end in ends:
        returned(end)
    need(w.connections[0].calls.count("reset") == 1, "three releases at once should reset once")
    got(w.acquire("a"), "a1")
    returned(w.release(holder, "discard"))
    got(w.acquire("a"), "a2")


@scenario("errors", 1, 1)
def a_failed_connect_passes_its_room_on(w):
    gates = [w.hold("connect", "a"), w.hold("connect", "a")]
    first, second, third = w.acquire("a"), w.acquire("a"), w.acquire("a")
    w.finish(gates[0], TimeoutError())
    raised(first, "TimeoutError")
    w.finish(gates[1], KeyboardInterrupt())
    raised(second, "KeyboardInterrupt")
    got(third, "a3")


@scenario("errors", 1, 1)
def a_dead_connection_is_replaced_within_the_turn(w):
    for answer, name in ((False, "a2"), (ValueError(), "a3")):
        w.idle("a")
        w.advance(30)
        pinging = w.hold("ping", "a")
        w.fail("close", "a", OSError())
        first, second = w.acquire("a"), w.acquire("a")
        w.finish(pinging, answer)
        w.release(got(first, name))
        w.release(second)


@scenario("errors", 1, 1)
def a_failed_reset_closes_the_connection(w):
    holder, waiter = w.acquire("a"), w.acquire("a")
    w.fail("reset", "a", ValueError())
    w.fail("close", "a", ValueError())
    returned(w.release(holder))
    got(waiter, "a2")


@scenario("errors", 1, 1)
def an_interrupt_costs_no_room(w):
    w.fail("reset", "a", KeyboardInterrupt())
    raised(w.release(w.acquire("a")), "KeyboardInterrupt")
    for call, host in (("ping", "a"), ("close", "b")):
        w.has_open("")
        w.idle("a")
        w.advance(30)
        w.fail(call, "a", KeyboardInterrupt())
        raised(w.acquire(host), "KeyboardInterrupt")
    w.release(got(w.acquire("a", 0), "a4"))
    got(w.acquire("b", 0), "b1")


@scenario("errors", 3, 3)
def an_interrupt_among_several_closes_leaves_none_open(w):
    w.idle("aaa")
    w.fail("close", "a", KeyboardInterrupt())
    raised(w.invalidate("a"), "KeyboardInterrupt")
    w.has_open("")


@scenario("errors", 1, 1)
def a_with_block_discards_after_a_network_error(w):
    def leave(error, lease):
        with lease as connection:
            raise error if connection is w.connections[0] else AssertionError()

    for error, left_open in ((ValueError(), "a1"), (BrokenPipeError(), "")):
        raised(w.release(w.acquire("a"), partial(leave, error)), type(error).__name__)
        w.has_open(left_open)


@scenario("changes", 4, 3)
def invalidate_closes_idle_and_returning_connections(w):
    leased, returning = w.take("aa")
    w.idle("ab")
    resetting = w.hold("reset", "a2")
    w.release(returning)
    returned(w.invalidate("A."))
    w.has_open("a1 a2 b1")
    w.finish(resetting)
    w.release(leased)
    w.idle("a")
    w.has_open("a4 b1")


@scenario("changes", 1, 1)
def invalidate_overtakes_a_ping_and_a_connect(w):
    w.idle("a")
    w.advance(30)
    gates = [w.hold("ping", "a"), w.hold("connect", "a2")]
    first, second = w.acquire("a"), w.acquire("b")
    for gate in gates:
        returned(w.invalidate("a"))
        w.finish(gate)
    got(first, "a3")
    waiting(second)


@scenario("changes", 1, 1)
def invalidate_spares_a_connect_that_starts_later(w):
    w.idle("a")
    closing = w.hold("close", "a")
    caller = w.acquire("b")
    w.invalidate("b")
    w.invalidate("a")
    w.finish(closing)
    w.release(got(caller, "b1"))
    w.has_open("b1")


@scenario("changes", 1, 2)
def growing_serves_several_waiters_at_once(w):
    w.take("a")
    w.hold("connect", "b")
    for_b, for_c, for_d = w.acquire("b"), w.acquire("c"), w.acquire("d")
    returned(w.resize(3))
    got(for_c, "c1")
    waiting(for_b, for_d)


@scenario("changes", 4, 4)
def shrinking_closes_idle_and_then_released_connections(w):
    first, second = w.take("aa")
    w.idle("bc")
    returned(w.resize(3))
    w.has_open("a1 a2 c1")
    returned(w.resize(1))
    waiter = w.acquire("a")
    w.release(first)
    w.has_open("a2")
    waiting(waiter)
    w.release(second)
    got(waiter, "a2")


@scenario("changes", 3, 3)
def shrinking_counts_connections_that_are_being_closed(w):
    a, b, _ = w.take("abc")
    closing = w.hold("close", "a")
    w.release(a, "discard")
    returned(w.resize(2))
    w.release(b)
    waiter = w.acquire("d")
    w.has_open("a1 b1 c1")
    w.finish(closing)
    got(waiter, "d1")


@scenario("changes", 3, 3, 24)
def releases_that_race_after_shrinking_close_just_enough(w):
    holders = w.take("abc")
    w.resize(2)
    for holder in holders:
        w.release(holder, settle=False)
    w.settle()
    need(len(w.open_names().split()) == 2, f"expected two connections to stay, not [{w.open_names()}]")


@scenario("closing", 2, 1)
def close_refuses_waiters_and_waits_for_leases(w):
    holder = w.acquire("a")
    w.idle("b")
    waiter, slow = w.acquire("a"), w.hold("close", "b")
    closers = [w.close(), w.close()]
    raised(waiter, "PoolClosed")
    raised(w.acquire("b", 0), "PoolClosed")
    returned(w.release(holder))
    waiting(*closers)
    w.finish(slow)
    w.has_open("")


@scenario("closing", 3, 1)
def close_overtakes_a_connect_a_ping_and_an_eviction(w):
    w.idle("ab")
    w.advance(30)
    gates = [w.hold("connect", "c"), w.hold("ping", "b"), w.hold("close", "a")]
    callers = [w.acquire(host) for host in "cbd"]
    closer = w.close()
    for gate, caller in zip(gates, callers):
        waiting(closer)
        w.finish(gate)
        raised(caller, "PoolClosed")
    returned(closer)
    w.has_open("")


@scenario("closing", 3, 1, 18)
def close_races_with_releases_and_acquires(w):
    holder, _ = w.take("ac")
    waiter = w.acquire("a")
    w.release(holder, settle=False)
    callers = [waiter, w.acquire("b", settle=False)]
    closer = w.close()
    for caller in callers:
        if not caller.value:
            raised(caller, "PoolClosed")
    waiting(closer)
    w.release_all()
    returned(closer)


@scenario("closing", 3, 2, 9)
def many_threads_do_everything_at_once(w):
    def work():
        for _ in range(5):
            host = w.rng.choice("abc")
            try:
                timeout = w.rng.choice([None, None, 0])
                leases = [w.lease(host, timeout)] if w.rng.random() < 0.7 else w.lease_all([host, w.rng.choice("abc")], timeout)
            except (OSError, mailpool.PoolTimeout):
                continue
            w.scheduler.block(lambda: True)
            if w.rng.random() < 0.2:
                w.pool.invalidate(host)
            w.scheduler.now += w.rng.choice([0, 20])
            for lease in leases:
                w.end(lease, w.rng.choice(["release", "release", "discard"]))

    w.mishap = lambda: OSError() if w.rng.random() < 0.1 else None
    workers = [w.call("a worker", work, settle=False) for _ in range(5)]
    w.settle()
    w.mishap = lambda: None
    for worker in workers:
        returned(worker)


def fits(w, taken, hosts, watched):
    return len(taken + hosts) <= w.pool_size and all((taken + hosts).count(host) <= w.per_host for host in watched)


def may_go(w, taken, hosts, earlier):
    """Whether a caller is due a turn, beside the rooms that are taken and the callers that wait before it."""
    claims = [task.hosts for task in earlier if task.claims and fits(w, [], task.hosts, task.hosts)]
    return fits(w, taken, hosts, hosts) and all(fits(w, taken, hosts + claim, set(hosts) & set(claim)) for claim in claims)


def need_progress(w, callers, held):
    """Nobody waits who would have a turn, even if every call that hangs kept all that it can."""
    waiters = [task for task in callers if not task.done and not task.has_called]
    taken = [c.host for _, c in w.leases] + [host for task in callers if not task.done and task.has_called for host in task.hosts]
    taken += [gate.connection.host for gate in held if gate.call == "close" or gate.task not in callers]
    if held and (w.size > w.pool_size or any(gate.call == "close" and gate.task.claims for gate in held)):
        return
    for at, task in enumerate(waiters):
        if not (held and any(other.claims for other in waiters[:at])):
            need(not may_go(w, taken, task.hosts, waiters[:at]), f"{task.name} waits, with [{w.open_names()}] open")
    if not held:
        idle = [c for c in w.connections if not (c.closed or c.leased)]
        need(not any(c.stale for c in idle), f"an invalidated connection is left among [{w.open_names()}]")
        need(not idle or len(idle + w.leases) <= w.pool_size, f"[{w.open_names()}] are open in a pool of size {w.pool_size}")


def anything(w, errors):
    """Random steps, among slow calls that hang for a while. Room is judged by the largest size that a turn can date from."""
    rng, callers, w.pool_size = w.rng, [], w.size

    def acquire():
        hosts, timeout = rng.choices("abc", k=rng.choice([1, 1, 2, 3])), rng.choice([None, 0, 25, 25])
        waiters = [task for task in callers if not task.done]
        is_due = held or may_go(w, [c.host for _, c in w.leases], hosts, waiters)
        task = w.acquire(hosts[0], timeout) if len(hosts) == 1 else w.acquire_all(hosts, timeout)
        task.hosts, task.claims = hosts, len(hosts) > 1
        callers.append(task)
        need(is_due or not (task.value or task.has_called), f"{task.name} got a turn that was not its own")
        need(held or not is_due or type(task.error).__name__ != "PoolTimeout", f"{task.name} got no turn")

    def release():
        w.call("release", partial(w.end, rng.choice(w.leases)[0], rng.choice(["release", "release", "discard"])))

    def resize():
        w.pool_size = rng.randint(2, 5)
        w.size = max(w.size, w.pool_size)
        w.call("resize", partial(w.pool.resize, w.pool_size))

    def finish():
        w.finish(rng.choice(held), rng.choice(errors))

    def hang():
        w.hold(rng.choice(["connect", "connect", "close", "close", "ping", "reset"]), None)

    def invalidate():
        w.invalidate(rng.choice("abc"))

    def wait():
        w.advance(16)

    for _ in range(70):
        held = [gate for gate in w.gates if gate.entered and not gate.opened]
        w.size = w.size if held else w.pool_size
        need_progress(w, callers, held)
        rng.choice([*[acquire] * 5, *[release] * 7 * bool(w.leases), *[finish] * 3 * bool(held), hang, hang, invalidate, resize, wait, wait])()
    closer = w.close()
    w.wind_up()
    returned(closer)


@scenario("slow", 4, 2, 12)
def random_steps_among_hanging_calls(w):
    anything(w, [None])


@scenario("errors", 4, 2, 18)
def random_steps_among_failing_calls(w):
    anything(w, [None, OSError(), KeyboardInterrupt()])


def first_problem(function, size, per_host, schedules):
    for seed in range(schedules):
        world = World(seed, size, per_host)
        try:
            function(world)
            world.wind_up()
        except Exception as error:
            return str(error) if isinstance(error, AssertionError) else repr(error)
        finally:
            world.scheduler.abandon()
    return None


def run(group):
    return {name: first_problem(*details) for name, details in GROUPS[group].items()}
