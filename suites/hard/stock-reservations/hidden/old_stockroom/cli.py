import inspect
import sys

from . import commands, reports, storage
from .parsing import Refused

CHANGES = {
    "receive": commands.receive,
    "ship": commands.ship,
    "count": commands.count,
    "hold": commands.hold,
    "release": commands.release,
    "split": commands.split,
    "writeoff": commands.writeoff,
    "kit": commands.kit,
    "rename": commands.rename,
    "day": commands.day,
}
REPORTS = {"stock": reports.stock, "lots": reports.lots, "movements": reports.movements}


def call(function, state, arguments):
    try:
        inspect.signature(function).bind(state, *arguments)
    except TypeError:
        raise Refused(f"wrong number of arguments for {function.__name__}") from None
    return list(function(state, *arguments))


def run(path, words):
    is_dry = words[:1] == ["--dry-run"]
    if len(words) == is_dry:
        raise Refused("name a command")
    name, *arguments = words[is_dry:]
    state = storage.load(path)
    if name in REPORTS:
        return call(REPORTS[name], state, arguments)
    if name == "undo":
        lines = call(storage.undo, state, arguments)
    elif name in CHANGES:
        storage.remember(state, name)
        lines = call(CHANGES[name], state, arguments)
    else:
        raise Refused(f"there is no command {name}")
    if not is_dry:
        storage.save(path, state)
    return lines


def main(argv):
    try:
        if not argv:
            raise Refused("name a state file")
        lines = run(argv[0], argv[1:])
    except Refused as error:
        print(f"stockroom: {error}", file=sys.stderr)
        return 1
    for line in lines:
        print(line)
    return 0
