"""The stored corrections of a project, in steps that can be undone."""

import json
import sqlite3
import zlib
from collections.abc import Sequence

import numpy as np

from weedscout.project.geometry import Complete, Correction, Cut, Mark, Stroke
from weedscout.project.store import ProjectError, Store

_KINDS: dict[str, type[Correction]] = {
    "mark": Mark,
    "stroke": Stroke,
    "cut": Cut,
    "complete": Complete,
}
_KIND_NAMES = {shape: kind for kind, shape in _KINDS.items()}


class History:
    """Each photo has its own stack of steps. A step is on disk when `add` returns."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def corrections(self, photo_id: int) -> list[Correction]:
        """What is in force on a photo, oldest first."""
        rows = self._store.rows(
            "SELECT kind, geometry, bitmap FROM corrections JOIN steps ON steps.id = step "
            "WHERE photo = ? AND NOT undone ORDER BY corrections.id",
            photo_id,
        )
        return [_decode(*row) for row in rows]

    def corrected_photos(self) -> list[int]:
        """The photos with a correction in force, in the order in which work on them began."""
        rows = self._store.rows(
            "SELECT photo FROM steps WHERE NOT undone GROUP BY photo ORDER BY min(id)"
        )
        return [row["photo"] for row in rows]

    def depth(self, photo_id: int) -> tuple[int, int]:
        """How many steps can be undone on a photo, and how many redone."""
        [(steps, undone)] = self._store.rows(
            "SELECT count(*), coalesce(sum(undone), 0) FROM steps WHERE photo = ?", photo_id
        )
        return steps - undone, undone

    def add(self, photo_id: int, corrections: Sequence[Correction]) -> None:
        """Store corrections as one step. What was undone can then no longer be redone."""
        encoded = [_encode(correction) for correction in corrections]
        with self._store.write() as database:
            database.execute("DELETE FROM steps WHERE photo = ? AND undone", (photo_id,))
            step = database.execute("INSERT INTO steps (photo) VALUES (?)", (photo_id,)).lastrowid
            database.executemany(
                "INSERT INTO corrections (step, kind, geometry, bitmap) VALUES (?, ?, ?, ?)",
                [(step, *each) for each in encoded],
            )
            _revise(database, photo_id)

    def undo(self, photo_id: int) -> None:
        """Take back a photo's last step."""
        self._flip(photo_id, "SELECT max(id) FROM steps WHERE photo = ? AND NOT undone", "undo")

    def redo(self, photo_id: int) -> None:
        """Put back the step that was undone last."""
        self._flip(photo_id, "SELECT min(id) FROM steps WHERE photo = ? AND undone", "redo")

    def _flip(self, photo_id: int, which_step: str, action: str) -> None:
        with self._store.write() as database:
            flip = f"UPDATE steps SET undone = NOT undone WHERE id = ({which_step})"
            if not database.execute(flip, (photo_id,)).rowcount:
                raise ProjectError(f"There is nothing to {action} on this photo.")
            _revise(database, photo_id)


def _revise(database: sqlite3.Connection, photo_id: int) -> None:
    database.execute("UPDATE photos SET revision = revision + 1 WHERE id = ?", (photo_id,))


def _encode(correction: Correction) -> tuple[str, str, bytes | None]:
    fields, bitmap = dict(vars(correction)), None
    if isinstance(correction, Mark):
        fields["height"], fields["width"] = fields.pop("pixels").shape
        bitmap = zlib.compress(np.packbits(correction.pixels).tobytes())
    return _KIND_NAMES[type(correction)], json.dumps(fields), bitmap


def _decode(kind: str, geometry: str, bitmap: bytes | None) -> Correction:
    fields = json.loads(geometry)
    if bitmap is not None:
        height, width = fields.pop("height"), fields.pop("width")
        bits = np.unpackbits(np.frombuffer(zlib.decompress(bitmap), np.uint8), count=height * width)
        fields["pixels"] = bits.reshape(height, width).view(bool)
    return _KINDS[kind](**fields)
