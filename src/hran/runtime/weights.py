"""Weights by name, and the padded layout in which the kernels and the optimizer hold them."""

from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any

import numpy as np

from hran._core.product.parameters import PADDING, Parameters
from hran._core.runtime.arena import allocate
from hran.common.arrays import Floats

# Each axis of a weight is a run of segments, such as the z, r and h rows of a GRU.
Shape = tuple[tuple[int, ...], ...]

BLOCK_ROWS = 512  # packed at once, so that loading never holds a whole large matrix in float32


def _padded(size: int) -> int:
    return -(-size // PADDING) * PADDING


def _segments(sizes: tuple[int, ...]) -> list[tuple[slice, slice]]:
    """Where each segment of an axis lies without padding, and with it."""
    plain, padded = accumulate(sizes, initial=0), accumulate(map(_padded, sizes), initial=0)
    starts = zip(sizes, plain, padded, strict=False)
    return [(slice(a, a + size), slice(b, b + size)) for size, a, b in starts]


class Layout:
    """Each segment of each axis is padded with zeros to a multiple of PADDING, so that no kernel
    has a remainder to deal with. A flat buffer holds the padded weights one after another."""

    def __init__(self, segmented: dict[str, Shape]) -> None:
        self.shapes = {name: tuple(map(sum, shape)) for name, shape in segmented.items()}
        self._columns = {name: _segments(shape[-1]) for name, shape in segmented.items()}
        self._rows = {
            name: _segments(shape[0] if len(shape) == 2 else (1,))
            for name, shape in segmented.items()
        }
        self._padded = {
            name: (sum(map(_padded, shape[0])) if shape[1:] else 1, sum(map(_padded, shape[-1])))
            for name, shape in segmented.items()
        }
        sizes = [rows * columns for rows, columns in self._padded.values()]
        self._offsets = dict(zip(segmented, accumulate(sizes, initial=0), strict=False))
        self.size = sum(sizes)

    def check(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        if missing := self.shapes.keys() - shapes.keys():
            raise ValueError(f"weights are missing: {', '.join(sorted(missing))}")
        if unused := shapes.keys() - self.shapes.keys():
            raise ValueError(f"this config has no weights named {', '.join(sorted(unused))}")
        for name, wanted in self.shapes.items():
            if shapes[name] != wanted:
                raise ValueError(f"weight {name} has shape {shapes[name]}, but must have {wanted}")

    def new_parameters(self, precision: str) -> Parameters:
        matrices = {name for name, shape in self.shapes.items() if len(shape) == 2}
        multiplied = matrices - {"embedding"} if "output.weight" in matrices else matrices
        vocabulary = self.shapes["embedding"][0]
        return Parameters(self._padded, multiplied, {"embedding"}, vocabulary, precision)

    def pack(self, weights: Weights, precision: str) -> Parameters:
        parameters = self.new_parameters(precision)
        for name, (height, width) in self._padded.items():
            for first, block in self._blocks(weights, name):
                padded = np.zeros((min(height, _padded(len(block))), width), np.float32)
                for plain, place in self._columns[name]:
                    padded[: len(block), place] = block[:, plain]
                parameters.store(name, first, padded)
        return parameters

    def _blocks(self, weights: Weights, name: str) -> Iterator[tuple[int, Floats]]:
        """A weight's rows in blocks that cross no segment, each with its first padded row."""
        if len(self.shapes[name]) == 1:
            return iter([(0, weights[name][np.newaxis])])
        places = {
            place.start + n: slice(plain.start + n, min(plain.start + n + BLOCK_ROWS, plain.stop))
            for plain, place in self._rows[name]
            for n in range(0, plain.stop - plain.start, BLOCK_ROWS)
        }
        return zip(places, weights.read(name, list(places.values())), strict=True)

    def _pieces(self, flat: Floats, name: str, array: Floats) -> Iterator[tuple[Floats, Floats]]:
        """Matching views of a weight's array and of the flat buffer."""
        height, width = self._padded[name]
        padded = flat[self._offsets[name] :][: height * width].reshape(height, width)
        for plain_rows, rows in self._rows[name]:
            for plain_columns, columns in self._columns[name]:
                yield np.atleast_2d(array)[plain_rows, plain_columns], padded[rows, columns]

    def flatten(self, weights: Mapping[str, Floats]) -> Floats:
        flat = aligned_zeros(self.size)
        if isinstance(weights, FlatWeights):
            flat[:] = weights.flat
            return flat
        for name in self.shapes:
            for plain, padded in self._pieces(flat, name, weights[name]):
                padded[:] = plain
        return flat

    def extract(self, flat: Floats, name: str) -> Floats:
        array = np.empty(self.shapes[name], np.float32)
        for plain, padded in self._pieces(flat, name, array):
            plain[:] = padded
        return array


def aligned_zeros(size: int) -> Floats:
    """Starts on a cache line, as every padded row then does."""
    return allocate(4 * size).view(np.float32)


class Weights(Mapping[str, Floats]):
    """A model's float32 weights by name. Each look-up makes a new array."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    def __iter__(self) -> Iterator[str]:
        return iter(self.layout.shapes)

    def __len__(self) -> int:
        return len(self.layout.shapes)

    def __contains__(self, name: object) -> bool:
        return name in self.layout.shapes

    def __or__(self, changes: Mapping[str, Floats]) -> dict[str, Floats]:
        return {**self, **changes}

    def __repr__(self) -> str:
        return f"<weights of shapes {self.layout.shapes}>"

    def read(self, name: str, blocks: list[slice]) -> Iterator[Floats]:
        """The blocks of a weight's rows, which are in order and cover them all."""
        array = self[name]
        return (array[block] for block in blocks)


class FlatWeights(Weights):
    def __init__(self, layout: Layout, flat: Floats) -> None:
        super().__init__(layout)
        self.flat = flat

    def __getitem__(self, name: str) -> Floats:
        return self.layout.extract(self.flat, name)


def check_finite(name: str, array: Floats) -> Floats:
    if not np.isfinite(array).all():
        raise ValueError(f"weight {name} holds a number that is not finite")
    return array


def adopt(layout: Layout, given: Mapping[str, Any]) -> Weights:
    """A checked copy of a user's arrays. Another model's weights never change, so need none."""
    if not isinstance(given, Mapping):
        raise TypeError(f"weights must map names to arrays, not be a {type(given).__name__}")
    if isinstance(given, Weights):
        layout.check(given.layout.shapes)
        return given
    with np.errstate(over="ignore"):
        arrays = {name: np.asarray(value, np.float32) for name, value in given.items()}
    layout.check({name: check_finite(name, array).shape for name, array in arrays.items()})
    return FlatWeights(layout, layout.flatten(arrays))
