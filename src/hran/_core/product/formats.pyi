from hran.common.arrays import Floats, Ints

FORMATS: tuple[str, ...]

def round_to_int8(matrix: Floats) -> tuple[Ints, Floats]: ...
