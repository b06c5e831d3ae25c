"""Where a workspace's bytes are: one SQLite database, in a file or in memory.

    entries   an id, and JSON that refers to blobs as "blob:DIGEST"
    blobs     contents by their sha256, each stored once, and for as long as an entry refers to it
    notes     short texts, by graph and name

Each change is one transaction, so a crash leaves the state before it or the state after it.
Several processes may use one file.
"""

import hashlib
import re
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from explorer.errors import InputError

FORMAT = 1
_PART_BYTES = 2**26  # SQLite takes no value of over 1 GB
_SECONDS_TO_WAIT = 60  # for another process's transaction
_REFERENCE = re.compile(r'"blob:([0-9a-f]{64})"')
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (id TEXT PRIMARY KEY, facts TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS blobs (
    digest TEXT, part INTEGER, contents BLOB NOT NULL, PRIMARY KEY (digest, part));
CREATE TABLE IF NOT EXISTS notes (graph TEXT, name TEXT, text TEXT, UNIQUE (graph, name));
PRAGMA user_version = {FORMAT};
COMMIT;
"""


def references(facts: str) -> set[str]:
    return set(_REFERENCE.findall(facts))


class Shelf:
    """`entries`, `sizes` and `notes` mirror the database, so reading them never waits for it.

    What cannot be written, as on a full disk, stays in memory and is tried again with each change.
    `problem` then says why.
    """

    def __init__(self, file: Path | None = None) -> None:
        self.file = file
        self.entries: dict[str, str] = {}
        self.sizes: dict[str, int] = {}  # of the blobs
        self.notes: dict[tuple[str, str], str] = {}  # oldest first
        self.problem: str | None = None
        self._unsaved_entries: dict[str, str | None] = {}  # None deletes
        self._unsaved_notes: dict[tuple[str, str], str | None] = {}
        self._unsaved_blobs: dict[str, bytes] = {}
        self._version = None
        self._is_changing = False
        self._lock, self._noting = threading.RLock(), threading.Lock()
        try:
            self._database = _connect(file)
            self._read()
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"The workspace in {file} cannot be opened: {error}.") from error

    def refresh(self) -> None:
        """Take in what other processes have changed, unless a change is under way here."""
        if self.file and self._lock.acquire(blocking=False):
            try:
                with suppress(sqlite3.Error):
                    self._read()
            finally:
                self._lock.release()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Read, decide and `put`, with no other thread or process changing anything between."""
        with self._lock:
            if self._is_changing:
                yield
                return
            with suppress(sqlite3.Error):  # saving then fails too, and says why
                self._database.execute("BEGIN IMMEDIATE")
                self._read()
            self._is_changing = True
            try:
                yield
            finally:
                self._is_changing = False
                self._save()

    def put(self, entries: Mapping[str, str | None]) -> None:
        """Add, replace or (with None) delete entries. Blobs that they no longer need go too."""
        with self.changing():
            self._unsaved_entries |= entries
            self.entries = _applied(self.entries, entries)

    def put_blob(self, contents: bytes) -> str:
        """Returns its reference. It stays only if the same change puts an entry that has it."""
        digest = hashlib.sha256(contents).hexdigest()
        with self.changing():
            if digest not in self.sizes:
                self._unsaved_blobs[digest] = contents
                self.sizes = self.sizes | {digest: len(contents)}
        return f"blob:{digest}"

    def note(self, notes: Mapping[tuple[str, str], str | None]) -> None:
        """Set or delete notes. A click does not wait for a long write, which saves them after."""
        with self._noting:
            self._unsaved_notes |= notes
            self.notes = _applied(self.notes, notes)
        if self._lock.acquire(timeout=0.02):
            try:
                with self.changing():
                    pass
            finally:
                self._lock.release()

    def blob(self, digest: str) -> bytes:
        with self._lock:
            if digest in self._unsaved_blobs:
                return self._unsaved_blobs[digest]
            query = "SELECT contents FROM blobs WHERE digest = ? ORDER BY part"
            if not (parts := self._database.execute(query, (digest,)).fetchall()):
                raise LookupError("a part of it is missing")
        return b"".join(part for (part,) in parts)

    def size_of(self, digests: Iterable[str]) -> int:
        return sum(self.sizes.get(digest, 0) for digest in digests)

    def wipe_log(self) -> None:
        """Leave no copy of what was deleted in the write-ahead log."""
        with self._lock, suppress(sqlite3.Error):
            self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _read(self) -> None:
        run = self._database.execute
        if (version := run("PRAGMA data_version").fetchone()) == self._version:
            return
        entries = dict(run("SELECT id, facts FROM entries"))
        sizes = dict(run("SELECT digest, sum(length(contents)) FROM blobs GROUP BY digest"))
        notes = {(g, n): t for g, n, t in run("SELECT graph, name, text FROM notes ORDER BY rowid")}
        self.sizes = sizes | {digest: len(blob) for digest, blob in self._unsaved_blobs.items()}
        self.entries = _applied(entries, self._unsaved_entries)
        with self._noting:
            self.notes = _applied(notes, self._unsaved_notes)
        self._version = version

    def _save(self) -> None:
        with self._noting:
            notes, self._unsaved_notes = self._unsaved_notes, {}
        try:
            if not self._database.in_transaction:
                self._database.execute("BEGIN IMMEDIATE")
                self._read()
            unused = self._write_entries()
            for key, text in notes.items():
                self._database.execute("DELETE FROM notes WHERE graph = ? AND name = ?", key)
                if text is not None:
                    self._database.execute("INSERT INTO notes VALUES (?, ?, ?)", (*key, text))
            self._database.commit()
        except sqlite3.Error as error:
            self._database.rollback()
            with self._noting:
                self._unsaved_notes = notes | self._unsaved_notes
            self.problem = (
                f"Your latest work could not be written to {self.file} ({error}). It lasts until "
                "the app ends. Make room there, or download the workspace."
            )
        else:
            self._unsaved_entries, self._unsaved_blobs, self.problem = {}, {}, None
            if unused:
                self.sizes = {key: size for key, size in self.sizes.items() if key not in unused}

    def _write_entries(self) -> set[str]:
        """Returns the blobs that were dropped."""
        run, doubtful = self._database.execute, set(self._unsaved_blobs)
        for digest, blob in self._unsaved_blobs.items():
            for part, start in enumerate(range(0, max(1, len(blob)), _PART_BYTES)):
                contents = memoryview(blob)[start : start + _PART_BYTES]
                run("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)", (digest, part, contents))
        for id, facts in self._unsaved_entries.items():
            for (before,) in run("SELECT facts FROM entries WHERE id = ?", (id,)).fetchall():
                doubtful |= references(before)
            run("DELETE FROM entries WHERE id = ?", (id,))
            if facts is not None:
                run("INSERT INTO entries VALUES (?, ?)", (id, facts))
        unused = doubtful - references("".join(filter(None, self._unsaved_entries.values())))
        if unused:
            unused -= references("".join(self.entries.values()))
        self._database.executemany("DELETE FROM blobs WHERE digest = ?", zip(unused))
        return unused


def _applied(values: dict, changes: Mapping) -> dict:
    """A new dict, so that other threads may go on reading the old one."""
    kept = {key: value for key, value in values.items() if key not in changes}
    return kept | {key: value for key, value in changes.items() if value is not None}


def _connect(file: Path | None) -> sqlite3.Connection:
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        if not file.exists():  # closing a file drops this process's locks on it
            file.touch(0o600)
    database = sqlite3.connect(
        file or ":memory:", _SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False
    )
    (found,) = database.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise InputError(
            f"The workspace in {file} has format {found}, from a newer version. "
            "Upgrade LightGCN Explorer to open it."
        )
    if not found:
        database.execute("PRAGMA auto_vacuum = FULL")  # deleting shrinks the file
        database.execute("PRAGMA journal_mode = WAL")
        database.executescript(_TABLES)
    for setting in ("synchronous = NORMAL", "temp_store = MEMORY", "journal_size_limit = 8000000"):
        database.execute(f"PRAGMA {setting}")
    return database
