from hran._core.networks.decoder import Decoder
from hran._core.sweeps.rules import Rules
from hran._core.sweeps.search import Search, Start
from hran.common.arrays import Floats

class Completion(Search):
    def __init__(self, decoder: Decoder, rules: Rules, start: Start, least: float) -> None: ...
    def spaces(self) -> Floats: ...
