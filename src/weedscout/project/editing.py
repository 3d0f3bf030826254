"""The corrections that a user can make."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from weedscout.classes import NAMES
from weedscout.project.geometry import Complete, Correction, Cut, Mark, Point, Stroke
from weedscout.project.history import History
from weedscout.project.outlines import plant_at
from weedscout.project.photos import Photos
from weedscout.project.results import Results
from weedscout.project.store import ChangedError, ProjectError


@dataclass(frozen=True)
class Pick:
    """The plant under a point. With `area_px`, it must still be the plant that the caller saw."""

    x: float
    y: float
    area_px: int | None = None


class Editor:
    """Each call is one step to undo, and is on disk when it returns."""

    def __init__(self, photos: Photos, results: Results, history: History) -> None:
        self._photos = photos
        self._results = results
        self._history = history
        self._editing = threading.Lock()

    def mark(self, photo_id: int, picks: Sequence[Pick], code: int) -> None:
        """Give plants a class; the code of soil says that they are not plants."""
        _check(code, picks)
        with self._editing:
            scene = self._results.get(photo_id).scene
            ids = [plant_at(scene, pick.x, pick.y) for pick in picks]
            for pick, plant in zip(picks, ids, strict=True):
                if not plant or pick.area_px not in (None, scene.plants.area_px[plant - 1]):
                    raise ChangedError(
                        f"The plant at {pick.x:g}, {pick.y:g} has changed or gone. Pick it again."
                    )
            marks = [Mark.of_plant(scene, plant, code) for plant in dict.fromkeys(ids)]
            self._history.add(photo_id, marks)

    def brush(self, photo_id: int, points: Sequence[Point], radius: float, code: int) -> None:
        """Paint a class along a line; the code of soil rubs out."""
        _check(code, points)
        self._draw(photo_id, Stroke(code, _plain(points), float(radius)))

    def split(self, photo_id: int, points: Sequence[Point]) -> None:
        """Separate touching plants along a line."""
        if len(points) < 2:
            raise ProjectError("A line that splits plants needs at least two points.")
        self._draw(photo_id, Cut(_plain(points)))

    def confirm(self, photo_id: int) -> None:
        """Vouch for the whole photo as it stands: for every plant, and that there are no others."""
        with self._editing:
            result = self._results.get(photo_id)
            scene = result.scene
            open_plants = scene.plants[result.layer.share_checked(scene) < 1]
            marks = [
                Mark.of_plant(scene, int(plant), int(code))
                for plant, code in zip(open_plants.id, open_plants.code, strict=True)
            ]
            self._history.add(photo_id, [*marks, Complete()])

    def _draw(self, photo_id: int, correction: Correction) -> None:
        self._photos.path(self._photos.get(photo_id))  # a refused file has nothing to draw on
        with self._editing:
            self._history.add(photo_id, [correction])


def _check(code: int, places: Sequence[object]) -> None:
    if code not in NAMES:
        raise ProjectError(f"{code} is not a class code.")
    if not places:
        raise ProjectError("A correction needs at least one point.")


def _plain(points: Sequence[Point]) -> list[Point]:
    return [(float(x), float(y)) for x, y in points]
