"""Classing the plants around the machine, as `classify` would in a photo of them.

A frame often shows too few plants for a row. So the photo is a picture of the trail, which is
longer, and is seen from straight above. Earlier trails stand for the other photos of a run.
"""

import math
from collections import deque
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from weedscout.classify import notices
from weedscout.classify.decision import classify
from weedscout.classify.evidence import Evidence
from weedscout.classify.field import learn_field
from weedscout.classify.settings import Classifier
from weedscout.core.crops import Crop, is_told_by_rows
from weedscout.core.observation import Appearance, Observation
from weedscout.core.photo import Photo
from weedscout.notices import Notice
from weedscout.rows.find import CLEAR, FAINT, USABLE
from weedscout.rows.lines import NO_LINES
from weedscout.rows.position import position_of
from weedscout.video.align import Motion, Points, move
from weedscout.video.robot.rows import lengths_moved
from weedscout.video.robot.trail import Trail
from weedscout.video.robot.view import View
from weedscout.video.tracks import Track

REACH = 2.0
"""How far from the middle of the frame plants speak for a row, in lengths of the frame."""
FAINT_ROWS = Notice(
    "crop_faint_rows", "its rows are too faint to be sure which plants are the crop"
)

_CLEAR_IN_CROP = 3.5
"""The evidence of about four plants in a line."""
_TRAILS_KEPT = 3
_SEARCH_AFTER, _LEAST_MOVE = 0.15, 0.02
"""Rows move with the ground, and are looked for anew only after so many lengths of the frame.

Each frame counts as a small move at the least.
"""
_CELLS = 1.25
"""The picture is a little coarser than the tracking grid, so that plants have no holes."""
_SETTLED = ("crop_other", "crop_second")
"""These notices tell how the crop was decided, and raise no doubt."""


def raises_doubt(remarks: tuple[Notice, ...]) -> bool:
    """Whether the crop may be among what is called weed."""
    return any(each.kind not in _SETTLED for each in remarks)


class Judgement(NamedTuple):
    """The crop's rows on the ground, and the tracks that stand in each."""

    rows: list[Points]
    row_of: dict[Track, int]
    """Counting from 1, or 0 between the rows."""
    notices: tuple[Notice, ...]
    shows_crop: bool
    """Whether the crop is plain enough to tell what else is safe to spray, also in doubt."""


