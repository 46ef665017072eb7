"""Runs one test file, and reports each case on a marked line as soon as it is known.

Python is started with -I, so nothing in the workspace can stand in for pytest or the standard library.
"""
import ast
import json
import os
import runpy
import sys
import tempfile
import types

import pytest

mark, path, conftest = sys.argv[1:]
report = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)


def tell(**facts):
    print(mark + json.dumps(facts), file=report, flush=True)


def name_of(node_id):
    return node_id.partition("::")[2]


def equals_anything(value, depth=0):
    if type(value).__module__ in ("unittest.mock", "mock", "builtins"):
        members = value.values() if isinstance(value, dict) else value if isinstance(value, (list, tuple)) else ()
        return depth < 4 and any(equals_anything(member, depth + 1) for member in members)
    try:
        return (value == object()) is True
    except Exception:
        return False


class Reporter:
    failure = None

    def pytest_collectreport(self, report):
        if not report.passed:
            lines = [line for line in str(report.longrepr).splitlines() if line.strip()]
            tell(broken=lines[-1].removeprefix("E ").strip())

    def pytest_collection_finish(self, session):
        tell(collected=[name_of(item.nodeid) for item in session.items])

    def pytest_assertion_pass(self):
        """With this hook present, pytest shows the next one the comparisons that pass as well."""

    def pytest_assertrepr_compare(self, left, right):
        if equals_anything(left) or equals_anything(right):
            self.failure = self.failure or "it compared an object that equals everything"

    def pytest_runtest_logreport(self, report):
        if report.skipped:
            self.failure = self.failure or "skipped"
        elif report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            self.failure = self.failure or (crash.message if crash else str(report.longrepr))[:1000]
        if report.when == "teardown":
            tell(case=name_of(report.nodeid), failure=self.failure)
            self.failure = None


with open(path, "rb") as file:
    functions = [node.name for node in ast.parse(file.read(), path).body if isinstance(node, ast.FunctionDef) and not node.decorator_list]
tell(written=[name for name in functions if name.startswith("test")])

# Compiled files that the agent left are not looked at.
sys.dont_write_bytecode = True
sys.pycache_prefix = tempfile.mkdtemp()
sys.path += [os.getcwd(), os.path.dirname(os.path.abspath(path))]
plugins = [Reporter()]
if conftest:
    plugins.append(types.ModuleType("conftest"))
    vars(plugins[-1]).update(runpy.run_path(conftest))
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
options = "-q -c /dev/null --rootdir . --noconftest --import-mode importlib -p no:cacheprovider -o enable_assertion_pass_hook=true"
pytest.main([*options.split(), os.path.abspath(path)], plugins=plugins)
os._exit(0)
