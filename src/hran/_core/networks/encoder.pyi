from numpy.typing import ArrayLike

from hran._core.layers.job import Job
from hran._core.layers.memory import Memory
from hran._core.runtime.team import Sweep

class Encoder(Sweep):
    @property
    def memory(self) -> Memory: ...
    def __init__(self, job: Job, tokens: ArrayLike, offsets: ArrayLike) -> None: ...
