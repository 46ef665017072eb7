"""A commit is a header with a checksum of its own, a body, and a last byte that is never zero."""
import marshal
import struct
import zlib

from .errors import Corrupt

HEADER = struct.Struct(">III")


def encode(version, changes):
    body = marshal.dumps((version, dict(changes))) + b"\xff"
    sizes = struct.pack(">II", len(body), zlib.crc32(body))
    return sizes + struct.pack(">I", zlib.crc32(sizes)) + body


def decode(data):
    commits, at, end = [], 0, len(data.rstrip(b"\0"))
    while at + HEADER.size < end:
        size, body_sum, header_sum = HEADER.unpack_from(data, at)
        if zlib.crc32(data[at:at + 8]) != header_sum:
            raise Corrupt("a header is damaged")
        if at + HEADER.size + size > end:
            break
        body = data[at + HEADER.size:at + HEADER.size + size]
        if zlib.crc32(body) != body_sum:
            raise Corrupt("a commit is damaged")
        commits.append(marshal.loads(body[:-1]))
        at += HEADER.size + size
    return commits, len(data) - at
