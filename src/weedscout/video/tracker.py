"""Following plants from frame to frame, and counting each once."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from weedscout.classes import NAMES, PLANT_CODES
from weedscout.classify.decision import classify
from weedscout.classify.evidence import Evidence
from weedscout.classify.scene import Scene
from weedscout.classify.settings import Classifier
from weedscout.core.crops import Crop, Sowing
from weedscout.core.observation import Appearance, Observation
from weedscout.core.photo import Photo
from weedscout.core.plants import DEFAULT_SENSITIVITY, Plants
from weedscout.core.threads import map_ahead
from weedscout.images import video_clock
from weedscout.images.video import Frame
from weedscout.models.base import Model
from weedscout.segment.segmenter import PhotoSource
from weedscout.video.align import Points, move
from weedscout.video.best_view import described_at_best
from weedscout.video.ground import GroundMap, Keyframe, Place
from weedscout.video.matching import EDGE_CELLS, Forecast, FramePlants, Matches, match
from weedscout.video.robot.boom import Boom
from weedscout.video.robot.mount import Mounting
from weedscout.video.robot.pilot import Pilot
from weedscout.video.tracked import TrackedFrame
from weedscout.video.tracks import BestView, Track

PlantRow = dict[str, Any]
"""The columns of `Plants.rows()`, and the `frame` and `time_s` in which the position holds."""

_FRAMES_AHEAD = 2


class _Taken(NamedTuple):
    source: PhotoSource
    number: int
    time_s: float
    arrived: float | None = None


class _Matched(NamedTuple):
    """A frame's plants, paired with the known ones."""

    scene: Scene
    place: Place
    forecast: Forecast
    plants: FramePlants
    matches: Matches

    @classmethod
    def of(cls, scene: Scene, place: Place, forecast: Forecast) -> "_Matched":
        plants = FramePlants(scene, place.size)
        return cls(scene, place, forecast, plants, match(forecast, plants))


