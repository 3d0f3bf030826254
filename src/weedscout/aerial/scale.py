"""The scale of a picture: from its pixels to metres on level ground, wherever on Earth that is."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import TypeAdapter

from weedscout.classify.scene import Scene
from weedscout.core.grid import resize_codes
from weedscout.core.ground import Floats, GroundTransform, corners_of
from weedscout.core.photo import Photo
from weedscout.core.plants import Plants
from weedscout.core.runs import Runs

Source = Literal["orthomosaic", "geotag", "quadrat", "photo width", "height", "row spacing"]

_SAMPLES = 256
_SHAPE = ("x", "y", "left", "top", "width", "height", "area_px")
_RIM_MM = 3
"""The stem of a plant that is rooted beyond a photo's edge is found on that edge, if at all."""
_LARGEST_PART = 0.05
"""What covers more of a photo than this counts wherever its stem is, as a mat of weeds must."""


@dataclass(frozen=True)
class GroundScale:
    """How large the ground is that an upright picture shows, and which part of it counts."""

    source: Source
    transform: GroundTransform
    """To metres."""
    outline: tuple[tuple[float, float], ...]
    """The convex part that counts, in pixels: a quadrat, or all that is seen finely enough."""
    area_m2: float
    """The surveyed ground within the outline."""
    smallest_weed_cm: float = 0.0
    """The length from which weeds are promised there."""

    @classmethod
    def of(cls, source: Source, transform: GroundTransform, outline: ArrayLike) -> Self:
        """With the whole area within the corners of the part that counts."""
        corners = np.asarray(outline, float)
        x, y = transform.to_ground(corners).T
        area_m2 = float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)
        return cls(source, transform, tuple(map(tuple, corners.tolist())), area_m2)

    @classmethod
    def from_above(cls, source: Source, size: tuple[int, int], mm_per_px: ArrayLike) -> Self:
        """For a picture that looks straight down. Its pixels may have a width and a height."""
        transform = GroundTransform.of(np.diag([*np.full(2, mm_per_px) / 1000, 1]))
        return cls.of(source, transform, corners_of(size))

    def to_json(self) -> str:
        """As text, for a cache."""
        return _stored().dump_json(self).decode()

    @staticmethod
    def from_json(text: str) -> "GroundScale":
        """The reverse of `to_json`."""
        return _stored().validate_json(text)

    @property
    def is_placed(self) -> bool:
        """Whether the picture also has a place on the map."""
        return self.source in ("orthomosaic", "geotag")

    @property
    def middle_mm_per_px(self) -> float:
        """The resolution in the middle of the part that counts."""
        return round(1000 * float(self.transform.pixel_size(np.mean(self.outline, axis=0))), 6)

    def to_metres(self, places: Floats) -> Floats:
        """Rows of (x, y) in the picture, on the ground; NaN above the horizon."""
        return self.transform.to_ground(places)

    def holds(self, places: Floats) -> NDArray[np.bool_]:
        """Which places lie within the outline."""
        corners = cv2.convexHull(np.array(self.outline, np.float32))[:, 0].astype(float)
        middle, inside = corners.mean(axis=0), np.ones(len(places), bool)
        for start, end in zip(corners, np.roll(corners, 1, axis=0), strict=True):
            normal = (end - start)[::-1] * (1, -1)
            inside &= (places - start) @ normal * np.sign((middle - start) @ normal) >= 0
        return inside

    def sizes(self, plants: Plants) -> dict[str, Floats]:
        """Each plant's `area_cm2`, and its `length_cm`: the longer side of its box."""
        middle = np.column_stack([plants.x, plants.y])
        across, down = (np.hypot(*side.T) for side in self.transform.pixel_sides(middle))
        return {
            "area_cm2": plants.area_px * (100 * self.transform.pixel_size(middle)) ** 2,
            "length_cm": 100 * np.maximum(plants.width * across, plants.height * down),
        }

    def without_gaps(self, photo: Photo) -> Self:
        """With an area that leaves out where the photo has no data, or could not be judged."""
        if photo.valid is None:
            return self
        cells = (np.indices((_SAMPLES, _SAMPLES))[::-1].reshape(2, -1).T + 0.5) / _SAMPLES
        inside = self.holds(cells * photo.size)
        is_seen = resize_codes(photo.valid, (_SAMPLES, _SAMPLES)).ravel()[inside]
        weights = self.transform.pixel_size(cells[inside] * photo.size) ** 2
        return replace(self, area_m2=self.area_m2 * float(np.average(is_seen, weights=weights)))

    def holds_stems(self, plants: Plants, size: tuple[int, int]) -> NDArray[np.bool_]:
        """Which plants are rooted within the outline.

        Leaves that reach in over a small photo's edge would raise its density by up to a half.
        Placed pictures are large, and their neighbours show the rest of such plants.
        """
        stems = np.column_stack([plants.stem_x, plants.stem_y])
        is_inside = self.holds(stems.clip(0.5, np.subtract(size, 0.5)))
        is_stemless = np.isnan(plants.stem[:, 0])
        if self.is_placed or is_stemless.all():
            return is_inside
        corners = np.column_stack([plants.left, plants.top])
        ends = corners + np.column_stack([plants.width, plants.height])
        is_cut = ((corners <= 0) | (ends >= size)).any(axis=1)
        rim = max(1, _RIM_MM / self.middle_mm_per_px)
        on_rim = ((stems < rim) | (stems > np.subtract(size, rim))).any(axis=1)
        is_part = plants.area_px < _LARGEST_PART * size[0] * size[1]
        return np.asarray(is_inside & ~(is_cut & is_part & (is_stemless | on_rim)))

    def confine(self, scene: Scene) -> Scene:
        """Make all outside the outline no data. Leaves that reach in are not `counted`."""
        if not self.holds(corners_of(scene.size)).all():
            scene = self._cut(scene)
        is_rooted = self.holds_stems(scene.plants, scene.size)
        return replace(scene, plants=scene.plants.with_columns(counted=is_rooted))

    def _cut(self, scene: Scene) -> Scene:
        photo, whole = scene.photo, scene.plants
        runs = Runs.of(scene.labels * self._inside(photo.size, scene.grid))
        cut = Plants.of_runs(runs, scene.grid, photo.size, whole.probabilities)
        kept = whole[cut.id - 1]
        row = kept.row * self.holds_stems(kept, photo.size)
        shape = {name: getattr(cut, name) for name in _SHAPE}
        cut = replace(kept, stem=np.column_stack([kept.stem_x, kept.stem_y]), row=row, **shape)
        valid = self._inside(photo.size, photo.rgb.shape[1::-1])
        if photo.valid is not None:
            valid &= photo.valid
        runs = runs.relabel(np.searchsorted(cut.id, runs.label) + 1)
        return replace(scene, photo=replace(photo, valid=valid), runs=runs, plants=cut.numbered())

    def _inside(self, size: tuple[int, int], grid: tuple[int, ...]) -> NDArray[np.bool_]:
        inside, bits = np.zeros(grid[::-1], np.uint8), 4
        corners = (np.array(self.outline) * grid / size - 0.5) * 2**bits
        cv2.fillPoly(inside, [corners.round().astype(np.int32)], [1], shift=bits)
        return inside.view(bool)


@cache
def _stored() -> TypeAdapter[GroundScale]:
    return TypeAdapter(GroundScale)
