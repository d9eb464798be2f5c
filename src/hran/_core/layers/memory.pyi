from typing import TypeAlias

from hran._core.layers.job import Job
from hran.common.arrays import Floats

_Utterance: TypeAlias = tuple[Floats, Floats, Floats, int]

class Memory:
    def split(self) -> list[_Utterance]: ...
    @staticmethod
    def join(job: Job, utterances: list[_Utterance]) -> Memory: ...
