"""The stored corrections of a project, in steps that can be undone."""

import sqlite3
from collections.abc import Sequence

from weedscout.project.corrections import Correction, decode, encode
from weedscout.project.store import COUNTED, ProjectError, Store


class History:
    """Each photo has its own stack of steps. A step is on disk when `add` returns."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def steps(self, photo_id: int) -> tuple[int, ...]:
        """The steps in force on a photo, oldest first. No step ever changes or shares its id."""
        query = "SELECT id FROM steps WHERE photo = ? AND NOT undone ORDER BY id"
        return tuple(row["id"] for row in self._store.rows(query, photo_id))

    def corrections_in(self, steps: Sequence[int]) -> list[Correction]:
        """What some steps hold, oldest first."""
        rows = self._store.rows(
            "SELECT kind, geometry, runs FROM corrections "
            "WHERE step IN (SELECT value FROM json_each(?)) ORDER BY step, id",
            str(list(steps)),
        )
        return [decode(*row) for row in rows]

    def corrections(self, photo_id: int) -> list[Correction]:
        """What is in force on a photo, oldest first."""
        return self.corrections_in(self.steps(photo_id))

    def corrected_photos(self) -> list[int]:
        """The photos that count and have a correction in force, in the order of their first."""
        rows = self._store.rows(
            "SELECT photo FROM steps JOIN photos ON photos.id = photo "
            f"WHERE NOT undone AND {COUNTED} GROUP BY photo ORDER BY min(steps.id)"
        )
        return [row["photo"] for row in rows]

    def species(self) -> dict[str, int]:
        """The names that the user has given to plants that count, each with its latest class."""
        rows = self._store.rows(
            "SELECT json_extract(geometry, '$.name') AS species, json_extract(geometry, '$.code') "
            "FROM corrections JOIN steps ON steps.id = step JOIN photos ON photos.id = photo "
            f"WHERE kind = 'species' AND species != '' AND NOT undone AND {COUNTED} ORDER BY step"
        )
        return dict(map(tuple, rows))

    def depth(self, photo_id: int) -> tuple[int, int]:
        """How many steps can be undone on a photo, and how many redone."""
        [(steps, undone)] = self._store.rows(
            "SELECT count(*), coalesce(sum(undone), 0) FROM steps WHERE photo = ?", photo_id
        )
        return steps - undone, undone

    def add(self, photo_id: int, corrections: Sequence[Correction]) -> int:
        """Store corrections as one step, and give its id. What was undone cannot be redone then."""
        encoded = [encode(correction) for correction in corrections]
        with self._store.write() as database:
            database.execute("DELETE FROM steps WHERE photo = ? AND undone", (photo_id,))
            insert = "INSERT INTO steps (photo) VALUES (?) RETURNING id"
            [[step]] = database.execute(insert, (photo_id,)).fetchall()
            database.executemany(
                "INSERT INTO corrections (step, kind, geometry, runs) VALUES (?, ?, ?, ?)",
                [(step, *each) for each in encoded],
            )
            _revise(database, photo_id)
        return int(step)

    def undo(self, photo_id: int) -> None:
        """Take back a photo's last step."""
        self._flip(photo_id, "SELECT max(id) FROM steps WHERE photo = ? AND NOT undone", "undo")

    def redo(self, photo_id: int) -> None:
        """Put back the step that was undone last."""
        self._flip(photo_id, "SELECT min(id) FROM steps WHERE photo = ? AND undone", "redo")

    def withdraw(self, photo_id: int, step: int) -> None:
        """Delete one step if it is still there, and leave those that others have made since."""
        with self._store.write() as database:
            database.execute("DELETE FROM steps WHERE photo = ? AND id = ?", (photo_id, step))
            _revise(database, photo_id)

    def _flip(self, photo_id: int, which_step: str, action: str) -> None:
        with self._store.write() as database:
            flip = f"UPDATE steps SET undone = NOT undone WHERE id = ({which_step})"
            if not database.execute(flip, (photo_id,)).rowcount:
                raise ProjectError(f"There is nothing to {action} on this photo.")
            _revise(database, photo_id)


def _revise(database: sqlite3.Connection, photo_id: int) -> None:
    database.execute("UPDATE photos SET revision = revision + 1 WHERE id = ?", (photo_id,))
