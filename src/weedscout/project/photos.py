"""The photos of a project: taking them in, listing and removing them."""

import json
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from weedscout.aerial.geotiff import is_orthomosaic
from weedscout.aerial.metadata import read_geotag
from weedscout.aerial.placing import Placing
from weedscout.aerial.resolution import USUAL_LIMIT, ResolutionLimit
from weedscout.errors import PhotoError, WeedscoutError, about, cause_of
from weedscout.images.read import photo_size
from weedscout.notices import Notice, from_json, to_json
from weedscout.project import intake
from weedscout.project.mosaics import ground_of, mosaic_size
from weedscout.project.names import free_name, in_folder, plain_name
from weedscout.project.store import NotFoundError, Store, TooLargeError
from weedscout.storage.cache import Cache

MAX_PHOTO_BYTES = 200 * 10**6
MAX_TIFF_BYTES = 20 * 10**9
MAX_PHOTOS = 20_000

_TIFF_SUFFIXES = (".tif", ".tiff", ".jp2")


@dataclass(frozen=True)
class PhotoRecord:
    """A photo, an orthomosaic, or (with a `cause` and no `file`) a refused file."""

    id: int
    name: str
    file: str | None
    size: tuple[int, int]
    cause: Notice | None
    revision: int
    mosaic: bool
    placing: Placing
    """What the user has said about the flight, in place of the photo's metadata."""
    ground: bytes | None = None
    """What a refused orthomosaic should have surveyed, as WKB."""
    flight: str | None = None
    """The day of a photo that records a place, or the name of an orthomosaic."""
    limit: ResolutionLimit = USUAL_LIMIT
    demo: bool = False

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> "PhotoRecord":
        return cls(
            **{name: row[name] for name in ("id", "name", "file", "revision", "ground")},
            cause=from_json(row["error"])[0] if row["error"] else None,
            size=(row["width"], row["height"]),
            mosaic=bool(row["mosaic"]),
            placing=Placing(**json.loads(row["placing"] or "{}")),
            flight=row["name"] if row["mosaic"] else row["flight"],
            limit=ResolutionLimit(row["smallest_weed_cm"] or ResolutionLimit.smallest_weed_cm),
            demo=bool(row["demo"]),
        )

    @property
    def error(self) -> str | None:
        """The `cause` as a sentence."""
        return str(self.cause) if self.cause else None


def check_size(name: str, size: int) -> None:
    """Refuse a file of this name once it is known to have more bytes than its limit."""
    if name.lower().endswith(_TIFF_SUFFIXES):
        if size > MAX_TIFF_BYTES:
            raise TooLargeError(f"over the limit of {MAX_TIFF_BYTES // 10**9} GB for a TIFF")
    elif size > MAX_PHOTO_BYTES:
        raise TooLargeError(f"over the limit of {MAX_PHOTO_BYTES // 10**6} MB for a file")


