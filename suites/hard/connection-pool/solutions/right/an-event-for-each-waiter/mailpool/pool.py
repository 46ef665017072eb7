"""One lock guards all the state, and is never held during a slow call.

Whoever frees something hands it to the waiting callers there and then (_dispatch), so a later caller cannot get in first.
"""
import threading
import time

from .errors import PoolClosed, PoolTimeout
from .lease import Lease

_LONGEST_WAIT = 1e9  # seconds; locks refuse timeouts that are much longer


class _Connection:
    def __init__(self, host):
        self.host = host
        self.raw = None
        self.since = None  # when it became idle
        self.stale = self.is_dead = self.is_checked = False
        self.spared = False  # resize meant to close it, but did not have to
        self.closed = False


class _Room:
    """One place in the pool. While a connection to another host is being closed in it, it counts for both hosts."""

    def __init__(self, host):
        self.host = host
        self.connection = None
        self.leaving = False  # being closed for good

    def counts_for(self, host):
        return self.host == host or (self.connection is not None and self.connection.host == host)


class _Waiter:
    def __init__(self, hosts, has_claim, is_nested):
        self.hosts, self.has_claim, self.is_nested = hosts, has_claim, is_nested
        self.rooms = None
        self.woken = threading.Event()


def _canonical(host):
    return host.lower().rstrip(".")