class Tracker:
    """Gives plants lasting ids and settled classes while the camera moves over them.

    `on_plant` gets one row for each counted plant, once it is far behind or at `finish()`.
    With a `mount`, each frame's guidance is in millimetres, and a `boom` adds nozzle times.
    """

    def __init__(
        self,
        model: Model,
        *,
        sensitivity: float = DEFAULT_SENSITIVITY,
        crop: Crop = "maize",
        scale: float | None = None,
        mount: Mounting | None = None,
        boom: Boom | None = None,
        on_plant: Callable[[PlantRow], None] | None = None,
    ) -> None:
        self.model = model
        self.sensitivity = sensitivity
        self.crop = Sowing(crop).crop
        self.scale = scale
        self._on_plant = on_plant
        self._classifier = model.classifier if model else Classifier()
        self._new_pilot = partial(Pilot, self.crop, self._classifier, mount, boom)
        self._ground, self._pilot = GroundMap(), self._new_pilot()
        self._tracks: dict[Keyframe, dict[int, Track]] = {}
        self._ids = itertools.count(1)
        self._finished: Counter[str] = Counter()
        self._earlier_breaks = 0

    def follow(self, frames: Iterable[Frame | PhotoSource]) -> Iterator[TrackedFrame]:
        """Detect and track plants in frames, RGB arrays or photo files, as they come.

        Those that carry no time of their own are timed by the clock. Recorded frames are taken a
        little ahead, to keep the cores busy. Any other is finished before the next is taken.
        """
        model, rest = self.model, iter(frames)
        first = list(itertools.islice(rest, 1))
        is_recorded = any(isinstance(each, Frame) and each.is_recorded for each in first)

        def outline(taken: _Taken) -> tuple[_Taken, Observation]:
            photo = model.read(taken.source, scale=self.scale)
            return taken, model.outline(photo, scale=self.scale)

        threads = min(_FRAMES_AHEAD, model.network.cores) if is_recorded else 1
        for taken, seen in map_ahead(outline, _timed(itertools.chain(first, rest)), threads):
            tracked = self._track(seen, taken.number, taken.time_s, taken.arrived)
            yield replace(tracked, model=model.label)

    def add(
        self, scene: Scene, index: int, time_s: float, arrived: float | None = None
    ) -> TrackedFrame:
        """Track the plants of the next frame, which were detected elsewhere."""
        if not scene.photo.is_surveyed:
            blind, nobody = self._pilot.blind(scene.photo), np.zeros(0, np.intp)
            return TrackedFrame(index, time_s, scene.plants, scene, nobody, blind, arrived)
        place, forecast = self._locate(scene.photo)
        return self._add(_Matched.of(scene, place, forecast), index, time_s, arrived)

    def counts(self) -> dict[str, int]:
        """The number of plants per class so far."""
        counts = self._finished + Counter(row["class"] for row in self._rows(self._open_tracks()))
        return {NAMES[code]: counts[NAMES[code]] for code in PLANT_CODES}

    @property
    def breaks(self) -> int:
        """How often a frame could not be joined to those before: plants there may count twice."""
        return self._earlier_breaks + self._ground.breaks

    def finish(self) -> None:
        """Hand the plants still remembered to `on_plant`. Later frames are taken as new ground."""
        tracks = self._open_tracks()
        self._earlier_breaks, self._ground, self._tracks = self.breaks, GroundMap(), {}
        self._pilot = self._new_pilot()
        self._report(tracks)

    def _track(
        self, seen: Observation, index: int, time_s: float, arrived: float | None
    ) -> TrackedFrame:
        """Frames are classed without rows, which are looked for in more ground than one shows."""
        model, (evidence, runs) = self.model, Evidence.of(seen)

        def classed(evidence: Evidence, classifier: Classifier) -> tuple[Scene, NDArray[np.int32]]:
            decision = classify(evidence, classifier, self.crop)
            scene = Scene.decided(seen.photo, runs, evidence, decision)
            return scene.classed(self.sensitivity), decision.ids[1:]

        # The network's calls are enough to find each plant's track, which may know its appearance.
        rough, ids = classed(evidence, model.classifier.model_copy(update={"head": None}))
        if model.classifier.head is None and rough.evidence is not None:
            # Only a head could make the crop of a faint speck, which has no track to remember it.
            evidence, runs, ids = rough.evidence, rough.runs, ids[ids > 0]
        if not len(evidence.plants):
            return self.add(rough, index, time_s, arrived)
        matched = _Matched.of(rough, *self._locate(seen.photo))
        tracks = [matched.matches.same.get(number - 1) for number in ids.tolist()]
        evidence = described_at_best(model, seen.photo, runs, evidence, tracks)
        scene, kept = classed(evidence, model.classifier)
        if np.array_equal(kept, ids):
            matched = matched._replace(scene=scene)
        else:
            matched = _Matched.of(scene, matched.place, matched.forecast)
        return self._add(matched, index, time_s, arrived)

    def _locate(self, photo: Photo) -> tuple[Place, Forecast]:
        """Where a frame lies on the ground, and where the known plants should be in it."""
        place = self._ground.locate(photo.rgb)
        for view in self._ground.mistaken:
            self._tracks.pop(view, None)
        for view in self._ground.forgotten:
            self._report(self._tracks.pop(view, {}).values())
        groups = [list(known.values()) for view in place.near if (known := self._tracks.get(view))]
        return place, Forecast(groups, place)

    def _add(
        self, matched: _Matched, index: int, time_s: float, arrived: float | None
    ) -> TrackedFrame:
        scene, place, forecast, seen, matches = matched
        photo, pilot, outside = scene.photo, self._pilot, forecast.cells_just_outside()
        self._note_absent(forecast, matches, photo.valid)
        tracks = self._note_present(seen, matches, outside, place)
        self._move_tracks(tracks, seen, outside, place)

        shown = _shown_as(tracks)
        evidence = scene.evidence or Evidence.without_rows(
            scene.plants, Appearance.blank(len(tracks)), scene.size, scene.grid, photo.ground_px
        )
        for part, (cut, *concerned) in enumerate(zip(seen.cut, tracks, shown, strict=True)):
            for track in dict.fromkeys(concerned):
                track.weigh(evidence, part, cut)
                track.probabilities = scene.plants.probabilities[part]  # until the pilot says
        rows = {track: row for row, track in enumerate(dict.fromkeys(shown))}
        owners = np.array([rows[track] for track in shown], np.intp)
        plants = scene.plants.merged(owners)
        pilot.advance(photo, place, time_s, list(rows), plants, seen, owners)
        plants = self._settled(plants, list(rows))
        guidance = pilot.guide(photo, len(plants), self.sensitivity, time_s, arrived)
        frame = TrackedFrame(index, time_s, plants, scene, owners, guidance, arrived)
        _keep_best_views(list(rows), frame)
        return frame

    def _note_absent(
        self, forecast: Forecast, matches: Matches, valid: NDArray[np.bool_] | None
    ) -> None:
        excused = set(matches.same.values()) | forecast.hidden(valid)
        for track, area, cut in zip(forecast.tracks, forecast.areas, forecast.cut, strict=True):
            if area and track not in excused:
                track.presence.note(found=False, at_edge=cut)
                if track.is_noise:
                    del self._tracks[track.view][track.id]

    def _note_present(
        self, seen: FramePlants, matches: Matches, outside: dict[Track, Points], place: Place
    ) -> list[Track]:
        """The track of each sighting, new where there was none."""
        new = [index for index in range(len(seen)) if index not in matches.same]
        missed = dict(zip(new, place.times_seen(seen.centres[new], 2 * EDGE_CELLS), strict=True))
        codes = {track.id: seen.codes[index] for index, track in matches.same.items()}
        tracks = []
        for index, cut in enumerate(seen.cut.tolist()):
            track, whole = matches.same.get(index), matches.part_of.get(index)
            if track is None:
                track = Track(next(self._ids), place.view)
                track.presence.note(found=False, at_edge=cut, frames=int(missed[index]))
            if whole is not None:
                track.part_of = whole.id
                track.severed |= whole in outside and not track.presence.found
            code = seen.codes[index]
            track.severed &= cut and codes.get(track.part_of or 0, code) == code
            track.presence.note(found=not track.severed, at_edge=cut)
            tracks.append(track)
        return tracks

    def _move_tracks(
        self, tracks: list[Track], seen: FramePlants, outside: dict[Track, Points], place: Place
    ) -> None:
        """Give the tracks their new shapes, in the cells of the present view."""
        back = np.linalg.inv(place.near[place.view])
        shapes = np.split(move(seen.cells, back).astype(np.float32), seen.areas.cumsum())[:-1]
        here = self._tracks.setdefault(place.view, {})
        for track, cells, box, cut in zip(
            tracks, shapes, move(seen.boxes, back), seen.cut.tolist(), strict=True
        ):
            beyond = move(outside[track], back) if cut and track in outside else cells[:0]
            # Copies, as slices would keep the whole frame's arrays alive.
            track.cells = np.concatenate([cells, beyond], dtype=np.float32)
            track.box, track.cut = box.copy(), cut
            self._tracks[track.view].pop(track.id, None)
            track.view, here[track.id] = place.view, track

    def _open_tracks(self) -> list[Track]:
        return [track for known in self._tracks.values() for track in known.values()]

    def _settled(self, plants: Plants, tracks: list[Track]) -> Plants:
        """The plants with their tracks' ids and rows, classed by all the frames so far."""
        chances = np.array([track.probabilities for track in tracks]).reshape(-1, len(PLANT_CODES))
        ids = np.array([track.id for track in tracks], np.int32)
        rows = np.array([track.row for track in tracks], np.int32)
        if tracks and (species := self._classifier.species):
            looks = [track.appearance for track in tracks if track.appearance]
            plants = species.named(plants, Appearance.join(looks))
        return replace(plants, id=ids, row=rows).classed(self.sensitivity, chances)

    def _rows(self, tracks: Iterable[Track]) -> list[PlantRow]:
        in_order = sorted(tracks, key=lambda track: track.id)
        views = {track: track.best for track in in_order if track.counts and track.best}
        if not views:
            return []
        plants = Plants.concatenate([view.plants[view.row] for view in views.values()])
        rows = self._settled(plants, list(views)).rows()
        return [
            row | {"frame": view.frame, "time_s": round(view.time_s, 3)}
            for row, view in zip(rows, views.values(), strict=True)
        ]

    def _report(self, tracks: Iterable[Track]) -> None:
        for row in self._rows(tracks):
            self._finished[row["class"]] += 1
            if self._on_plant is not None:
                self._on_plant(row)


