import json
import struct

from .errors import ReadOnly, UnsupportedFormat

HEADER = struct.Struct(">BHI")
PUT, DELETE, COMMIT = 1, 2, 3


def encode(changes):
    records = []
    for key, value in changes.items():
        if not isinstance(key, str) or not isinstance(value, (bytes, type(None))):
            raise TypeError("keys are str, and values are bytes or None")
        name = key.encode()
        records.append(HEADER.pack(DELETE if value is None else PUT, len(name), len(value or b"")) + name + (value or b""))
    return b"".join(records) + HEADER.pack(COMMIT, 0, 0)


def decode(data):
    changes, at = {}, 0
    while at < len(data):
        kind, key_size, value_size = HEADER.unpack_from(data, at)
        key_at = at + HEADER.size
        at = key_at + key_size + value_size
        if kind == COMMIT:
            yield changes
            changes = {}
        else:
            changes[data[key_at:key_at + key_size].decode()] = data[key_at + key_size:at] if kind == PUT else None


class Store:
    def __init__(self, disk, read_only=False):
        self._disk, self._read_only = disk, read_only
        self._items, self._generation, self.version = {}, 0, 0
        names = disk.list()
        if "CURRENT" in names:
            self._read_format_2()
            return
        if "data.json" in names:
            self._read_format_1()
        if not read_only:
            self.compact()

    def _read_format_1(self):
        data = json.loads(self._disk.read("data.json"))
        # Release 1 kept a deleted key as null.
        self._apply({key: text if text is None else text.encode("latin-1") for key, text in data["items"].items()})
        self.version = data.get("commits", 0)

    def _read_format_2(self):
        first, _, rest = self._disk.read("CURRENT").partition(b"\n")
        if first != b"format 2":
            raise UnsupportedFormat(first)
        self._generation = int(rest)
        table = self._disk.read(f"table-{self._generation}")
        self.version = int.from_bytes(table[:8], "big")
        self._apply(next(decode(table[8:])))
        for changes in decode(self._disk.read(f"log-{self._generation}")):
            self._apply(changes)
            self.version += 1

    def _apply(self, changes):
        for key, value in changes.items():
            if value is None:
                self._items.pop(key, None)
            else:
                self._items[key] = value

    def get(self, key, default=None):
        return self._items.get(key, default)

    def items(self):
        return sorted(self._items.items())

    def commit(self, changes):
        if self._read_only:
            raise ReadOnly()
        self._disk.append(f"log-{self._generation}", encode(changes))
        self._apply(changes)
        self.version += 1
        return self.version

    def compact(self):
        if self._read_only:
            raise ReadOnly()
        disk, old, new = self._disk, self._generation, self._generation + 1
        disk.create(f"table-{new}")
        disk.append(f"table-{new}", self.version.to_bytes(8, "big") + encode(self._items))
        disk.create("CURRENT.tmp")
        disk.append("CURRENT.tmp", b"format 2\n%d\n" % new)
        disk.rename("CURRENT.tmp", "CURRENT")
        disk.create(f"log-{new}")
        self._generation = new
        if old:
            disk.remove(f"table-{old}")
            disk.remove(f"log-{old}")
