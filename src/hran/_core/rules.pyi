from collections.abc import Sequence

from hran.arrays import Flags, Ints

class Rules:
    @property
    def max_length(self) -> int: ...
    def __init__(
        self,
        *,
        min_length: int,
        max_length: int,
        ngram_size: int,
        repetition_penalty: float,
        forced: Sequence[int],
        opening: Flags | None,
        spellings: Ints,
        spelling_offsets: Ints,
        hooks: Ints,
        eyes: Ints,
        guarded: bool,
        automata: Sequence[tuple[Ints, Ints]],
    ) -> None: ...
