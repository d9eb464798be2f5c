"""Writing a file so that a crash leaves the old one or the new one, whole."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

StrPath = str | os.PathLike[str]


def _new_draft(path: StrPath) -> tuple[Path, Path]:
    """The file that `path` leads to, and an empty one beside it."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.partial")
    try:
        if target.is_dir():
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if target.exists() and not target.is_file():
            raise OSError(errno.EINVAL, "Not a regular file")
        draft.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    return target, draft


def check_writable(path: StrPath) -> None:
    _new_draft(path)[1].unlink()


def check_distinct(written: Iterable[StrPath], read: Iterable[StrPath]) -> None:
    """Refuse to write over an input, or to write two things to one file."""
    seen = {os.path.realpath(path) for path in read}
    for path in written:
        if os.path.realpath(path) in seen:
            raise ValueError(f"{path} is named twice; writing it would destroy what it holds")
        seen.add(os.path.realpath(path))


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yields a draft to write, which then takes the place and the permissions of `path`."""
    target, draft = _new_draft(path)
    try:
        mode = stat.S_IMODE((target if target.exists() else draft).stat().st_mode)
        draft.chmod(mode | stat.S_IRUSR | stat.S_IWUSR)
        yield draft
        _sync(draft)
        draft.chmod(mode)
        draft.replace(target)
        _sync(target.parent)
    finally:
        draft.unlink(missing_ok=True)
