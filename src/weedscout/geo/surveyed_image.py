"""Plants with their places on the ground."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import Any, Self

import numpy as np
import shapely
from numpy.typing import NDArray

from weedscout.core.plants import Plants, rows_of
from weedscout.geo.batches import in_batches
from weedscout.notices import Notice, from_json, to_json
from weedscout.storage.cache import Arrays, nest, unnest

_PER_PLANT = ("longitude", "latitude", "area_cm2", "length_cm", "radius_m")
_PER_IMAGE = ("flight", "smallest_weed_cm", "is_mosaic", "part_of", "joined")


@dataclass(frozen=True)
class Footprint:
    """What a survey keeps of a `SurveyedImage` besides its plants."""

    name: str
    ground: shapely.Geometry
    centre: tuple[float, float]
    flight: str
    smallest_weed_cm: float
    notices: tuple[Notice, ...] = ()
    is_mosaic: bool = False
    part_of: str = ""
    joined: str = ""


@dataclass(frozen=True, eq=False)
class SurveyedImage:
    """The plants of one photo or orthomosaic, and the ground that it shows well enough.

    A plant beyond the horizon has no place. `centre` is the point below the camera, or the
    middle of an orthomosaic.
    """

    name: str
    plants: Plants
    patches: Plants
    ground: shapely.Geometry
    centre: tuple[float, float]
    flight: str = ""
    """Its date, or the name of an orthomosaic that has none."""
    smallest_weed_cm: float = math.nan
    """The length from which weeds are promised on its ground."""
    notices: tuple[Notice, ...] = ()
    """Such as why its crop may be among the weeds, or its weeds among the crop."""
    is_mosaic: bool = False
    part_of: str = ""
    """For an orthomosaic that came as several files, the name of the first."""
    joined: str = ""
    """Likewise, if they were read as one. Each plant and row is then in just one of them."""

    @property
    def footprint(self) -> Footprint:
        """All but its plants."""
        return Footprint(*(getattr(self, each.name) for each in fields(Footprint)))

    def arrays(self) -> Arrays:
        """All but the name and the plants' pixels as plain arrays, for a job's result."""
        return {
            "places": np.stack([getattr(self.plants, name) for name in _PER_PLANT]),
            "ground": np.frombuffer(self.ground.wkb, np.uint8),
            "centre": np.array(self.centre),
            "notices": np.array(to_json(self.notices)),
            **{name: np.array(getattr(self, name)) for name in _PER_IMAGE},
            **(nest("patches", self.patches.arrays()) if len(self.patches) else {}),
        }

    @classmethod
    def from_arrays(cls, name: str, plants: Plants, arrays: Arrays) -> Self:
        """The reverse of `arrays`."""
        return cls(
            name=name,
            plants=plants.with_columns(**dict(zip(_PER_PLANT, arrays["places"], strict=True))),
            patches=Plants.of(**unnest("patches", arrays)),
            ground=shapely.from_wkb(arrays["ground"].tobytes()),
            centre=tuple(arrays["centre"].tolist()),
            notices=from_json(arrays["notices"].item()),
            **{name: arrays[name].item() for name in _PER_IMAGE},
        )

    def columns(self) -> dict[str, NDArray[Any]]:
        """The columns of the plants, and those that they gain where the place is known."""
        plants = self.plants
        return plants.columns() | {
            "longitude": plants.longitude.round(8),
            "latitude": plants.latitude.round(8),
            "area_cm2": plants.area_cm2.round(2),
            "length_cm": plants.length_cm.round(2),
        }

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each plant in plain Python values, under the column names of plants.csv."""
        batches = (replace(self, plants=each) for each in in_batches(self.plants))
        return chain.from_iterable(rows_of(each.columns()) for each in batches)
