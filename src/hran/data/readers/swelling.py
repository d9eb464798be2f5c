"""The limit on how far compressed data may swell."""

import gzip
import io
from typing import IO, Any, cast

MOST_SWELLING, FREE_BYTES = 200, 100 << 20  # chats shrink to a third, and at best to a fiftieth


def check_swelling(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(FREE_BYTES, MOST_SWELLING * packed):
        raise ValueError(
            f"{name} swells to over {MOST_SWELLING} times its size, which no chat log does; "
            "if you trust it, unpack it first"
        )


class Gunzipped(io.RawIOBase):
    """A gzip stream does not tell its size beforehand, so it is checked as it comes."""

    class _Counted:
        def __init__(self, file: IO[bytes]) -> None:
            self.file, self.count = file, 0

        def read(self, size: int) -> bytes:
            self.count += len(data := self.file.read(size))
            return data

    def __init__(self, name: str, file: IO[bytes]) -> None:
        self._name, self._unpacked = name, 0
        self._packed = self._Counted(file)
        self._file: gzip.GzipFile = gzip.GzipFile(fileobj=cast(Any, self._packed), mode="rb")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._unpacked += (count := self._file.readinto(buffer))
        check_swelling(self._name, self._packed.count, self._unpacked)
        return count
