from .disk import Disk
from .errors import Corrupt, ReadOnly, StoreError, UnsupportedFormat
from .store import Store

__all__ = ["Corrupt", "Disk", "ReadOnly", "Store", "StoreError", "UnsupportedFormat"]
