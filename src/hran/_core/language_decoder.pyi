from hran._core.decoder import Decoder
from hran._core.job import Job
from hran.arrays import Floats

class LanguageDecoder(Decoder):
    def __init__(self, job: Job, layers: int, contexts: int) -> None: ...
    def recording(self) -> list[tuple[Floats, Floats]]: ...
