import threading
import time

from .errors import PoolClosed, PoolTimeout
from .lease import Lease


class Pool:
    def __init__(self, connect, size, per_host, ping_after=30):
        self._connect = connect
        self._size = size
        self._per_host = per_host
        self._ping_after = ping_after
        self._changed = threading.Condition()
        self._idle = []  # (host, connection, since), the oldest first
        self._leased = []  # hosts
        self._closed = False

    def acquire(self, host, timeout=None):
        host = host.lower().rstrip(".")
        with self._changed:
            while len(self._leased) >= self._size or self._leased.count(host) >= self._per_host:
                if not self._changed.wait(timeout):
                    raise PoolTimeout(host)
            if self._closed:
                raise PoolClosed()
            self._leased.append(host)
            connection = self._take_idle(host)
            if connection is None:
                if len(self._idle) + len(self._leased) > self._size:
                    self._idle.pop(0)[1].close()
                connection = self._connect(host)
        return Lease(connection, lambda reuse: self._give_back(host, connection, reuse))

    def _take_idle(self, host):
        for entry in reversed(self._idle):
            if entry[0] == host:
                self._idle.remove(entry)
                _, connection, since = entry
                # Older drivers answer False instead of raising. Newer ones answer nothing when all is well.
                if time.monotonic() - since < self._ping_after or connection.ping() is not False:
                    return connection
                connection.close()
                break
        return None

    def _give_back(self, host, connection, reuse):
        with self._changed:
            self._leased.remove(host)
            self._changed.notify()
        if reuse:
            connection.reset()
            self._idle.append((host, connection, time.monotonic()))
        else:
            connection.close()

    def invalidate(self, host):
        host = host.lower().rstrip(".")
        with self._changed:
            for entry in [entry for entry in self._idle if entry[0] == host]:
                self._idle.remove(entry)
                entry[1].close()

    def resize(self, size):
        self._size = size

    def close(self):
        with self._changed:
            self._closed = True
            while self._idle:
                self._idle.pop()[1].close()
