"""A text file, gzipped or not and in any common encoding, read once from start to end."""

from __future__ import annotations

import gzip
import io
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import chardet

from hran.common.files import StrPath

SAMPLE_BYTES = 1 << 20
CHUNK_CHARACTERS = 1 << 16
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"]
ENCODINGS += ["utf-32-be", "cp1252", "gb18030"]
# ASCII says nothing of the encoding, and drowns what does. Whole pairs go, for UTF-16's sake.
_AMID_ASCII = re.compile(rb"(?<=[\x01-\x7f]{6})(?:[\x01-\x7f]{2}){1,999}(?=[\x01-\x7f]{6})")
_MEND_OR_NAME = "mend it, or name the file's encoding with --encoding"
WRONG_RESPONSES = "responses given as wrong ones"  # as they are counted in `left_out`


class Record(NamedTuple):
    """A dialogue as its file has it: not yet trimmed, and perhaps with empty turns."""

    turns: list[str]
    speakers: list[str | None] | None = None
    context_only: Sequence[int] = ()  # the places of the turns of weight 0
    person: str | None = None  # the customer's id


class Candidate(NamedTuple):
    """A response that a retrieval corpus offers for a context."""

    context: tuple[str, ...]
    text: str
    is_right: bool


class Source:
    """`head` is the first lines, for telling the layout. `left_out` counts what readers skip."""

    def __init__(self, name: str, text: IO[str], encoding: str) -> None:
        self.name, self.encoding, self._text = name, encoding, text
        self.suffix = Path(name.lower().removesuffix(".gz")).suffix
        self.left_out: Counter[str] = Counter()
        self.notes: list[str] = []
        self.candidates: list[Candidate] | None = None  # a list, where they are wanted
        self.record_line = 1  # where the latest JSON value starts
        self._line = 1
        self._start = self._read().removeprefix("\ufeff")
        self.head = self._start.split("\n")
        if len(self.head) > 1 and len(self._start) >= CHUNK_CHARACTERS - 1:
            self.head.pop()  # which may have been cut short

    def _read(self) -> str:
        chunk = self._text.read(CHUNK_CHARACTERS)
        if bad := re.search("[\udc80-\udcff]", chunk):
            line = self._line + chunk.count("\n", 0, bad.start())
            raise self.error(line, f"this is not {self.encoding} text; {_MEND_OR_NAME}")
        self._line += chunk.count("\n")
        return chunk

    def chunks(self) -> Iterator[str]:
        return chain([self._start], iter(self._read, ""))

    def lines(self) -> Iterator[str]:
        """Without their ends. Only \\n, \\r and both together end a line."""
        unfinished: list[str] = []
        for chunk in self.chunks():
            *whole, rest = chunk.split("\n")
            if whole:
                whole[0], unfinished = "".join([*unfinished, whole[0]]), []
            yield from whole
            unfinished.append(rest)
        yield "".join(unfinished)

    def offer(self, turns: list[str], is_right: bool) -> None:
        """The last turn is a candidate for the others."""
        self.left_out[WRONG_RESPONSES] += not is_right
        if self.candidates is not None:
            self.candidates.append(Candidate(tuple(turns[:-1]), turns[-1], is_right))

    def error(self, line: int, cause: object) -> ValueError:
        return ValueError(f"{self.name}, line {line}: {cause}")


@contextmanager
def open_source(file: StrPath | IO[bytes], encoding: str | None = None) -> Iterator[Source]:
    if isinstance(file, str | os.PathLike):
        with Path(file).open("rb") as opened, open_source(opened, encoding) as source:
            yield source
        return
    name, stream = str(getattr(file, "name", "the input")), _buffered(file)
    try:
        if stream.peek().startswith(b"\x1f\x8b"):
            stream = _buffered(gzip.GzipFile(fileobj=stream))
        encoding = encoding or _encoding_of(name, stream.peek())
        with io.TextIOWrapper(stream, encoding, "surrogateescape") as text:
            yield Source(name, text, encoding.replace("_", "-"))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{name} is a damaged gzip file: {error}") from None
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{name} is not {encoding} text ({error.reason}); {_MEND_OR_NAME}"
        ) from None
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        raise ValueError(f"{encoding!r} is not a known text encoding") from None


def _buffered(file: Any) -> io.BufferedReader[Any]:
    return io.BufferedReader(file, SAMPLE_BYTES)


def _encoding_of(name: str, sample: bytes) -> str:
    telling = _AMID_ASCII.sub(b"", sample)
    found = chardet.detect(
        telling, include_encodings=ENCODINGS, no_match_encoding=None, compat_names=False
    )["encoding"]
    if found is None and b"\0" in sample:
        raise ValueError(f"{name} is not text; save it as CSV or JSON, or give --encoding")
    if found is None or (not found.startswith("utf") and _is_mostly_utf8(telling)):
        return "utf-8"  # whose decoder refuses a damaged line by its number
    return found


def _is_mostly_utf8(sample: bytes) -> bool:
    """One bad byte rules UTF-8 out for a detector, whose next guess would garble all the rest."""
    text = sample.decode(errors="replace")
    bad = text.count("\ufffd") - sample.count("\ufffd".encode())
    return len(re.findall("[^\0-\x7f]", text)) >= 2 * bad
