"""A workspace's storage: one SQLite database, in a file or in memory.

    entries   an id, and JSON that refers to blobs as "blob:DIGEST"
    blobs     contents by their sha256, each stored once, and for as long as an entry refers to it
    notes     short texts, by graph and name

Each change is one transaction, so a crash leaves the state before it or the state after it.
Several processes may use one file. SQLite does not notice a changed byte, so each entry and note
has a checksum, and each blob is checked against its digest when it is read.
"""

import hashlib
import re
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from explorer.errors import InputError

FORMAT = 2
_PART_BYTES = 2**26  # SQLite takes no value of over 1 GB
_SECONDS_TO_WAIT = 60  # for another process's transaction
_REFERENCE = re.compile(r'"blob:([0-9a-f]{64})"')
_COLUMNS = {"entries": "id, facts", "notes": "graph, name, text"}
# The statements at position n upgrade format n to n + 1. A new file runs them all.
_MIGRATIONS = (
    (
        "CREATE TABLE entries (id TEXT PRIMARY KEY, facts TEXT NOT NULL)",
        "CREATE TABLE blobs "
        "(digest TEXT, part INTEGER, contents BLOB NOT NULL, PRIMARY KEY (digest, part))",
        "CREATE TABLE notes (graph TEXT, name TEXT, text TEXT, UNIQUE (graph, name))",
    ),
    (
        "ALTER TABLE entries ADD COLUMN checksum INTEGER",
        "ALTER TABLE notes ADD COLUMN checksum INTEGER",
        "UPDATE entries SET checksum = crc(id, facts)",
        "UPDATE notes SET checksum = crc(graph, name, text)",
    ),
)
_SETTINGS = (
    "synchronous = NORMAL",
    "temp_store = MEMORY",
    "journal_size_limit = 8000000",
    "secure_delete = ON",  # some builds would leave deleted data in the file
)


class Damaged(LookupError):
    """Stored bytes are missing, or not as they were saved."""


def references(facts: str) -> set[str]:
    return set(_REFERENCE.findall(facts))


