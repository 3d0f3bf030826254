"""The plants of a picture that count, and their figures per square metre."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from weedscout.aerial.scale import GroundScale
from weedscout.classes import NAMES, PLANT_CODES
from weedscout.core.mats import LOWER_BOUND, in_mats, is_lower_bound
from weedscout.core.plants import Plants, rows_of
from weedscout.geo.tangent_plane import Floats
from weedscout.notices import Notice
from weedscout.rows.tables import Stand


@dataclass(frozen=True)
class Density:
    """What a scale adds to a picture's row of summary.csv, under the names of its columns."""

    area_m2: float
    crop_per_m2: float | None
    """None where the crop has grown together."""
    weeds_per_m2: float
    smallest_weed_cm: float
    scale: str
    """Where the scale comes from."""

    def given(self, stand: Stand) -> Self:
        """Without the crop's density, unless its plants stand apart."""
        return self if stand.is_counted else replace(self, crop_per_m2=None)


@dataclass(frozen=True, eq=False)
class Census:
    """The figures of a photo or orthomosaic, with or without a scale."""

    plants: Plants
    """Those that its tables list: in a quadrat, the ones rooted inside."""
    sizes: dict[str, Floats]
    """With a scale, their `area_cm2` and `length_cm`."""
    cover: dict[str, float]
    """By class. Leaves that reach into a quadrat from outside count."""
    density: Density | None
    matted: NDArray[np.bool_]
    """Which of the plants are weeds in a mat."""

    @classmethod
    def of(
        cls, plants: Plants, size: tuple[int, int], ground_px: float, scale: GroundScale | None
    ) -> Self:
        """From all the plants in a picture, `ground_px` of whose pixels were surveyed."""
        weeds, matted = plants[plants.is_weed], np.zeros(len(plants), bool)
        mm_per_px = scale.middle_mm_per_px if scale else None
        places = np.column_stack([weeds.x, weeds.y])
        matted[plants.is_weed] = in_mats(places, weeds.area_px, size, ground_px, mm_per_px)
        if scale is None:
            return cls(plants, {}, plants.cover(ground_px), None, matted)

        rooted, sizes = scale.holds_stems(plants, size), scale.sizes(plants)
        area = max(scale.area_m2, 1e-4)
        crop, weed = np.bincount(plants.is_weed[rooted], minlength=2).tolist()
        density = Density(
            area_m2=round(area, 4),
            crop_per_m2=round(crop / area, 4),
            weeds_per_m2=round(weed / area, 4),
            smallest_weed_cm=scale.smallest_weed_cm,
            scale=scale.source,
        )
        if scale.is_placed:
            return cls(plants, sizes, plants.cover(ground_px), density, matted)
        covered = np.bincount(plants.code, sizes["area_cm2"], len(NAMES)) / 1e4
        covered /= max(area, covered.sum())
        cover = {NAMES[code]: float(covered[code]) for code in PLANT_CODES}
        sizes = {name: each[rooted] for name, each in sizes.items()}
        return cls(plants[rooted], sizes, cover, density, matted[rooted])

    @property
    def counts(self) -> dict[str, int]:
        """The number of plants per class."""
        return self.plants.counts()

    @property
    def notices(self) -> tuple[Notice, ...]:
        """A warning if the count of weeds is only a lower bound."""
        area = self.plants.area_px
        is_mat = is_lower_bound(area[self.matted].sum(), area[self.plants.is_weed].sum())
        return (LOWER_BOUND,) if is_mat else ()

    def columns(self) -> dict[str, NDArray[Any]]:
        """The columns of plants.csv, but for the image and the place."""
        return self.plants.columns() | {name: each.round(2) for name, each in self.sizes.items()}

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each plant in plain Python values."""
        return rows_of(self.columns())
