"""Runs the old program or the port on each case. All text is Latin-1, so that it stands for bytes."""
import gc
import json
import os
import pkgutil  # runpy would import it again in every fork.
import resource
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

WORKSPACE = Path(__file__).resolve().parent
FORBIDDEN = ("subprocess.", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork", "ctypes.dlopen")


def old(args, folder):
    result = subprocess.run(["sh", WORKSPACE / "legacy/bill.sh", *args], cwd=folder, capture_output=True)
    return result.stdout, result.returncode


def forbid_programs(event, _args):
    if event.startswith(FORBIDDEN):
        os._exit(99)


def port(args, folder):
    """A fork starts far sooner than a new Python."""
    with tempfile.TemporaryFile() as output:
        child = os.fork()
        if child == 0:
            os.chdir(folder)
            os.dup2(output.fileno(), 1)
            resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
            sys.argv = [str(WORKSPACE / "bill.py"), *args]
            sys.path.insert(0, str(WORKSPACE))
            sys.addaudithook(forbid_programs)
            runpy.run_path(sys.argv[0], run_name="__main__")
            sys.exit()
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return os.pread(output.fileno(), 20_000, 0), status


def outcome(program, case):
    folder = Path(tempfile.mkdtemp())
    data = folder / case["folder"]
    data.mkdir()
    for name, text in case["files"].items():
        (data / name).parent.mkdir(exist_ok=True)
        (data / name).write_bytes(text.encode("latin-1"))
    stdout, status = program(case["args"], folder)
    files = {str(path.relative_to(data)): path.read_bytes().decode("latin-1") for path in data.rglob("*") if path.is_file()}
    shutil.rmtree(folder)
    changed = {name: files.get(name) for name in sorted({*files, *case["files"]}) if files.get(name) != case["files"].get(name)}
    return {"stdout": stdout.decode("latin-1").split("\n"), "exit status": status, "changed files": changed}


if __name__ == "__main__":
    gc.freeze()  # Otherwise each fork copies all of memory as it exits.
    chosen = {"old": old, "port": port}[sys.argv[1]]
    print(json.dumps([outcome(chosen, case) for case in json.load(sys.stdin)]))
