import csv
import sys

from model import PRIORITIES


def urgency(task):
    return PRIORITIES.index(task.priority), task.id


def print_list(tasks):
    for task in sorted(tasks.values(), key=urgency):
        suffix = "" if task.priority == "normal" else f" ({task.priority})"
        print(f"[{'x' if task.done else ' '}] {task.id} {task.title}{suffix}")


def print_csv(tasks):
    writer = csv.writer(sys.stdout)
    writer.writerow(["id", "title", "done", "priority"])
    for task in sorted(tasks.values(), key=lambda task: task.id):
        writer.writerow([task.id, task.title, "yes" if task.done else "no", task.priority])