def _timed(frames: Iterable[Frame | PhotoSource]) -> Iterator[_Taken]:
    start = 0.0
    for index, frame in enumerate(frames):
        start = start if index else video_clock.now()
        if isinstance(frame, Frame):
            yield _Taken(frame.rgb, frame.index, frame.time_s, frame.arrived)
        else:
            yield _Taken(frame, index, video_clock.now() - start if index else 0.0)


def _shown_as(tracks: list[Track]) -> list[Track]:
    """A part that splits off stays with its plant until most frames have shown it apart."""
    present = {track.id: track for track in tracks}
    return [track if track.counts else present.get(track.part_of or 0, track) for track in tracks]


def _keep_best_views(tracks: list[Track], frame: TrackedFrame) -> None:
    """A plant is seen best whole and mid-frame or, failing that, with most of it in view."""
    plants, (width, height) = frame.plants, frame.scene.size
    central = 2 - np.hypot(plants.x / width - 0.5, plants.y / height - 0.5)
    merits = np.where([track.cut for track in tracks], plants.area_px / (width * height), central)
    better = np.flatnonzero(merits > [track.best.merit if track.best else -1 for track in tracks])
    shown = plants[better]
    for row, index in enumerate(better.tolist()):
        tracks[index].best = BestView(shown, row, frame.index, frame.time_s, merits[index])
