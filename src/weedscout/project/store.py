"""A project's folder and its SQLite database."""

import json
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from weedscout.errors import WeedscoutError
from weedscout.project import format_1, format_2
from weedscout.storage.cache import fingerprint

FORMAT_VERSION = 3
DATABASE = "project.sqlite"

# AUTOINCREMENT keeps an id from being used again, so that a stale page cannot hit another row.
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    file TEXT,
    width INTEGER NOT NULL DEFAULT 0,
    height INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    revision INTEGER NOT NULL DEFAULT 0,
    mosaic INTEGER NOT NULL DEFAULT 0,
    placing TEXT,
    removed INTEGER NOT NULL DEFAULT 0,
    ground BLOB,
    flight TEXT,
    smallest_weed_cm REAL,
    demo INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE models (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    file TEXT NOT NULL,
    parent INTEGER REFERENCES models,
    kept INTEGER NOT NULL,
    check_report TEXT
);
CREATE TABLE steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    undone INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    step INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
    kind TEXT NOT NULL,
    geometry TEXT NOT NULL,
    runs BLOB
);
CREATE TABLE summaries (
    photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    stamp TEXT NOT NULL,
    figures TEXT NOT NULL,
    doubtful TEXT NOT NULL,
    thumbnail BLOB
);
CREATE INDEX photos_by_file ON photos (file);
CREATE INDEX steps_by_photo ON steps (photo);
CREATE INDEX corrections_by_step ON corrections (step);
INSERT INTO settings VALUES ('changes', '0'), ('identity', json_quote(lower(hex(randomblob(16)))));
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

_HAS_REAL = "EXISTS (SELECT 1 FROM photos WHERE NOT removed AND NOT demo AND file NOT NULL)"
COUNTED = f"NOT removed AND NOT (demo AND {_HAS_REAL})"
"""The condition for a photo to be in totals and downloads. The demo gives way to real photos."""


class ProjectError(WeedscoutError):
    """A project cannot do what was asked."""


class NotFoundError(ProjectError):
    """The photo or model is not in the project, or no longer."""


class ChangedError(ProjectError):
    """The caller acted on a view of the project that is out of date."""


class TooLargeError(ProjectError):
    """An input is past a stated limit."""


class Store:
    """Opens the project in a folder, and starts one there if the folder is new or empty."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._database = folder / DATABASE
        self._thread = threading.local()
        if not self._database.exists():
            if folder.exists() and any(not each.name.startswith(".") for each in folder.iterdir()):
                raise ProjectError(
                    f"{folder}: not a weedscout project. Name a new or empty folder, "
                    "then add the photos in the page."
                )
            folder.mkdir(parents=True, exist_ok=True)
        try:
            with self.read() as database:
                version = database.execute("PRAGMA user_version").fetchone()[0]
                if version > FORMAT_VERSION:
                    raise ProjectError(f"{folder}: made by a newer weedscout; upgrade to open it")
                if version == 0:
                    database.execute("PRAGMA journal_mode = WAL")
                    database.executescript(SCHEMA)
            if 0 < version < FORMAT_VERSION:
                self._upgrade()
        except sqlite3.DatabaseError as error:
            raise ProjectError(f"{self._database}: cannot be opened ({error})") from error
        self.identity = fingerprint(self.setting("identity"), str(folder))
        """Tells this project from every other, even from a copy of its folder."""

    def _upgrade(self) -> None:
        with self.write() as database:
            # Another process may have got here first.
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version == 1:
                format_1.upgrade(database, self.folder)
            if version < FORMAT_VERSION:
                format_2.upgrade(database)
                database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                shutil.rmtree(self.folder / "cache", ignore_errors=True)

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """A connection of the caller's own, so that any thread may use the store."""
        with closing(sqlite3.connect(self._database, timeout=60, isolation_level=None)) as database:
            database.row_factory = sqlite3.Row
            yield database

    @contextmanager
    def connected(self) -> Iterator[sqlite3.Connection]:
        """While it lasts, this thread's queries share a connection, which is ten times as quick."""
        if (shared := getattr(self._thread, "database", None)) is not None:
            yield shared
            return
        with self.read() as self._thread.database:
            try:
                yield self._thread.database
            finally:
                self._thread.database = None

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """A transaction that is on disk when the block ends, or has left no trace."""
        with self.read() as database:
            database.execute("PRAGMA foreign_keys = ON")
            database.execute("PRAGMA synchronous = FULL")
            database.execute("BEGIN IMMEDIATE")
            yield database
            database.execute("UPDATE settings SET value = value + 1 WHERE name = 'changes'")
            database.execute("COMMIT")

    def scratch(self) -> Path:
        """A folder for files in passing, on the project's own disk."""
        folder = self.folder / "scratch"
        folder.mkdir(exist_ok=True)
        return folder

    def rows(self, query: str, *values: Any) -> list[sqlite3.Row]:
        """The result of one query."""
        with self.connected() as database:
            return database.execute(query, values).fetchall()

    def setting(self, name: str, default: Any = None) -> Any:
        """A stored value."""
        found = self.rows("SELECT value FROM settings WHERE name = ?", name)
        return json.loads(found[0]["value"]) if found else default

    def set(self, name: str, value: Any) -> None:
        """Store a value."""
        with self.write() as database:
            database.execute("REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))

    @property
    def shows_demo(self) -> bool:
        """Whether the project holds the demo, and no real photo."""
        return bool(self.rows(f"SELECT 1 FROM photos WHERE demo AND {COUNTED} LIMIT 1"))

    def of_field(self, name: str) -> str:
        """The name of a setting of which the demo has its own, such as the boundary."""
        return f"demo {name}" if self.shows_demo else name

    @property
    def changes(self) -> int:
        """A count that rises with every write, by any process."""
        return int(self.setting("changes"))
