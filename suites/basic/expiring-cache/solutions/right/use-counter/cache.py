import itertools
import time
from types import SimpleNamespace


class Cache:
    def __init__(self, capacity, ttl, clock=time.monotonic):
        if not capacity >= 1:
            raise ValueError(f"bad capacity: {capacity}")
        if not ttl > 0:
            raise ValueError(f"bad ttl: {ttl}")
        self.capacity, self.ttl, self.clock = capacity, ttl, clock
        self.ticks = itertools.count()
        self.slots = {}

    def live(self):
        return {key: slot for key, slot in self.slots.items() if self.clock() - slot.born < self.ttl}

    def put(self, key, value):
        self.slots = self.live()
        if key not in self.slots and len(self.slots) == self.capacity:
            del self.slots[min(self.slots, key=lambda other: self.slots[other].used)]
        self.slots[key] = SimpleNamespace(value=value, born=self.clock(), used=next(self.ticks))
        return self

    def get(self, key, default=None):
        slot = self.live().get(key)
        if slot is None:
            return default
        slot.used = next(self.ticks)
        return slot.value

    def __len__(self):
        return len(self.live())
