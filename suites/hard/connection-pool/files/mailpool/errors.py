class PoolTimeout(Exception):
    """No turn came in time."""


class PoolClosed(Exception):
    """The pool has been closed."""