class Photos:
    """Files are stored under the hash of their contents: a name is only ever text."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._placing: str | None = None

    @property
    def limit(self) -> ResolutionLimit:
        """The length from which weeds are looked for in new imagery. Setting it holds for all."""
        return ResolutionLimit(
            self._store.setting("smallest_weed_cm", ResolutionLimit.smallest_weed_cm)
        )

    @limit.setter
    def limit(self, limit: ResolutionLimit) -> None:
        self._store.set("smallest_weed_cm", limit.smallest_weed_cm)
        self.adjust([each.id for each in self.all()], limit=limit)

    def all(self) -> list[PhotoRecord]:
        """Everything that was added, oldest first."""
        rows = self._store.rows("SELECT * FROM photos WHERE NOT removed ORDER BY id")
        return [PhotoRecord.from_row(row) for row in rows]

    def get(self, photo_id: int) -> PhotoRecord:
        """One photo."""
        for row in self._store.rows("SELECT * FROM photos WHERE id = ? AND NOT removed", photo_id):
            return PhotoRecord.from_row(row)
        raise NotFoundError("That photo is not in the project.")

    def path(self, record: PhotoRecord) -> Path:
        """The project's copy of the file."""
        if record.cause:
            raise PhotoError(about(record.name, record.cause))
        return self._store.folder / "photos" / str(record.file)

    def cache(self, record: PhotoRecord) -> Cache:
        """Where all that is worked out from the file is kept."""
        return Cache(self._store.folder / "cache" / self.path(record).name)

    def add(self, path: str | Path, name: str | None = None) -> list[PhotoRecord]:
        """Copy a file in. The list holds its record, which for a bad file has an `error`."""
        source = Path(path)
        name = name or source.name
        check_size(name, source.stat().st_size)
        with self.draft(name) as draft:
            shutil.copyfile(source, draft)
            intake.copy_sidecars(source, draft)
            return self.adopt(draft, name)

    def draft(self, name: str = "", stem: str | None = None) -> AbstractContextManager[Path]:
        """A scratch path for a picture of this name: see `intake.drafted`."""
        return intake.drafted(self._store.scratch(), intake.picture_suffix(name), stem)

    def adopt(self, draft: Path, name: str, *, demo: bool = False) -> list[PhotoRecord]:
        """Move a draft into the project. Contents that are there already are not added again.

        One that was removed comes back with its corrections, until the next `purge`.
        Imagery that is too coarse is kept, since looking for larger weeds makes it usable.
        """
        name, limit = plain_name(name), USUAL_LIMIT if demo else self.limit
        mosaic = is_orthomosaic(draft)
        try:
            size = mosaic_size(draft) if mosaic else photo_size(draft)
        except WeedscoutError as error:
            has_ground = mosaic and isinstance(error, PhotoError)
            ground = ground_of(draft, limit) if has_ground else None
            return [self._refuse(name, cause_of(error, draft), ground)]
        digest = intake.digest_with_sidecars(draft)
        stored = self._store.folder / "photos" / f"{digest}{draft.suffix}"
        placing = None if mosaic or demo else self._placing
        flight = None if mosaic else intake.flight_of(draft)
        facts = (stored.name, *size, mosaic, placing, flight, limit.smallest_weed_cm, demo)

        query = "SELECT * FROM photos WHERE file GLOB ?"
        with self._store.write() as database:
            known = database.execute(query, (f"{digest}*",)).fetchone()
            if known and known["removed"]:
                _make_room(database, name)
                self._bring_back(database, known["id"], name)
            elif not known:
                _make_room(database, name)
                database.execute(
                    "INSERT INTO photos (name, file, width, height, mosaic, placing, flight, "
                    "smallest_weed_cm, demo) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (self._name_for(database, name, None if mosaic else draft), *facts),
                )
                stored.parent.mkdir(exist_ok=True)
                intake.copy_sidecars(draft, stored)
                draft.replace(stored)
        return [PhotoRecord.from_row(row) for row in self._store.rows(query, f"{digest}*")]

    def _name_for(self, database: sqlite3.Connection, name: str, photo: Path | None) -> str:
        """A free name. Cameras repeat theirs, so photos that share one each get a folder.

        If the first kept the bare name, a plot list would take it for those of later visits too.
        """
        namesakes = database.execute(
            "SELECT * FROM photos WHERE substr('/' || name, -length(?1)) = ?1 "
            "AND NOT (removed OR mosaic OR demo) AND file NOT NULL",
            (f"/{name}",),
        ).fetchall()
        if not (photo and namesakes):
            return free_name(database, name)
        for first in (PhotoRecord.from_row(row) for row in namesakes if row["name"] == name):
            _rename(
                database, first.id, in_folder(database, name, read_geotag(self.path(first)).date)
            )
        return in_folder(database, name, read_geotag(photo).date)

    def _refuse(self, name: str, cause: Notice, ground: bytes | None) -> PhotoRecord:
        """List a file that cannot be used, with the reason."""
        with self._store.write() as database:
            _make_room(database, name)
            [row] = database.execute(
                "INSERT INTO photos (name, error, ground) VALUES (?, ?, ?) RETURNING *",
                (free_name(database, name), to_json([cause]), ground),
            ).fetchall()
        return PhotoRecord.from_row(row)

    def place(self, placing: Placing) -> None:
        """Override the metadata of the photos that are here, and of those added while it is open.

        Photos that come another day are of another flight, so they keep their own.
        """
        self._placing = json.dumps(asdict(placing))
        given = {name: value for name, value in asdict(placing).items() if value is not None}
        self.adjust([each.id for each in self.all() if not each.demo], **given)

    def adjust(
        self, photo_ids: Sequence[int], *, limit: ResolutionLimit | None = None, **placing: Any
    ) -> None:
        """Change the smallest weed of some pictures, or fields of their `Placing`.

        Other fields stay as they are. An orthomosaic has its place, and takes only the former.
        """
        with self._store.write() as database:
            for photo_id in photo_ids:
                old = self.get(photo_id)
                placed = old.placing if old.mosaic else replace(old.placing, **placing)
                new = replace(old, placing=placed, limit=limit or old.limit)
                if placing.get("photo_width") and placed.photo_width:
                    # Refused now, or a slip of the pen would shut the photo out of the viewer.
                    _require_fine_enough(new, 1000 * placed.photo_width / old.size[0])
                if new != old:
                    database.execute(
                        "UPDATE photos SET placing = ?, smallest_weed_cm = ?, "
                        "revision = revision + 1 WHERE id = ?",
                        (json.dumps(asdict(placed)), new.limit.smallest_weed_cm, photo_id),
                    )

    def remove(self, photo_id: int) -> None:
        """Take a photo out, with its corrections. Until the next `purge` it can be restored."""
        self.get(photo_id)
        with self._store.write() as database:
            database.execute("UPDATE photos SET removed = 1 WHERE id = ?", (photo_id,))

    def restore(self, photo_id: int) -> None:
        """Undo a removal."""
        with self._store.write() as database:
            row = database.execute("SELECT * FROM photos WHERE id = ?", (photo_id,)).fetchone()
            if row is None:
                raise NotFoundError("That photo can no longer be brought back.")
            if row["removed"]:
                name = row["name"].removeprefix(f"replaced-{photo_id}/")
                self._bring_back(database, photo_id, name)

    def _bring_back(self, database: sqlite3.Connection, photo_id: int, name: str) -> None:
        """Under a name that another may have taken meanwhile."""
        [row] = database.execute("SELECT * FROM photos WHERE id = ?", (photo_id,))
        record = PhotoRecord.from_row(row)
        if record.name != name:
            photo = self.path(record) if record.file and not record.mosaic else None
            _rename(database, record.id, self._name_for(database, name, photo))
        database.execute("UPDATE photos SET removed = 0 WHERE id = ?", (record.id,))

    def purge(self) -> None:
        """Delete the removed photos for good."""
        with self._store.write() as database:
            for row in database.execute("DELETE FROM photos WHERE removed RETURNING *").fetchall():
                if (record := PhotoRecord.from_row(row)).file:
                    self.cache(record).clear()
                    intake.remove_with_sidecars(self.path(record))


