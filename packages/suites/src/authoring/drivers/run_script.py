"""Runs a script once for each input, in a fork of this process, and reports what each run did on a marked line."""
import sys

# The workspace must not stand in for the modules that this needs.
del sys.path[0]
import gc
import glob
import json
import os
import pkgutil  # runpy would import it again in every fork.
import re
import runpy
import shutil
import tempfile

MAX_OUTPUT_BYTES = 256 * 1024
mark = sys.argv.pop()
request = json.loads(open(0, "rb", closefd=False).read())
path = request["path"]
folder = os.path.dirname(os.path.abspath(path))
own_modules = {name[:-3] for name in os.listdir(folder) if name.endswith(".py")}


def import_ahead():
    """Imports are most of a short script's time. Those of the standard library can be done once for all forks."""
    standard = set(getattr(sys, "stdlib_module_names", ())) - own_modules - {"this", "antigravity"}
    for source in glob.glob(os.path.join(glob.escape(folder), "*.py"))[:50]:
        for name in re.findall(r"^(?:import|from) (\w+)", text_of(source) or "", re.M):
            try:
                if name in standard:
                    __import__(name)
            except Exception:
                pass


def text_of(name):
    if not os.path.isfile(name):
        return None
    with open(name, "rb") as file:
        return file.read(MAX_OUTPUT_BYTES).decode(errors="replace")


def write(name, text):
    if os.path.isdir(name) and not os.path.islink(name):
        shutil.rmtree(name)
    elif os.path.lexists(name):
        os.remove(name)
    if text is not None:
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        with open(name, "wb") as file:
            file.write(text.encode(errors="replace"))


def fork_for_each_run():
    """Returns only in a fork, with the run that it is for."""
    for index, run in enumerate(request["runs"]):
        for name, text in run.get("files", {}).items():
            write(name, text)
        streams = [tempfile.TemporaryFile() for _ in range(3)]
        streams[0].write(run.get("stdin", "").encode(errors="replace"))
        streams[0].seek(0)
        child = os.fork()
        if child == 0:
            for number, stream in enumerate(streams):
                os.dup2(stream.fileno(), number)
                stream.close()
            return run
        status = os.waitpid(child, 0)[1]
        stdout, stderr = (os.pread(s.fileno(), MAX_OUTPUT_BYTES, 0).decode(errors="replace") for s in streams[1:])
        for stream in streams:
            stream.close()
        code = os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)
        files = {name: text_of(name) for name in run.get("read", [])}
        output = {"stdout": stdout, "stderr": stderr, "exitCode": code, "files": files}
        print("\n" + mark + json.dumps([index, output]), flush=True)
    os._exit(0)


import_ahead()
# Otherwise each fork copies all of memory when it collects garbage at its exit.
gc.freeze()
run = fork_for_each_run()
os.environ.update(run.get("env", {}))
sys.argv = [path, *run.get("args", [])]
sys.path.insert(0, folder)
for name in own_modules - {"__main__"}:
    sys.modules.pop(name, None)
runpy.run_path(path, run_name="__main__")
