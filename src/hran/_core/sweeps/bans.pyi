from collections.abc import Iterable

from hran.common.arrays import Ints

KINDS: dict[str, int]

class Bans:
    def __init__(self, phrases: Iterable[bytes], fold_offsets: Ints, folded: Ints) -> None: ...
