"""python3 -m rota DATA COMMAND [ARGUMENT ...]"""
import inspect
import sys

from .commands import COMMANDS
from .core.errors import RotaError, UsageError
from .records.loader import load_file


def parameters(function):
    """A command's arguments, without the records that each one gets."""
    return list(inspect.signature(function).parameters)[1:]


def usage(name):
    return " ".join([name, *(word.upper() for word in parameters(COMMANDS[name]))])


def help_lines():
    return [f"{usage(name):<28}{COMMANDS[name].__doc__}" for name in sorted(COMMANDS)]


def run(argv):
    if len(argv) < 2:
        raise UsageError(__doc__)
    path, name, *arguments = argv
    if name == "help":
        return help_lines()
    if name not in COMMANDS:
        raise UsageError(f"unknown command {name}; known: {', '.join(sorted(COMMANDS))}")
    if len(arguments) != len(parameters(COMMANDS[name])):
        raise UsageError(f"usage: {usage(name)}")
    return list(COMMANDS[name](load_file(path), *arguments))


def main(argv):
    try:
        lines = run(argv)
    except RotaError as error:
        print(f"rota: {error}", file=sys.stderr)
        return error.status
    for line in lines:
        print(line)
    return 0
