"""Formats 1 and 2. Each reader gives the version and the items."""
import json
import re
import struct

from .errors import Corrupt
from .records import present

HEADER = struct.Struct(">BHI")
PUT, DELETE, COMMIT = 1, 2, 3
NAMES = re.compile(r"data\.json(\.tmp)?|(table|log)-[1-9][0-9]*")


def read_format_1(disk):
    data = json.loads(disk.read("data.json"))
    changes = {key: text if text is None else text.encode("latin-1") for key, text in data["items"].items()}
    return data.get("commits", 0), present(changes)


def finished_commits(data):
    records, at = [], 0
    while at + HEADER.size <= len(data):
        kind, key_size, value_size = HEADER.unpack_from(data, at)
        key_at = at + HEADER.size
        at = key_at + key_size + value_size
        if kind == COMMIT:
            yield {key.decode(): value for key, value in records}
            records = []
        else:
            records.append((data[key_at:key_at + key_size], data[key_at + key_size:at] if kind == PUT else None))


def read_format_2(disk, names, current):
    if not current.strip().isdigit():
        raise Corrupt("CURRENT names no generation")
    table, log = disk.read(f"table-{int(current)}"), f"log-{int(current)}"
    commits = [*finished_commits(table[8:]), *finished_commits(disk.read(log) if log in names else b"")]
    items = {key: value for changes in commits for key, value in changes.items()}
    return int.from_bytes(table[:8], "big") + len(commits) - 1, present(items)
