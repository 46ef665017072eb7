"""Errors that are shown to the user without a traceback."""


class RotaError(Exception):
    status = 1


class UsageError(RotaError):
    status = 2


class DataError(RotaError):
    """The data file is wrong. `place` is a path such as shifts[3].end."""

    def __init__(self, place, problem):
        super().__init__(f"{place}: {problem}")
        self.place = place
        self.problem = problem


class NotFound(RotaError):
    def __init__(self, kind, key):
        super().__init__(f"there is no {kind} {key}")
        self.kind = kind
        self.key = key
