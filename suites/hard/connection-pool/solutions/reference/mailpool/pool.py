import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from .errors import PoolClosed, PoolTimeout
from .lease import Lease

# What a room's connection is to the caller that has the room.
NONE, UNFIT, RESTED, READY = "none", "unfit", "rested", "ready"


class Room:
    """Room for one connection. While an evicted one is closed, it counts for the old host and the new."""

    def __init__(self, host):
        self.host, self.state = host, NONE
        self.evicted_host = self.connection = self.idle_since = None
        self.stale = self.leaving = False


class Waiter:
    def __init__(self, hosts, claims, is_nested):
        self.hosts = [host.lower().rstrip(".") for host in hosts]
        self.claims, self.is_nested = claims, is_nested
        self.rooms = None


def take(rooms, host=None):
    """Removes the first of the rooms, or the first for a host."""
    for room in rooms:
        if host in (None, room.host):
            rooms.remove(room)
            return room
    return None


def per_host(rooms):
    return Counter(host for room in rooms for host in {room.host, room.evicted_host})


class Pool:
    def __init__(self, connect, size, per_host, ping_after=30):
        self._connect = connect
        self._size = size
        self._per_host = per_host
        self._ping_after = ping_after
        self._changed = threading.Condition()
        self._rooms, self._idle, self._waiters = [], [], []
        self._doomed = []  # Rooms whose connection is due to be closed, by whoever gets to it first.
        self._in_slow_calls = []  # Threads, once for each call.
        self._closed = False

    @contextmanager
    def _changing(self):
        """Holds the lock, and hands out every possible turn before anybody else can take it."""
        with self._changed:
            yield
            claims = []
            for waiter in [] if self._closed else list(self._waiters):
                if waiter.is_nested or all(self._leaves_enough(waiter.hosts, claim) for claim in claims):
                    waiter.rooms = self._turn(waiter.hosts)
                if waiter.rooms is not None:
                    self._waiters.remove(waiter)
                elif waiter.claims and self._fits([], waiter.hosts, waiter.hosts):
                    claims.append(waiter.hosts)
            self._changed.notify_all()

    def _fits(self, rooms, hosts, watched):
        counts = per_host(rooms) + Counter(hosts)
        return len(rooms) + len(hosts) <= self._size and all(counts[host] <= self._per_host for host in watched)

    def _leaves_enough(self, hosts, claim):
        return self._fits([room for room in self._rooms if room not in self._idle], hosts + claim, set(hosts) & set(claim))

    def _turn(self, hosts):
        """A room for each host, or None and no change."""
        idle, doomed = self._idle[::-1], self._doomed[:]
        rooms = [take(idle, host) for host in hosts]
        idle.reverse()
        missing = [at for at, room in enumerate(rooms) if not room]
        counts, free = per_host(self._rooms), self._size - len(self._rooms)
        # A full host goes first, since only a room of its own can help it.
        for at in missing:
            counts[hosts[at]] += 1
            if counts[hosts[at]] > self._per_host:
                rooms[at] = take(doomed, hosts[at])
                if not rooms[at]:
                    return None
        new = [Room(hosts[at]) for at in missing if not rooms[at]][:free]
        spare = iter(new)
        rooms = [room or next(spare, None) or take(idle) or take(doomed) for room in rooms]
        if not all(rooms) or missing and free < 0:
            return None
        self._rooms, self._idle, self._doomed = self._rooms + new, idle, doomed
        for at in missing:
            room = rooms[at]
            if room.state is not NONE:
                room.evicted_host, room.host, room.state, room.leaving = room.host, hosts[at], UNFIT, False
        return rooms

    def _slow(self, call, *arguments):
        with self._changed:
            self._in_slow_calls.append(threading.get_ident())
        try:
            return call(*arguments)
        finally:
            with self._changed:
                self._in_slow_calls.remove(threading.get_ident())

    def acquire(self, host, timeout=None):
        return self._acquire([host], timeout, claims=False)[0]

    def acquire_all(self, hosts, timeout=None):
        return self._acquire(hosts, timeout, claims=True)

    def _acquire(self, hosts, timeout, claims):
        with self._changing():
            waiter = Waiter(hosts, claims, threading.get_ident() in self._in_slow_calls)
            self._waiters.append(waiter)
        with self._changing():
            if not self._changed.wait_for(lambda: waiter.rooms is not None or self._closed, timeout):
                self._waiters.remove(waiter)
        if waiter.rooms is None:
            raise PoolClosed() if self._closed else PoolTimeout(*hosts)
        try:
            while step := self._next_step(waiter.rooms):
                step()
        except BaseException:
            self._give_up(waiter.rooms)
            raise
        return [Lease(room.connection, partial(self._give_back, room)) for room in waiter.rooms]

    def _next_step(self, rooms):
        """Looks at all the rooms each time, since any may have gone stale during the last slow call."""
        with self._changed:
            if self._closed:
                raise PoolClosed()
            for room in rooms:
                if room.state is RESTED and time.monotonic() - room.idle_since < self._ping_after:
                    room.state = READY
            unready = [room for room in rooms if room.stale or room.state is not READY]
            for room in unready:
                if room.state is UNFIT or room.stale and room.state is not NONE:
                    return partial(self._disconnect, room)
            for room in unready:
                room.stale = False
                return partial(self._open if room.state is NONE else self._ping, room)
        return None

    def _open(self, room):
        room.connection = self._slow(self._connect, room.host)
        room.state, room.idle_since = READY, None

    def _ping(self, room):
        room.state, room.idle_since = UNFIT, None
        with suppress(Exception):
            if self._slow(room.connection.ping) is not False:
                room.state = READY

    def _disconnect(self, room):
        try:
            with suppress(Exception):
                self._slow(room.connection.close)
        finally:
            with self._changing():
                room.connection, room.evicted_host, room.state = None, None, NONE
                if room.leaving:
                    self._rooms.remove(room)

    def _surplus(self):
        return max(0, sum(not room.leaving for room in self._rooms) - self._size)

    def _rest(self, room):
        """Makes a sound connection idle, unless it must go."""
        if room.stale or self._closed or self._surplus():
            return False
        room.state, room.idle_since = RESTED, time.monotonic() if room.idle_since is None else room.idle_since
        self._idle = sorted([*self._idle, room], key=lambda other: other.idle_since)
        return True

    def _give_up(self, rooms):
        with self._closing():
            # Those that must go come first, so that they do not count as too many.
            for room in sorted(rooms, key=lambda room: room.state in (RESTED, READY) and not room.stale):
                if room.state is NONE:
                    self._rooms.remove(room)
                elif room.state is UNFIT or not self._rest(room):
                    self._doom([room])

    def _give_back(self, room, reuse):
        is_reset = False
        try:
            if reuse:
                with suppress(Exception):
                    self._slow(room.connection.reset)
                    is_reset = True
        finally:
            with self._changing():
                room.idle_since = None
                leaving = room.leaving = not (is_reset and self._rest(room))
            if leaving:
                self._disconnect(room)

    @contextmanager
    def _closing(self):
        """Like `_changing`, and then sees to it that the connections which were doomed meanwhile are closed."""
        with self._changing():
            before = len(self._doomed)
            yield
            batch = [(room, room.connection) for room in self._doomed[before:]]
        with ExitStack() as closes:  # It goes on after an interrupt.
            for room, connection in reversed(batch):
                closes.callback(self._close_unless_taken, room, connection)
        with self._changed:
            self._changed.wait_for(lambda: all(room.connection is not connection for room, connection in batch))

    def _doom(self, rooms):
        self._idle = [room for room in self._idle if room not in rooms]
        self._doomed += rooms
        for room in rooms:
            room.host, room.evicted_host, room.leaving = room.evicted_host or room.host, None, True

    def _close_unless_taken(self, room, connection):
        with self._changed:
            if room not in self._doomed or room.connection is not connection:
                return
            self._doomed.remove(room)
        self._disconnect(room)

    def invalidate(self, host):
        host = host.lower().rstrip(".")
        with self._closing():
            for room in self._rooms:
                room.stale |= room.host == host
            self._doom([room for room in self._idle if room.stale])

    def resize(self, size):
        with self._closing():
            self._size = size
            self._doom(self._idle[:self._surplus()])

    def close(self):
        with self._closing():
            self._closed = True
            self._doom(self._idle)
        with self._changed:
            self._changed.wait_for(lambda: not self._rooms)