def _require_fine_enough(record: PhotoRecord, mm_per_px: float) -> None:
    smallest = record.limit.smallest_weed_cm
    if record.limit.kept_at(mm_per_px) > smallest:
        text = "that length makes a pixel {mm:.1f} mm wide, too coarse for weeds of {cm:g} cm"
        remedy = "check it and its unit, or raise {option.smallest_weed:CM}"
        coarse = Notice("scale_too_coarse", text, remedy, mm=mm_per_px, cm=smallest)
        raise PhotoError(about(record.name, coarse))


def _rename(database: sqlite3.Connection, photo_id: int, name: str) -> None:
    query = "UPDATE photos SET name = ?, revision = revision + 1 WHERE id = ?"
    database.execute(query, (name, photo_id))


def _make_room(database: sqlite3.Connection, name: str) -> None:
    """A new try replaces what has its name and was removed, refused or found to be damaged."""
    database.execute(
        "UPDATE photos SET removed = 1, name = 'replaced-' || id || '/' || name WHERE name = ? "
        "AND (removed OR file IS NULL "
        "OR (id IN (SELECT photo FROM summaries WHERE thumbnail IS NULL) "
        "AND id NOT IN (SELECT photo FROM steps)))",
        (name,),
    )
    [[photos]] = database.execute("SELECT count(*) FROM photos WHERE NOT removed")
    if photos >= MAX_PHOTOS:
        raise TooLargeError(f"a project holds at most {MAX_PHOTOS:,} photos; start another")
