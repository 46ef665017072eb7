import csv
import sys


def print_list(tasks):
    for _, task in sorted(tasks.items()):
        print(f"[{'x' if task.done else ' '}] {task.id} {task.title}")


def print_csv(tasks):
    writer = csv.writer(sys.stdout)
    writer.writerow(["id", "title", "done"])
    for task in sorted(tasks.values(), key=lambda task: task.id):
        writer.writerow([task.id, task.title, "yes" if task.done else "no"])
