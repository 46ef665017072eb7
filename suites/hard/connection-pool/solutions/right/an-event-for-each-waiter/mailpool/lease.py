import threading


class Lease:
    def __init__(self, connection, give_back):
        self.connection = connection
        self._give_back = give_back
        self._lock = threading.Lock()
        self._ended = False

    def release(self):
        self._end(reuse=True)

    def discard(self):
        self._end(reuse=False)

    def _end(self, reuse):
        with self._lock:
            if self._ended:
                return
            self._ended = True
        self._give_back(reuse)

    def __enter__(self):
        return self.connection

    def __exit__(self, kind, error, traceback):
        # After a network error, nobody knows what state the session is in.
        self._end(reuse=not isinstance(error, OSError))
