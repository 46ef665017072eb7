import csv
import sys

from model import Rank


def print_list(tasks):
    for rank in reversed(Rank):
        label = [f"({rank.name})"] if rank else []
        for key, task in sorted(tasks.items()):
            if task.rank == rank:
                print("[x]" if task.done else "[ ]", key, task.title, *label)


def print_csv(tasks):
    writer = csv.writer(sys.stdout)
    writer.writerow(["id", "title", "done", "priority"])
    for task in sorted(tasks.values(), key=lambda task: task.id):
        writer.writerow([task.id, task.title, "yes" if task.done else "no", Rank(task.rank).name])