class Store:
    """`entries`, `sizes` and `notes` mirror the database, so reading them never waits for it.

    What cannot be written, as on a full disk, stays in memory and is tried again with each change.
    `problem` then says why.
    """

    def __init__(self, file: Path | None = None) -> None:
        self.file = file
        self.entries: dict[str, str] = {}
        self.sizes: dict[str, int] = {}  # each blob's, by its digest
        self.notes: dict[tuple[str, str], str] = {}  # oldest first
        self.problem: str | None = None
        self.damaged_rows: dict[str, list[int]] = {}  # row ids by table; they are not mirrored
        self.damaged_blobs: set[str] = set()  # those that have been found so far
        self._unsaved_entries: dict[str, str | None] = {}  # None deletes
        self._unsaved_notes: dict[tuple[str, str], str | None] = {}
        self._unsaved_blobs: dict[str, bytes] = {}
        self._doubtful: set[str] = set()  # blobs that no entry may need any more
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
                self._read()
            except sqlite3.Error:
                pass  # the mirror stays as it was
            finally:
                self._lock.release()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Run the block as one transaction, which other threads and processes wait for."""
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
            self._doubtful |= references("".join(self.entries.get(id, "") for id in entries))
            self._unsaved_entries |= entries
            self.entries = _applied(self.entries, entries)

    def put_blob(self, contents: bytes) -> str:
        """Store a blob, in place of any damaged copy, and return its reference.

        It is dropped again unless an entry refers to it when the transaction ends.
        """
        digest = hashlib.sha256(contents).hexdigest()
        with self.changing():
            if digest not in self.sizes or self._stored(digest) != contents:
                self.damaged_blobs = self.damaged_blobs - {digest}
                self._unsaved_blobs[digest] = contents
                self._doubtful.add(digest)
                self.sizes = self.sizes | {digest: len(contents)}
        return f"blob:{digest}"

    def note(self, notes: Mapping[tuple[str, str], str | None]) -> None:
        """Set or delete notes without waiting. If a long write is under way, it saves them too."""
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
        contents = self._stored(digest)
        if contents is None or hashlib.sha256(contents).hexdigest() != digest:
            self.damaged_blobs = self.damaged_blobs | {digest}
            raise Damaged("a part of it is missing, or has changed since it was saved")
        return contents

    def size_of(self, digests: Iterable[str]) -> int:
        return sum(self.sizes.get(digest, 0) for digest in digests)

    def finish_deleting(self) -> None:
        """Leave no copy of what was deleted in the write-ahead log, and save what now fits."""
        with self._lock, suppress(sqlite3.Error):
            self._empty_log()
            if self.problem:
                self._make_room()
                self._save()
                self._empty_log()

    def delete_damaged_rows(self) -> None:
        with self._lock:
            with self.changing():
                for table, rows in self.damaged_rows.items():
                    self._database.execute(f"REINDEX {table}")  # a key may be what was damaged
                    self._database.executemany(f"DELETE FROM {table} WHERE rowid = ?", zip(rows))
                self._doubtful |= self.sizes.keys()
                self.damaged_rows = {}
            self.finish_deleting()

    def _stored(self, digest: str) -> bytes | None:
        query = "SELECT CAST(contents AS BLOB) FROM blobs WHERE digest = ? ORDER BY part"
        with self._lock:
            if digest in self._unsaved_blobs:
                return self._unsaved_blobs[digest]
            try:
                parts = self._database.execute(query, (digest,)).fetchall()
            except sqlite3.DatabaseError:
                return None
        return b"".join(part or b"" for (part,) in parts) if parts else None

    def _empty_log(self) -> None:
        self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _make_room(self) -> None:
        """On a full disk, carry out the pending deletions in steps that each need little room.

        In one transaction, every page that is zeroed or moved would have to fit in the log. Each
        freed page is still overwritten or truncated by the end.
        """
        run = self._database.execute
        run("PRAGMA secure_delete = FAST")
        try:
            run("PRAGMA auto_vacuum = INCREMENTAL")
            for id in [id for id, facts in self._unsaved_entries.items() if facts is None]:
                run("DELETE FROM entries WHERE id = ?", (id,))
            still_needed = "EXISTS (SELECT * FROM entries WHERE instr(facts, digest))"
            for digest in self._unused_blobs():
                run(f"DELETE FROM blobs WHERE digest = ? AND NOT {still_needed}", (digest,))
            pages = 8
            while run("PRAGMA freelist_count").fetchone()[0] and pages < 2**31:
                self._empty_log()
                self._database.executescript(f"PRAGMA incremental_vacuum({pages})")
                pages += pages // 2  # each step frees room for a larger one
            self._empty_log()
        finally:
            run("PRAGMA secure_delete = ON")
            run("PRAGMA auto_vacuum = FULL")

    def _unused_blobs(self) -> set[str]:
        unused = self._doubtful - references("".join(filter(None, self._unsaved_entries.values())))
        return unused and unused - references("".join(self.entries.values()))

    def _sound_rows(self, table: str) -> list[Any]:
        """The rows whose checksums are right. The others are noted in `damaged_rows`."""
        query = f"SELECT rowid, checksum, {_COLUMNS[table]} FROM {table} ORDER BY rowid"
        sound, damaged = [], []
        for row, checksum, *values in self._database.execute(query):
            if checksum == _crc(*values):
                sound.append(tuple(values))
            else:
                damaged.append(row)
        self.damaged_rows = _applied(self.damaged_rows, {table: damaged or None})
        return sound

    def _read(self) -> None:
        run = self._database.execute
        if (version := run("PRAGMA data_version").fetchone()) == self._version:
            return
        entries = dict(self._sound_rows("entries"))
        sizes = dict(run("SELECT digest, sum(length(contents)) FROM blobs GROUP BY digest"))
        notes = {(graph, name): text for graph, name, text in self._sound_rows("notes")}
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
                    row = (*key, text, _crc(*key, text))
                    self._database.execute("INSERT INTO notes VALUES (?, ?, ?, ?)", row)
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
            self._doubtful = set()
            if unused:
                self.sizes = {key: size for key, size in self.sizes.items() if key not in unused}

    def _write_entries(self) -> set[str]:
        """Write the pending entries and blobs. Returns the digests of the blobs that it drops."""
        run, unused = self._database.execute, self._unused_blobs()
        self._database.executemany("DELETE FROM blobs WHERE digest = ?", zip(unused))
        for digest, blob in self._unsaved_blobs.items():
            for part, start in enumerate(range(0, max(1, len(blob)), _PART_BYTES)):
                if digest not in unused:
                    contents = memoryview(blob)[start : start + _PART_BYTES]
                    run("INSERT OR REPLACE INTO blobs VALUES (?, ?, ?)", (digest, part, contents))
        for id, facts in self._unsaved_entries.items():
            run("DELETE FROM entries WHERE id = ?", (id,))
            if facts is not None:
                run("INSERT INTO entries VALUES (?, ?, ?)", (id, facts, _crc(id, facts)))
        return unused


def _crc(*values: object) -> int:
    return zlib.crc32("\0".join(map(str, values)).encode())


def _applied(values: dict, changes: Mapping) -> dict:
    """Apply changes to a copy, as other threads may be reading the dict. None deletes a key."""
    kept = {key: value for key, value in values.items() if key not in changes}
    return kept | {key: value for key, value in changes.items() if value is not None}


def _connect(file: Path | None) -> sqlite3.Connection:
    if file:
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        if not file.exists():  # closing a file drops this process's locks on it
            file.touch(0o600)
    database = sqlite3.connect(
        file or ":memory:", timeout=_SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False
    )
    database.text_factory = lambda text: text.decode(errors="replace")  # the checksum then fails
    if (found := _format_of(database)) > FORMAT:
        raise InputError(
            f"The workspace in {file} has format {found}, from a newer version. "
            "Upgrade LightGCN Explorer to open it."
        )
    if database.execute("PRAGMA auto_vacuum").fetchone() != (1,):
        database.execute("PRAGMA auto_vacuum = FULL")  # deleting shrinks the file
    if not found:
        database.execute("PRAGMA journal_mode = WAL")
    for setting in _SETTINGS:
        database.execute(f"PRAGMA {setting}")
    if found < FORMAT:
        _migrate(database)
    return database


def _migrate(database: sqlite3.Connection) -> None:
    database.create_function("crc", -1, _crc)
    with database:
        database.execute("BEGIN IMMEDIATE")
        for statements in _MIGRATIONS[_format_of(database) :]:  # another process may have begun
            for statement in statements:
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {FORMAT}")


def _format_of(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]
