from numpy.typing import ArrayLike

from hran._core.networks.decoder import Decoder
from hran._core.runtime.team import Sweep
from hran.common.arrays import Floats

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
