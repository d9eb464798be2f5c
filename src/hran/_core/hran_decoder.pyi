from numpy.typing import ArrayLike

from hran._core.decoder import Decoder
from hran._core.job import Job
from hran._core.memory import Memory
from hran.arrays import Floats

class HranDecoder(Decoder):
    def __init__(self, job: Job, memory: Memory, oldest: ArrayLike, depth: ArrayLike) -> None: ...
    def attention(self, node: int) -> tuple[list[Floats], Floats | None]: ...
