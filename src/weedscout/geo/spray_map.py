"""One finished map, and its figures."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from weedscout.core.plants import Plants
from weedscout.geo.cells import Cells
from weedscout.geo.units import Units
from weedscout.geo.zones import Zones


@dataclass(frozen=True, eq=False)
class SprayMap:
    """Where one herbicide goes. It sprays `sprayed_ha` of the `field_ha`, for so many `weeds`."""

    rate: float
    units: Units
    cells: Cells
    """The cells to spray, before the limits of any format."""
    zones: Zones
    """The polygons of the shapefile and the GeoJSON, which the figures below describe."""
    targets: Plants
    """The weeds in the field that it is meant to hit."""
    weeds: int
    weeds_left: int
    """Those that the threshold, the size or the confidence leave unsprayed."""
    field_ha: float
    sprayed_ha: float
    grown_ha: float
    """The part that is sprayed only to meet the polygon limit."""

    @property
    def rates(self) -> NDArray[np.float64]:
        """The rate of each polygon, in its `units`."""
        return np.where(self.zones.sprayed, float(self.rate), 0.0)

    @property
    def litres(self) -> float:
        """The spray liquid that it takes."""
        return self.sprayed_ha * self.rate * self.units.l_ha

    @property
    def saving(self) -> float:
        """The share of a blanket spray that it saves, from 0 to 1."""
        return max(0.0, 1 - self.sprayed_ha / self.field_ha)

    def geojson(self) -> dict[str, Any]:
        """A FeatureCollection of polygons with the property `rate`."""
        rings = shapely.get_exterior_ring(shapely.orient_polygons(self.zones.polygons))
        features = [
            {
                "type": "Feature",
                "properties": {"rate": rate},
                "geometry": {
                    "type": "Polygon",
                    "coordinates": [shapely.get_coordinates(ring).round(9).tolist()],
                },
            }
            for ring, rate in zip(rings, self.rates.tolist(), strict=True)
        ]
        return {"type": "FeatureCollection", "features": features}
