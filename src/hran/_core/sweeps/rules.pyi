from hran._core.sweeps.bans import Bans
from hran.common.arrays import Ints

class Rules:
    def __init__(
        self,
        *,
        min_length: int,
        max_length: int,
        ngram_size: int,
        repetition_penalty: float,
        spellings: Ints,
        spelling_offsets: Ints,
        guarded: bool,
        automaton: tuple[Ints, Ints],
        bans: Bans | None,
    ) -> None: ...
