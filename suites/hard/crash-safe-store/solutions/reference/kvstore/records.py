"""A commit is one line with a checksum. A torn one lacks its line break, which tells it from a damaged one."""
import base64
import json
import zlib

from .errors import Corrupt


def encode(version, changes):
    texts = {key: value if value is None else base64.b64encode(value).decode() for key, value in changes.items()}
    body = json.dumps([version, texts], ensure_ascii=False).encode()
    return b"%08x%s\n" % (zlib.crc32(body), body)


def decode(data):
    """Gives the commits, and how many bytes at the end are torn."""
    *lines, torn = data.split(b"\n")
    commits = []
    for line in lines:
        if line[:8] != b"%08x" % zlib.crc32(line[8:]):
            raise Corrupt("a checksum is wrong")
        version, texts = json.loads(line[8:])
        commits.append((version, {key: text if text is None else base64.b64decode(text) for key, text in texts.items()}))
    return commits, len(torn)
