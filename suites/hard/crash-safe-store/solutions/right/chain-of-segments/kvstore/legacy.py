"""Reads what releases 1 and 2 left. Each reader gives (items, version)."""
import json
import struct

from .errors import Corrupt

HEADER = struct.Struct(">BHI")
PUT, DELETE, COMMIT = 1, 2, 3


def read_format_1(data):
    try:
        saved = json.loads(data)
        # Release 1 kept a deleted key as null.
        items = {key: text.encode("latin-1") for key, text in saved["items"].items() if text is not None}
        return items, saved.get("commits", 0)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise Corrupt("data.json is damaged") from error


def commits(data):
    """The finished commits. A kill may have cut the last one short anywhere."""
    records, at = [], 0
    while at + HEADER.size <= len(data):
        kind, key_size, value_size = HEADER.unpack_from(data, at)
        key_at = at + HEADER.size
        at = key_at + key_size + value_size
        if kind != COMMIT:
            records.append((data[key_at:key_at + key_size], data[key_at + key_size:at] if kind == PUT else None))
            continue
        try:
            changes = {key.decode(): value for key, value in records}
        except UnicodeDecodeError as error:
            raise Corrupt("a key is damaged") from error
        yield changes
        records = []


def read_format_2(table, log):
    items = next(commits(table[8:]), None)
    if items is None:
        raise Corrupt("the table is damaged")
    version = int.from_bytes(table[:8], "big")
    for changes in commits(log):
        items.update(changes)
        version += 1
    return {key: value for key, value in items.items() if value is not None}, version
