class StoreError(Exception):
    pass


class Corrupt(StoreError):
    pass


class UnsupportedFormat(StoreError):
    pass


class ReadOnly(StoreError):
    pass
