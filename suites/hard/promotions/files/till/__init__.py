from .quote import quote
from .refunds import refunds

__all__ = ["quote", "refunds"]
