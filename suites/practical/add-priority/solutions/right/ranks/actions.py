from model import Task


def add(tasks, title, rank):
    key = max(tasks, default=0) + 1
    tasks[key] = Task(key, title, False, rank)


def finish(tasks, key):
    tasks[key].done = True


def rename(tasks, key, title):
    tasks[key].title = title


def repeat(tasks, key):
    """Adds an open copy of a task."""
    original = tasks[key]
    add(tasks, original.title, original.rank)
