"""Format 3 is a log, and a manifest in CURRENT. Replacing the manifest is what commits, so it names only synced bytes.

Once half the log is waste, each commit also writes a piece of the next log: the items as they were at that moment, and
then the changes since.
"""
import re
from contextlib import suppress
from zlib import crc32

from . import older, records
from .errors import Corrupt, ReadOnly, UnsupportedFormat
from .records import Manifest

OURS = re.compile(r"CURRENT\.tmp|changes-[0-9]+")


def size_of(key, value):
    return 0 if value is None else len(key.encode()) + len(value) + 100


def name_of(generation):
    return f"changes-{generation}"


class Store:
    def __init__(self, disk, read_only=False):
        self._disk, self._read_only = disk, read_only
        self._manifest, self._log, self._snapshot = None, b"", b""
        self.version, self._items = self._read()
        self._size = sum(size_of(key, value) for key, value in self._items.items())
        # False while the disk may hold another manifest than ours, or bytes that ours does not name.
        self._settled = False
        if not read_only:
            self._settle() if self._manifest else self.compact()

    def _read(self):
        disk, names = self._disk, self._disk.list()
        if "CURRENT" not in names:
            return older.read_format_1(disk) if "data.json" in names else (0, {})
        first, _, rest = disk.read("CURRENT").partition(b"\n")
        if first == b"format 2":
            return older.read_format_2(disk, names, rest)
        if first != records.FORMAT:
            raise UnsupportedFormat(first)
        manifest = self._manifest = Manifest.decode(rest)
        self._log = disk.read(name_of(manifest.generation))[:manifest.length]
        if crc32(self._log) != manifest.checksum:
            raise Corrupt("the log is damaged")
        if manifest.mark is not None:
            self._snapshot = records.encode(records.replay(self._log[:manifest.mark]))
            copy = disk.read(name_of(manifest.generation + 1))[:manifest.copied]
            if not (self._snapshot + self._log[manifest.mark:]).startswith(copy):
                raise Corrupt("the next log is damaged")
        return manifest.version, records.replay(self._log)

    def _lengths(self):
        manifest = self._manifest
        copy = {} if manifest.mark is None else {name_of(manifest.generation + 1): manifest.copied}
        return {name_of(manifest.generation): manifest.length, **copy}

    def _write(self, name, data, is_new):
        if is_new:
            with suppress(FileNotFoundError):
                self._disk.remove(name)
            self._disk.create(name)
        self._disk.append(name, data)
        self._disk.sync(name)

    def _publish(self, manifest):
        self._write("CURRENT.tmp", manifest.encode(), True)
        self._disk.sync_dir()
        self._disk.rename("CURRENT.tmp", "CURRENT")
        self._disk.sync_dir()

    def _tidy(self):
        for name in self._disk.list():
            if (OURS.fullmatch(name) or older.NAMES.fullmatch(name)) and name not in self._lengths():
                self._disk.remove(name)

    def _settle(self):
        # First, since the manifest of a failed commit names the bytes that go.
        self._publish(self._manifest)
        for name, length in self._lengths().items():
            self._disk.truncate(name, length)
        self._tidy()
        self._settled = True

    def _begin(self):
        if self._read_only:
            raise ReadOnly()
        if self._manifest and not self._settled:
            self._settle()
        self._settled = False

    def _finish(self, manifest, log, snapshot=b""):
        self._publish(manifest)
        self._manifest, self._log, self._snapshot, self.version = manifest, log, snapshot, manifest.version
        with suppress(OSError):  # The commit is already safe.
            self._tidy()
            self._settled = True

    def _rewrite(self, version, items):
        log, generation = records.encode(records.present(items)), self._manifest.generation + 2 if self._manifest else 0
        self._write(name_of(generation), log, True)
        self._finish(Manifest(version, generation, len(log), crc32(log)), log)

    def _append(self, record, is_wasteful, budget):
        old, log, snapshot = self._manifest, self._log + record, self._snapshot
        self._write(name_of(old.generation), record, False)
        new = old._replace(version=old.version + 1, length=len(log), checksum=crc32(record, old.checksum))
        if old.mark is None and is_wasteful:
            new, snapshot = new._replace(mark=old.length), records.encode(records.present(self._items))
        if new.mark is not None:
            target = snapshot + log[new.mark:]
            new = new._replace(copied=old.copied + budget)
            self._write(name_of(old.generation + 1), target[old.copied:new.copied], old.mark is None)
            if new.copied >= len(target):
                new, log = Manifest(new.version, old.generation + 1, len(target), crc32(target)), target
        self._finish(new, log, snapshot)

    def get(self, key, default=None):
        return self._items.get(key, default)

    def items(self):
        return sorted(self._items.items())

    def commit(self, changes):
        if not all(isinstance(key, str) and isinstance(value, (bytes, type(None))) for key, value in changes.items()):
            raise TypeError("keys are str, and values are bytes or None")
        record = records.encode(changes)
        self._begin()
        removed = sum(size_of(key, self._items.get(key)) for key in changes)
        size = self._size - removed + sum(size_of(key, value) for key, value in changes.items())
        budget = 14 * (len(record) + removed)
        is_wasteful = len(self._log) + len(record) > 2 * size
        if is_wasteful and size <= budget:
            self._rewrite(self.version + 1, {**self._items, **changes})
        else:
            self._append(record, is_wasteful, budget)
        self._size = size
        for key, value in changes.items():
            self._items.pop(key, None)
            if value is not None:
                self._items[key] = value
        return self.version

    def compact(self):
        self._begin()
        self._rewrite(self.version, self._items)
