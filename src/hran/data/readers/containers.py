"""The sources within a file, folder, zip, workbook, Parquet file or data frame."""

import csv
import errno
import io
import math
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import date, time
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

from hran.common.extras import require
from hran.data.readers.source import Findings, Source, open_source
from hran.data.readers.swelling import check_swelling

Member = Callable[[], AbstractContextManager[Source]]  # which opens it, as often as need be
Opener = Callable[[], IO[bytes]]

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
DATA = re.compile(r".*\.(n?d?jsonl?|[ct]sv|txt|log|xml|ya?ml|parquet|xls[xm]?|ods|zip)(\.gz)?")
NOT_DATA = re.compile(r"(readme|licen[cs]e|changelog)\b.*|~\$.*")
OTHER_FILES = "other files, such as pictures"
ROWS_AT_ONCE = 1024


def is_frame(data: Any) -> bool:
    """A pandas DataFrame, or a Hugging Face data set."""
    return hasattr(data, "itertuples") or hasattr(type(data), "with_format")


def _plain(value: Any) -> Any:
    """As JSON would have it. A column of ids with a gap in it has become floats."""
    if isinstance(value, float):
        return None if math.isnan(value) else int(value) if value.is_integer() else value
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if str(type(value).__name__) in ("NaTType", "NAType"):
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    return _plain(value.tolist()) if hasattr(value, "tolist") else value


def _rows_of_frame(frame: Any) -> Iterator[Any]:
    if isinstance(frame, Mapping):
        raise TypeError(f"choose one split of the data set, as in data[{next(iter(frame))!r}]")
    if not hasattr(frame, "itertuples"):
        return (row for row in frame.with_format(None))
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    rows = frame.itertuples(index=False, name=None)
    return (dict(zip(frame.columns, row, strict=True)) for row in rows)


def _is_data(name: PurePath) -> bool:
    hidden = any(part.startswith((".", "__MACOSX")) for part in name.parts)
    own = name.name.lower()
    return not hidden and bool(DATA.fullmatch(own)) and not NOT_DATA.fullmatch(own)


def _order(name: PurePath) -> tuple[int, str]:
    """An export's lists of people lie above its chats. Part 2 comes before part 10."""
    return len(name.parts), re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name))


def _opener(path: Any) -> Opener:
    return lambda: Path(path).open("rb")


