import filecmp
import json
import os
import sys


def files_in(folder):
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            yield from files_in(entry.path)
        elif entry.is_file(follow_symlinks=False) and entry.stat().st_size:
            yield entry.path.removeprefix("./")


os.chdir(sys.argv[1])
groups = []
for path in sorted(files_in("."), reverse=True):
    for group in groups:
        if filecmp.cmp(path, group[0], shallow=False):
            group.append(path)
            break
    else:
        groups.append([path])

json.dump([group for group in groups if group[1:]], sys.stdout, indent=2)
