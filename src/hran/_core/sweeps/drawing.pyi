from collections.abc import Sequence

from hran._core.networks.decoder import Decoder
from hran._core.sweeps.rules import Rules
from hran._core.sweeps.search import Search, Start

class Drawing(Search):
    def __init__(
        self,
        decoder: Decoder,
        rules: Rules,
        draws: int,
        starts: Sequence[Start],
        seeds: Sequence[int],
        temperature: float,
    ) -> None: ...
