from dataclasses import dataclass
from enum import IntEnum


class Rank(IntEnum):
    low = -1
    normal = 0
    high = 1


@dataclass
class Task:
    id: int
    title: str
    done: bool = False
    rank: int = Rank.normal
