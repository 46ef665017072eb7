"""Runs test_calculator.py against each source of calculator.py that stdin lists, and prints pytest's statuses as JSON."""
import sys

# The workspace must not stand in for the modules that this needs.
del sys.path[0]
import gc
import json
import os
import resource
import shutil
import tempfile

import pytest

# The file is the same for every version, so tests can tell versions apart only by what they do.
STAND_IN = 'exec(__import__("os").environ["CALCULATOR_SOURCE"])\n'
MAX_CPU_SECONDS = 10
OPTIONS = ["-x", "-q", "--assert=plain", "--tb=native", "--noconftest", "-p", "no:cacheprovider"]


class ForkForEachSource:
    """Starting pytest takes longer than running the tests, so it starts once, and forks just before it imports them."""

    def __init__(self, sources):
        self.sources, self.statuses = sources, []

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session):
        gc.freeze()
        for source in self.sources:
            child = os.fork()
            if child == 0:
                self.statuses = None
                os.environ["CALCULATOR_SOURCE"] = source
                resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))
                # It may import the calculator, so it had to wait until now.
                if os.path.exists("conftest.py"):
                    session.config.pluginmanager.import_plugin("conftest")
                return None
            self.statuses.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        return True


forks = ForkForEachSource(json.load(sys.stdin))
report = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

with tempfile.TemporaryDirectory() as folder:
    shutil.copytree(".", folder, symlinks=True, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__", "calculator.py", ".*"))
    os.chdir(folder)
    sys.path.insert(0, folder)
    with open("calculator.py", "w") as file:
        file.write(STAND_IN)
    status = pytest.main([*OPTIONS, "test_calculator.py"], plugins=[forks])
    if forks.statuses is None:
        sys.stdout.flush()
        os._exit(status)
    # If pytest could not start, that is the status for every source.
    print(json.dumps(forks.statuses or [status] * len(forks.sources)), file=report, flush=True)
