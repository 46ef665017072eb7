"""The disk that kvstore/disk.py describes, in memory, with everything that a crash could leave of it."""
import errno
import functools
import itertools


def changed(data, change):
    return data + change if isinstance(change, bytes) else data[:change].ljust(change, b"\0")


# How much of an append survives, and what stands for the rest.
TEARS = [
    lambda data: data[:1],
    lambda data: data[:len(data) // 2],
    lambda data: data[:-1],
    lambda data: bytes(len(data)),
    lambda data: data[:5].ljust(len(data), b"\0"),
    lambda data: data[:-3].ljust(len(data), b"\0"),
]


class MemoryDisk:
    def __init__(self, files=()):
        files = dict(files)
        self._names = {name: number for number, name in enumerate(files)}
        self._durable_names, self._renames = dict(self._names), []
        # For each file: its durable bytes, the changes since, and its bytes now.
        self._files = [(data, (), data) for data in files.values()]
        self.calls, self.written, self.failures = [], 0, 0
        self.fails, self.gives_up = lambda: False, True
        self.on_change = lambda disk: None

    def killed(self):
        twin = MemoryDisk()
        twin._names, twin._durable_names = dict(self._names), dict(self._durable_names)
        twin._renames, twin._files = list(self._renames), list(self._files)
        return twin

    def contents(self):
        return {name: self._files[number][2] for name, number in self._names.items()}

    def durable(self):
        return MemoryDisk({name: self._files[number][0] for name, number in self._durable_names.items()})

    def power_loss(self, rng):
        """One of the disks that could be left."""
        names, files = dict(self._durable_names), {}
        for rename in self._renames:
            names.update(rename if rng.random() < 0.5 else {})
        for name, number in names.items():
            if number is not None:
                data, changes, _ = self._files[number]
                kept = rng.randint(0, len(changes))
                torn = [rng.choice(TEARS)(change) for change in changes[kept:kept + rng.randint(0, 1)] if isinstance(change, bytes)]
                files[name] = functools.reduce(changed, [*changes[:kept], *torn], data)
        return MemoryDisk(files)

    def power_losses(self):
        """The folders that could be left, each as sorted (name, bytes) pairs."""
        count = len(self._renames)
        masks = itertools.product((0, 1), repeat=count) if count <= 3 else [
            [(index == odd) != usual for index in range(count)] for usual in (0, 1) for odd in range(-1, count)]
        found = {}
        for mask in masks:
            names = dict(self._durable_names)
            for rename in itertools.compress(self._renames, mask):
                names.update(rename)
            files = {name: self._files[number] for name, number in sorted(names.items()) if number is not None}
            for kept in (0, None):
                base = {name: functools.reduce(changed, changes[:kept], data) for name, (data, changes, _) in files.items()}
                found[tuple(base.items())] = None
                for name, (data, changes, _) in files.items():
                    for change in changes[:12]:
                        tears = [data + tear(change) for tear in TEARS] if isinstance(change, bytes) else []
                        for left in (data, *tears, data := changed(data, change)):
                            found[tuple({**base, name: left}.items())] = None
        return list(found)

    def _call(self, call, name=None):
        self.calls.append(call)
        if self.fails():
            self.failures += 1
            raise OSError(errno.EIO, "Input/output error")
        if name is not None and name not in self._names:
            raise FileNotFoundError(errno.ENOENT, "No such file", name)

    def _change(self, name, change):
        durable, changes, data = self._files[self._names[name]]
        self._files[self._names[name]] = (durable, (*changes, change), changed(data, change))

    def _rename(self, rename):
        self._renames.append(rename)
        self._names = {name: number for name, number in {**self._names, **rename}.items() if number is not None}
        self.on_change(self)

    def list(self):
        self._call("list")
        return sorted(self._names)

    def read(self, name):
        self._call("read", name)
        return self._files[self._names[name]][2]

    def create(self, name):
        self._call("create")
        if name in self._names:
            raise FileExistsError(errno.EEXIST, "File exists", name)
        self._files.append((b"", (), b""))
        self._rename({name: len(self._files) - 1})

    def append(self, name, data):
        data, cut_short = bytes(data), self.killed()
        try:
            self._call("append", name)
        except OSError:
            if name in self._names:
                self._change(name, data[:len(data) * 2 // 3])
            raise
        cut_short._change(name, data[:len(data) // 2])
        self.on_change(cut_short)
        self._change(name, data)
        self.written += len(data)
        self.on_change(self)

    def truncate(self, name, size):
        self._call("truncate", name)
        self._change(name, size)
        self.on_change(self)

    def rename(self, name, new_name):
        self._call("rename", name)
        self._rename({name: None, new_name: self._names[name]})

    def remove(self, name):
        self._call("remove", name)
        self._rename({name: None})

    def sync(self, name):
        try:
            self._call("sync", name)
        except OSError:
            if name in self._names and self.gives_up:
                durable, changes, data = self._files[self._names[name]]
                zeros = tuple(bytes(len(change)) if isinstance(change, bytes) else change for change in changes)
                self._files[self._names[name]] = (durable, zeros, data)
            raise
        durable, changes, data = self._files[self._names[name]]
        self._files[self._names[name]] = (functools.reduce(changed, changes, durable), (), data)
        self.on_change(self)

    def sync_dir(self):
        self._call("sync_dir")
        self._durable_names, self._renames = dict(self._names), []
        self.on_change(self)
