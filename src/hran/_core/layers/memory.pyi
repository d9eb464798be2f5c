from hran._core.layers.job import Job
from hran.common.arrays import Floats

type _Utterance = tuple[Floats, Floats, Floats, int]

class Memory:
    def split(self) -> list[_Utterance]: ...
    @staticmethod
    def join(job: Job, utterances: list[_Utterance]) -> Memory: ...
