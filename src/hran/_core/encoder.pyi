from numpy.typing import ArrayLike

from hran._core.job import Job
from hran._core.memory import Memory
from hran._core.team import Sweep

class Encoder(Sweep):
    @property
    def memory(self) -> Memory: ...
    def __init__(self, job: Job, tokens: ArrayLike, offsets: ArrayLike) -> None: ...
