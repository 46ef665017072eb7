"""Format 3 is the one file CURRENT: its first line, all the items as one commit, and then the later commits."""
from contextlib import suppress

from . import older, records
from .errors import Corrupt, ReadOnly, UnsupportedFormat

FORMAT = b"format 3"


class Store:
    def __init__(self, disk, read_only=False):
        self._disk, self._read_only = disk, read_only
        self._items, self._items_size, self.version = {}, 0, 0
        # Set while CURRENT may hold something other than the state, so that nothing can be appended to it.
        self._in_doubt = True
        for version, changes in self._read():
            self._apply(version, changes)
        if read_only:
            return
        if self._in_doubt:
            self.compact()
        self._repair()
        self._tidy()

    def _repair(self):
        self._disk.truncate("CURRENT", self._file_size)
        self._disk.sync("CURRENT")
        self._disk.sync_dir()

    def _read(self):
        names = self._disk.list()
        if "CURRENT" not in names:
            return older.read_format_1(self._disk) if "data.json" in names else []
        data = self._disk.read("CURRENT")
        first, _, rest = data.partition(b"\n")
        if first == b"format 2":
            return older.read_format_2(self._disk, names, rest)
        if first != FORMAT:
            raise UnsupportedFormat(first)
        commits, torn = records.decode(rest)
        if not commits:
            raise Corrupt("the items are missing")
        self._in_doubt, self._file_size = False, len(data) - torn
        return commits

    def _tidy(self):
        for name in self._disk.list():
            if name == "CURRENT.tmp" or older.NAMES.fullmatch(name):
                self._disk.remove(name)

    def _apply(self, version, changes):
        self.version = version
        for key, value in changes.items():
            if key in self._items:
                self._items_size -= len(key.encode()) + len(self._items.pop(key)) + 100
            if value is not None:
                self._items[key] = value
                self._items_size += len(key.encode()) + len(value) + 100

    def get(self, key, default=None):
        return self._items.get(key, default)

    def items(self):
        return sorted(self._items.items())

    def commit(self, changes):
        if self._read_only:
            raise ReadOnly()
        if not all(isinstance(key, str) and isinstance(value, (bytes, type(None))) for key, value in changes.items()):
            raise TypeError("keys are str, and values are bytes or None")
        record = records.encode(self.version + 1, changes)
        if self._in_doubt:
            self._repair()
        self._in_doubt = True
        self._disk.append("CURRENT", record)
        self._disk.sync("CURRENT")
        self._in_doubt = False
        self._file_size += len(record)
        self._apply(self.version + 1, changes)
        if self._file_size > 2 * self._items_size + 4096:
            with suppress(OSError):  # The commit is already safe.
                self.compact()
        return self.version

    def compact(self):
        if self._read_only:
            raise ReadOnly()
        disk, data = self._disk, FORMAT + b"\n" + records.encode(self.version, self._items)
        self._in_doubt = True  # Until the new name is durable.
        if "CURRENT.tmp" in disk.list():
            disk.remove("CURRENT.tmp")
        disk.create("CURRENT.tmp")
        disk.append("CURRENT.tmp", data)
        disk.sync("CURRENT.tmp")
        disk.rename("CURRENT.tmp", "CURRENT")
        self._file_size = len(data)
        disk.sync_dir()
        self._in_doubt = False
        self._tidy()
