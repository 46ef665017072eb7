from .errors import PoolClosed, PoolTimeout
from .pool import Pool

__all__ = ["Pool", "PoolClosed", "PoolTimeout"]
