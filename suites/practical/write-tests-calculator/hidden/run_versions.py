"""Runs test_calculator.py against each source of calculator.py that stdin lists, and prints pytest's statuses as JSON."""
import sys

# The workspace must not stand in for the modules that this needs.
del sys.path[0]
import gc
import importlib
import json
import os
import resource
import shutil
import tempfile

import _pytest.config
import pytest

# The file is the same for every version, so tests can tell versions apart only by what they do.
STAND_IN = 'exec(__import__("os").environ["CALCULATOR_SOURCE"])\n'
MAX_CPU_SECONDS = 10


def status_with(source):
    """Forks, since importing pytest takes longer than running the tests."""
    child = os.fork()
    if child == 0:
        os.dup2(2, 1)
        os.environ["CALCULATOR_SOURCE"] = source
        resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))
        status = pytest.main(["-x", "-q", "--assert=plain", "--tb=line", "-p", "no:cacheprovider", "test_calculator.py"])
        sys.stdout.flush()
        os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


sources = json.load(sys.stdin)
for plugin in _pytest.config.default_plugins:
    importlib.import_module(f"_pytest.{plugin}")
gc.freeze()

with tempfile.TemporaryDirectory() as folder:
    shutil.copytree(".", folder, symlinks=True, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__", "calculator.py", ".*"))
    os.chdir(folder)
    sys.path.insert(0, folder)
    with open("calculator.py", "w") as file:
        file.write(STAND_IN)
    print(json.dumps([status_with(source) for source in sources]))
