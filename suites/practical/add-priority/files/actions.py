from model import Task


def add(tasks, title):
    key = max(tasks, default=0) + 1
    tasks[key] = Task(key, title)


def finish(tasks, key):
    task = tasks[key]
    tasks[key] = Task(task.id, task.title, True)


def rename(tasks, key, title):
    task = tasks[key]
    tasks[key] = Task(task.id, title, task.done)


def repeat(tasks, key):
    """Adds an open copy of a task."""
    original = tasks[key]
    add(tasks, original.title)
