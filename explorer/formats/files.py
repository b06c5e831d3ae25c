"""Getting at a file's bytes: sizes are checked before anything is held, and archives are opened."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from xopen import xopen

from explorer.errors import InputError
from explorer.formats.names import named
from explorer.formats.options import ChoiceNeeded, DataOptions, as_words, from_words
from explorer.graph import limits

_CHUNK = 2**22
_SURELY_FITS = 2**26  # unpacked bytes; more are measured before they are held
_MOST_TABLES = 30
_NOT_DATA = re.compile(r"(^|/)(\.|__MACOSX|readme|licen[cs]e|notice)[^/]*(/|$)|/$", re.I)
_INTERACTIONS = re.compile(r"(ratings?|interactions?)\..*|u\.data|.*\.inter", re.I)
_ITEMS = re.compile(r"(items|movies|books|products)\..*|.*\.item", re.I)
_DOCUMENTS = {"[Content_Types].xml", "format.npy", "META-INF/manifest.xml"}  # xlsx, npz and ods


@dataclass(frozen=True)
class File:
    """A file's name and contents, such as an upload."""

    name: str
    contents: bytes = field(repr=False)
    choices: tuple[str, ...] = ()  # how to read lists or a filter, such as "score-column=est"

    @classmethod
    def open(cls, path: str | Path, **choices: Any) -> "File":
        """A file of lists or a filter, with options such as `score_column="est"`."""
        with _explaining(str(path)):
            return cls(Path(path).name, Path(path).read_bytes(), as_words(choices))

    @property
    def options(self) -> DataOptions:
        return DataOptions(**from_words(self.choices, "lists"))

    def choosing(self, **choices: Any) -> "File":
        return replace(self, choices=as_words(from_words(self.choices, "lists") | choices))


Unpacked = tuple[list[File], File | None]


def unpack(source: File | Path, member: str | None = None) -> Unpacked:
    """The file without its compression, and an item table if a zip has one too.

    A zip that has users in its orders, and items in their lines, gives all of those tables.
    """
    with _explaining(str(source) if isinstance(source, Path) else source.name):
        if isinstance(source, Path) and source.is_file():
            limits.check(source.name, unpacked=source.stat().st_size)
            file = _read(source.name, lambda: source.open("rb"))
        else:  # a pipe can be read only once
            packed = source.read_bytes() if isinstance(source, Path) else source.contents
            file = _read(source.name, lambda: io.BytesIO(packed))
        if file.contents.startswith(b"PK\x03\x04"):
            archive = zipfile.ZipFile(io.BytesIO(file.contents))
            if not _DOCUMENTS & set(archive.namelist()):
                return _unzip(file.name, archive, member)
    return [file], None


def unzipped_size(file: File) -> int:
    size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(file.contents)).infolist())
    limits.check(file.name, unpacked=size)
    return size


def _read(name: str, open_raw: Callable[[], IO[bytes]]) -> File:
    """A large file gets a first pass that holds nothing, so that it never fills memory."""
    with open_raw() as raw, xopen(raw, "rb", threads=0) as stream:
        contents = stream.read(_SURELY_FITS)
        size, lines = len(contents), contents.count(b"\n") if len(contents) == _SURELY_FITS else 0
        while chunk := stream.read(_CHUNK):
            size, lines = size + len(chunk), lines + chunk.count(b"\n")
            limits.check(name, rows=lines - 1, unpacked=size)
    limits.check(name, unpacked=size)
    if size > len(contents):
        limits.check(name, memory=2 * size)
        with open_raw() as raw, xopen(raw, "rb", threads=0) as stream:
            contents = stream.read(size)
    return File(re.sub(r"\.(gz|bz2|xz|zst)$", "", name), contents)


def _unzip(name: str, archive: zipfile.ZipFile, member: str | None) -> Unpacked:
    names = [each for each in archive.namelist() if not _NOT_DATA.search(each)]
    if not names:
        raise InputError(f"{name} holds no data file.")
    items = _only_match(names, _ITEMS)
    others = [each for each in names if each not in items] or names
    parts = [each for each in names if member in (each, PurePosixPath(each).name)][:1]
    if not parts and (member is None or len(names) == 1):
        parts = others if len(others) == 1 else _only_match(others, _INTERACTIONS)
        parts = parts or _by_headers(archive, others if len(others) <= _MOST_TABLES else [])
    if not parts:
        raise ChoiceNeeded(f"Which file in {name} holds the data?", "sheet", tuple(names))

    def extract(part: str) -> File:
        limits.check(part, unpacked=archive.getinfo(part).file_size)
        return _read(PurePosixPath(part).name, lambda: archive.open(part))

    return [*map(extract, parts)], extract(items[0]) if items and items != parts else None


def _only_match(names: list[str], pattern: re.Pattern[str]) -> list[str]:
    """The one matching file nearest the archive's top; a `samples/` folder does not count."""
    found = [name for name in names if pattern.fullmatch(PurePosixPath(name).name)]
    top = min((name.count("/") for name in found), default=0)
    found = [name for name in found if name.count("/") == top]
    return found if len(found) == 1 else []


def _by_headers(archive: zipfile.ZipFile, names: list[str]) -> list[str]:
    """The only table that has both users and items, or else the orders and then their lines."""
    headers = {}
    for name in names:
        with archive.open(name) as stream:
            line = stream.readline(4096).decode("utf-8-sig", errors="replace")
        headers[name] = tuple(cell.strip('"\r\n ') for cell in re.split(r"[,;\t|]", line))
    roles = "user", "item", "order"
    users, items, keyed = ({n for n in names if named(headers[n], role)} for role in roles)
    if whole := users & items:
        return list(whole) if len(whole) == 1 else []
    orders, lines = sorted(users & keyed), sorted(items & keyed)
    if len(orders) != 1 or len({headers[name] for name in lines}) != 1:
        return []
    keys = named(headers[orders[0]], "order").keys() & set(headers[lines[0]])
    return [*orders, *lines] if keys else []


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} is damaged or cut short: {error}.") from error
    except RuntimeError as error:
        raise InputError(f"{name} has a password or a rare compression. Unpack it.") from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
