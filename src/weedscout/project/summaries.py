"""What the gallery, the review grid and the map show of each photo, kept up to date."""

import json
import sqlite3
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from weedscout.core.version import VERSION
from weedscout.errors import WeedscoutError
from weedscout.notices import Notice, from_json, to_json
from weedscout.project.calls import Calls
from weedscout.project.kept_result import KeptResult
from weedscout.project.models import Models
from weedscout.project.photos import PhotoRecord, Photos
from weedscout.project.pictures import Pictures
from weedscout.project.result import Result
from weedscout.project.results import Results
from weedscout.project.review import MAX_REVIEW, Candidate, candidates, most_worth_asking
from weedscout.project.species import learn_species, learnt_key
from weedscout.project.specimens import Specimens
from weedscout.project.store import COUNTED, NotFoundError, Store
from weedscout.project.summary import Summary
from weedscout.storage.cache import fingerprint

_FRESH = "stamp = ? || revision"
_SUMMARIES = "photos LEFT JOIN summaries ON photo = id WHERE NOT removed"
_STALE = f"{_SUMMARIES} AND file IS NOT NULL AND (stamp IS NULL OR NOT {_FRESH})"


class Summaries:
    """A summary is stamped with the release, model, settings and corrections that made it."""

    def __init__(
        self,
        store: Store,
        photos: Photos,
        models: Models,
        results: Results,
        pictures: Pictures,
        specimens: Specimens,
    ) -> None:
        self._store = store
        self._photos = photos
        self._models = models
        self._results = results
        self._pictures = pictures
        self._specimens = specimens
        self._settling = threading.Lock()
        self._uncorrected = WeakKeyDictionary[Calls, tuple[bytes, bool]]()
        self._unkept: dict[int, str] = {}

    @property
    def _settings(self) -> str:
        results = self._results
        with self._store.connected():
            called_by = (self._models.active.id, results.sowing, results.field, results.sensitivity)
            return f"{fingerprint(VERSION, *called_by, results.species_stamp)}-"

    def all(self) -> list[Summary]:
        """One for everything that was added, oldest first."""
        summaries, lesson = self._read()
        if lesson is None:
            return summaries
        return [replace(each, fresh=not (each.counted and each.usable)) for each in summaries]

    def up_to_date(self) -> list[Summary]:
        """All the summaries, after refreshing those that need it."""
        while True:
            summaries = self.all()
            if all(each.fresh for each in summaries):
                return summaries
            for photo_id in self.stale():
                self.refresh(photo_id)
            self.settle()

    def settle(self) -> None:
        """Once none is stale, learn the crop or the species from all pictures, if that is to do.

        Until then each is classed by itself, or by what was learnt before, so it shows at once.
        """
        with self._settling:
            if lesson := self._read()[1]:
                lesson()

    def _read(self) -> tuple[list[Summary], Callable[[], None] | None]:
        """The summaries and, if only something is left to learn, the way to learn it.

        Each lesson has a key that depends on nothing that it changes, so once is enough.
        """
        columns = f"photos.*, stamp, figures, {_FRESH} AS fresh, {COUNTED} AS counted"
        query = f"SELECT {columns} FROM {_SUMMARIES} ORDER BY id"
        with self._store.connected():
            # Read first, or a new lesson could vouch for old figures.
            field, species = self._results.field_key, learnt_key(self._store)
            summaries = [_summary(row) for row in self._store.rows(query, self._settings)]
        if not all(each.fresh for each in summaries):
            return summaries, None
        pictures = [each for each in summaries if each.counted and each.record.file]
        usable = [each for each in pictures if each.usable]
        if field or (len(pictures) > 1 and any(each.has_other_rows for each in pictures)):
            key = fingerprint([replace(each.record, revision=0) for each in pictures])
            if key != field:
                records = [each.record for each in usable]
                return summaries, partial(self._results.learn_field, records, key)
        # Teaching and the sensitivity change no plant's looks, so the species outlast both.
        said, model = {each.record.id: each.naming for each in usable}, self._models.active
        wanted = fingerprint(model.parent or model.id, said) if any(said.values()) else None
        if wanted != species:
            return summaries, partial(learn_species, self._store, self._specimens, usable, wanted)
        return summaries, None

    def counted(self) -> list[Summary]:
        """Those that go into totals, maps and downloads, up to date."""
        return [each for each in self.up_to_date() if each.counted]

    @property
    def reported_flight(self) -> str | None:
        """The day or the orthomosaic that was chosen for the report, while it is in the project."""
        chosen = self._store.setting(self._store.of_field("reported flight"))
        summaries = (each for each in self.all() if each.counted and each.usable) if chosen else ()
        return chosen if any(each.visit == chosen for each in summaries) else None

    @reported_flight.setter
    def reported_flight(self, name: str | None) -> None:
        self._store.set(self._store.of_field("reported flight"), name)

    def stale(self) -> list[int]:
        """The photos whose summary is missing or out of date; those corrected last come first."""
        rows = self._store.rows(
            f"SELECT id FROM {_STALE} "
            "ORDER BY (SELECT max(steps.id) FROM steps WHERE steps.photo = photos.id) DESC, "
            "mosaic, id",
            self._settings,
        )
        return [row["id"] for row in rows]

    def refresh(self, photo_id: int) -> None:
        """Bring one summary up to date. A photo that fails gets its error in place of figures."""
        try:
            # Stamped first: if anything changes meanwhile, the summary counts as stale.
            settings, record = self._settings, self._photos.get(photo_id)
            stamp = f"{settings}{record.revision}"
            result = self._results.get(photo_id)
            thumbnail, has_other_rows = self._drawn(result)
            shown = _figures_of(result) | {"has_other_rows": has_other_rows}
        except NotFoundError:
            return
        except WeedscoutError as error:
            view = self._results.viewpoint(record)
            taken = {"date": view.date, "position": view.position}
            self._save(photo_id, stamp, taken | {"notices": [error.notice]})
            return
        self._save(photo_id, stamp, shown, candidates(result), thumbnail)
        if not result.is_vast:
            self._unkept[photo_id] = stamp

    def _drawn(self, result: Result) -> tuple[bytes, bool]:
        """Its thumbnail, and `has_other_rows`. No correction shows in that of a vast picture."""
        if (known := self._uncorrected.get(result.calls)) is None:
            known = self._pictures.thumbnail(result), self._results.has_other_rows(result)
            self._uncorrected[result.calls] = known
        elif not result.is_vast:
            return self._pictures.thumbnail(result), known[1]
        return known

    def keep_ahead(self) -> bool:
        """Do for one refreshed picture what a download would wait for. False if none is left."""
        try:
            photo_id, stamp = self._unkept.popitem()
        except KeyError:
            return False
        with suppress(WeedscoutError):
            if stamp == f"{self._settings}{self._photos.get(photo_id).revision}":
                self._keep(self._results.get(photo_id), stamp)
        return True

    def fail(self, photo_id: int, cause: Notice) -> None:
        """Record an error for a photo, to stand until its model or settings change."""
        for row in self._store.rows("SELECT revision FROM photos WHERE id = ?", photo_id):
            self._save(photo_id, f"{self._settings}{row['revision']}", {"notices": [cause]})

    def retry_failed(self) -> None:
        """Forget errors, whose cause may have been put right since."""
        with self._store.write() as database:
            if database.execute("DELETE FROM summaries WHERE thumbnail IS NULL").rowcount:
                outdated = "json_set(value, '$.key', 'outdated')"
                database.execute(f"UPDATE settings SET value = {outdated} WHERE name = 'field'")

    def thumbnail(self, photo_id: int) -> bytes:
        """A small JPEG of the photo with its plants coloured."""
        query = "SELECT thumbnail FROM summaries WHERE photo = ? AND thumbnail IS NOT NULL"
        for row in self._store.rows(query, photo_id):
            return bytes(row["thumbnail"])
        raise NotFoundError("That photo has no thumbnail yet.")

    def kept(self, summary: Summary) -> KeptResult:
        """All the figures and tables behind one that is `usable`."""
        arrays = self._photos.cache(summary.record).load("result")
        if arrays is not None and arrays["stamp"] == summary.stamp:
            return KeptResult.from_arrays(arrays)
        return self._keep(self._results.get(summary.record.id), summary.stamp)

    def _keep(self, result: Result, stamp: str) -> KeptResult:
        self._unkept.pop(result.record.id, None)
        kept = KeptResult.of(result)
        self._photos.cache(result.record).save("result", kept.arrays() | {"stamp": np.array(stamp)})
        return kept

    def to_review(
        self, limit: int = MAX_REVIEW, photo_id: int | None = None
    ) -> list[dict[str, Any]]:
        """Unchecked plants of one or all up-to-date photos, those that would teach most first."""
        settings = self._settings
        chosen = f"{_SUMMARIES} AND coalesce(id = ?, {COUNTED})"
        # A photo that was only corrected is quick to redo; one that needs the model is not.
        for row in self._store.rows(
            f"SELECT id FROM {chosen} AND instr(stamp, ?) = 1 AND NOT {_FRESH} LIMIT ?",
            *(photo_id, settings, settings, MAX_REVIEW),
        ):
            self.refresh(row["id"])
        rows = self._store.rows(
            f"SELECT id, doubtful FROM {chosen} AND {_FRESH} AND doubtful != '[]' "
            "ORDER BY json_extract(doubtful, '$[0][0]') LIMIT ?",
            *(photo_id, settings, MAX_REVIEW),
        )
        offered = ((photo, Candidate(*each)) for photo, own in rows for each in json.loads(own))
        return most_worth_asking(self._results, offered, limit)

    def _save(
        self,
        photo_id: int,
        stamp: str,
        shown: dict[str, Any],
        doubtful: object = (),
        picture: bytes | None = None,
    ) -> None:
        shown = shown | {"notices": to_json(shown["notices"])}
        with self._store.write() as database:
            database.execute(
                "REPLACE INTO summaries SELECT id, ?, ?, ?, ? FROM photos WHERE id = ?",
                (stamp, json.dumps(shown), json.dumps(doubtful), picture, photo_id),
            )


