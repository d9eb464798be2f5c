from collections.abc import Sequence

from hran._core.networks.decoder import Decoder
from hran._core.runtime.team import Sweep
from hran._core.sweeps.rules import Rules

Start = tuple[Sequence[int], bytes, Sequence[bytes]]

class Search(Sweep):
    @property
    def work(self) -> float: ...
    def __init__(
        self,
        decoder: Decoder,
        rules: Rules,
        beam_size: int,
        starts: Sequence[Start],
        *,
        seeds: Sequence[int] | None = None,
        temperature: float = 1,
        top_k: int = 0,
        top_p: float = 1,
    ) -> None: ...
    def advance(self, steps: int) -> bool: ...
    def ended(self, context: int) -> list[tuple[tuple[int, ...], list[float], int, str, int]]: ...
    def live(self, context: int) -> list[tuple[tuple[int, ...], list[float], int]]: ...
