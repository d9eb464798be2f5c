from collections.abc import Container

from hran.common.arrays import Floats

PADDING: int

class Parameters:
    def __init__(
        self,
        shapes: dict[str, tuple[int, int]],
        multiplied: Container[str],
        looked_up: Container[str],
        vocabulary: int,
        precision: str,
    ) -> None: ...
    def store(self, name: str, first: int, block: Floats) -> None: ...
    def begin_training(self, values: Floats, gradient: Floats) -> None: ...
    def end_training(self) -> None: ...
