"""Reading a photo at the ground resolution that its scale calls for."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from weedscout.aerial.quadrat import quadrat_scale
from weedscout.aerial.resolution import ResolutionLimit
from weedscout.aerial.scale import GroundScale
from weedscout.aerial.viewpoint import Viewpoint
from weedscout.classes import Rgb
from weedscout.classify.decision import Decision
from weedscout.classify.evidence import Evidence
from weedscout.classify.observer import Observer
from weedscout.classify.scene import Scene
from weedscout.classify.settings import Calibration
from weedscout.core.grid import resize_codes, resize_rgb
from weedscout.core.observation import Observation
from weedscout.core.photo import Photo, Unjudged
from weedscout.core.runs import Runs
from weedscout.errors import PhotoError, about
from weedscout.images.bands import BandNames
from weedscout.images.read import photo_size, read_photo
from weedscout.notices import Notice, from_json, to_json
from weedscout.rows.scale import SLANTED, spacing_px
from weedscout.segment.blur import coarseness
from weedscout.storage.cache import Arrays

NEAR_ENOUGH = 0.1
"""A photo is not read again for a working scale within this share of the first."""


@dataclass(frozen=True, eq=False)
class ObservedPhoto:
    """A photo's evidence, and how large its ground is. The command and the page cache this."""

    photo: Photo
    """Its pixels are blank once it has been through the cache."""
    runs: Runs
    evidence: Evidence
    scale: GroundScale | None = None
    remarks: tuple[Notice, ...] = ()
    """On its place and its scale."""

    @classmethod
    def of(cls, seen: Observation, calibration: Calibration) -> Self:
        """Find the rows among what a model saw."""
        evidence, runs = Evidence.of(seen)
        return cls(seen.photo, runs, evidence.with_rows(lambda: [runs], calibration))

    @property
    def notices(self) -> tuple[Notice, ...]:
        """What could not be judged, and the remarks."""
        unjudged = self.photo.unjudged
        return (unjudged.notice, *self.remarks) if unjudged else self.remarks

    def require_surveyed(self, path: Path) -> Self:
        """Refuse a photo in which finding no weeds would mean nothing."""
        if (unjudged := self.photo.unjudged) and unjudged.is_everything:
            raise PhotoError(about(path, unjudged.notice))
        if self.scale and not self.scale.area_m2:
            raise PhotoError(f"{path}: none of the ground that counts can be judged")
        return self

    def without_pixels(self) -> Self:
        """So that many can be kept in memory."""
        return replace(self, photo=replace(self.photo, rgb=_blank(self.photo.decoded)))

    def scene(self, decision: Decision) -> Scene:
        """The plants as `classify` decided them, on the ground that counts."""
        scene = Scene.decided(self.photo, self.runs, self.evidence, decision)
        if self.scale is None or self.scale.is_placed:
            return scene
        return self.scale.confine(replace(scene, evidence=None))

    def arrays(self) -> Arrays:
        """As plain arrays, without the pixels."""
        photo = self.photo
        arrays = {
            **self.evidence.arrays(),
            "runs": self.runs.table(),
            "decoded": np.array(photo.decoded),
            "remarks": np.array(to_json(self.remarks)),
        }
        if photo.valid is not None:
            arrays["valid"] = Runs.of(photo.valid).table()
        if photo.unjudged:
            arrays["unjudged"], arrays["fault"] = map(np.array, photo.unjudged)
        return arrays | ({"scale": np.array(self.scale.to_json())} if self.scale else {})

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The reverse of `arrays`."""
        evidence, (width, height) = Evidence.from_arrays(arrays), arrays["decoded"].tolist()
        photo = Photo(_blank((width, height)), evidence.size)
        if "valid" in arrays:
            valid = Runs(*arrays["valid"])
            photo = replace(photo, valid=valid.paint(valid.label > 0, (height, width)))
        if "unjudged" in arrays:
            unjudged = Unjudged(arrays["unjudged"].item(), arrays["fault"].item())
            photo = replace(photo, unjudged=unjudged)
        scale = GroundScale.from_json(arrays["scale"].item()) if "scale" in arrays else None
        return cls(
            photo, Runs(*arrays["runs"]), evidence, scale, from_json(arrays["remarks"].item())
        )


def observe_photo(
    path: Path,
    view: Viewpoint,
    model: Observer,
    bands: BandNames | None = None,
    row_spacing: float | None = None,
) -> ObservedPhoto:
    """Unless it is placed, its scale comes from a quadrat, else from `view`, else from its rows."""
    size, limit = photo_size(path), view.limit

    def read(working: float | None, at_hand: Photo | None = None) -> Photo:
        if working is None and not bands:
            return model.read(path)
        needed = math.ceil(max(size) * working) if working else model.info.working_size
        if at_hand is not None and max(at_hand.decoded) >= needed:
            return at_hand
        return read_photo(path, at_least=needed, bands=bands)

    def observe(photo: Photo, working: float | None) -> ObservedPhoto:
        return ObservedPhoto.of(model.examine(photo, scale=working), model.classifier.calibration)

    if view.camera is not None and view.ground is not None:
        seen = observe(read(view.scale), view.scale)
        return _scaled(seen, view.ground, limit, view.notices)

    photo = read(None)
    quadrat, doubts = quadrat_scale(photo)
    scale, first = quadrat or view.ground, None
    remarks = doubts if quadrat else (*view.notices, *doubts)
    if scale is None:
        first = observe(photo, None)
        if not row_spacing:
            return replace(first, remarks=remarks)
        by_rows = SLANTED if view.is_slanted else _scale_by_rows(first.evidence, row_spacing)
        if isinstance(by_rows, Notice):
            return replace(first, remarks=(*remarks, by_rows))
        scale = by_rows

    working = limit.scale_for(model.info, size, scale.middle_mm_per_px)
    if first is not None and abs(model.info.scale_for(size) / working - 1) < NEAR_ENOUGH:
        seen = first
    else:
        seen = observe(read(working, photo), working)
    return _scaled(seen, scale, limit, remarks)


def _scaled(
    seen: ObservedPhoto, scale: GroundScale, limit: ResolutionLimit, remarks: tuple[Notice, ...]
) -> ObservedPhoto:
    """With the area that was surveyed, and the smallest weed that it shows."""
    photo, grid = seen.photo, seen.evidence.grid
    valid = None if photo.valid is None else resize_codes(photo.valid, grid)
    factor, mm_per_px = coarseness(resize_rgb(photo.rgb, grid), valid), scale.middle_mm_per_px
    # The blur was measured in the pixels of the working grid.
    smallest, doubts = limit.kept_in(
        mm_per_px, factor * photo.size[0] / grid[0] if factor > 1 else 1
    )
    scale = replace(scale.without_gaps(photo), smallest_weed_cm=smallest)
    return replace(seen, scale=scale, remarks=(*remarks, *doubts))


def _blank(size: tuple[int, int]) -> Rgb:
    return np.broadcast_to(np.uint8(0), (size[1], size[0], 3))


def _scale_by_rows(evidence: Evidence, row_spacing: float) -> GroundScale | Notice:
    apart = spacing_px(evidence.lines, evidence.plants, evidence.size)
    if isinstance(apart, Notice):
        return apart
    return GroundScale.from_above("row spacing", evidence.size, 1000 * row_spacing / apart)
