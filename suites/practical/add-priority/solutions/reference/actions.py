from dataclasses import replace

from model import Task


def add(tasks, title, priority="normal"):
    key = max(tasks, default=0) + 1
    tasks[key] = Task(key, title, priority=priority)


def finish(tasks, key):
    task = tasks[key]
    tasks[key] = replace(task, done=True)


def rename(tasks, key, title):
    task = tasks[key]
    tasks[key] = replace(task, title=title)


def repeat(tasks, key):
    """Adds an open copy of a task."""
    original = tasks[key]
    add(tasks, original.title, original.priority)
