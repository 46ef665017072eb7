import argparse

import actions
import store
import views
from model import Rank


def parse_args():
    parser = argparse.ArgumentParser(description="A to-do list, kept in $TODO_FILE or tasks.json.")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("list")
    commands.add_parser("export")
    add = commands.add_parser("add")
    add.add_argument("title")
    add.add_argument("-p", "--priority", default="normal")
    commands.add_parser("done").add_argument("id", type=int)
    commands.add_parser("repeat").add_argument("id", type=int)
    rename = commands.add_parser("rename")
    rename.add_argument("id", type=int)
    rename.add_argument("title")
    return parser.parse_args()


def main():
    args = parse_args()
    tasks = store.load()
    if args.command == "list":
        return views.print_list(tasks)
    if args.command == "export":
        return views.print_csv(tasks)
    if args.command == "add":
        if args.priority not in Rank.__members__:
            raise SystemExit(f"unknown priority {args.priority}")
        actions.add(tasks, args.title, Rank[args.priority])
    elif args.id not in tasks:
        raise SystemExit(f"no task {args.id}")
    elif args.command == "done":
        actions.finish(tasks, args.id)
    elif args.command == "repeat":
        actions.repeat(tasks, args.id)
    else:
        actions.rename(tasks, args.id, args.title)
    store.save(tasks)


if __name__ == "__main__":
    main()