def _summary(row: sqlite3.Row) -> Summary:
    record = PhotoRecord.from_row(row)
    summary = Summary.awaited(record)
    if row["figures"] is not None:
        figures = json.loads(row["figures"])
        notices = from_json(figures.pop("notices"))
        figures |= {"notices": notices} if "counts" in figures else {"cause": notices[0]}
        figures["position"] = figures.get("position") and tuple(figures["position"])
        summary = Summary(record, bool(row["fresh"]), row["stamp"], **figures)
    return replace(summary, counted=bool(row["counted"]))


def _figures_of(result: Result) -> dict[str, Any]:
    seen, figures, named = result.prediction, result.figures, result.named
    plants, stand = result.select(list(named)), result.rows.overall()
    codes = plants.code * result.is_checked(plants.id)
    said = [*named.values(), plants.centroids.tolist(), codes.tolist()]
    return figures._asdict() | {
        "notices": (*figures.notices, *result.rows.notices),
        "density": figures.density and asdict(figures.density.given(stand)),
        "stand": stand._asdict(),
        "date": seen.date(result.record.name),
        "position": seen.position,
        "checked": result.checked_counts,
        "complete": result.layer.complete,
        "placed": seen.locate is not None,
        "nameable": len(result.calls.nameable),
        "named": Counter(named.values()),
        "naming": fingerprint(said) if named else None,
    }
