"""Public data sets, fetched from their publishers when asked for by name, and then kept."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from explorer.errors import InputError
from explorer.locations import bundled, home

OnProgress = Callable[[int, int], None]  # bytes so far, and in all (0 if unknown)

_TIMEOUT_SECONDS = 20


@dataclass(frozen=True)
class Download:
    url: str
    checksum: str


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    description: str
    credit: str
    terms: str
    data: Download
    test: Download | None = None

    @property
    def notice(self) -> str:
        return f"{self.title}: {self.credit}. {self.terms}"

    @property
    def downloads(self) -> list[Download]:
        return [self.data, self.test] if self.test else [self.data]

    @property
    def is_cached(self) -> bool:
        return all(self.path(download).is_file() for download in self.downloads)

    def path(self, download: Download) -> Path:
        return home() / "downloads" / self.name / download.url.rsplit("/", 1)[-1]

    def fetch(self, on_progress: OnProgress | None = None, offline: bool = False) -> list[Path]:
        """The data file, then any test file. A cached copy is used if its checksum is right."""
        return [_fetch(self, download, on_progress, offline) for download in self.downloads]


@cache
def catalogue() -> dict[str, Entry]:
    entries = tomllib.loads((bundled("data") / "catalogue.toml").read_text(encoding="utf-8"))
    for facts in entries.values():
        facts |= {part: Download(**facts[part]) for part in ("data", "test") if part in facts}
    return {name: Entry(name, **facts) for name, facts in entries.items()}


def find_entry(name: str) -> Entry | None:
    """Find a set by its name in any spelling. MovieLens's own, such as ml-100k, work too."""

    def plain(text: str) -> str:
        return "".join(filter(str.isalnum, text.lower())).replace("movielens", "ml")

    return next((entry for entry in catalogue().values() if plain(entry.name) == plain(name)), None)


class _Meter:
    """A progress bar with the methods that pooch calls."""

    def __init__(self, on_progress: OnProgress | None) -> None:
        self.on_progress, self.total, self.done = on_progress, 0, 0

    def update(self, count: int) -> None:
        self.done += count
        if self.on_progress:
            self.on_progress(min(self.done, self.total or self.done), self.total)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def _fetch(entry: Entry, download: Download, on_progress: OnProgress | None, offline: bool) -> Path:
    import pooch
    import requests

    path = entry.path(download)
    if path.is_file() and pooch.hashes.hash_matches(str(path), download.checksum):
        return path
    if offline:
        raise InputError(f"{entry.title} has not been downloaded on this computer.")
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(
        progressbar=_Meter(on_progress), chunk_size=2**18, timeout=_TIMEOUT_SECONDS
    )
    try:
        pooch.retrieve(
            download.url, download.checksum, path.name, path.parent, downloader=downloader
        )
        return path
    except requests.exceptions.SSLError:
        cause = "the server's certificate could not be verified"
    except requests.HTTPError as error:
        cause = f"the server refused ({error})"
    except requests.exceptions.ChunkedEncodingError:
        cause = "the connection was cut"
    except requests.TooManyRedirects:
        cause = "the server's redirects never end"
    except requests.RequestException:
        cause = "the server could not be reached"
    except ValueError:
        cause = "what arrived has the wrong checksum"
    except OSError as error:
        cause = f"it could not be saved ({error.strerror})"
    raise InputError(
        f"{entry.title} was not downloaded: {cause}. Try again, or fetch {download.url} by hand. "
        f"Then load that file like any other, or put it at {path}."
    )
