"""A text file, gzipped or not and in any common encoding, read once from start to end."""

import gzip
import io
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import chardet

from hran.common.files import StrPath
from hran.data.readers.swelling import Gunzipped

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


class Item(NamedTuple):
    """A value of a file. Those of one top-level array share its number; a lone one has 0."""

    line: int
    value: Any
    array: int = 0


class Candidate(NamedTuple):
    """A response that a retrieval corpus offers for a context."""

    context: tuple[str, ...]
    text: str
    is_right: bool


@dataclass
class Findings:
    """What reading an export brings to light, beside its dialogues. Its files share one."""

    left_out: Counter[str] = field(default_factory=Counter)
    candidates: list[Candidate] | None = None  # a list, where they are wanted
    owners: set[str] = field(default_factory=set)  # the speakers whose export it is
    names: dict[str, str] = field(default_factory=dict)  # of its people, by id


class UnrecognisedError(ValueError):
    """The file may be whole, and just hold something other than dialogues."""


class Source:
    """`head` is the first lines, for telling the layout. `left_out` counts what readers skip.

    A source that is not text has `items` instead. One that `has_company` is of a folder or archive.
    """

    def __init__(
        self, name: str, text: IO[str], encoding: str, findings: Findings | None = None
    ) -> None:
        self.name, self.encoding, self._text = name, encoding, text
        self.suffix = Path(name.lower().removesuffix(".gz")).suffix
        self.findings = findings or Findings()
        self.left_out, self.has_company = self.findings.left_out, False
        self.items: Iterator[Item] | None = None
        self.notes: list[str] = []
        self.record_line = 1  # where the latest record starts
        self._line = 1
        self._start = self._read().removeprefix("\ufeff")
        self.head = self._start.split("\n")
        if len(self.head) > 1 and len(self._start) >= CHUNK_CHARACTERS - 1:
            self.head.pop()  # which may have been cut short

    @classmethod
    def of_records(cls, name: str, kind: str, records: Iterable[Any], findings: Findings) -> Source:
        source = cls(name, io.StringIO(), kind, findings)
        source.items = (Item(row, record, 1) for row, record in enumerate(records, 1))
        return source

    def close(self) -> None:
        """It can still make errors."""
        self._start, self.head = "", []
        self._text.close()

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

    def numbered_lines(self) -> Iterator[str]:
        """`lines`, each of which is a record for the sake of errors."""
        for number, line in enumerate(self.lines(), 1):
            self.record_line = number
            yield line

    def offer(self, turns: list[str], is_right: bool) -> None:
        """The last turn is a candidate for the others."""
        self.left_out[WRONG_RESPONSES] += not is_right
        if self.findings.candidates is not None:
            self.findings.candidates.append(Candidate(tuple(turns[:-1]), turns[-1], is_right))

    def error(self, line: int, cause: object, kind: type[ValueError] = ValueError) -> ValueError:
        return kind(f"{self.name}, {'line' if self.items is None else 'row'} {line}: {cause}")


@contextmanager
def open_source(
    file: StrPath | IO[bytes],
    encoding: str | None = None,
    name: str | None = None,
    findings: Findings | None = None,
) -> Iterator[Source]:
    if isinstance(file, str | os.PathLike):
        with Path(file).open("rb") as opened, open_source(opened, encoding) as source:
            yield source
        return
    name, stream = name or str(getattr(file, "name", "the input")), buffered(file)
    try:
        if stream.peek().startswith(b"\x1f\x8b"):
            stream = buffered(Gunzipped(name, stream))
        encoding = encoding or _encoding_of(name, stream.peek())
        text = io.TextIOWrapper(stream, encoding, "surrogateescape")
        with text, closing(Source(name, text, encoding.replace("_", "-"), findings)) as source:
            yield source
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


def buffered(file: Any) -> io.BufferedReader[Any]:
    return io.BufferedReader(file, SAMPLE_BYTES)


def _encoding_of(name: str, sample: bytes) -> str:
    telling = _AMID_ASCII.sub(b"", sample)
    found = chardet.detect(
        telling, include_encodings=ENCODINGS, no_match_encoding=None, compat_names=False
    )["encoding"]
    if found is None and b"\0" in sample:
        raise UnrecognisedError(f"{name} is not text; save it as CSV or JSON, or give --encoding")
    if found is None or (not found.startswith("utf") and _is_mostly_utf8(telling)):
        return "utf-8"  # whose decoder refuses a damaged line by its number
    return found


def _is_mostly_utf8(sample: bytes) -> bool:
    """One bad byte rules UTF-8 out for a detector, whose next guess would garble all the rest."""
    text = sample.decode(errors="replace")
    bad = text.count("\ufffd") - sample.count("\ufffd".encode())
    return len(re.findall("[^\0-\x7f]", text)) >= 2 * bad
