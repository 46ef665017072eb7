import json
import os
from dataclasses import asdict
from pathlib import Path

from model import Task

PATH = Path(os.environ.get("TODO_FILE", "tasks.json"))


def load():
    """The tasks, by id."""
    rows = json.loads(PATH.read_text()) if PATH.exists() else []
    return {row["id"]: Task(row["id"], row["title"], row["done"], row.get("priority", "normal")) for row in rows}


def save(tasks):
    rows = [asdict(task) for task in tasks.values()]
    PATH.write_text(json.dumps(rows, indent=2))
