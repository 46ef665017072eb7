import time
from collections import OrderedDict


class Cache:
    def __init__(self, capacity, ttl, clock=time.monotonic):
        if capacity < 1 or ttl <= 0:
            raise ValueError("capacity must be at least 1, and ttl above 0")
        self._capacity = capacity
        self._ttl = ttl
        self._clock = clock
        self._entries = OrderedDict()

    def put(self, key, value):
        self._drop_expired()
        self._entries.pop(key, None)
        self._entries[key] = (value, self._clock() + self._ttl)
        if len(self._entries) > self._capacity:
            self._entries.popitem(last=False)

    def get(self, key, default=None):
        self._drop_expired()
        if key not in self._entries:
            return default
        self._entries.move_to_end(key)
        value, _ = self._entries[key]
        return value

    def __len__(self):
        self._drop_expired()
        return len(self._entries)

    def _drop_expired(self):
        now = self._clock()
        for key, (_, deadline) in list(self._entries.items()):
            if now >= deadline:
                del self._entries[key]
