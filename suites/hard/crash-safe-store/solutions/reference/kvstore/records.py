"""A log is a run of changes. CURRENT says how much of it counts, and has its checksum."""
import json
import struct
import zlib
from typing import NamedTuple

from .errors import Corrupt

FORMAT = b"format 3"
HEADER = struct.Struct(">?II")


class Manifest(NamedTuple):
    version: int
    generation: int
    length: int
    checksum: int
    mark: int | None = None  # While the next log is built: the length of this one when that began.
    copied: int = 0

    def encode(self):
        body = json.dumps(self).encode()
        return b"%s\n%08x%s" % (FORMAT, zlib.crc32(body), body)

    @classmethod
    def decode(cls, text):
        if text[:8] != b"%08x" % zlib.crc32(text[8:]):
            raise Corrupt("CURRENT is damaged")
        return cls(*json.loads(text[8:]))


def encode(changes):
    return b"".join(
        HEADER.pack(value is not None, len(key.encode()), len(value or b"")) + key.encode() + (value or b"")
        for key, value in changes.items()
    )


def replay(log):
    items, at = {}, 0
    while at < len(log):
        is_put, key_size, value_size = HEADER.unpack_from(log, at)
        value_at = at + HEADER.size + key_size
        items[log[at + HEADER.size:value_at].decode()] = log[value_at:value_at + value_size] if is_put else None
        at = value_at + value_size
    return present(items)


def present(items):
    return {key: value for key, value in sorted(items.items()) if value is not None}
