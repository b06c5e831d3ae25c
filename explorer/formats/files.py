"""Getting at a file's bytes: sizes are checked before anything is held, and archives are opened."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from explorer.errors import InputError
from explorer.formats.joins import parts_to_join
from explorer.formats.options import ChoiceNeeded
from explorer.graph import limits

OpenStream = Callable[[], IO[bytes] | io.BufferedIOBase]

_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    rb"\x1f\x8b": lambda stream: gzip.GzipFile(fileobj=stream),
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.BZ2File,
    rb"\xfd7zXZ\x00": lzma.LZMAFile,
}
_CHUNK = 2**22
_QUICK_TO_READ = 2**29
_SURELY_FITS = 2**26  # unpacked bytes; more are measured before they are held
_MOST_WRAPPINGS = 3
_MOST_TABLES = 30
_NOT_DATA = re.compile(r"(^|/)(\.|__MACOSX|readme|licen[cs]e|notice)[^/]*(/|$)|/$", re.I)
_INTERACTIONS = re.compile(r"(ratings?|interactions?)\..*|u\.data|.*\.inter", re.I)
_ITEMS = re.compile(r"(items|movies|books|products)\..*|.*\.item", re.I)


@dataclass(frozen=True)
class File:
    """A file's name and contents, such as an upload."""

    name: str
    contents: bytes = field(repr=False)


def unpack(source: File | Path, member: str | None = None) -> tuple[list[File], File | None]:
    """The file without its wrappings, and an item table if a zip has one too.

    A zip that keeps users and items in different tables gives those tables, to be joined.
    """
    if isinstance(source, Path):
        with _explaining(str(source)):
            if source.is_file():
                limits.check_unpacked_size(size := source.stat().st_size, source.name)
                if size > _QUICK_TO_READ:
                    _measure(source.name, partial(io.FileIO, source))
            source = File(source.name, source.read_bytes())
    items = None
    for _ in range(_MOST_WRAPPINGS):
        packed = source.contents
        with _explaining(source.name):
            if signs := [sign for sign in _COMPRESSIONS if re.match(sign, packed)]:
                name = re.sub(r"\.(gz|bz2|xz)$", "", source.name)
                source = _read(name, partial(_decompressing, signs[0], packed))
            elif packed.startswith(b"PK\x03\x04") and not _is_one_document(packed):
                (source, *others), items = _unzip(source, member)
                if others:
                    return [source, *others], items
            else:
                return [source], items
    raise InputError(f"{source.name} is an archive inside other archives. Unpack it first.")


def _read(name: str, open_stream: OpenStream) -> File:
    with open_stream() as stream:
        contents = stream.read(_SURELY_FITS)
    if len(contents) == _SURELY_FITS:
        del contents
        size = _measure(name, open_stream)
        with open_stream() as stream:
            contents = stream.read(size)
    limits.check_unpacked_size(len(contents), name)
    return File(name, contents)


def _measure(name: str, open_stream: OpenStream) -> int:
    """A first pass that holds nothing, so that a stream past the limits never fills memory."""
    size = lines = 0
    with open_stream() as stream:
        while chunk := stream.read(_CHUNK):
            size += len(chunk)
            lines += chunk.count(b"\n") if b"\n" in chunk else 0
            limits.check_unpacked_size(size, name)
            limits.check_rows(lines - 1, name)
    limits.require_memory_to_read(2 * size, name)
    return size


def _decompressing(sign: bytes, packed: bytes) -> io.BufferedIOBase:
    return _COMPRESSIONS[sign](io.BytesIO(packed))


def _is_one_document(packed: bytes) -> bool:
    """Workbooks and scipy's matrices are zip files too."""
    names = set(zipfile.ZipFile(io.BytesIO(packed)).namelist())
    return (
        bool({"[Content_Types].xml", "format.npy"} & names) or {"mimetype", "content.xml"} <= names
    )


def _unzip(file: File, member: str | None) -> tuple[list[File], File | None]:
    archive = zipfile.ZipFile(io.BytesIO(file.contents))
    names = [name for name in archive.namelist() if not _NOT_DATA.search(name)]
    if not names:
        raise InputError(f"{file.name} holds no data file.")
    items = _only_match(names, _ITEMS)
    others = [name for name in names if name != items] or names
    chosen = [name for name in names if member in (name, PurePosixPath(name).name)]
    if chosen or len(names) == 1:
        main: str | None = (chosen or names)[0]
    elif member is None:
        main = others[0] if len(others) == 1 else _only_match(others, _INTERACTIONS)
    else:
        main = None
    parts = [main] if main else []
    if main is None and member is None and len(others) <= _MOST_TABLES:
        parts = parts_to_join({name: _header(archive, name) for name in others})
    if not parts:
        raise ChoiceNeeded(f"Which file in {file.name} holds the data?", "sheet", tuple(names))

    def extract(name: str) -> File:
        limits.check_unpacked_size(archive.getinfo(name).file_size, name)
        return _read(PurePosixPath(name).name, partial(archive.open, name))

    return [*map(extract, parts)], extract(items) if items and items not in parts else None


def _header(archive: zipfile.ZipFile, name: str) -> list[str]:
    with archive.open(name) as stream:
        line = stream.readline(4096).decode("utf-8-sig", errors="replace")
    return [cell.strip('"\r\n ') for cell in re.split(r"[,;\t|]", line)]


def _only_match(names: list[str], pattern: re.Pattern[str]) -> str | None:
    """The one matching file nearest the archive's top; a `samples/` folder does not count."""
    found = [name for name in names if pattern.fullmatch(PurePosixPath(name).name)]
    top = min((name.count("/") for name in found), default=0)
    found = [name for name in found if name.count("/") == top]
    return found[0] if len(found) == 1 else None


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(f"{name} is damaged or cut short: {error}.") from error
    except RuntimeError as error:  # a password, or a compression method that Python lacks
        raise InputError(
            f"{name} has a password or a rare compression. Unpack it first."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
