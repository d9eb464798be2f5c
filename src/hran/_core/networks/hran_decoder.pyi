from numpy.typing import ArrayLike

from hran._core.layers.job import Job
from hran._core.layers.memory import Memory
from hran._core.networks.decoder import Decoder
from hran.common.arrays import Floats

class HranDecoder(Decoder):
    def __init__(self, job: Job, memory: Memory, oldest: ArrayLike, depth: ArrayLike) -> None: ...
    def copied(self, node: int) -> Floats: ...
    def attention(self, node: int) -> tuple[list[Floats], Floats | None]: ...
