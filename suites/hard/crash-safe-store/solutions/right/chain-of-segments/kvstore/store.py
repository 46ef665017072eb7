"""Format 3 is a chain of small segments. Each commit appends to the newest, and moves what is alive out of the oldest.

Keys and values are cut into pieces, so that no move is large. CURRENT names the two ends of the chain.
"""
import re
import struct
from zlib import crc32

from . import legacy
from .errors import Corrupt, ReadOnly, UnsupportedFormat

FIRST_LINE = b"format 3\n"
LEFTOVER = re.compile(r"CURRENT\.tmp|data\.json(\.tmp)?|(table|log)-[1-9][0-9]*|segment-[0-9]+")
ENDS = struct.Struct(">QQQQ")  # The version, the next item's number, and where the chain starts and ends.
PIECE = struct.Struct(">IQIH")  # The checksum, the item's number, the piece's number and its size.
SEGMENT, PIECE_BYTES, GONE = 8192, 1024, 2 ** 32 - 1


def size_of(key, value):
    return 0 if value is None else len(key.encode()) + len(value) + 100


def record(item, number, data):
    rest = PIECE.pack(0, item, number, len(data))[4:] + data
    return crc32(rest).to_bytes(4, "big") + rest


def records_of(item, key, value):
    data = len(key.encode()).to_bytes(4, "big") + key.encode() + value
    return b"".join(record(item, at, data[at:at + PIECE_BYTES]) for at in range(0, len(data), PIECE_BYTES))


def parse(data):
    at = 0
    while at < len(data):
        checksum, item, number, size = PIECE.unpack(data[at:at + PIECE.size].ljust(PIECE.size))
        whole = data[at:at + PIECE.size + size]
        if crc32(whole[4:]) != checksum:
            raise Corrupt("a piece is damaged")
        yield item, number, whole
        at += len(whole)


def segments(start, end):
    return range(start // SEGMENT, -(-end // SEGMENT))


class Store:
    def __init__(self, disk, read_only=False):
        self._disk, self._read_only = disk, read_only
        self._items, self._numbers, self._chain, self._is_clean = {}, {}, b"", False
        self.version = self._next = self._start = self._end = 0
        names = disk.list()
        first, _, rest = disk.read("CURRENT").partition(b"\n") if "CURRENT" in names else (None, None, None)
        self._is_ours = first == FIRST_LINE[:-1]
        if self._is_ours:
            self._read_chain(rest)
        elif first == b"format 2":
            if not rest.strip().isdigit():
                raise Corrupt("CURRENT is damaged")
            log = disk.read(f"log-{int(rest)}") if f"log-{int(rest)}" in names else b""
            self._items, self.version = legacy.read_format_2(disk.read(f"table-{int(rest)}"), log)
        elif first is not None:
            raise UnsupportedFormat(first)
        elif "data.json" in names:
            self._items, self.version = legacy.read_format_1(disk.read("data.json"))
        self._size = sum(size_of(*item) for item in self._items.items())
        if not read_only:
            self._repair() if self._is_ours else self.compact()

    def _read_chain(self, text):
        if crc32(text[4:]).to_bytes(4, "big") != text[:4]:
            raise Corrupt("CURRENT is damaged")
        self.version, self._next, self._start, self._end = ENDS.unpack(text[4:])
        data = b"".join(self._disk.read(f"segment-{n}") for n in segments(self._start, self._end))
        self._chain = data[self._start % SEGMENT:][:self._end - self._start]
        pieces = {}
        for item, number, whole in parse(self._chain):
            pieces.setdefault(item, {})[number] = whole[PIECE.size:]
        for item, parts in pieces.items():
            if GONE not in parts:
                data = b"".join(part for _, part in sorted(parts.items()))
                value_at = 4 + int.from_bytes(data[:4], "big")
                key = data[4:value_at].decode()
                self._items[key], self._numbers[key] = data[value_at:], item

    def _publish(self, *ends):
        disk, body = self._disk, ENDS.pack(*ends)
        if "CURRENT.tmp" in disk.list():
            disk.remove("CURRENT.tmp")
        disk.create("CURRENT.tmp")
        disk.append("CURRENT.tmp", FIRST_LINE + crc32(body).to_bytes(4, "big") + body)
        disk.sync("CURRENT.tmp")
        disk.sync_dir()
        disk.rename("CURRENT.tmp", "CURRENT")
        disk.sync_dir()

    def _sweep(self):
        kept = {f"segment-{n}" for n in segments(self._start, self._end)}
        for name in self._disk.list():
            if LEFTOVER.fullmatch(name) and name not in kept and (self._is_ours or name.startswith("segment-")):
                self._disk.remove(name)

    def _repair(self):
        if self._is_ours:
            self._publish(self.version, self._next, self._start, self._end)
        if self._end % SEGMENT:
            self._disk.truncate(f"segment-{self._end // SEGMENT}", self._end % SEGMENT)
        self._sweep()
        self._is_clean = True

    def _advance(self, version, next_item, dropped, added):
        if not self._is_clean:
            self._repair()
        self._is_clean = False
        end = self._end + len(added)
        for n in segments(self._end, end) if added else ():
            if n * SEGMENT >= self._end:
                self._disk.create(f"segment-{n}")
            self._disk.append(f"segment-{n}", added[max(0, n * SEGMENT - self._end):(n + 1) * SEGMENT - self._end])
            self._disk.sync(f"segment-{n}")
        self._publish(version, next_item, self._start + dropped, end)
        self.version, self._next, self._start, self._end = version, next_item, self._start + dropped, end
        self._chain, self._is_ours = (self._chain + added)[dropped:], True
        try:
            self._sweep()
            self._is_clean = True
        except OSError:
            pass

    def get(self, key, default=None):
        return self._items.get(key, default)

    def items(self):
        return sorted(self._items.items())

    def commit(self, changes):
        if self._read_only:
            raise ReadOnly()
        items, numbers, size, budget, added = dict(self._items), dict(self._numbers), self._size, 0, []
        for item, (key, value) in enumerate(changes.items(), self._next):
            if not isinstance(key, str) or not isinstance(value, (bytes, type(None))):
                raise TypeError("keys are str, and values are bytes or None")
            before = size_of(key, items.pop(key, None))
            size, budget = size - before + size_of(key, value), budget + 12 * (before + size_of(key, value))
            if before:
                added.append(record(numbers.pop(key), GONE, b""))
            if value is not None:
                items[key], numbers[key] = value, item
                added.append(records_of(item, key, value))
        length, dropped, alive = len(self._chain) + sum(map(len, added)), 0, set(numbers.values())
        for item, _, whole in parse(self._chain):
            if length <= 2 * size or item in alive and budget <= 0:
                break
            dropped += len(whole)
            if item in alive:
                added.append(whole)
                budget -= len(whole)
            else:
                length -= len(whole)
        self._advance(self.version + 1, self._next + len(changes), dropped, b"".join(added))
        self._items, self._numbers, self._size = items, numbers, size
        return self.version

    def compact(self):
        if self._read_only:
            raise ReadOnly()
        numbers = {key: item for item, key in enumerate(self._items, self._next)}
        # The padding starts a new segment, so that all the old ones go.
        padding = bytes(-self._end % SEGMENT)
        added = b"".join(records_of(numbers[key], key, value) for key, value in self._items.items())
        self._advance(self.version, self._next + len(numbers), len(self._chain) + len(padding), padding + added)
        self._numbers = numbers