class Container:
    def __init__(self, findings: Findings, encoding: str | None) -> None:
        self.findings, self.encoding = findings, encoding
        self.holds_several = False
        self.others: set[tuple[str, Any]] = set()  # the files that are not opened

    def members(self, data: Any) -> Iterator[Member]:
        """Use each before asking for the next."""
        if is_frame(data):
            yield self._of_records("the data frame", "in memory", lambda: _rows_of_frame(data))
        elif Path(data).is_dir():
            yield from self._in_folder(Path(data))
        elif Path(data).is_file():
            yield from self._in_file(os.fspath(data), _opener(data))
        else:  # a pipe, which can be opened only once
            yield partial(self._as_text, os.fspath(data), _opener(data))

    def _wanted(self, holder: str, names: list[Any]) -> list[Any]:
        self.holds_several = True
        wanted = sorted(
            (n for n in names if _is_data(PurePath(n))), key=lambda n: _order(PurePath(n))
        )
        self.others.update((holder, name) for name in set(names).difference(wanted))
        return wanted

    def _in_folder(self, folder: Path) -> Iterator[Member]:
        def fail(error: OSError) -> None:
            raise error

        paths = [Path(at, name) for at, _, names in os.walk(folder, onerror=fail) for name in names]
        for name in self._wanted(
            "", [path.relative_to(folder) for path in paths if path.is_file()]
        ):
            yield from self._in_file(str(folder / name), _opener(folder / name))

    def _in_file(self, name: str, opener: Opener, packed: bool = False) -> Iterator[Member]:
        with opener() as file:
            start = file.read(4)
        if start == b"PAR1":
            yield self._of_records(name, "Parquet", partial(_rows_of_parquet, name, opener))
        elif start == b"\xd0\xcf\x11\xe0" and name.lower().endswith(WORKBOOKS):
            yield from self._in_workbook(name, opener)
        elif start not in (b"PK\3\4", b"PK\5\6"):
            yield partial(self._as_text, name, opener)
        else:
            with opener() as file, _unzipping(name):
                yield from self._in_zip(name, file, opener, packed)

    def _in_zip(self, name: str, file: IO[bytes], opener: Opener, packed: bool) -> Iterator[Member]:
        archive = zipfile.ZipFile(file)  # which gives no more of a file than its stated size
        sizes = {each.filename: each.file_size for each in archive.infolist() if not each.is_dir()}
        is_workbook = not {"xl/workbook.xml", "mimetype"}.isdisjoint(sizes)
        names = list(sizes) if is_workbook else self._wanted(name, list(sizes))
        check_swelling(name, file.seek(0, os.SEEK_END), sum(map(sizes.__getitem__, names)))
        if is_workbook:
            yield from self._in_workbook(name, opener)
        elif packed:
            raise ValueError(f"{name} is an archive within an archive; unpack the outer one")
        else:
            for inner in names:
                if archive.getinfo(inner).flag_bits & 1:
                    raise ValueError(f"{name} has a password; unpack it first")
                yield from self._in_file(f"{name}/{inner}", partial(archive.open, inner), True)

    def _in_workbook(self, name: str, opener: Opener) -> Iterator[Member]:
        """Each sheet that shows is read as the CSV that it would be saved as."""
        calamine = require("python_calamine")
        try:
            with opener() as file:
                book = calamine.CalamineWorkbook.from_filelike(file)
            shown = calamine.SheetVisibleEnum.Visible
            titles = [sheet.name for sheet in book.sheets_metadata if sheet.visible == shown]
            self.holds_several |= len(titles) > 1
            for title in titles:
                sheet = book.get_sheet_by_name(title, load_merged_cells=not name.endswith(".ods"))
                rows = sheet.to_python(skip_empty_area=False)
                for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
                    for row in rows[top + 1 : bottom + 1]:  # such as a ticket's id, beside its rows
                        row[column : column + 1] = rows[top][column : column + 1]
                yield partial(self._as_table, f"{name}, sheet {title}", rows)
        except calamine.CalamineError as error:
            raise ValueError(f"{name} is a damaged workbook: {error}") from None

    def _as_table(self, name: str, rows: list[list[Any]]) -> AbstractContextManager[Source]:
        text = io.StringIO(newline=None)
        csv.writer(text, lineterminator="\n").writerows(map(_plain, rows))
        text.seek(0)
        source = Source(name, text, "a workbook", self.findings)
        source.suffix = ".csv"
        return nullcontext(source)

    @contextmanager
    def _as_text(self, name: str, opener: Opener) -> Iterator[Source]:
        with (
            _unzipping(name),
            opener() as file,
            open_source(file, self.encoding, name, self.findings) as source,
        ):
            source.has_company = self.holds_several
            yield source

    def _of_records(self, name: str, kind: str, rows: Callable[[], Iterator[Any]]) -> Member:
        return lambda: nullcontext(
            Source.of_records(name, kind, map(_plain, rows()), self.findings)
        )


@contextmanager
def _unzipping(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.EINVAL:  # a seek before its start
            raise
        raise ValueError(f"{name} is a damaged or unusual zip file: {error}") from None


def _rows_of_parquet(name: str, opener: Opener) -> Iterator[Any]:
    arrow, parquet = require("pyarrow"), require("pyarrow.parquet")
    try:
        with opener() as file:
            table, size = parquet.ParquetFile(file), file.seek(0, os.SEEK_END)
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            check_swelling(name, size, sum(group.total_byte_size for group in groups))
            unpacked = 0  # which its dictionaries can make far more than it states
            for batch in table.iter_batches(ROWS_AT_ONCE, use_threads=False):
                check_swelling(name, size, unpacked := unpacked + batch.nbytes)
                yield from batch.to_pylist()
    except (arrow.ArrowException, OSError) as error:
        raise ValueError(f"{name} is a damaged Parquet file: {error}") from None
