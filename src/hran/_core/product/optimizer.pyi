from hran._core.product.parameters import Parameters
from hran._core.runtime.team import Sweep
from hran.common.arrays import Floats

class Optimizer(Sweep):
    def __init__(
        self, parameters: Parameters, state: Floats, method: str, threads: int
    ) -> None: ...
    def load(self, values: Floats) -> None: ...
    def update(
        self,
        number: int,
        tokens: int,
        *,
        rate: float,
        weight_decay: float,
        clip: float,
        averaging: float,
    ) -> float: ...
