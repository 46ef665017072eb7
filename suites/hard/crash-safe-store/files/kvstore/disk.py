"""One folder on a logger's card.

A kill undoes nothing, but it may cut an `append` short. It makes nothing durable either.

A loss of power keeps what is durable, and of the rest:

- A file's appends and truncations since its last `sync` survive in order, up to any point, which may be in the middle of
  an append. The rest of that append is missing, or reads as zero bytes.
- Each `create`, `rename` and `remove` since the last `sync_dir` survives or is undone, whole, and whatever happens to the
  others. `sync` does nothing for a file's name, and `sync_dir` does nothing for its contents.

A call that raises OSError has had no effect, with two exceptions:

- An `append` may have written the start of its data.
- A `sync` may have given up the bytes that were appended since the last one. They still read back, and a later `sync`
  may succeed, but it does not save them: a loss of power leaves zero bytes in their place.
"""
import os
from pathlib import Path


class Disk:
    def __init__(self, folder):
        self._folder = Path(folder)

    def list(self):
        return sorted(os.listdir(self._folder))

    def read(self, name):
        return (self._folder / name).read_bytes()

    def create(self, name):
        """Makes an empty file. Raises FileExistsError if there is one."""
        (self._folder / name).touch(exist_ok=False)

    def append(self, name, data):
        with open(self._folder / name, "r+b") as file:
            file.seek(0, os.SEEK_END)
            file.write(data)

    def truncate(self, name, size):
        os.truncate(self._folder / name, size)

    def rename(self, name, new_name):
        """Replaces any file that has the new name."""
        os.replace(self._folder / name, self._folder / new_name)

    def remove(self, name):
        os.remove(self._folder / name)

    def sync(self, name):
        descriptor = os.open(self._folder / name, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def sync_dir(self):
        self.sync(".")
