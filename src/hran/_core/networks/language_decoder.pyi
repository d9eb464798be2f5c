from hran._core.layers.job import Job
from hran._core.networks.decoder import Decoder
from hran.common.arrays import Floats

class LanguageDecoder(Decoder):
    def __init__(self, job: Job, layers: int, contexts: int) -> None: ...
    def recording(self) -> list[tuple[Floats, Floats]]: ...
