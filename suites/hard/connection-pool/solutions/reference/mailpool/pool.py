import threading
import time
from contextlib import ExitStack, contextmanager, suppress

from .errors import PoolClosed, PoolTimeout
from .lease import Lease


class Room:
    """Room for one connection. While an evicted one is closed, it counts for the old host and the new."""

    def __init__(self, host):
        self.host = host
        self.evicted_host = self.connection = self.idle_since = None
        self.stale = self.leaving = False


class Waiter:
    def __init__(self, host):
        self.host = host
        self.room = None


class Pool:
    def __init__(self, connect, size, per_host, ping_after=30):
        self._connect = connect
        self._size = size
        self._per_host = per_host
        self._ping_after = ping_after
        self._changed = threading.Condition()
        self._rooms, self._idle, self._waiters = [], [], []
        self._closed = False

    @contextmanager
    def _changing(self):
        """Holds the lock, and hands out every possible turn before anybody else can take it."""
        with self._changed:
            yield
            for waiter in [] if self._closed else list(self._waiters):
                waiter.room = self._turn(waiter.host)
                if waiter.room:
                    self._waiters.remove(waiter)
            self._changed.notify_all()

    def _turn(self, host):
        for room in reversed(self._idle):
            if room.host == host:
                self._idle.remove(room)
                return room
        if sum(host in (room.host, room.evicted_host) for room in self._rooms) >= self._per_host:
            return None
        if len(self._rooms) < self._size:
            self._rooms.append(Room(host))
            return self._rooms[-1]
        if self._idle and len(self._rooms) == self._size:
            room = self._idle.pop(0)
            room.evicted_host, room.host = room.host, host
            return room
        return None

    def acquire(self, host, timeout=None):
        waiter = Waiter(host.lower().rstrip("."))
        with self._changing():
            self._waiters.append(waiter)
        with self._changed:
            self._changed.wait_for(lambda: waiter.room or self._closed, timeout)
            if not waiter.room:
                self._waiters.remove(waiter)
                raise PoolClosed() if self._closed else PoolTimeout(host)
        room = waiter.room
        try:
            self._fill(room)
        except BaseException:
            self._give_up(room)
            raise
        return Lease(room.connection, lambda reuse: self._give_back(room, reuse))

    def _fill(self, room):
        usable = room.connection is not None and room.evicted_host is None
        if usable and time.monotonic() - room.idle_since >= self._ping_after:
            usable = False
            with suppress(Exception):
                usable = room.connection.ping() is not False
        while True:
            with self._changed:
                if self._closed:
                    raise PoolClosed()
                if usable and not room.stale:
                    return
            self._disconnect(room)
            with self._changing():
                room.evicted_host, room.stale = None, False
            if not self._closed:
                room.connection, usable = self._connect(room.host), True

    def _disconnect(self, room):
        connection, room.connection = room.connection, None
        if connection is not None:
            with suppress(Exception):
                connection.close()

    def _give_up(self, room):
        with self._changed:
            room.leaving = True
        try:
            self._disconnect(room)
        finally:
            with self._changing():
                self._rooms.remove(room)

    def _surplus(self):
        return max(0, sum(not room.leaving for room in self._rooms) - self._size)

    def _give_back(self, room, reuse):
        kept = False
        try:
            if reuse:
                with suppress(Exception):
                    room.connection.reset()
                    with self._changing():
                        kept = not (room.stale or self._closed or self._surplus())
                        room.leaving = not kept
                        if kept:
                            room.idle_since = time.monotonic()
                            self._idle.append(room)
        finally:
            if not kept:
                self._give_up(room)

    def _retire(self, rooms, afterwards):
        for room in reversed(rooms):
            self._idle.remove(room)
            room.leaving = True
            afterwards.callback(self._give_up, room)

    def invalidate(self, host):
        host = host.lower().rstrip(".")
        with ExitStack() as afterwards, self._changing():
            for room in self._rooms:
                room.stale |= room.host == host
            self._retire([room for room in self._idle if room.stale], afterwards)

    def resize(self, size):
        with ExitStack() as afterwards, self._changing():
            self._size = size
            self._retire(self._idle[:self._surplus()], afterwards)

    def close(self):
        with ExitStack() as afterwards, self._changing():
            self._closed = True
            self._retire(self._idle[:], afterwards)
        with self._changed:
            self._changed.wait_for(lambda: not self._rooms)
