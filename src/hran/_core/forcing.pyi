from numpy.typing import ArrayLike

from hran._core.decoder import Decoder
from hran._core.team import Sweep
from hran.arrays import Floats

class TeacherForcing(Sweep):
    def __init__(
        self,
        decoder: Decoder,
        tokens: ArrayLike,
        offsets: ArrayLike,
        contexts: ArrayLike,
        shared: ArrayLike | None = None,
    ) -> None: ...
    def log_probs(self) -> Floats: ...
