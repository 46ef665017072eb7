import hashlib
import json
import os
import sys
from collections import defaultdict

root = sys.argv[1]
by_digest = defaultdict(list)
for folder, _, names in os.walk(root):
    for name in names:
        path = os.path.join(folder, name)
        if os.path.islink(path) or os.path.getsize(path) == 0:
            continue
        with open(path, "rb") as file:
            by_digest[hashlib.sha256(file.read()).digest()].append(os.path.relpath(path, root))

print(json.dumps([paths for paths in by_digest.values() if len(paths) > 1]))
