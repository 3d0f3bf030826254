"""The course of each crop row, and where any place lies against the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from weedscout.core.plants import Plants
from weedscout.core.runs import spread
from weedscout.rows.peaks import Floats
from weedscout.storage.cache import Arrays, arrays_of

Size = tuple[int, int]

_BAND_BLURS, _BAND_SPACINGS = 8, 0.6
_STRETCH_SPACINGS = 4
_SAMPLED_SPOTS, _NEAREST_SPOTS = 200, 128
_OVERHANG = 10
"""A row holds plants this many blurs beyond its last strong one."""


class Bearing(NamedTuple):
    """For some places: the nearest row's number, how far along it they lie, and how far off it."""

    row: NDArray[np.int32]
    along: Floats
    off: Floats


@dataclass(frozen=True, eq=False)
class RowLines:
    """Polylines in a picture's pixels: rows of (x, y), each with its line's number from 1."""

    corners: Floats
    number: NDArray[np.int32]
    blur: float
    """The scale at which the rows were clearest: about a third of a plant, in pixels."""
    evidence: float
    """The log likelihood ratio against scattered plants, where the rows are clearest."""

    @classmethod
    def of(cls, lines: Sequence[Floats], blur: float = 1.0, evidence: float = 0.0) -> Self:
        """Number the lines across the picture: from the left, or from the top if they run level."""
        lines = [each for each in lines if np.hypot(*(each[-1] - each[0])) > blur]
        if lines:
            offsets = np.array([each[-1] - each[0] for each in lines])
            x, y = offsets[np.hypot(*offsets.T).argmax()]
            across = (y, -x) if abs(y) > abs(x) else (-y, x)
            lines.sort(key=lambda each: each.mean(axis=0) @ across)
        numbers = np.arange(1, len(lines) + 1, dtype=np.int32)
        corners = np.concatenate([np.zeros((0, 2)), *lines])
        return cls(corners, numbers.repeat([len(each) for each in lines]), blur, evidence)

    def arrays(self) -> Arrays:
        """As plain arrays, for a job's result."""
        return {name: np.asarray(each) for name, each in arrays_of(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The reverse of `arrays`."""
        blur, evidence = arrays["blur"].item(), arrays["evidence"].item()
        return cls(arrays["corners"], arrays["number"], blur, evidence)

    def __len__(self) -> int:
        return int(self.number[-1]) if len(self.number) else 0

    def polylines(self) -> list[Floats]:
        """The corners of each line."""
        edges = np.searchsorted(self.number, np.arange(1, len(self) + 2))
        return [self.corners[start:end] for start, end in pairwise(edges)]

    def is_band(self, plants: Plants) -> NDArray[np.bool_]:
        """Which pieces are too long to be one plant of these rows."""
        longest = np.full(len(plants), _BAND_BLURS * self.blur)
        if self.spacing:
            beside = self.spacing_at(np.column_stack([plants.x, plants.y]))
            longest = np.maximum(longest, _BAND_SPACINGS * beside)
        return np.maximum(plants.width, plants.height) > longest

    def bearing(self, places: Floats) -> Bearing:
        """Where places lie against the nearest row. There must be a row."""
        marks = self._marks
        mark = marks.tree.query(places)[1]
        offset, (x, y) = places - marks.places[mark], marks.direction[mark].T
        ahead, aside = offset[:, 0] * x + offset[:, 1] * y, offset[:, 1] * x - offset[:, 0] * y
        beyond = np.maximum(0, np.abs(ahead) - _OVERHANG * self.blur)
        return Bearing(marks.row[mark], marks.along[mark] + ahead, np.hypot(aside, beyond))

    def place_of(self, row: NDArray[np.integer], along: Floats) -> Floats:
        """The (x, y) so far along some rows. Beyond its ends a row runs straight on."""
        marks, mark = self._marks, self._mark_at(row, along)
        return marks.places[mark] + marks.direction[mark] * (along - marks.along[mark])[:, None]

    def direction_at(self, row: NDArray[np.integer], along: Floats) -> Floats:
        """The unit vectors along some rows at such places."""
        return self._marks.direction[self._mark_at(row, along)]

    def _mark_at(self, row: NDArray[np.integer], along: Floats) -> NDArray[np.intp]:
        marks = self._marks
        span = 2 * marks.along.max() + 1
        wanted = row * span + along.clip(0, span / 2)
        return np.searchsorted(marks.row * span + marks.along, wanted, side="right") - 1

    def with_crop(self, plants: Plants) -> tuple[Self, NDArray[np.int32]]:
        """Without lines that hold no crop, as weeds line up too; and each plant's row in those."""
        is_sown = np.bincount(plants.row, ~plants.is_weed, len(self) + 1) > 0
        is_sown[0] = False
        if is_sown[1:].all():
            return self, plants.row
        number, kept = np.cumsum(is_sown, dtype=np.int32) * is_sown, is_sown[self.number]
        lines = replace(self, corners=self.corners[kept], number=number[self.number[kept]])
        return lines, number[plants.row]

    def spacing_at(self, places: Floats) -> Floats:
        """The `spacing`, or more where a slanted photo's rows draw apart. There must be one."""
        spots, apart = self._beside[0], self._beside[1].min(axis=1)
        middle = spots.mean(axis=0)
        growth = np.linalg.lstsq(spots - middle, apart - apart.mean(), rcond=0.1)[0]
        return np.asarray(np.maximum(self.spacing or 0, apart.mean() + (places - middle) @ growth))

    @property
    def distances(self) -> Floats:
        """From a sample of spots on the rows to the next row on either side."""
        return np.asarray((apart := self._beside[1])[np.isfinite(apart)])

    @cached_property
    def _beside(self) -> tuple[Floats, Floats]:
        """A sample of the spots that have a row abreast, and how far that is to either side."""
        marks, chosen = self._marks, np.s_[:: 1 + len(self.spots) // _SAMPLED_SPOTS]
        spots, own = marks.places[chosen], marks.direction[chosen, None]
        near = marks.tree.query(spots, min(_NEAREST_SPOTS, marks.tree.n))[1]
        offset = marks.places[near] - spots[:, None]
        aside = offset[..., 0] * own[..., 1] - offset[..., 1] * own[..., 0]
        is_abreast = np.abs(np.vecdot(offset, own)) < 2 * self.blur
        aside *= is_abreast & (marks.row[near] != marks.row[chosen, None])
        sides = [np.where(each > 2 * self.blur, each, np.inf) for each in (aside, -aside)]
        apart = np.min(sides, axis=2).T
        has_row = np.isfinite(apart).any(axis=1)
        return spots[has_row], apart[has_row]

    @cached_property
    def spacing(self) -> float | None:
        """The usual distance between neighbouring rows, in pixels: of twins, the narrow one."""
        if len(self) < 2 or not len(apart := np.sort(self.distances)):
            return None
        return float(np.median(apart[apart < 1.25 * apart[int(0.4 * len(apart))]]))

    @property
    def are_even(self) -> bool:
        """Whether most rows lie about the usual `spacing` from the next, as a planter lays them."""
        if (spacing := self.spacing) is None:
            return False
        return bool((abs(self._beside[1] / spacing - 1) < 0.25).any(axis=1).mean() > 0.65)

    @property
    def stretch_length(self) -> float:
        """So long a part of a row holds enough plants to tell what was sown there, in pixels."""
        return _STRETCH_SPACINGS * (self.spacing or 12 * self.blur)

    @property
    def mean_spacing(self) -> float | None:
        """The width of ground that a row has, which is more than `spacing` in twin rows."""
        if (spacing := self.spacing) is None or len(self) < 4:
            return spacing
        widths = self._beside[1].mean(axis=1)
        widths = widths[np.isfinite(widths)]
        # Twin rows are uneven everywhere, but a missing row widens only its neighbours.
        is_twin = len(widths) and np.quantile(widths, 0.25) > 1.15 * spacing
        return float(np.median(widths)) if is_twin else spacing

    @property
    def spots(self) -> Floats:
        """Rows of (x, y), evenly spread along the lines."""
        return self._marks.places

    @property
    def length(self) -> float:
        """That of all the lines together, in pixels."""
        return float(np.hypot(*(self.corners[self._sides + 1] - self.corners[self._sides]).T).sum())

    @property
    def _sides(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.number[1:] == self.number[:-1])

    @cached_property
    def _marks(self) -> "_Marks":
        first = self._sides
        offset, row = self.corners[first + 1] - self.corners[first], self.number[first]
        length = np.hypot(*offset.T)
        start = np.cumsum(length) - length
        start -= start[np.searchsorted(row, row)]
        count = np.ceil(length / (2 * self.blur)).astype(int)
        side, step = spread(count)
        direction, on = (offset / length[:, None])[side], step * (length / count)[side]
        places = self.corners[first[side]] + direction * on[:, None]
        return _Marks(places, direction, row[side], start[side] + on, scipy.spatial.KDTree(places))


NO_LINES = RowLines.of([])


class _Marks(NamedTuple):
    """Points every two blurs along the lines."""

    places: Floats
    direction: Floats
    row: NDArray[np.int32]
    along: Floats
    tree: Any