class Pool:
    def __init__(self, connect, size, per_host, ping_after=30):
        self._connect = connect
        self._size = size
        self._per_host = per_host
        self._ping_after = ping_after
        self._lock = threading.Condition()  # notified when a close has ended or a room is freed
        self._rooms = []
        self._idle = []  # rooms, the longest idle first
        self._doomed = []  # rooms that were idle and are to be closed, but whose close nobody has begun
        self._waiters = []  # the longest waiting first
        self._closed = False
        self._local = threading.local()

    def acquire(self, host, timeout=None):
        return self._lease([host], timeout, False)[0]

    def acquire_all(self, hosts, timeout=None):
        return self._lease(hosts, timeout, True)

    def _lease(self, hosts, timeout, has_claim):
        waiter = _Waiter([_canonical(host) for host in hosts], has_claim, getattr(self._local, "depth", 0) > 0)
        self._wait_for_turn(waiter, timeout)
        try:
            self._prepare(waiter.rooms)
        except BaseException:
            self._undo(waiter.rooms)
            raise
        return [Lease(room.connection.raw, lambda reuse, room=room: self._give_back(room, reuse)) for room in waiter.rooms]

    def invalidate(self, host):
        host = _canonical(host)
        with self._lock:
            for room in self._rooms:
                if room.connection and room.connection.host == host:
                    room.connection.stale = True
            for room in [room for room in self._idle if room.host == host]:
                self._doom(room)
            batch = [(room, room.connection) for room in self._doomed if room.host == host]
            self._dispatch()
        self._close_batch(batch)

    def resize(self, size):
        with self._lock:
            self._size = size
            batch = []
            while self._idle and self._staying() > size:
                room = self._idle[0]
                self._doom(room)
                batch.append((room, room.connection))
            self._dispatch()
        self._close_batch(batch)

    def close(self):
        with self._lock:
            self._closed = True
            while self._waiters:
                self._waiters.pop(0).woken.set()
            while self._idle:
                self._doom(self._idle[-1])
            batch = [(room, room.connection) for room in self._doomed]
        self._close_batch(batch)
        with self._lock:
            while self._rooms:
                self._lock.wait()

    # These need the lock.

    def _staying(self):
        return sum(not room.leaving for room in self._rooms)

    def _doom(self, room):
        self._idle.remove(room)
        self._doomed.append(room)
        room.connection.spared = False
        room.leaving = True

    def _mark_leaving(self, room):
        room.leaving = True
        if room.connection:
            room.host = room.connection.host
        self._dispatch()

    def _dispatch(self):
        if self._closed:
            return
        # What resize has not begun to close is spared if it is no longer one too many.
        for room in self._doomed[::-1]:
            if not (room.connection.stale or room.connection.is_dead) and self._staying() < self._size:
                self._doomed.remove(room)
                room.leaving = False
                room.connection.spared = True
                self._idle.insert(0, room)
                self._lock.notify_all()
        claims = []
        for waiter in list(self._waiters):
            hosts = waiter.hosts
            if waiter.is_nested or not any(self._crowds(hosts, claim) for claim in claims):
                waiter.rooms = self._take_turn(hosts)
            if waiter.rooms is not None:
                self._waiters.remove(waiter)
                waiter.woken.set()
            elif waiter.has_claim and len(hosts) <= self._size and max(map(hosts.count, hosts)) <= self._per_host:
                claims.append(hosts)

    def _crowds(self, hosts, claim):
        busy = [room for room in self._rooms if room not in self._idle]
        return len(busy) + len(hosts) + len(claim) > self._size or any(
            sum(room.counts_for(host) for room in busy) + (hosts + claim).count(host) > self._per_host
            for host in hosts if host in claim)

    def _take_turn(self, hosts):
        chosen, homeless = {}, []
        for host in dict.fromkeys(hosts):
            entries = [at for at, other in enumerate(hosts) if other == host]
            idle = [room for room in reversed(self._idle) if room.host == host]
            chosen.update(zip(entries, idle))
            entries = entries[len(idle):]
            allowed = self._per_host - sum(room.counts_for(host) for room in self._rooms)
            doomed = [room for room in self._doomed if room.host == host]
            if entries and (len(self._rooms) > self._size or len(entries) > allowed + len(doomed)):
                return None
            chosen.update(zip(entries[allowed:], doomed))
            homeless += entries[:allowed]
        free = [_Room(None) for _ in range(min(len(homeless), self._size - len(self._rooms)))]
        chosen.update(zip(homeless, free + [room for room in self._idle + self._doomed if room not in chosen.values()]))
        if len(chosen) < len(hosts):
            return None
        self._rooms += free
        for at, room in chosen.items():
            if room in self._doomed:
                self._doomed.remove(room)
                room.connection.is_dead = True
            elif room in self._idle:
                self._idle.remove(room)
                room.connection.is_dead, room.connection.is_checked = room.host != hosts[at], False
            room.host, room.leaving = hosts[at], False
        return [chosen[at] for at in range(len(hosts))]

    # These must be called without the lock.

    def _slowly(self, function, *arguments):
        self._local.depth = getattr(self._local, "depth", 0) + 1
        try:
            return function(*arguments)
        finally:
            self._local.depth -= 1

    def _wait_for_turn(self, waiter, timeout):
        with self._lock:
            if self._closed:
                raise PoolClosed()
            self._waiters.append(waiter)
            self._dispatch()
        waiter.woken.wait(None if timeout is None or timeout > _LONGEST_WAIT else timeout)
        with self._lock:
            if waiter.rooms is not None:
                return
            if self._closed:
                raise PoolClosed()
            self._waiters.remove(waiter)
            self._dispatch()
            raise PoolTimeout(waiter.hosts)

    def _prepare(self, rooms):
        """Gets a usable connection into each of the caller's rooms: it closes, then opens, then pings, from the back."""
        while True:
            with self._lock:
                if self._closed:
                    raise PoolClosed()
                full = [room for room in rooms if room.connection]
                bad = [room for room in full if room.connection.stale or room.connection.is_dead]
                empty = [room for room in rooms if not room.connection]
                due = [room.connection for room in full
                       if not room.connection.is_checked and time.monotonic() - room.connection.since >= self._ping_after]
                if empty and not bad:
                    empty[-1].connection = _Connection(empty[-1].host)
            if bad:
                self._replace(bad[-1])
            elif empty:
                self._open(empty[-1])
            elif due:
                due[-1].is_checked = due[-1].is_dead = True
                due[-1].is_dead = not self._is_alive(due[-1])
            else:
                return

    def _undo(self, rooms):
        with self._lock:
            self._rooms = [room for room in self._rooms if room.connection or room not in rooms]
            full = [room for room in rooms if room.connection]
            for room in full:
                room.host = room.connection.host
                if room.connection.is_checked:
                    room.connection.since = time.monotonic()
            self._idle = sorted(self._idle + full, key=lambda room: room.connection.since)
            for room in full:
                if self._closed or room.connection.stale or room.connection.is_dead:
                    self._doom(room)
            for room in full:
                if not room.leaving and self._staying() > self._size:
                    self._doom(room)
            batch = [(room, room.connection) for room in full if room.leaving]
            self._lock.notify_all()
            self._dispatch()
        self._close_batch(batch)

    def _open(self, room):
        try:
            room.connection.raw = self._slowly(self._connect, room.host)
            room.connection.is_checked = True
        except BaseException:
            with self._lock:
                room.connection = None
            raise

    def _is_alive(self, connection):
        try:
            # Older drivers answer False instead of raising. Newer ones answer nothing when all is well.
            return self._slowly(connection.raw.ping) is not False
        except Exception:
            return False

    def _replace(self, room):
        """Closes the room's connection, and keeps the room."""
        try:
            self._slowly(room.connection.raw.close)
        except Exception:
            pass
        finally:
            with self._lock:
                room.connection.closed = True
                room.connection = None
                self._lock.notify_all()
                self._dispatch()

    def _retire(self, room):
        """Closes the room's connection, if it has one, and frees the room."""
        connection = room.connection
        try:
            if connection:
                self._slowly(connection.raw.close)
        except Exception:
            pass
        finally:
            with self._lock:
                if connection:
                    connection.closed = True
                self._rooms.remove(room)
                self._lock.notify_all()
                self._dispatch()

    def _give_back(self, room, reuse):
        connection = room.connection
        is_reset = False
        try:
            if reuse:
                self._slowly(connection.raw.reset)
                is_reset = True
        except Exception:
            pass
        finally:
            with self._lock:
                keep = is_reset and not (self._closed or connection.stale or self._staying() > self._size)
                if keep:
                    connection.since = time.monotonic()
                    self._idle.append(room)
                    self._dispatch()
                else:
                    self._mark_leaving(room)
            if not keep:
                self._retire(room)

    def _close_batch(self, batch):
        """Closes doomed connections, and waits for any of them that another caller has taken over."""
        interruption = None
        taken_over = []
        for room, connection in batch:
            with self._lock:
                if room.connection is not connection or room not in self._doomed:
                    if not connection.spared:
                        taken_over.append(connection)
                    continue
                self._doomed.remove(room)
            try:
                self._retire(room)
            except BaseException as error:
                if interruption is None:
                    interruption = error
        if interruption is not None:
            raise interruption
        with self._lock:
            while not all(connection.closed or connection.spared for connection in taken_over):
                self._lock.wait()
