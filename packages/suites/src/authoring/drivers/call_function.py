"""Calls one function with each list of arguments, and reports each result as plain data on a marked line."""
import sys

# The workspace must not stand in for the modules that this needs.
del sys.path[0]
import ast
import io
import json
import os

mark = sys.argv.pop()
report = os.fdopen(os.dup(1), "w")
request = json.loads(sys.stdin.buffer.read())
# What the code prints would only crowd out the reports.
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
sys.stdin = io.StringIO()
sys.path.insert(0, os.getcwd())

tree = ast.parse(request["source"], "<check>")
last = ast.Expression(tree.body.pop().value)
scope = {"__name__": "check"}
exec(compile(tree, "<check>", "exec"), scope)
function = eval(compile(last, "<check>", "eval"), scope)


def refuse(value):
    raise ValueError(f"it holds a {type(value).__name__}")


def report_of(index, arguments):
    try:
        value = function(*arguments)
    except BaseException as error:
        return json.dumps([index, {"raised": [kind.__name__ for kind in type(error).__mro__], "message": str(error)}])
    try:
        return json.dumps([index, {"value": value}], default=refuse, allow_nan=False)
    except Exception as error:
        return json.dumps([index, {"raised": ["a result that is not plain data"], "message": str(error)}])


for index, arguments in enumerate(request["inputs"]):
    print("\n" + mark + report_of(index, arguments), file=report, flush=True)
os._exit(0)
