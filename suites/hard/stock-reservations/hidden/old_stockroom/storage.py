"""The state file, and what it keeps for undo."""
import json
import os
from dataclasses import asdict

from .model import Lot, State
from .parsing import Refused

UNDO_DEPTH = 10


def snapshot(state):
    return {
        "today": state.today,
        "lots": [asdict(lot) for lot in state.lots.values()],
        "kits": {name: dict(parts) for name, parts in state.kits.items()},
    }


def restore(state, saved):
    state.today = saved["today"]
    state.lots = {lot["id"]: Lot(**lot) for lot in saved["lots"]}
    state.kits = saved["kits"]


def remember(state, command):
    entry = {"command": command, "before": snapshot(state), "movements": len(state.movements)}
    state.history = [*state.history, entry][-UNDO_DEPTH:]


def undo(state):
    if not state.history:
        raise Refused("there is nothing to undo")
    entry = state.history.pop()
    restore(state, entry["before"])
    del state.movements[entry["movements"] :]
    yield f"undid {entry['command']}"


def load(path):
    if not os.path.exists(path):
        return State()
    with open(path, encoding="utf-8") as file:
        saved = json.load(file)
    state = State(movements=saved["movements"], history=saved["history"])
    restore(state, saved)
    return state


def save(path, state):
    with open(f"{path}.new", "w", encoding="utf-8") as file:
        file.write(json.dumps({**snapshot(state), "movements": state.movements, "history": state.history}))
    os.replace(f"{path}.new", path)
