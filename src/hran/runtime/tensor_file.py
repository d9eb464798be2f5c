"""The model file's container: one safetensors file, written whole or not at all."""

import json
import os
import weakref
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from hran._core.product.formats import round_to_int8
from hran.common.arrays import Floats
from hran.common.files import StrPath, replacing
from hran.runtime.weights import Layout, Weights, check_finite

FORMAT_VERSION = 2
READABLE = [str(version) for version in range(1, FORMAT_VERSION + 1)]
SCALE = ".scale"  # the suffix of the row scales of an int8 matrix
Tensors = dict[str, np.ndarray[Any, Any]]


def _checksum(array: np.ndarray[Any, Any], start: int = 0) -> int:
    return zlib.crc32(array.data, start)


def write(path: StrPath, description: dict[str, Any], tensors: Tensors) -> None:
    tensors = {name: np.ascontiguousarray(array) for name, array in tensors.items()}
    checksums = {name: _checksum(array) for name, array in tensors.items()}
    text = json.dumps(description | {"checksums": checksums})
    metadata = {
        "format": "hran",
        "format_version": str(FORMAT_VERSION),
        "description": text,
        "checksum": str(zlib.crc32(text.encode())),
    }
    with replacing(path) as draft:
        try:
            safetensors.numpy.save_file(tensors, draft, metadata)
        except safetensors.SafetensorError as error:
            raise OSError(f"cannot write {path}: {error}") from None


def to_int8(weights: Mapping[str, Floats]) -> Tensors:
    """Each matrix as whole numbers with a scale for each row, as the int8 product rounds it."""
    tensors: Tensors = {}
    for name, array in weights.items():
        if array.ndim == 2:
            tensors[name], tensors[name + SCALE] = round_to_int8(array)
        else:
            tensors[name] = array
    return tensors


class ModelFile:
    """An open model file. It stays readable even if another file is saved under its name."""

    def __init__(self, path: StrPath) -> None:
        self.path = os.fspath(path)
        with open(self.path, "rb") as file:  # noqa: PTH123
            self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor)
        with self._open() as file:
            metadata = file.metadata() or {}
            slices = {name: file.get_slice(name) for name in file.keys()}  # noqa: SIM118
            self.shapes = {name: tuple(tensor.get_shape()) for name, tensor in slices.items()}
            self.dtypes = {name: tensor.get_dtype() for name, tensor in slices.items()}
        version, text = metadata.get("format_version", ""), metadata.get("description", "")
        if metadata.get("format") != "hran":
            raise ValueError(f"{self.path} is a safetensors file, but not an hran model")
        if version.isdecimal() and int(version) > FORMAT_VERSION:
            raise ValueError(
                f"{self.path} has format {version}, but this version of hran reads up to format "
                f"{FORMAT_VERSION}; upgrade hran"
            )
        if version not in READABLE or metadata.get("checksum") != str(zlib.crc32(text.encode())):
            raise self.damaged("its description fails its checksum")
        with self.interpreting():
            self.description: dict[str, Any] = json.loads(text)
            if self.description["checksums"].keys() != self.shapes.keys():
                raise ValueError("its tensors are not those that it describes")

    def damaged(self, cause: object) -> ValueError:
        return DamagedFileError(f"{self.path} is damaged, or is not an hran model: {cause}")

    @contextmanager
    def interpreting(self) -> Iterator[None]:
        """Whatever is wrong with the contents is reported as damage to the file."""
        try:
            yield
        except DamagedFileError:
            raise
        except (KeyError, AttributeError) as error:
            raise self.damaged(f"it lacks {error}") from None
        except (ValueError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
            raise self.damaged(error) from None

    @contextmanager
    def _open(self) -> Iterator[Any]:
        """Opened anew for each read, so that the pages that it maps do not stay in memory."""
        with (
            self.interpreting(),
            safetensors.safe_open(f"/dev/fd/{self._descriptor}", "np") as file,
        ):
            yield file

    def read(self, name: str, blocks: list[slice]) -> Iterator[np.ndarray[Any, Any]]:
        """Blocks that cover a tensor's rows. The last comes only if the checksum holds."""
        checksum = 0
        for block in blocks:
            with self._open() as file:
                array = file.get_slice(name)[block]
            checksum = _checksum(array, checksum)
            if block is blocks[-1] and checksum != self.description["checksums"][name]:
                raise self.damaged(f"tensor {name} fails its checksum")
            yield array

    def __getitem__(self, name: str) -> np.ndarray[Any, Any]:
        (array,) = self.read(name, [slice(0, self.shapes[name][0])])
        return array


class DamagedFileError(ValueError):
    pass


class FileWeights(Weights):
    """Read when they are asked for, so that a model that only serves holds just its packed form."""

    def __init__(self, layout: Layout, file: ModelFile) -> None:
        super().__init__(layout)
        self.file = file
        names = [name for name in file.shapes if "/" not in name and not name.endswith(SCALE)]
        layout.check({name: file.shapes[name] for name in names})
        for name in names:
            scaled = file.shapes.get(name + SCALE) == file.shapes[name][:1]
            if file.dtypes[name] != ("I8" if scaled else "F32"):
                raise ValueError(f"weight {name} has the type {file.dtypes[name]}")

    def __getitem__(self, name: str) -> Floats:
        (array,) = self.read(name, [slice(0, self.layout.shapes[name][0])])
        return array

    def read(self, name: str, blocks: list[slice]) -> Iterator[Floats]:
        scales = self.file[name + SCALE] if self.file.dtypes[name] == "I8" else None
        for block, array in zip(blocks, self.file.read(name, blocks), strict=True):
            with self.file.interpreting(), np.errstate(all="ignore"):
                if scales is not None:
                    array = (array.T * scales[block]).T.astype(np.float32, copy=False)
                check_finite(name, array)
            yield array
