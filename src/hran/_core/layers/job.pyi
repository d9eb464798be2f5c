from hran._core.product.parameters import Parameters
from hran._core.runtime.arena import Arena
from hran.common.arrays import Floats, Ints

WORK_FOR_A_THREAD: int
COLUMNS_FOR_A_THREAD: int
CACHED_BYTES: int
BYTES_A_ROW: int
SEQUENCES_FOR_A_LANE: int

class Job:
    def __init__(
        self,
        parameters: Parameters,
        arena: Arena,
        threads: int,
        *,
        training: bool = False,
        recording: bool = False,
        dropout: dict[str, float] | None = None,
        seed: int = 0,
        sample: tuple[Ints, Floats] | None = None,
        attended: int = 0,
    ) -> None: ...