class Judge:
    """Gives each track of a trail its probabilities."""

    def __init__(self, classifier: Classifier, crop: Crop) -> None:
        self._classifier, self._crop = classifier, crop
        self._earlier: deque[Evidence] = deque(maxlen=_TRAILS_KEPT)
        self._unkept, self._unsearched = 0.0, math.inf
        self._lines = NO_LINES
        self._lines_to_ground: Motion = np.eye(3)

    def judge(
        self, trail: Trail, view: View, step: Motion | None, *, follows_rows: bool
    ) -> Judgement:
        """After the ground has made a `step`, or one that is unknown."""
        moved = lengths_moved(view, step)
        self._unsearched += max(moved, _LEAST_MOVE)
        if step is not None:
            self._lines_to_ground = step @ self._lines_to_ground
        labels, to_ground = _from_above(trail, view)
        tracks = [trail.tracks[entry - 1] for entry in np.unique(labels[labels > 0])]
        if not tracks:
            return Judgement([], {}, (), shows_crop=False)
        evidence, crop = self._evidence(labels, to_ground, trail, tracks), self._crop
        field = learn_field([*self._earlier, evidence], self._classifier, crop)
        self._unkept += moved
        if self._unkept > REACH:
            self._earlier.append(evidence)
            self._unkept = 0
        plants, ids, _, verdict = classify(evidence, self._classifier, crop, field)
        is_plant = ids[1:] > 0
        tracks, row = list(compress(tracks, is_plant)), evidence.position.row[is_plant]
        clarity = evidence.lines.evidence
        for track, probabilities, number in zip(tracks, plants.probabilities, row, strict=True):
            track.probabilities, track.is_in_line = probabilities, number > 0 and clarity >= USABLE

        doubts = verdict.notices(plants, evidence.ground_px)
        cover = plants.cover(1)
        shows_crop = cover["crop"] > notices.LITTLE_CROP * sum(cover.values())
        # A photo needs many plants for this warning, but a close view never shows many.
        if crop != "none" and not (shows_crop or doubts):
            doubts = (notices.missing_crop(crop),)
        # Frame after frame, chance has many tries at a row. So where the rows say what the crop
        # is, the first must be very clear.
        least = _CLEAR_IN_CROP if field.other_crop is None else CLEAR * (1 if follows_rows else 2)
        is_hidden = notices.HIDDEN_ROWS in doubts
        if clarity < least and field.other_crop is not None and not is_hidden:
            # Whoever names a crop says that rows are there, so a faint one is seldom chance.
            shows_crop &= is_told_by_rows(crop) and clarity >= FAINT
            return Judgement([], {}, (FAINT_ROWS,), shows_crop)
        shows_crop &= not raises_doubt(doubts)
        if clarity < least or is_hidden:
            return Judgement([], {}, doubts, shows_crop)
        # A line of weeds is no row to steer by.
        held = np.bincount(row, plants.area_px)
        sown = np.flatnonzero(
            np.bincount(row, plants.area_px * ~plants.is_weed) > notices.LITTLE_CROP * held
        )
        sown, lines = sown[sown > 0], evidence.lines.polylines()
        numbers = np.where(np.isin(row, sown), np.searchsorted(sown, row) + 1, 0).tolist()
        found = [move(lines[number - 1], to_ground) for number in sown]
        return Judgement(found, dict(zip(tracks, numbers, strict=True)), doubts, shows_crop)

    def _evidence(
        self, labels: NDArray[np.int32], to_ground: Motion, trail: Trail, tracks: list[Track]
    ) -> Evidence:
        ground = Photo(np.zeros((1, 1, 3), np.uint8), labels.shape[::-1])
        chances = np.array([each.by_network for each in trail.tracks], np.float32)
        evidence, runs = Evidence.of(Observation.of_labels(ground, labels, chances))
        appearance = Appearance.join([e.appearance for e in tracks if e.appearance is not None])
        appearance.is_faint[:] = False  # each has passed that test in its frame
        cells = np.array([each.seen_cells for each in tracks], np.float32)
        evidence = replace(evidence, appearance=appearance, cells=cells)
        if self._crop == "none":
            return evidence
        if self._unsearched >= _SEARCH_AFTER:
            evidence = evidence.with_rows(lambda: [runs], self._classifier.calibration)
            self._lines, self._lines_to_ground, self._unsearched = evidence.lines, to_ground, 0
            return evidence
        since = np.linalg.inv(to_ground) @ self._lines_to_ground
        lines = replace(self._lines, corners=move(self._lines.corners, since).astype(float))
        position = position_of(lines, evidence.plants, lambda: [runs], evidence.grid, evidence.size)
        return replace(evidence, lines=lines, position=position)


def _from_above(trail: Trail, view: View) -> tuple[NDArray[np.int32], Motion]:
    """The trail's entries from 1 as a picture in which ahead is up, and its way to the ground."""
    is_near, side = view.is_within(trail.cells, REACH * view.length), _CELLS * view.cell
    # A row for each axis, along which NumPy is many times quicker.
    cells = trail.cells.T.compress(is_near, axis=1)
    ground = np.column_stack([cells, view.near_ground.T])
    corner = ground.max(axis=1)
    labels = np.zeros((np.ptp(ground, axis=1) / side).astype(int) + 1, np.int32)
    # The smallest plants go last, so that none is painted over.
    owner = trail.owner[is_near]
    order = np.argsort(-np.bincount(owner)[owner], kind="stable")
    row, column = ((corner[:, None] - cells.take(order, axis=1)) / side).astype(int)
    labels[row, column] = owner[order] + 1
    return labels, np.array([[0, -side, corner[0]], [-side, 0, corner[1]], [0, 0, 1]])
