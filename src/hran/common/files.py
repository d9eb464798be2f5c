"""The rule for written files: one writer at a time, whole or not at all, and no surprises."""

import errno
import fcntl
import os
import shutil
import stat
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

StrPath = str | os.PathLike[str]


def _target(path: StrPath) -> Path:
    """The file that `path` leads to."""
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "Not a regular file", os.fspath(path))
    return target


def _hidden(target: Path, suffix: str) -> Path:
    """Always the same name for a target, so that what a kill leaves is cleared the next time."""
    tag = zlib.crc32(os.fsencode(target.name))
    return target.with_name(f".{target.name[:50]}.{tag:08x}.{suffix}")


@contextmanager
def _locked(path: StrPath, suffix: str, wait: bool) -> Iterator[None]:
    """The lock's file goes with the lock, so whoever gets one checks that it is still in place."""
    lock = _hidden(_target(path), suffix)
    while True:
        try:
            file = lock.open("a")
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        with file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise FileExistsError(
                    f"another run is writing {path}; choose another name, or wait for it"
                ) from None
            except OSError:  # some clusters' file systems have no locks
                pass
            if os.fstat(file.fileno()).st_nlink:
                try:
                    yield
                finally:
                    with suppress(OSError):
                        lock.unlink()
                return


def check_absent(path: StrPath) -> None:
    if Path(path).exists():
        raise FileExistsError(f"{path} exists; choose another name, or ask to overwrite it")


@contextmanager
def claiming(
    outputs: Iterable[StrPath | None],
    inputs: Iterable[StrPath | None],
    overwrite: bool,
    own: Collection[StrPath | None] = (),
) -> Iterator[None]:
    """Reserve a job's outputs before it starts. None stands for a file that was not asked for.

    An output may not be an input, be another job's, or exist already unless it is the job's `own`
    or there is leave to `overwrite` it.
    """
    seen = {os.path.realpath(path) for path in inputs if path is not None}
    with ExitStack() as locks:
        for path in outputs:
            if path is None:
                continue
            if os.path.realpath(path) in seen:
                raise ValueError(f"{path} is named twice; writing it would destroy what it holds")
            seen.add(os.path.realpath(path))
            locks.enter_context(_locked(path, "lock", wait=False))
            if not overwrite and path not in own:
                check_absent(path)
        yield


def check_writable(path: StrPath) -> None:
    with _locked(path, "partial.lock", wait=True):
        pass


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yields a draft to write, which then takes the place and the permissions of `path`."""
    target = _target(path)
    folder = _hidden(target, "partial")  # which also holds any temporary file of a library
    with _locked(path, "partial.lock", wait=True):
        shutil.rmtree(folder, ignore_errors=True)
        try:
            folder.mkdir()
            draft = folder / target.name
            draft.touch()
            mode = stat.S_IMODE((target if target.exists() else draft).stat().st_mode)
            draft.chmod(mode | stat.S_IRUSR | stat.S_IWUSR)
            yield draft
            _sync(draft)
            draft.chmod(mode)
            draft.replace(target)
            _sync(target.parent)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
