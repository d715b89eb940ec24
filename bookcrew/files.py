"""Reading what people saved, and writing so that a crash leaves the old file or the new one."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bookcrew.errors import UsageError

ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "cp932", "cp1251", "cp1252"),
)
MAX_FILE_BYTES = 32 * 2**20


def read_text(path: Path) -> str:
    """The text of a user's file, with its own line ends and without a byte order mark."""
    import chardet

    if not path.is_file():
        raise UsageError(f"{path}: no such file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UsageError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB for one file.")
    data = path.read_bytes()
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS, no_match_encoding=None)
    if found["encoding"] is None:
        raise UsageError(f"{path} is not a text file. If it is meant to be one, save it as UTF-8.")
    try:
        return data.decode(found["encoding"])
    except UnicodeError as error:
        raise UsageError(f"{path} is damaged ({error}). Save it as UTF-8.") from None


def write_atomically(path: Path, content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
        return
    with _replacing(path) as partial:
        partial.write_bytes(data)


def copy_file(source: Path, path: Path) -> None:
    """The copy keeps the source's time, which makes the next comparison quick."""
    with _replacing(path) as partial:
        shutil.copyfile(source, partial)
        os.utime(partial, ns=(source.stat().st_atime_ns, source.stat().st_mtime_ns))


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{digest(path.name)}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def sha256(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*parts: object) -> str:
    """A short, stable name for some content."""
    return sha256("\x1f".join(map(str, parts)))[:16]
